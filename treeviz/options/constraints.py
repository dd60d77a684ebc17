"""The valid values of an option, and their syntax on the command line."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

_MAX_INTEGER = 2**32 - 1


class Constraint(NamedTuple):
    """A validator and a command-line parser for one option. `a | b` accepts the values of either."""

    description: str
    accepts: Callable[[Any], bool]
    # The placeholder in `--help`. It is empty for a flag that takes no value.
    metavar: str
    parse: Callable[[Any], Any]
    # The flag can be repeated, and `parse` then receives all of its values.
    is_repeatable: bool = False

    def __or__(self, other: "Constraint") -> "Constraint":
        def parse_either(text: str) -> Any:
            value, other_value = self.parse(text), other.parse(text)
            return value if self.accepts(value) or not other.accepts(other_value) else other_value

        return Constraint(
            f"{self.description}, or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
            f"{self.metavar}|{other.metavar}",
            parse_either,
        )


def make_integer_constraint(minimum: int) -> Constraint:
    """Accept an integer of at least `minimum`."""

    def is_valid(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and minimum <= int(value) <= _MAX_INTEGER

    return Constraint(f"an integer from {minimum} to {_MAX_INTEGER:,}", is_valid, "N", _parse_number)


def make_real_constraint(minimum: float, maximum: float = float("inf")) -> Constraint:
    """Accept a number from `minimum` to `maximum`, inclusive."""

    def is_valid(value: Any) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and minimum <= float(value) <= maximum

    bounds = f"of at least {minimum:g}" if maximum == float("inf") else f"from {minimum:g} to {maximum:g}"
    return Constraint(f"a number {bounds}", is_valid, "X", _parse_number)


def make_choice_constraint(*choices: str) -> Constraint:
    """Accept one of the strings in `choices`."""

    def is_valid(value: Any) -> bool:
        return isinstance(value, str) and value in choices

    return Constraint(" or ".join(map(repr, choices)), is_valid, "|".join(choices), str.lower)


def split_names(text: str) -> list[str]:
    """Split the comma-separated `text`. An item that contains a comma is enclosed in double quotes."""
    import csv

    return [name.strip() for name in next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])]


def split_repeated_names(texts: Iterable[str]) -> list[str]:
    """Split each of the comma-separated `texts`, the values of a repeated flag, into one list."""
    return [name for text in texts for name in split_names(text)]


def _parse_number(text: str) -> Any:
    """Return `text` itself if it is not a number, so that validation reports it."""
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        return text


def _parse_mapping_or_list(text: str) -> dict[str, str] | list[str]:
    items = split_names(text)
    # A label can contain "=", as in <=50K, but a key is never empty or a comparison operator.
    pairs = [item.rpartition("=") for item in items]
    if all(key.strip("<> ") for key, _, _ in pairs):
        return {key.strip(): value.strip() for key, _, value in pairs}
    return items


def _is_collection(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _is_fraction(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1


def _is_size(value: Any) -> bool:
    return (
        isinstance(value, tuple | list) and len(value) == 2 and all(map(make_real_constraint(0.1, 1e6).accepts, value))
    )


def _parse_size(text: str) -> tuple[Any, ...]:
    return tuple(map(_parse_number, text.lower().replace(",", "x").replace("×", "x").split("x")))


INCHES = Constraint("a pair (width, height) of inches", _is_size, "WIDTHxHEIGHT", _parse_size)
NONE = Constraint("None", lambda value: value is None, "none", lambda text: None if text.lower() == "none" else text)
FRACTION = Constraint("a fraction in (0, 1]", _is_fraction, "FRACTION", _parse_number)
BOOLEAN = Constraint("True or False", lambda value: value in (True, False), "", bool)
STRING = Constraint("a string", lambda value: isinstance(value, str), "TEXT", str)
CLASS_LABEL = Constraint(
    "a class label", lambda value: isinstance(value, str) or not _is_collection(value), "CLASS", str
)
NAME_LIST = Constraint(
    "a list of names", lambda value: hasattr(value, "__len__"), "A,B,...", split_repeated_names, is_repeatable=True
)
MAPPING_OR_LIST = Constraint("a mapping or a list", _is_collection, "KEY=VALUE,...", _parse_mapping_or_list)
