"""Serialization of a table with added columns, such as each row's prediction."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz._utils.parallel import map_parallel
from treeviz.exceptions import TreevizError
from treeviz.schema.features import format_label, to_label
from treeviz.tabular.messages import format_example
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import Cells, factorize_cells, is_blank, is_nested
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY, format_datetime, to_epoch_seconds
from treeviz.tabular.parsing.numbers import infer_unit, parse_number
from treeviz.tabular.table import Table
from treeviz.tabular.writers.typed_columns import convert_columns

# An RE2 pattern that matches every cell that `escape_csv_cell` might change, and no plain number.
_ESCAPE_CANDIDATE_TEMPLATE = (
    r'["\r\n{delimiter}]|^[\s\pZ\pC]*[=+@]|^[\s\pZ\pC]*-.*[^\d.,]|^[\s\pZ\pC]*-[.,]*$|^-.*[.,].*[.,]'
)
_FORMULA_PREFIXES = ("=", "+", "-", "@")
_ONLY_SIGNS = re.compile(r"[+-]+")


def escape_csv_cell(text: str, delimiter: str = ",") -> str:
    """Quote `text` for a file with `delimiter`, and prefix an apostrophe if a spreadsheet would run it as a formula.

    Numbers and lone signs get no apostrophe.

    >>> [escape_csv_cell(text) for text in ("=1+1", "-1.5", "+", "-5%", "a,b")]
    ["'=1+1", '-1.5', '+', '-5%', '"a,b"']
    """
    if text.lstrip().startswith(_FORMULA_PREFIXES) and not _ONLY_SIGNS.fullmatch(text):
        unit = infer_unit([text])
        symbol = "" if unit[-1:].isalpha() else unit
        if parse_number(text, unit=symbol) is None:
            text = "'" + text
    if delimiter in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def render_prediction_table(table: Table, added_columns: Mapping[str, Array], format_name: str = "csv") -> str | bytes:
    """Serialize `table` and `added_columns` in `format_name`, one of `options.formats.TABLE_FORMATS`."""
    for name in added_columns:
        if table.find_column(name) is not None:
            example = format_example("names", python_value={name: "NEW_NAME"}, command_line_value=f"{name}=NEW_NAME")
            raise TreevizError(f"The table already has a column {name!r}. Rename it with {example}.")
    if format_name == "parquet":
        from treeviz.tabular.writers.parquet import render_parquet

        # Parquet readers need unique column names, so the original ones are not restored.
        names = [*table.get_column_names(), *added_columns]
        return render_parquet(names, convert_columns(table, added_columns.values()))
    if format_name == "xlsx":
        from treeviz.tabular.writers.workbook import render_workbook

        names = [*_restore_column_names(table), *added_columns]
        return render_workbook(names, convert_columns(table, added_columns.values()))
    text = _render_delimited(table, added_columns, is_tab_separated=format_name.startswith("tsv"))
    if format_name.endswith(".gz"):
        from isal import igzip

        return bytes(igzip.compress(text.encode(), mtime=0))
    return text


def _render_delimited(table: Table, added_columns: Mapping[str, Array], is_tab_separated: bool) -> str:
    # If the input has a decimal comma, so do the added numbers, and the delimiter is a semicolon.
    decimal = "," if table.dominant_decimal == "," else "."
    delimiter = ";" if decimal == "," else ","
    if is_tab_separated:
        delimiter = "\t"
    columns = map_parallel(lambda cells: _format_column(cells, delimiter), table.cells, len(table))
    for cells in added_columns.values():
        columns.append(_format_column(cells, delimiter, decimal if cells.dtype.kind == "f" else "."))
    lines = np.array(_join_columns(columns, delimiter), dtype=object)
    if table.layout:
        # Empty rows are restored, so that the predictions align with the rows of the input file.
        empty_line = delimiter * (len(columns) - 1)
        lines = np.insert(lines, np.array(table.layout.empty_row_offsets, np.intp), empty_line)
    names = [*_restore_column_names(table), *added_columns]
    header = delimiter.join(escape_csv_cell(name, delimiter) for name in names)
    return "\n".join([header, *lines, ""])


def _restore_column_names(table: Table) -> list[str]:
    """Return the column names of `table`, with blank and duplicate ones as they were in the input."""
    names = table.get_column_names()
    return [
        original_name if not original_name or name.startswith(f"{original_name} (") else name
        for original_name, name in zip(table.original_names or names, names)
    ]


def _format_column(cells: Cells, delimiter: str, decimal: str = ".") -> Any:
    """Return the escaped text of each cell, as an Arrow array or an object array."""
    if isinstance(cells, ArrowStringColumn):
        pattern = _ESCAPE_CANDIDATE_TEMPLATE.format(delimiter=delimiter)
        return cells.replace_matching_cells(pattern, lambda text: escape_csv_cell(text, delimiter))
    if cells.dtype.kind == "O" and any(map(is_nested, cells)):
        cells = np.array(["" if cell is None else str(cell) for cell in cells], dtype=object)
    unique_values, inverse = factorize_cells(cells)
    if cells.dtype.kind in "Mm":
        unique_values = _format_datetimes(np.array(unique_values))
    texts = ("" if is_blank(value) else _format_value(value).replace(".", decimal) for value in unique_values)
    return np.array([escape_csv_cell(text, delimiter) for text in texts], dtype=object)[inverse]


def _format_datetimes(values: Array) -> list[str | None]:
    seconds = to_epoch_seconds(values)
    if values.dtype.kind == "m":
        time_kind = "time"
    elif (seconds % SECONDS_PER_DAY > 0).any():
        time_kind = "datetime"
    else:
        time_kind = "date"
    return [None if np.isnan(value) else format_datetime(value, time_kind) for value in seconds.tolist()]


def _format_value(value: Any) -> str:
    # Converting a float32 to a float64 would add spurious digits.
    return str(value) if isinstance(value, np.float32) else format_label(to_label(value))


def _join_columns(columns: Sequence[Any], delimiter: str) -> list[str]:
    """Return one line per row of the formatted `columns`."""
    if all(isinstance(column, np.ndarray) for column in columns):
        return list(map(delimiter.join, zip(*columns)))
    import pyarrow
    from pyarrow import compute

    string_type = pyarrow.large_string()
    arrays = [pyarrow.array(column, string_type) if isinstance(column, np.ndarray) else column for column in columns]
    lines: list[str] = compute.binary_join_element_wise(*arrays, pyarrow.scalar(delimiter, string_type)).to_pylist()
    return lines
