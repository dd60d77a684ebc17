"""The number format, width and data bar of a column, and the number of lines in its cells."""

import re
from functools import lru_cache
from math import floor, log10
from typing import Any, NamedTuple

from treeviz.scene.shapes import TextStyle
from treeviz.scene.text import measure_text_width

PERCENT_FORMAT = "0.0%"
_ID_COLUMNS = ("tree", "leaf", "node", "parent", "depth")
_FRACTION_COLUMN = re.compile(
    r"support|(weighted_|constrained_|test_|given_)?(confidence|probability|positive_rate|(share|probability)_.*)",
    re.DOTALL,
)
_LIFT_COLUMN = re.compile(r"(weighted_|constrained_|positive_)?lift")
_BAR_COLUMN = re.compile(
    r"support|gain|contribution|prediction|(weighted_|constrained_|test_|given_)?(confidence|positive_rate|mean|median)"
)
# The largest number in a column shows this many digits. Up to two more decimals serve the smallest.
_SIGNIFICANT_DIGITS = 4
_MAX_DECIMALS = 6
_MAX_FIXED_POINT_MAGNITUDE = 1e15
# Widths are in digits. A header also holds the filter's button.
_MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH = 7, 70
_CELL_PADDING, _HEADER_PADDING = 3, 5
_WIDTH_RESOLUTION = 0.1
_N_MEASURED_TEXTS = 50


class ColumnStyle(NamedTuple):
    """How a column is displayed.

    Attributes
    ----------
    number_format : str
        An Excel format code.
    width : float
        The width, in digits.
    is_text : bool
        Whether the column holds labels, which are aligned left.
    has_bar : bool
        Whether the cells have data bars.
    """

    number_format: str
    width: float
    is_text: bool
    has_bar: bool


def select_column_style(name: str, values: list[Any], predicts_classes: bool) -> ColumnStyle:
    """Return the style of the column `name` with `values`. If `predicts_classes`, predictions are labels."""
    present_values = [value for value in values if value is not None]
    value_types = set(map(type, present_values))
    header_width = _measure_width(name, is_bold=True) + _HEADER_PADDING
    if not value_types <= {int, float} or (predicts_classes and name.startswith("prediction")):
        longest_texts = sorted(set(map(str, present_values)), key=lambda text: (len(text), text))[-_N_MEASURED_TEXTS:]
        width = max(map(_measure_width, longest_texts), default=0) + _CELL_PADDING
        return ColumnStyle("General", _clip_width(max(width, header_width)), is_text=True, has_bar=False)

    magnitudes = [abs(value) for value in present_values if value] or [1]
    if name in _ID_COLUMNS:
        number_format = "0"
    elif _FRACTION_COLUMN.fullmatch(name) or (predicts_classes and name in ("ci_lower", "ci_upper")):
        number_format = PERCENT_FORMAT
    elif _LIFT_COLUMN.fullmatch(name):
        number_format = "0.00"
    else:
        number_format = "#,##0" if float not in value_types else _select_decimal_format(magnitudes)
    # Excel shows a number that does not fit its column as ####.
    integer_length = 1 if "E" in number_format else len(f"{max(magnitudes):,.0f}")
    width = len("-.") + integer_length + len(number_format.partition(".")[2]) + _CELL_PADDING
    has_bar = bool(present_values and _BAR_COLUMN.fullmatch(name))
    return ColumnStyle(number_format, _clip_width(max(width, header_width)), is_text=False, has_bar=has_bar)


def _select_decimal_format(magnitudes: list[float]) -> str:
    """Return a format with the same decimals for all `magnitudes`, which are positive."""
    largest = max(magnitudes)
    decimals = max(_SIGNIFICANT_DIGITS - 1 - floor(log10(largest)), 0)
    if decimals > _MAX_DECIMALS or largest >= _MAX_FIXED_POINT_MAGNITUDE:
        return "0.000E+00"
    # A smaller value is the rounding error of zero.
    smallest = min(magnitude for magnitude in magnitudes if magnitude > largest * 1e-7)
    decimals = max(decimals, min(1 - floor(log10(smallest)), decimals + 2, _MAX_DECIMALS))
    return "#,##0" + ("." + "0" * decimals if decimals else "")


def count_wrapped_lines(text: str, column_width: float) -> int:
    """Return the number of lines that `text` takes in a column of `column_width` digits."""
    max_width = column_width - _CELL_PADDING
    line_count, line_width, space_width = 1, 0.0, _measure_width(" ")
    for word_width in map(_measure_width, text.split(" ")):
        if line_width and line_width + word_width > max_width + _WIDTH_RESOLUTION:
            line_count, line_width = line_count + 1, 0
        # A word that is wider than the column is broken.
        extra_lines, remainder = divmod(word_width, max_width + _WIDTH_RESOLUTION)
        line_count, line_width = line_count + int(extra_lines), line_width + remainder + space_width
    return line_count + text.count("\n")


@lru_cache(maxsize=4096)
def _measure_width(text: str, is_bold: bool = False) -> float:
    """Return the width of `text` in digits. The default font has the metrics of the workbook's."""
    return measure_text_width(text, TextStyle(1, is_bold, "")) / measure_text_width("0", TextStyle(1, False, ""))


def _clip_width(width: float) -> float:
    return round(min(max(width, _MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH), 1)
