"""Inference of a column's type: numeric, datetime or categorical."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, has_fractions
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.schema.data_summary import SpellingMerge
from treeviz.schema.features import Feature, InputFormat, format_label, to_label
from treeviz.tabular.float_precision import MAX_EXACT_INTEGER
from treeviz.tabular.inference.categories import parse_categorical_column
from treeviz.tabular.inference.screening import has_identifier_name
from treeviz.tabular.inference.spellings import TargetValues
from treeviz.tabular.messages import format_na_parameter
from treeviz.tabular.parsing import datetimes
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import Cells, factorize_cells, sample_cells
from treeviz.tabular.parsing.numbers import infer_unit, is_word_unit, parse_number
from treeviz.tabular.parsing.numeric import (
    NumericColumn,
    describe_invalid_values,
    is_na_value,
    parse_numeric_column,
    resolve_date_order,
    resolve_decimal_separator,
)
from treeviz.tabular.parsing.tokens import LIKELY_NA_TOKENS
from treeviz.tabular.table import Table

# Invalid cells are data errors, and not categories, if this fraction of the column is valid,
# or if they have at most this many unique values among many more unique numbers.
_MIN_VALID_FRACTION = 0.9
_MAX_INVALID_TOKENS = 10
# A column with at most this many unique values can be categorical even if most of them are numbers.
_MAX_LOW_CARDINALITY = 10
# A dataframe's target with at most this many unique strings is never parsed as numbers.
_MAX_STRING_CLASSES = 50
_MAX_DATETIME_SAMPLE_SIZE = 50
# The largest magnitude in a column of fractions.
_MAX_FRACTION = 2
_LEADING_ZERO = re.compile(r"^0\d+$")
_TRAILING_ZERO = re.compile(r"\d+\.\d*[1-9]0+")
_INTEGER_PAIR = re.compile(r"\d\d?,\d\d?")


class TypedColumn(NamedTuple):
    """An encoded column and its inferred feature."""

    # Numbers, seconds or category codes, with NaN for missing values.
    values: Array
    feature: Feature
    # Sentences to report if the column is used.
    notes: tuple[str, ...] = ()
    spelling_merges: tuple[SpellingMerge, ...] = ()


class ColumnParser:
    """Infers the types of a training table's columns, and encodes them.

    Parameters
    ----------
    table : Table
        The training data.
    force_classification : bool, default=False
        Whether the user requested classification, so that target labels such as 1.1 and 1.10 stay distinct.
    target_values : TargetValues, optional
        If given, spellings of a category are merged only if the target does not differ between them.
    """

    def __init__(
        self, table: Table, force_classification: bool = False, target_values: TargetValues | None = None
    ) -> None:
        self.table = table
        self._force_classification = force_classification
        self._target_values = target_values

    def parse_column(self, column_index: int, is_target: bool = False) -> TypedColumn:
        """Infer the type of the column at `column_index`, and encode it.

        If `is_target`, the column is never a datetime, and labels keep their spelling.
        """
        table = self.table
        name = table.get_column_name(column_index)
        base_format = InputFormat(table.get_na_values(column_index))
        feature = Feature(name, self._get_feature_key(column_index), input_format=base_format)
        is_declared = name in table.declared_categories

        notes: tuple[str, ...] = ()
        input_format = None if is_declared else self._infer_format(column_index, base_format, is_target)
        if input_format is not None:
            parsed, input_format = self._parse_numeric(column_index, input_format)
            has_codes = _has_integer_codes(table.cells[column_index], parsed.values, input_format)
            if not has_codes and not parsed.is_invalid.any():
                numeric_feature = replace(feature, input_format=input_format)
                return self._build_numeric_column(column_index, parsed.values, numeric_feature)
            if not has_codes and not has_identifier_name(name):
                notes = (self._report_invalid_values(column_index, parsed, input_format),)

        codes, feature, merges = parse_categorical_column(table, column_index, feature, self._target_values, is_target)
        if not is_declared:
            notes += _format_na_token_notes(feature)
        return TypedColumn(codes, feature, notes, merges)

    def _get_feature_key(self, column_index: int) -> str | None:
        """Return the name that identifies the column in other data: its original name, if that is unambiguous."""
        table = self.table
        if table.names is None:
            return None
        original_name = table.original_names[column_index] if table.original_names else ""
        if original_name and table.find_column(original_name) == column_index:
            return original_name
        return table.names[column_index]

    def _infer_format(self, column_index: int, base_format: InputFormat, is_target: bool) -> InputFormat | None:
        """Return the format of a column whose sample is numeric or temporal, and None for a categorical one."""
        cells = self.table.cells[column_index]
        dtype_kind = cells.dtype.kind
        if dtype_kind in "iuf":
            return base_format
        if dtype_kind == "b" or (dtype_kind in "Mm" and is_target):
            return None
        if dtype_kind in "Mm":
            return replace(base_format, time_kind="datetime" if dtype_kind == "M" else "time")

        sample = sample_cells(cells)
        if base_format.na_values:
            sample = [cell for cell in sample if not is_na_value(cell, base_format.na_values)]
        if not sample or set(map(type, sample)) & {bool, np.bool_}:
            return None
        unique_values = list(dict.fromkeys(sample))
        unit = infer_unit(sample)
        if is_target and self._has_string_classes(sample, unique_values, unit):
            return None

        is_low_cardinality = len(unique_values) <= _MAX_LOW_CARDINALITY
        if is_low_cardinality and is_word_unit(unit):
            unit = ""
        is_number_by_value = {value: parse_number(value, unit=unit) is not None for value in unique_values}
        if 2 * sum(map(is_number_by_value.__getitem__, sample)) < len(sample):
            return None if is_target else self._infer_datetime_format(column_index, base_format, unique_values)
        if is_low_cardinality and self._has_survey_labels(cells, unique_values):
            return None
        has_separators = any("." in value or "," in value for value in unique_values if isinstance(value, str))
        decimal = resolve_decimal_separator(self.table, column_index) if has_separators else None
        return replace(base_format, unit=unit, decimal=decimal)

    def _has_string_classes(self, sample: list[Any], unique_values: list[Any], unit: str) -> bool:
        """Return whether a target's labels must stay strings, even if they can be parsed as numbers."""
        # Strings in a dataframe are deliberate, and predictions must return the labels as they were given.
        has_strings = str in set(map(type, sample))
        if has_strings and not self.table.normalizes_text and len(unique_values) <= _MAX_STRING_CLASSES:
            return True
        texts = [value for value in unique_values if isinstance(value, str)]
        if len(unique_values) <= _MAX_LOW_CARDINALITY and (unit or any(text.startswith("+") for text in texts)):
            return True
        return self._force_classification and any(map(_TRAILING_ZERO.fullmatch, texts))

    def _has_survey_labels(self, cells: Cells, unique_values: list[Any]) -> bool:
        """Return whether a column of few numbers has the category "none", or a multiple choice such as "1,2"."""
        all_values, _ = factorize_cells(cells)
        if any(isinstance(value, str) and value.lower() == "none" for value in all_values):
            return True
        if not any(isinstance(value, str) and _INTEGER_PAIR.fullmatch(value) for value in unique_values):
            return False
        # "1,2" is a number wherever a decimal comma is plausible.
        layout = self.table.layout
        return (layout is None or layout.delimiter == ",") and self.table.dominant_decimal != ","

    def _infer_datetime_format(
        self, column_index: int, base_format: InputFormat, unique_values: list[Any]
    ) -> InputFormat | None:
        """Return the format of a column in which at least half of `unique_values` are temporal, else None."""
        sample = unique_values[:_MAX_DATETIME_SAMPLE_SIZE]
        time_kinds = list(filter(None, map(datetimes.infer_time_kind, sample)))
        if 2 * len(time_kinds) < len(sample):
            return None
        if 2 * time_kinds.count("time") > len(time_kinds):
            time_kind = "time"
        else:
            time_kind = max(set(time_kinds) - {"time"}, key=datetimes.TIME_KINDS.index)
        # Seasons such as 2011-12 and 2012-13 are not months.
        if time_kind == "month" and len(time_kinds) < len(sample):
            return None
        # Rows outside the sample may have a time of day. `_build_numeric_column` tests all rows.
        if time_kind == "date":
            time_kind = "datetime"
        # Four-digit years in the column select the century of any two-digit ones.
        if years := datetimes.find_full_years(unique_values):
            base_format = _set_year_range(base_format, min(years), max(years))
        return replace(base_format, time_kind=time_kind, date_order=resolve_date_order(self.table, column_index))

    def _parse_numeric(self, column_index: int, input_format: InputFormat) -> tuple[NumericColumn, InputFormat]:
        """Parse the column, and return `input_format` with `is_fraction` set if its values are fractions."""
        parsed = parse_numeric_column(self.table, column_index, input_format, rejects_percentages=False)
        if not input_format.time_kind and _has_fraction_scale(parsed.values):
            input_format = replace(input_format, is_fraction=True)
            if parsed.is_invalid.any():
                # The scale is now known, so percentages are valid.
                parsed = parse_numeric_column(self.table, column_index, input_format)
        return parsed, input_format

    def _build_numeric_column(self, column_index: int, values: Array, feature: Feature) -> TypedColumn:
        """Validate the parsed `values`, and complete `feature` with what only the whole column shows."""
        input_format = feature.input_format
        if input_format.time_kind:
            if datetimes.has_ambiguous_century(sample_cells(self.table.cells[column_index]), values):
                raise TreevizError(
                    f"Column {feature.name!r} has two-digit years that could be in either century. "
                    f"Use four-digit years, or exclude the column with {format_parameter('ignore', feature.name)}."
                )
            feature = replace(feature, input_format=_refine_datetime_format(input_format, values))
        if values.dtype.kind != "f" or np.isfinite(values).all():
            return TypedColumn(values, feature)
        if np.isinf(values).any():
            location = self.table.describe_row_location(int(np.isinf(values).argmax()))
            raise TreevizError(
                f"Column {feature.name!r} is infinite on {location}. Replace the value with a finite number, "
                f"or set {format_na_parameter(['inf', '-inf'])} to read it as missing."
            )
        return TypedColumn(values, replace(feature, has_missing=True))

    def _report_invalid_values(self, column_index: int, parsed: NumericColumn, input_format: InputFormat) -> str:
        """Raise TreevizError for a numeric column with data errors. Otherwise, return a note that it is categorical."""
        cells = self.table.cells[column_index]
        name = self.table.get_column_name(column_index)
        valid_values = parsed.values[~np.isnan(parsed.values)]
        n_unique_valid = len(np.unique(valid_values))
        invalid_values, _ = factorize_cells(cells.take(np.flatnonzero(parsed.is_invalid)))

        content = "dates or times" if input_format.time_kind else "numbers"
        locations = describe_invalid_values(self.table, cells, parsed.is_invalid)
        problem = f"Column {name!r} contains {content}, but has {locations}."
        tokens = [format_label(to_label(value)) for value in invalid_values[:_MAX_INVALID_TOKENS]]
        pronoun = "it" if len(invalid_values) == 1 else "them"
        remedy = f"set {format_na_parameter(tokens)} to read {pronoun} as missing"

        is_mostly_valid = len(valid_values) >= _MIN_VALID_FRACTION * (len(valid_values) + parsed.is_invalid.sum())
        has_few_tokens = len(invalid_values) <= min(_MAX_INVALID_TOKENS, max(3, n_unique_valid / 3))
        is_continuous = n_unique_valid > _MAX_LOW_CARDINALITY or input_format.time_kind or has_fractions(valid_values)
        if is_continuous and (is_mostly_valid or has_few_tokens):
            raise TreevizError(
                f"{problem} Correct {pronoun}, or {remedy}. "
                f"For a categorical column, set {format_parameter('categorical', name)}."
            )
        return f"{problem} It is read as categorical. For a numeric column, {remedy}."


def _format_na_token_notes(feature: Feature) -> tuple[str, ...]:
    """Return a note for each category of `feature` that usually denotes a missing value."""
    return tuple(
        f"In column {feature.name!r}, {label!r} is a category. "
        f"If it denotes a missing value, set {format_na_parameter([str(label)])}."
        for label in feature.categories or ()
        if label in LIKELY_NA_TOKENS
    )


def _refine_datetime_format(input_format: InputFormat, seconds: Array) -> InputFormat:
    """Record the year range of `seconds`, and the kind "date" if none has a time of day."""
    if input_format.time_kind == "datetime" and not has_fractions(seconds / datetimes.SECONDS_PER_DAY):
        input_format = replace(input_format, time_kind="date")
    if input_format.time_kind != "time" and not np.isnan(seconds).all():
        input_format = _set_year_range(input_format, *datetimes.compute_year_range(seconds))
    return input_format


def _set_year_range(input_format: InputFormat, first_year: int, last_year: int) -> InputFormat:
    """Store the range rounded to full decades, so that the tree reveals no sample's date."""
    return replace(input_format, first_year=first_year // 10 * 10, last_year=last_year // 10 * 10 + 9)


def _has_fraction_scale(values: Array) -> bool:
    """Return whether a sample of `values` is on the scale of 0.4, so that 40% cannot mean 40."""
    if values.dtype.kind != "f":
        return False
    magnitudes = np.abs(values[:: 1 + len(values) // 1000])
    magnitudes = magnitudes[~np.isnan(magnitudes)]
    if not len(magnitudes) or magnitudes.max() > _MAX_FRACTION:
        return False
    return has_fractions(magnitudes) and bool(magnitudes.mean() <= 1)


def _has_integer_codes(cells: Cells, values: Array, input_format: InputFormat) -> bool:
    """Return whether `cells` are integers that floats would corrupt: 00501, or two that round to the same float."""
    if input_format.time_kind or cells.dtype.kind == "f" or has_fractions(values):
        return False
    large_indices = np.flatnonzero(np.abs(values) >= MAX_EXACT_INTEGER)
    if len(large_indices):
        large_values, _ = factorize_cells(cells.take(large_indices))
        integers = [value for value in large_values if str(value).lstrip("-").isdecimal()]
        if len(set(map(float, integers))) < len(set(map(int, integers))):
            return True
    if isinstance(cells, ArrowStringColumn):
        return cells.has_match("0", _LEADING_ZERO.pattern)
    if cells.dtype.kind not in "OUT":
        return False
    unique_values, _ = factorize_cells(cells)
    return any(isinstance(value, str) and _LEADING_ZERO.match(value) for value in unique_values)
