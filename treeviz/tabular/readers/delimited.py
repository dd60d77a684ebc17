"""Reading of CSV and other delimited text.

The csv module reads any file. Arrow, which is ten times as fast, reads large files that contain only data rows.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from typing import Any

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz._utils.parallel import map_parallel
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.read import ReadOptions
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import factorize_cells
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.readers.body import TableBodyReader
from treeviz.tabular.readers.header import MAX_SNIFFED_ROWS, RowRecord, TableHeader, detect_header
from treeviz.tabular.table import Table, normalize_column_name

# Below this many bytes, importing Arrow takes longer than it saves.
MIN_ARROW_CSV_BYTES = 1_000_000
# Appended as a last line, so that an unclosed quote on the file's last line produces a multi-line record.
_END_MARKER = "\0"
# A quoted span of this many lines of equal width consists of rows, even if it has no numeric column.
_MIN_UNQUOTED_TEXT_ROWS = 10
_MAX_SNIFFED_LINE_LENGTH = 100_000
_MAX_TRAILING_NEWLINE_BYTES = 999
_MIN_ROWS_FOR_TRUNCATION_CHECK = 20
# In order of preference, if several give equally regular rows.
_CANDIDATE_DELIMITERS = "\t;|,"
_DOCUMENT_SIGNATURE = re.compile(rb'\s*(\{\s*"|\[\s*[\[{]|<(\?xml|!doctype|html)|%PDF)', re.IGNORECASE)
_SINGLE_DECIMAL_COMMA_COLUMN = re.compile(rb"[^,;\t|\r\n]+([\r\n]+-?\d*(,\d+)?)+")
_NON_SPACE_DELIMITER = re.compile(r"[\t;|]|(?<!\d),|,(?!\d)")
_COLUMN_PADDING = re.compile(rb"(?<=\S)  +(?=\S)")


def read_delimited_text(content: bytes, source: str, options: ReadOptions) -> Table:
    """Read the UTF-8 `content` of the file `source`, detecting the delimiter and header unless set in `options`."""
    if _DOCUMENT_SIGNATURE.match(content):
        raise TreevizError(
            f"{source} contains JSON, XML, HTML or PDF; expected a table. Save it as CSV, Excel or Parquet."
        )
    delimiter = options.delimiter
    if delimiter is None:
        content, delimiter = _detect_space_delimiter(content, options) or (content, _detect_delimiter(content))
    first_records = list(islice(_iter_records(content, delimiter, source), MAX_SNIFFED_ROWS))
    header = detect_header(first_records, options, source)
    body_reader = TableBodyReader(header, source, delimiter)
    if len(content) >= MIN_ARROW_CSV_BYTES and (arrow_result := _read_with_arrow(content, delimiter, header)):
        table = body_reader.build_table(*arrow_result)
    else:
        table = body_reader.read_records(_iter_records(content, delimiter, source))
    if not content.endswith((b"\n", b"\r")):
        _reject_truncated_category(table, content)
    if table.n_columns == 1:
        return replace(
            table, missing_column_hint=f"If the file uses another delimiter, set {format_parameter('delimiter')}."
        )
    return table


def _iter_lines(content: bytes) -> Iterator[str]:
    return TextIOWrapper(BytesIO(content), "utf-8")


def _iter_records(content: bytes, delimiter: str, source: str) -> Iterator[RowRecord]:
    # The physical lines that the csv reader consumed for the current record.
    record_lines: list[str] = []

    def iter_tracked_lines() -> Iterator[str]:
        for line in chain(_iter_lines(content), [_END_MARKER]):
            record_lines.append(line)
            yield line

    line_number = 1
    try:
        for cells in csv.reader(iter_tracked_lines(), delimiter=delimiter, skipinitialspace=True):
            is_multiline = len(record_lines) > 1
            if is_multiline and (rows := _split_ignoring_quotes(record_lines, delimiter)):
                yield from enumerate(rows, start=line_number)
            else:
                if is_multiline:
                    # An unmatched quote would absorb the following rows, so a multi-line record is parsed strictly.
                    next(csv.reader(record_lines, delimiter=delimiter, skipinitialspace=True, strict=True))
                if cells != [_END_MARKER]:
                    yield line_number, list(map(str.strip, cells))
            line_number += len(record_lines)
            record_lines.clear()
    except csv.Error as error:
        if "field limit" in str(error) and len(record_lines) == 1:
            raise TreevizError(
                f"A cell on line {line_number} of {source} is longer than the limit of {csv.field_size_limit():,} "
                "characters. Shorten it, or save the table as Parquet."
            ) from None
        raise TreevizError(
            f"A quote on line {line_number} of {source} is not closed, or the file is truncated ({error}). "
            "Correct the line."
        ) from None


def _split_ignoring_quotes(lines: list[str], delimiter: str) -> list[list[str]]:
    """Return `lines` as separate rows if their quotes are literal text, such as inch marks; else an empty list."""
    rows = [[cell.strip() for cell in line.split(delimiter)] for line in lines if line != _END_MARKER]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return []
    if delimiter == "\t" or len(rows) >= _MIN_UNQUOTED_TEXT_ROWS:
        return rows
    numeric_indices = [index for index, cell in enumerate(rows[0]) if cell and parse_number(cell) is not None]
    if numeric_indices and all(parse_number(row[index]) is not None for row in rows for index in numeric_indices):
        return rows
    return []


def _detect_space_delimiter(content: bytes, options: ReadOptions) -> tuple[bytes, str] | None:
    """Return the content to parse and its delimiter if the columns are separated by spaces, else None."""
    lines = [line.strip(" \n") for line in islice(_iter_lines(content), MAX_SNIFFED_ROWS)]
    lines = [line[:_MAX_SNIFFED_LINE_LENGTH] for line in lines if line and not line.startswith("#")]
    if len(lines) < 2 or "," in lines[0] or any(map(_NON_SPACE_DELIMITER.search, lines)):
        return None
    # A single column whose name and values contain spaces.
    if normalize_column_name(lines[0]) in map(normalize_column_name, options.expected_names):
        return None

    header, *rows = [next(csv.reader([line], delimiter=" ", skipinitialspace=True)) for line in lines]
    n_unnamed_columns = len(rows[0]) - len(header)
    # R and pandas print no name above the row index.
    is_rectangular = len(set(map(len, rows))) == 1 and len(header) > 1 and n_unnamed_columns in (0, 1)
    padding_counts = {len(_COLUMN_PADDING.findall(line.encode())) for line in lines}
    has_padding = padding_counts != {0}
    # Aligned columns may have single spaces within their cells, so only the padding separates them.
    if has_padding and len(padding_counts) == 1 and not (is_rectangular and n_unnamed_columns == 0):
        return _COLUMN_PADDING.sub(b"\t", content), "\t"
    has_numbers = any(parse_number(cell) is not None for cell in rows[0])
    if is_rectangular and (has_numbers or len(header) > 2 or options.expected_names or has_padding):
        return content, " "
    return None


def _detect_delimiter(content: bytes) -> str:
    """Return the candidate that splits the most lines into equally many cells, or a comma if none splits any."""
    lines = list(islice(_iter_lines(content), MAX_SNIFFED_ROWS))
    score_by_delimiter = {delimiter: _score_delimiter(lines, delimiter) for delimiter in _CANDIDATE_DELIMITERS}
    best_delimiter = max(score_by_delimiter, key=score_by_delimiter.__getitem__)
    if best_delimiter == "," and _SINGLE_DECIMAL_COMMA_COLUMN.fullmatch("".join(lines).encode()):
        return ";"
    n_regular_lines, _ = score_by_delimiter[best_delimiter]
    return best_delimiter if n_regular_lines else ","


def _score_delimiter(lines: list[str], delimiter: str) -> tuple[int, int]:
    """Return how many `lines` have the most frequent cell count above one, and that cell count."""
    rows = csv.reader((line[:_MAX_SNIFFED_LINE_LENGTH] for line in lines), delimiter=delimiter, skipinitialspace=True)
    width_counts: Counter[int] = Counter()
    with suppress(csv.Error):
        width_counts.update(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in width_counts.items()), default=(0, 0))


def _read_with_arrow(
    content: bytes, delimiter: str, header: TableHeader
) -> tuple[list[ArrowStringColumn], IntArray] | None:
    """Return the columns and each row's line number, or None if the file needs the csv module."""
    from pyarrow import compute

    arrays = _parse_arrow_arrays(content, delimiter, header)
    if arrays is None:
        return None
    n_rows = len(arrays[0])
    n_lines = _count_lines(content) - (header.first_data_line - 1)
    lines_per_row = np.ones(n_rows, np.intp) if n_rows == n_lines else _normalize_multiline_cells(arrays, delimiter)
    # Arrow skips blank lines, which the notes must report.
    if lines_per_row is None or lines_per_row.sum() != n_lines:
        return None

    def trim_column(column_index: int) -> None:
        # Replacing each array in place releases the untrimmed one.
        arrays[column_index] = compute.utf8_trim_whitespace(arrays[column_index])

    may_have_whitespace = b" " in content or (delimiter != "\t" and b"\t" in content) or not content.isascii()
    if may_have_whitespace:
        map_parallel(trim_column, range(len(arrays)), n_rows)
    columns = list(map(ArrowStringColumn, arrays))
    if _may_have_non_data_rows(columns, header):
        return None
    return columns, header.first_data_line + np.cumsum(lines_per_row) - lines_per_row


def _parse_arrow_arrays(content: bytes, delimiter: str, header: TableHeader) -> list[Any] | None:
    """Return one Arrow string array per column, or None if Arrow fails or would differ from the csv module."""
    from pyarrow import ArrowInvalid, BufferReader, string
    from pyarrow import csv as arrow_csv

    if delimiter == " ":
        return None
    has_quotes = b'"' in content
    # Arrow does not detect an unmatched quote, and does not skip a space before an opening quote.
    if has_quotes and (content.count(b'"') % 2 or f'{delimiter} "'.encode() in content):
        return None
    names = list(map(str, range(header.n_columns)))
    read_options = arrow_csv.ReadOptions(column_names=names, skip_rows=header.first_data_line - 1, block_size=2**22)
    parse_options = arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes)
    convert_options = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(names, string()), null_values=[""], strings_can_be_null=True, check_utf8=False
    )
    try:
        return list(arrow_csv.read_csv(BufferReader(content), read_options, parse_options, convert_options).columns)
    except ArrowInvalid:
        return None


def _count_lines(content: bytes) -> int:
    """Count the lines of `content`, without the blank ones at its end."""
    # Stripping only the tail avoids a copy of the file.
    tail = content[-_MAX_TRAILING_NEWLINE_BYTES:]
    end = len(content) - len(tail) + len(tail.rstrip(b"\r\n"))
    return 1 + (content.count(b"\n", 0, end) or content.count(b"\r", 0, end))


def _normalize_multiline_cells(arrays: list[Any], delimiter: str) -> IntArray | None:
    """Replace CRLF with LF within the cells of `arrays`, in place, and return the number of lines of each row.

    The result is None if a multi-line cell has enough delimiters to consist of rows between two literal quotes.
    """
    from pyarrow import compute

    lines_per_row = np.ones(len(arrays[0]), np.intp)
    for column_index, array in enumerate(arrays):
        column = ArrowStringColumn(array)
        newline_counts = column.count_substring("\n")
        if not newline_counts.any():
            continue
        has_row_delimiters = column.count_substring(delimiter) >= newline_counts * (len(arrays) - 1)
        if has_row_delimiters[newline_counts > 0].any():
            return None
        arrays[column_index] = compute.replace_substring(array, "\r\n", "\n")
        lines_per_row += newline_counts
    return lines_per_row


def _may_have_non_data_rows(columns: list[ArrowStringColumn], header: TableHeader) -> bool:
    """Return whether a row is empty or repeats the header, apart from its first cell, which can be a caption."""
    names = header.column_names or [""] * header.n_columns
    first_index = 1 if header.n_columns > 1 else 0
    is_candidate = np.ones(len(columns[0]), bool)
    for column, name in zip(columns[first_index:], names[first_index:]):
        is_candidate &= column.match_text_or_blank(name)
        if not is_candidate.any():
            return False
    return True


def _reject_truncated_category(table: Table, content: bytes) -> None:
    """Raise TreevizError if `content` seems to end within a label, which would otherwise become a new category."""
    cells = table.cells[-1]
    last_index = len(cells) - 1
    last_cell = cells[last_index]
    if len(cells) < _MIN_ROWS_FOR_TRUNCATION_CHECK or not last_cell:
        return
    if parse_number(last_cell) is not None or not content.endswith(last_cell.encode()):
        return
    labels, inverse = factorize_cells(cells)
    completions = [label for label in labels if label and label != last_cell and label.startswith(last_cell)]
    label_counts = np.bincount(inverse)
    is_only_rare_label = label_counts[inverse[-1]] == 1 and np.count_nonzero(label_counts < 3) == 1
    if completions and is_only_rare_label:
        raise TreevizError(
            f"{table.source} appears to be truncated: {table.describe_row_location(last_index)} ends with "
            f"{last_cell!r}, where other rows have {completions[0]!r}. Obtain the complete file, or if this one is "
            "complete, end it with a newline."
        )
