"""Threshold comparisons, whose syntax is the same in every export language."""

import math
from collections.abc import Callable


def format_comparison(operand: str, threshold: float, format_number: Callable[[float], str], *, is_above: bool) -> str:
    """Return ``operand > threshold`` if `is_above` is true, and otherwise ``operand <= threshold``.

    If the next float after `threshold` is much shorter to write, return the equivalent ``>=`` or ``<`` comparison
    with that float. `format_number` converts a float to a literal of the export language.
    """
    next_float = math.nextafter(threshold, math.inf)
    if len(repr(next_float)) < len(repr(threshold)) - 2 and math.isfinite(next_float):
        operator = ">=" if is_above else "<"
        # Adding 0.0 converts -0.0 to 0.0.
        return f"{operand} {operator} {format_number(next_float + 0.0)}"
    operator = ">" if is_above else "<="
    return f"{operand} {operator} {format_number(threshold)}"
