"""Parsing of formatted numbers, such as 1,234.5, 1.234,5, $12, 12 kg and 12%."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import Cells, is_missing, parse_unique_cells

_OTHER_SEPARATOR = {".": ",", ",": "."}
# The thousands separator is the other of "." and ",", a space or an apostrophe.
_NUMBER_BY_DECIMAL = {
    decimal: re.compile(
        rf"[-+]?(?=\{decimal}?\d)(\d*|[1-9]\d{{0,2}}((\{thousands}\d\d)*(\{thousands}\d{{3}})+|([ ']\d{{3}})+))"
        rf"(\{decimal}\d+)?([eE][-+]?\d+)?"
    )
    for decimal, thousands in _OTHER_SEPARATOR.items()
}
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(?P<separator>[.,])\d{3}")
_PUNCTUATION_TO_ASCII = str.maketrans("−\u00a0\u202f\u2009’．，－", "-   '.,-")
_NONZERO_DIGITS_TO_ONE = str.maketrans("23456789", "11111111")
_NON_LEADING_ZERO = re.compile(r"(?<=[\d.,])0")
_SYMBOL_PATTERN = r"[A-Z]{0,2}[$€£¥₹₩₺₽%]|EUR|USD|GBP|CHF|INR|JPY|Rs\.?"
_NUMBER_WITH_UNIT = re.compile(
    rf"[-+−(]?(?P<prefix>{_SYMBOL_PATTERN})?\s?(?P<number>[-+−]?[\d.,'’\s]{{0,30}}\d)\s?"
    rf"(?P<suffix>{_SYMBOL_PATTERN}|°[CF]?|[^\W\d_]{{1,10}}(/\w{{1,5}})?)?[-)]?"
)
# The fraction of cells that must have a unit. A word needs more, because it is often part of a code such as 12A.
_MIN_SYMBOL_UNIT_FRACTION = 0.5
_MIN_WORD_UNIT_FRACTION = 0.9


class AmbiguousNumber(NamedTuple):
    """A number such as 1,234, whose separator is either a decimal separator or a thousands separator."""

    text: str
    # The decimal separator that the other cells of the column suggest.
    likely_decimal: str


def parse_number(cell: Any, decimal: str = ".", unit: str = "") -> float | None:
    """Parse one number.

    Parameters
    ----------
    cell : object
        A number or a string.
    decimal : {".", ","}, default="."
        The decimal separator to assume if `cell` is valid with either, as 1,234 is.
    unit : str, default=""
        A symbol or word to remove from `cell`.

    Returns
    -------
    float or None
        NaN if `cell` is missing, and None if it is not a number.

    Examples
    --------
    >>> parse_number("1,234"), parse_number("1,234", ","), parse_number("1,5"), parse_number("($1 200.50)", unit="$")
    (1234.0, 1.234, 1.5, -1200.5)
    """
    is_text = isinstance(cell, str)
    # `float` accepts underscores, and reads every point as a decimal separator.
    if not is_text or ("_" not in cell and (decimal == "." or "." not in cell)):
        try:
            return float(cell)
        except (TypeError, ValueError, OverflowError):
            pass
    if is_missing(cell):
        return np.nan
    if not is_text:
        return None
    text = cell.replace(unit, "", 1).translate(_PUNCTUATION_TO_ASCII).strip()
    text = _normalize_accounting_sign(text).replace("%", "", 1).strip()
    if "%" in cell:
        text += "e-2"
    for separator in (decimal, _OTHER_SEPARATOR[decimal]):
        if _NUMBER_BY_DECIMAL[separator].fullmatch(text):
            ungrouped_text = text.replace(_OTHER_SEPARATOR[separator], "").replace(" ", "").replace("'", "")
            return float(ungrouped_text.replace(separator, "."))
    return None


def _normalize_accounting_sign(text: str) -> str:
    """Convert the accounting formats (12) and 12- to -12, and the lone dash of $- to 0."""
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    if text == "-":
        return "0"
    if text.endswith("-"):
        return "-" + text[:-1]
    return text


def parse_numbers(
    cells: Cells, decimal: str, unit: str, column_name: str, allows_percent: bool = True
) -> tuple[FloatArray, BoolArray]:
    """Parse a column of numbers.

    Parameters
    ----------
    cells : Cells
        The column.
    decimal, unit : str
        As in `parse_number`.
    column_name : str
        For error messages.
    allows_percent : bool, default=True
        If False, a cell such as 40% is invalid.

    Returns
    -------
    values : ndarray of float
        NaN where a cell is missing or invalid.
    is_invalid : ndarray of bool
        The cells that are neither missing nor parseable.
    """

    def parse_cell(cell: Any) -> float | None:
        if not allows_percent and isinstance(cell, str) and "%" in cell:
            return None
        return parse_number(cell, decimal, unit)

    if not isinstance(cells, ArrowStringColumn):
        return parse_unique_cells(cells, parse_cell, column_name)
    values, unparsed_indices = cells.parse_plain_numbers(decimal)
    is_invalid = np.zeros(len(cells), bool)
    if len(unparsed_indices):
        values[unparsed_indices], is_invalid[unparsed_indices] = parse_unique_cells(
            cells.take(unparsed_indices), parse_cell, column_name
        )
    return values, is_invalid


def infer_unit(sample: Sequence[Any]) -> str:
    """Return the symbol or word that accompanies most numbers in `sample`, or "" if there is none."""
    unit_counts = Counter(match["prefix"] or match["suffix"] for match in _match_numbers(sample))
    if not unit_counts:
        return ""
    unit, count = unit_counts.most_common(1)[0]
    if not unit:
        return ""
    min_fraction = _MIN_WORD_UNIT_FRACTION if is_word_unit(unit) else _MIN_SYMBOL_UNIT_FRACTION
    return str(unit) if count >= min_fraction * len(sample) else ""


def is_word_unit(unit: str) -> bool:
    """Return whether `unit` is a word such as kg, as opposed to a currency or a symbol."""
    return unit[-1:].isalpha() and not re.fullmatch(_SYMBOL_PATTERN, unit)


def infer_decimal_separator(sample: Iterable[Any]) -> str | None:
    """Return the decimal separator of most unambiguous numbers in `sample`, or None if there is no majority."""
    # Only the positions of the digits and a leading zero matter, so the cells reduce to a few digit patterns.
    joined_text = "\0".join(cell for cell in sample if isinstance(cell, str))
    pattern_counts = Counter(_NON_LEADING_ZERO.sub("1", joined_text.translate(_NONZERO_DIGITS_TO_ONE)).split("\0"))
    valid_counts = dict.fromkeys(_NUMBER_BY_DECIMAL, 0)
    for digit_pattern, count in pattern_counts.items():
        for number_text in _extract_number_texts([digit_pattern]):
            for decimal, number_format in _NUMBER_BY_DECIMAL.items():
                if number_format.fullmatch(number_text):
                    valid_counts[decimal] += count
    if valid_counts[","] == valid_counts["."]:
        return None
    return "," if valid_counts[","] > valid_counts["."] else "."


def find_ambiguous_number(sample: Iterable[Any]) -> AmbiguousNumber | None:
    """Return the first number in `sample` that is valid with either decimal separator, or None."""
    number_texts = _extract_number_texts(sample)
    match = next(filter(None, map(_AMBIGUOUS_NUMBER.fullmatch, number_texts)), None)
    if match is None:
        return None
    # Among plain integers such as 950, the separator more likely groups thousands.
    has_plain_integers = any(text.isdigit() and int(text) for text in number_texts)
    separator = match["separator"]
    return AmbiguousNumber(match[0], _OTHER_SEPARATOR[separator] if has_plain_integers else separator)


def _match_numbers(sample: Iterable[Any]) -> Iterable[re.Match[str]]:
    return filter(None, (_NUMBER_WITH_UNIT.fullmatch(cell) for cell in sample if isinstance(cell, str)))


def _extract_number_texts(sample: Iterable[Any]) -> list[str]:
    """Return the numbers in `sample` as ASCII strings without their units."""
    return [match["number"].translate(_PUNCTUATION_TO_ASCII) for match in _match_numbers(sample)]
