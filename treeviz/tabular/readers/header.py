"""Detection of the header among the first rows of a delimited text file or a worksheet."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.options.read import ReadOptions
from treeviz.tabular.parsing.cells import is_missing
from treeviz.tabular.parsing.datetimes import infer_time_kind
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.table import normalize_column_name

# The one-based line on which a row starts, and its cells.
RowRecord = tuple[int, list[str]]
# The number of rows that are used to detect the delimiter and the header.
MAX_SNIFFED_ROWS = 200
_MAX_TITLE_ROWS = 50
# How many rows below a candidate are searched for a more complete header.
_MAX_HEADER_LOOKAHEAD = 8
_MAX_UNIT_ROWS = 2
_MIN_ROWS_BELOW_UNITS = 5
_TYPE_SAMPLE_ROWS = 20
# Dashes denote a column without a unit, or underline its name.
_UNDERLINE = re.compile(r"[-–—=]+")
_UNIT = re.compile(r"[$€£¥%]|°[CF]|[(\[].+[)\]]")


class TableHeader(NamedTuple):
    """The column names of a file, and where its data starts."""

    # None if the file has no header.
    column_names: list[str] | None
    n_columns: int
    # One-based.
    first_data_line: int
    notes: tuple[str, ...]


def detect_header(records: Sequence[RowRecord], options: ReadOptions, source: str) -> TableHeader:
    """Find the header, skipping title rows above it and unit rows below it.

    Parameters
    ----------
    records : sequence of RowRecord
        The first rows of the file.
    options : ReadOptions
        Supplies `header`, `names` and `expected_names`.
    source : str
        The file name, for messages.

    Raises
    ------
    TreevizError
        If the file is empty, or if its first row looks like data and `options` do not say whether it is.
    """
    records = [(line_number, cells) for line_number, cells in records if any(cells)]
    if not records:
        raise TreevizError(f"{source} is empty; expected a header and data rows.")
    rows = [cells for _, cells in records]
    width_counts = Counter(map(len, rows))
    modal_width = max(width_counts, key=lambda width: (width_counts[width], width))

    is_headerless = options.header is False
    named_index = None if is_headerless else _find_row_with_name(rows, options.expected_names)
    first_index = _find_table_start(rows, modal_width, is_headerless) if named_index is None else named_index
    line_number, first_row = records[first_index]
    body = rows[first_index + 1 :]
    notes = []
    if first_index > 0:
        notes.append(f"Skipped {format_count(first_index, 'title line')} at the top of {source}.")

    has_name_list = options.names is not None and not isinstance(options.names, Mapping)
    if options.header is None and named_index is None and _resembles_data_row(first_row, body):
        if not has_name_list:
            raise TreevizError(
                f"The first row of {source} looks like data, not a header: {format_items(first_row, 5)}. If the file "
                f"has no header, set {format_parameter('header', False)} or {format_parameter('names')}. "
                f"If that row is the header, set {format_parameter('header', True)}."
            )
        is_headerless = True
    if is_headerless:
        return TableHeader(None, modal_width, line_number, tuple(notes))

    if has_name_list and options.header is None and _fold_names(first_row) != _fold_names(options.names):
        notes.append(
            f"{format_parameter('names')} replaces line {line_number} of {source}. "
            f"If that line is a data row, set {format_parameter('header', False)}."
        )
    names = ["", *first_row] if _has_unnamed_index(first_row, body) else first_row
    for body_index, cells in enumerate(body[:_MAX_UNIT_ROWS]):
        if not _is_unit_row(cells, body[body_index + 1 :]):
            break
        line_number, _ = records[first_index + 1 + body_index]
        notes.append(f"Skipped line {line_number} of {source}, which contains units or a second header row.")
    return TableHeader(names, len(names), line_number + 1, tuple(notes))


def is_number_or_datetime(cell: str) -> bool:
    """Return whether `cell` has a digit and can be parsed as a number, a date or a time."""
    has_digit = any(map(str.isdigit, cell))
    return has_digit and bool(parse_number(cell) is not None or infer_time_kind(cell))


def _find_row_with_name(rows: Sequence[list[str]], expected_names: Sequence[str]) -> int | None:
    """Return the index of the first mostly filled row with one of `expected_names`, unless that is a data value."""
    expected_keys = {normalize_column_name(name) for name in expected_names if not is_number_or_datetime(name)}
    if not expected_keys:
        return None
    max_filled = max(map(_count_filled_cells, rows))
    for row_index, cells in enumerate(rows[:_MAX_TITLE_ROWS]):
        matches = [index for index, cell in enumerate(cells) if normalize_column_name(cell) in expected_keys]
        if matches and 2 * _count_filled_cells(cells) > max_filled:
            # A repeated header is no evidence that the name is a data value.
            later_rows = [row for row in rows[row_index + 1 :] if row != cells]
            is_data_value = cells[matches[0]] in _get_column_values(later_rows, matches[0])
            return None if is_data_value else row_index
    return None


def _find_table_start(rows: Sequence[list[str]], modal_width: int, is_headerless: bool) -> int:
    """Return the index of the first of `rows` that is not a title."""
    # Spreadsheets also save empty columns, so a table can be narrower than its lines.
    n_used_columns = len({index for cells in rows[-_MAX_TITLE_ROWS:] for index, cell in enumerate(cells) if cell})
    for row_index, cells in enumerate(rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]):
        later_rows = rows[row_index + 1 :]
        n_filled = _count_filled_cells(cells)
        is_short = len(cells) < min(modal_width, n_used_columns) and not _has_unnamed_index(cells, later_rows)
        if is_short and n_filled <= 2:
            continue
        may_be_sparse_data = is_headerless and len(cells) == modal_width
        if not may_be_sparse_data and _is_single_cell_title(cells, later_rows[0], n_used_columns):
            continue
        # A more complete header can follow a title, or the names of column groups.
        offsets = range(min(_MAX_HEADER_LOOKAHEAD, len(later_rows) - 1))
        if is_headerless or not any(
            _starts_with_fuller_header(later_rows[offset:], n_filled, n_used_columns) for offset in offsets
        ):
            return row_index
    return 0


def _is_single_cell_title(cells: list[str], next_row: list[str], n_used_columns: int) -> bool:
    if _count_filled_cells(cells) != 1 or n_used_columns <= 1:
        return False
    # With two columns, a blank first cell above a full row is the header of an unnamed index.
    return n_used_columns > 2 or bool(cells[0]) or _count_filled_cells(next_row) == 1


def _starts_with_fuller_header(rows: Sequence[list[str]], n_filled: int, n_used_columns: int) -> bool:
    """Return whether the first of `rows` is a better header than a candidate with `n_filled` non-empty cells."""
    first_row, *body = rows
    if n_filled >= n_used_columns - 1 or _count_filled_cells(first_row) <= n_filled:
        return False
    if any(map(is_number_or_datetime, first_row)):
        return False
    has_evidence = bool(_find_numeric_columns(body)) or 2 * n_filled < n_used_columns
    return has_evidence and not _resembles_data_row(first_row, body)


def _resembles_data_row(row: list[str], body: Sequence[list[str]]) -> bool:
    """Return whether `row` looks like the rows of `body`, as opposed to their header."""
    if not body:
        return any(map(is_number_or_datetime, row))
    numeric_indices = _find_numeric_columns(body)
    if not numeric_indices and len(row) == 1:
        return row in body
    if not numeric_indices and len(body) < 2:
        return False
    numeric_cells = [row[index] for index in numeric_indices if index < len(row) and not is_missing(row[index])]
    if not all(map(is_number_or_datetime, numeric_cells)) or _are_sequential_names(numeric_cells):
        return False

    # In a text column with few unique values, a data row's value most likely occurs again.
    n_categorical = 0
    n_recurring = 0
    for index, cell in enumerate(row):
        if index in numeric_indices or not cell:
            continue
        values = _get_column_values(body, index)
        if 2 * len(set(values)) <= len(values):
            n_categorical += 1
            if cell in values:
                n_recurring += 1
    if numeric_cells:
        return len(numeric_cells) + 2 * n_recurring >= n_categorical
    margin = 1 if len(row) > 2 else 0
    return 2 * n_recurring > n_categorical + margin


def _are_sequential_names(cells: list[str]) -> bool:
    """Return whether `cells` are consecutive years or column numbers."""
    if len(cells) < 2 or not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    if any(following - preceding != 1 for preceding, following in pairwise(numbers)):
        return False
    return len(numbers) > 3 or numbers[0] == 0 or 1900 <= numbers[0] < 2100


def _has_unnamed_index(header: list[str], body: Sequence[list[str]]) -> bool:
    """Return whether each row of `body` starts with a unique row name that has no cell in `header`, as R writes."""
    if len(header) <= 1 or len(body) <= 1 or any(len(cells) != len(header) + 1 for cells in body):
        return False
    return any(cells[-1] for cells in body) and len({cells[0] for cells in body}) == len(body)


def _is_unit_row(cells: list[str], body: Sequence[list[str]]) -> bool:
    """Return whether `cells` are underlines, or text above the numeric columns of `body`."""
    if len(body) < _MIN_ROWS_BELOW_UNITS:
        return False
    if any(cell in _get_column_values(body, index) for index, cell in enumerate(cells)):
        return False
    if len(cells) > 1 and all(map(_UNDERLINE.fullmatch, cells)):
        return True
    numeric_indices = _find_numeric_columns(body)
    labels = [cells[index] for index in numeric_indices if index < len(cells) and not is_missing(cells[index])]
    if any(map(is_number_or_datetime, labels)):
        return False
    return len(labels) > 1 or any(map(_UNIT.fullmatch, labels))


def _find_numeric_columns(rows: Sequence[list[str]]) -> list[int]:
    """Return the indices of the columns in which most values are numbers, dates or times."""
    rows = rows[:_TYPE_SAMPLE_ROWS]
    columns = (_get_column_values(rows, index) for index in range(max(map(len, rows), default=0)))
    return [index for index, values in enumerate(columns) if 2 * sum(map(is_number_or_datetime, values)) > len(values)]


def _get_column_values(rows: Sequence[list[str]], column_index: int) -> list[str]:
    """Return the non-missing cells of `rows` at `column_index`."""
    return [cells[column_index] for cells in rows if column_index < len(cells) and not is_missing(cells[column_index])]


def _count_filled_cells(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _fold_names(names: Sequence[object]) -> list[str]:
    return [str(name).casefold() for name in names]
