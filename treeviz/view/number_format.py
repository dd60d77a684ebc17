"""Vectorized formatting of numbers."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, find_unique_with_inverse, round_significant
from treeviz._utils.language import (
    get_catalogue,
    localize_number,
    localize_percentage,
)
from treeviz.schema.features import format_label

# An object array of Python strings. The + operator concatenates elementwise.
StringArray = Array
# A fraction this close to 0 or 1 keeps two significant digits of the distance, so that rare rates stay distinct.
_RARE_FRACTION = 0.02
_ROUNDING_TOLERANCE = 1e-12
# A feature's value is grouped from five digits, so that a year is not.
_MIN_GROUPED_VALUE = 10_000
_LONG_INTEGER_PART = re.compile(r"^-?\d{5,}(?=\.|$)")
_SCALE_SUFFIXES = {2: "M", 3: "B", 4: "T"}
# A number that needs more significant digits is no shorter with a suffix.
_MAX_ABBREVIATED_DIGITS = 6
_MAX_COLUMN_DECIMALS = 8


def make_string_array(strings: Iterable[str]) -> StringArray:
    """Return `strings` as an object array."""
    return np.fromiter(strings, dtype=object)


def make_empty_strings(length: int) -> StringArray:
    """Return an array of `length` empty strings."""
    return make_string_array([""]).repeat(length)


def select_strings(condition: BoolArray, if_true: str, if_false: str = "") -> StringArray:
    """Return an array that has `if_true` where `condition` is true and `if_false` elsewhere."""
    return make_string_array([if_false, if_true])[condition.astype(np.intp)]


def format_unique_values(format_value: Callable[[Any], str], values: Array) -> StringArray:
    """Format `values`, calling `format_value` once per distinct value."""
    unique_values, inverse = find_unique_with_inverse(values)
    return make_string_array(map(format_value, unique_values.tolist()))[inverse]


def format_with_template(template: str, values: Array) -> StringArray:
    """Substitute each of `values` into the %-style `template`."""
    # One long format operation is much faster than many short ones.
    lines = f"{template}\n" * len(values) % tuple(values.tolist())
    return make_string_array(lines.split("\n"))[:-1]


def join_nonempty_strings(separator: str, *arrays: StringArray) -> StringArray:
    """Join `arrays` elementwise with `separator`, skipping empty strings."""
    nonempty_lists = [strings for array in arrays if any(strings := array.tolist())]
    if not nonempty_lists:
        return make_empty_strings(len(arrays[0]))
    if len(nonempty_lists) == 1:
        return make_string_array(nonempty_lists[0])
    rows: Iterable[Iterable[str]] = zip(*nonempty_lists)
    if not all(map(all, nonempty_lists)):
        rows = map(filter, repeat(None), rows)
    return make_string_array(map(separator.join, rows))


def localize_numbers(numbers: StringArray) -> StringArray:
    """Apply `localize_number` to each of the formatted `numbers`."""
    catalogue = get_catalogue()
    if not catalogue or not len(numbers):
        return numbers
    return make_string_array("\n".join(numbers.tolist()).translate(catalogue.separators).split("\n"))


def format_exact_numbers(values: FloatArray) -> StringArray:
    """Format `values` at full precision, as `format_label` does."""
    labels = format_with_template("%.14g", values)
    long_indices = np.flatnonzero((round_significant(values, 14) != values) | (np.abs(values) >= 1e14))
    labels[long_indices] = make_string_array(map(format_label, values[long_indices].tolist()))
    return labels


def group_digits(number: str) -> str:
    """Insert thousands separators into the formatted `number`, if it has five digits or more, and localize it.

    >>> group_digits("52500.25"), group_digits("2024")
    ('52,500.25', '2024')
    """
    return localize_number(_LONG_INTEGER_PART.sub(lambda match: f"{int(match[0]):,}", number))


def format_feature_numbers(values: FloatArray) -> StringArray:
    """Format `values` at full precision, with the separators of `group_digits`."""
    labels = make_empty_strings(len(values))
    is_long = np.abs(values) >= _MIN_GROUPED_VALUE
    labels[~is_long] = format_exact_numbers(values[~is_long])
    long_values = values[is_long]
    # The empty format type writes the digits of `repr`.
    long_labels = ("{:,}\n" * len(long_values)).format(*long_values.tolist())
    labels[is_long] = make_string_array(long_labels.replace(".0\n", "\n").split("\n"))[:-1]
    return localize_numbers(labels)


def abbreviate_number(value: float) -> str:
    """Format `value`, whose magnitude is from a million to under 1e15, with a suffix and all of its digits.

    >>> abbreviate_number(13_320_000_000)
    '13.32B'
    """
    if catalogue := get_catalogue():
        return catalogue.abbreviate_number(value) or localize_number(f"{value:,.14g}")
    power = (len(f"{abs(value):.0f}") - 1) // 3
    return f"{value / 1000**power:.14g}{_SCALE_SUFFIXES[power]}"


def format_percentage(fraction: float) -> str:
    """Format `fraction` as a percentage, with decimals only near 0% and 100%."""
    distance_to_limit = min(fraction, 1 - fraction)
    if not _ROUNDING_TOLERANCE < distance_to_limit < _RARE_FRACTION:
        return localize_percentage(f"{100 * fraction:.0f}")
    n_decimals = -1 - math.floor(math.log10(distance_to_limit))
    return localize_percentage(f"{100 * fraction:.{n_decimals}f}".rstrip("0").rstrip("."))


def format_percentages(fractions: FloatArray) -> StringArray:
    """Apply `format_percentage` to each of `fractions`."""
    is_common = (fractions >= _RARE_FRACTION) & (fractions <= 1 - _RARE_FRACTION)
    return format_unique_values(format_percentage, np.where(is_common, np.rint(fractions * 100) / 100, fractions))


def format_rounded_numbers(
    values: FloatArray, value_range: float = 0.0, prefix: str = "", abbreviate: bool = False
) -> StringArray:
    """Format numbers with at least four significant digits, and with thousands separators.

    Parameters
    ----------
    values : ndarray of float
        The numbers.
    value_range : float, default=0.0
        The peak-to-peak range of the numbers that a reader will compare. Values much larger than a nonzero range
        get more digits, so that they stay distinct.
    prefix : str, default=""
        Text to put before each number.
    abbreviate : bool, default=False
        Write a million or more with a suffix, as in "13.32B". Otherwise the whole integer part is written.
    """
    exponents = np.floor(np.log10(np.abs(values) + (values == 0)))
    if value_range:
        n_digits = 4 + np.maximum(exponents - math.floor(math.log10(value_range)), 0)
    else:
        n_digits = np.full(len(values), 4)
    if abbreviate:
        is_large = (exponents >= 6) & (np.abs(values) < 9.99e14) & (n_digits <= _MAX_ABBREVIATED_DIGITS)
        if is_large.any():
            labels = make_empty_strings(len(values))
            rounded_values = round_significant(values[is_large], n_digits[is_large])
            labels[is_large] = format_unique_values(lambda value: prefix + abbreviate_number(value), rounded_values)
            labels[~is_large] = format_rounded_numbers(values[~is_large], value_range, prefix)
            return labels
    n_digits = np.where(exponents < 14, np.maximum(n_digits, exponents + 1), n_digits).clip(max=14)

    # Adding 0.0 converts -0.0 to 0.0.
    unique_values, inverse = np.unique(round_significant(values, n_digits) + 0.0, return_inverse=True)
    labels = format_with_template("%.14g", unique_values)
    needs_separator = np.abs(unique_values) >= 1000
    labels[needs_separator] = [f"{value:,.14g}" for value in unique_values[needs_separator].tolist()]
    labels = localize_numbers(labels)
    prefixed_labels: StringArray = prefix + labels if prefix else labels
    return prefixed_labels[inverse]


def format_number_column(values: FloatArray, value_range: float, has_sign: bool = False) -> StringArray:
    """Format `values` with one number of decimals, so that they align in a column.

    It gives `value_range` or the largest value four significant digits, and a typical value at least three. With
    `has_sign`, a positive value has a plus sign.
    """
    magnitudes = np.abs(values[values != 0])
    n_decimals = 0
    if len(magnitudes):
        scale = min(value_range or np.inf, magnitudes.max())
        n_decimals = max(3 - math.floor(math.log10(scale)), 2 - math.floor(math.log10(np.median(magnitudes))), 0)
        if n_decimals > _MAX_COLUMN_DECIMALS or magnitudes.max() >= 1e14:
            return select_strings(has_sign & (values >= 0), "+") + format_rounded_numbers(values, value_range)
    # Adding 0.0 converts -0.0 to 0.0.
    values = values.round(n_decimals) + 0.0
    while n_decimals and np.array_equal(values.round(n_decimals - 1), values):
        n_decimals -= 1
    return localize_numbers(format_unique_values(f"{{:{'+' if has_sign else ''},.{n_decimals}f}}".format, values))


def format_class_impurities(impurities: FloatArray, name: str) -> StringArray:
    """Format classification `impurities` after the criterion's `name`. Only a pure node shows 0.000."""

    def format_impurity(impurity: float) -> str:
        return f"{name} " + localize_number(f"{impurity:.1g}" if 0 < impurity < 0.001 else f"{impurity:.3f}")

    denoised = np.where(impurities < _ROUNDING_TOLERANCE, 0, impurities)
    return format_unique_values(format_impurity, np.where(impurities < 0.001, denoised, impurities.round(3)))
