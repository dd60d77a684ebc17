"""Parsing of a table's column as numbers or datetimes. An ambiguous format is an error."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, BoolArray
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.schema.features import InputFormat, format_label, to_label
from treeviz.tabular.messages import format_example
from treeviz.tabular.parsing import datetimes, numbers
from treeviz.tabular.parsing.cells import Cells, factorize_cells, sample_cells
from treeviz.tabular.table import Table

_DATE_ORDER_DESCRIPTIONS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
# An error message gives the location of this many invalid values.
_MAX_LOCATED_VALUES = 3


class NumericColumn(NamedTuple):
    """The result of parsing a column as numbers or seconds."""

    # NaN where a cell is missing or invalid.
    values: Array
    # The cells that are neither missing nor parseable.
    is_invalid: BoolArray


def get_na_values(table: Table, column_index: int, input_format: InputFormat) -> tuple[str, ...]:
    """Return the NA values of `input_format`, then those declared for the column of `table` at `column_index`."""
    return (*input_format.na_values, *table.get_na_values(column_index))


def get_numeric_na_values(input_format: InputFormat) -> list[float]:
    """Return the finite numbers, or seconds, among the NA values of `input_format`."""
    if input_format.time_kind:
        values = _parse_datetime_na_values(input_format.na_values, "ymd")
    else:
        values = _parse_number_na_values(input_format.na_values)
    return [value for value in values if np.isfinite(value)]


def _parse_number_na_values(na_values: Sequence[str]) -> list[float]:
    return [number for number in map(numbers.parse_number, na_values) if number is not None]


def _parse_datetime_na_values(na_values: Sequence[str], date_order: str) -> list[float]:
    parsed_values = (datetimes.parse_datetime(na_value, date_order) for na_value in na_values)
    return [seconds for seconds, _ in filter(None, parsed_values)]


def is_na_value(cell: Any, na_values: Sequence[str]) -> bool:
    """Return whether `cell` equals one of `na_values`, as case-insensitive text or as a number."""
    text = format_label(to_label(cell)).strip().casefold()
    number = numbers.parse_number(cell)
    return any(
        text == na_value.casefold() or (number is not None and number == numbers.parse_number(na_value))
        for na_value in na_values
    )


def parse_numeric_column(
    table: Table, column_index: int, input_format: InputFormat, rejects_percentages: bool = True
) -> NumericColumn:
    """Parse a column as numbers, or as seconds if `input_format` has a time kind.

    Parameters
    ----------
    table : Table
        The raw data.
    column_index : int
        The column of `table`.
    input_format : InputFormat
        The unit, separators and NA values of the feature.
    rejects_percentages : bool, default=True
        Whether a percentage in a column of unknown scale raises TreevizError. If False, it is an invalid cell.
    """
    cells = table.cells[column_index]
    na_values = get_na_values(table, column_index, input_format)
    if input_format.time_kind:
        values, is_invalid = _parse_datetime_column(table, column_index, input_format, na_values)
    else:
        values, is_invalid = _parse_number_column(table, column_index, input_format, na_values)

    column_name = table.get_column_name(column_index)
    if na_values and is_invalid.any():
        invalid_indices = np.flatnonzero(is_invalid)
        unique_values, inverse = factorize_cells(cells.take(invalid_indices), f"Column {column_name!r}")
        is_na = np.array([is_na_value(value, na_values) for value in unique_values], bool)
        is_invalid[invalid_indices] = ~is_na[inverse]
    if rejects_percentages and not input_format.time_kind and input_format.unit != "%" and is_invalid.any():
        _reject_percentages(cells.take(np.flatnonzero(is_invalid)), column_name)
    return NumericColumn(values, is_invalid)


def _parse_datetime_column(
    table: Table, column_index: int, input_format: InputFormat, na_values: Sequence[str]
) -> NumericColumn:
    time_kind = input_format.time_kind or ""
    date_order = resolve_date_order(table, column_index, input_format.date_order) or "ymd"
    year_range = None
    if input_format.first_year is not None and input_format.last_year is not None:
        year_range = input_format.first_year, input_format.last_year
    seconds, is_invalid = datetimes.parse_datetimes(
        table.cells[column_index], time_kind == "time", date_order, table.get_column_name(column_index), year_range
    )
    seconds = datetimes.truncate_timestamps(seconds, time_kind)
    for sentinel in _parse_datetime_na_values(na_values, date_order):
        seconds[seconds == sentinel] = np.nan
    return NumericColumn(seconds, is_invalid)


def _parse_number_column(
    table: Table, column_index: int, input_format: InputFormat, na_values: Sequence[str]
) -> NumericColumn:
    cells = table.cells[column_index]
    is_percentage = input_format.unit == "%"
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufMm":
        values = cells
        is_invalid = np.full(len(cells), cells.dtype.kind in "Mm")
    else:
        decimal = resolve_decimal_separator(table, column_index, input_format.decimal)
        allows_percent = is_percentage or input_format.is_fraction
        values, is_invalid = numbers.parse_numbers(
            cells, decimal, input_format.unit, table.get_column_name(column_index), allows_percent
        )
    if is_percentage and len(large_indices := np.flatnonzero(np.abs(values) > 1)):
        # In a column of percentages, 12 without a percent sign could be either 12% or 1200%.
        unique_values, inverse = factorize_cells(cells.take(large_indices))
        is_valid = np.array(["%" in str(value) or is_na_value(value, na_values) for value in unique_values], bool)
        is_invalid[large_indices] = ~is_valid[inverse]
    if sentinels := _parse_number_na_values(na_values):
        is_sentinel = np.isin(values, np.array(sentinels, np.result_type(values, np.float32)))
        values = np.where(is_sentinel, np.nan, values)
    return NumericColumn(values, is_invalid)


def _reject_percentages(invalid_cells: Cells, column_name: str) -> None:
    unique_values, _ = factorize_cells(invalid_cells)
    for cell in unique_values:
        if isinstance(cell, str) and "%" in cell and (fraction := numbers.parse_number(cell)) is not None:
            raise TreevizError(
                f"Column {column_name!r} contains {cell!r}, which could be {100 * fraction:g} or {fraction:g}: the "
                "model was not fitted on percentages. Give the number without %, on the scale of the training data."
            )


def resolve_decimal_separator(table: Table, column_index: int, fitted_decimal: str | None = None) -> str:
    """Return the decimal separator of the column of `table` at `column_index`.

    The evidence is, in order of precedence: the column's cells, the other columns, the `fitted_decimal` of the
    training data, and the delimiter. Conflicting evidence raises TreevizError.
    """
    sample = sample_cells(table.cells[column_index])
    if inferred_decimal := numbers.infer_decimal_separator(sample) or table.dominant_decimal:
        return inferred_decimal
    delimiter = table.layout.delimiter if table.layout else ","
    default_decimal = "," if delimiter == ";" else "."
    ambiguous_number = numbers.find_ambiguous_number(sample)
    if ambiguous_number is None:
        return fitted_decimal or default_decimal
    if fitted_decimal == default_decimal or (fitted_decimal == "," and "," in ambiguous_number.text):
        return fitted_decimal
    contradicts_delimiter = delimiter not in (",", "") and ambiguous_number.likely_decimal != default_decimal
    if fitted_decimal or contradicts_delimiter:
        point = format_example("decimal", python_value=".", command_line_value="point")
        comma = format_example("decimal", python_value=",", command_line_value="comma")
        raise TreevizError(
            f"In column {table.get_column_name(column_index)!r}, {ambiguous_number.text} could have a decimal "
            f"separator or a thousands separator. Set {point} or {comma}."
        )
    return default_decimal


def resolve_date_order(table: Table, column_index: int, fitted_order: str | None = None) -> str | None:
    """Return the date order of the column of `table` at `column_index`, or None if no cell needs one.

    The table's declared order, or else the `fitted_order` of the training data, applies if it parses any cell.
    Otherwise the order is inferred, and an ambiguous column raises TreevizError.
    """
    cells = table.cells[column_index]
    preferred_order = table.date_order or fitted_order
    if cells.dtype.kind not in "OUT" or not any(map(datetimes.needs_date_order, sample_cells(cells))):
        return preferred_order
    unique_values, _ = factorize_cells(cells)
    date_orders, ambiguous_date = datetimes.infer_date_orders(unique_values)
    if preferred_order in date_orders:
        return preferred_order
    numeric_dates = filter(datetimes.needs_date_order, unique_values)
    if preferred_order and any(datetimes.parse_datetime(text, preferred_order) for text in numeric_dates):
        return preferred_order
    if ambiguous_date:
        descriptions = " or ".join(_DATE_ORDER_DESCRIPTIONS[order] for order in date_orders)
        settings = " or ".join(format_parameter("date_order", order) for order in date_orders)
        raise TreevizError(
            f"In column {table.get_column_name(column_index)!r}, {ambiguous_date} could be {descriptions}. "
            f"Set {settings}."
        )
    return date_orders[0]


def describe_invalid_values(table: Table, cells: Cells, is_invalid: BoolArray) -> str:
    """List the first `cells` for which `is_invalid`, with their locations in `table`, as in "'old' on line 7"."""
    row_indices = np.flatnonzero(is_invalid)
    unique_values, inverse = factorize_cells(cells.take(row_indices))
    descriptions = []
    for value_index, value in enumerate(unique_values[:_MAX_LOCATED_VALUES]):
        description = repr(format_label(to_label(value))[:60])
        if len(table) > 1:
            first_row_index = row_indices.item(np.argmax(inverse == value_index))
            description += f" on {table.describe_row_location(first_row_index)}"
        descriptions.append(description)
    text = ", ".join(descriptions)
    if len(row_indices) > len(descriptions):
        text += f" ({len(row_indices):,} invalid cells in total)"
    return text
