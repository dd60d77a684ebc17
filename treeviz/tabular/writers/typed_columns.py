"""Conversion of a table's cells to the values that a typed format such as Parquet or Excel stores."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.tabular.parsing.cells import Cells, factorize_cells, is_blank, is_missing, is_nested
from treeviz.tabular.table import Table

# A float64 and an Excel cell keep this many decimal digits of any number.
MAX_EXACT_DIGITS = 15
# Leading zeros and plus signs indicate codes and telephone numbers, which must stay text.
_PLAIN_NUMBER = re.compile(r"-?(?P<integer>0|[1-9][0-9]*)(?P<fraction>\.[0-9]+)?(?P<exponent>[eE][-+][0-9]{1,2})?")
_SWAP_SEPARATORS = str.maketrans(".,", ",.")


def convert_columns(table: Table, added_columns: Iterable[Array]) -> list[Array]:
    """Return an object array for each column of `table` and each of `added_columns`.

    Missing cells are None, and so are the empty rows of the input file, which are restored.
    """
    if table.layout is None:
        return list(map(_convert_typed_cells, [*table.cells, *added_columns]))
    columns = [_convert_text_cells(cells, table.dominant_decimal) for cells in table.cells]
    columns += map(_convert_typed_cells, added_columns)
    empty_row_offsets = np.array(table.layout.empty_row_offsets, np.intp)
    return [np.insert(column, empty_row_offsets, np.array(None)) for column in columns]


def _convert_typed_cells(cells: Cells) -> Array:
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "Mm" and np.datetime_data(cells.dtype)[0] == "ns":
            # At nanosecond resolution, tolist() gives integers.
            cells = cells.astype(f"{cells.dtype.kind}8[us]")
        elif cells.dtype == np.float32:
            # Converting a float32 directly to a float64 would add spurious digits.
            cells = cells.astype(str).astype(np.float64)
    values = (None if _is_null(value) else value for value in cells.tolist())
    return np.fromiter(values, object, len(cells))


def _is_null(value: Any) -> bool:
    """Return whether `value` is blank, except for the empty string, which a typed format can store."""
    return not is_nested(value) and value != "" and is_blank(value)


def _convert_text_cells(cells: Cells, decimal: str | None) -> Array:
    """Return numbers if every cell is a plain number or is missing, and otherwise the original text."""
    texts, inverse = factorize_cells(cells)
    values: list[Any] | None = _parse_plain_numbers(texts, decimal)
    if values is None:
        values = [None if is_blank(text) else text for text in texts]
    converted_cells: Array = np.array(values, object)[inverse]
    return converted_cells


def _parse_plain_numbers(texts: list[Any], decimal: str | None) -> list[int | float | None] | None:
    """Return the number in each of `texts`, with None for a missing one, or None if the column is not numeric."""
    numbers: list[int | float | None] = []
    for text in texts:
        if is_missing(text):
            numbers.append(None)
        elif (number := _parse_plain_number(str(text), decimal)) is not None:
            numbers.append(number)
        else:
            return None
    return numbers if any(number is not None for number in numbers) else None


def _parse_plain_number(text: str, decimal: str | None) -> int | float | None:
    match = _PLAIN_NUMBER.fullmatch(text.translate(_SWAP_SEPARATORS) if decimal == "," else text)
    if match is None:
        return None
    if match["fraction"] or match["exponent"]:
        return float(match[0])
    # A longer integer is an identifier, and would be rounded.
    return int(match[0]) if len(match["integer"]) <= MAX_EXACT_DIGITS else None
