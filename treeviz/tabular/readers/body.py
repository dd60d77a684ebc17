"""Reading of the data rows below a header, without empty rows, repeated headers, captions and summary rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizError
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import Cells, factorize_cells, sample_cells
from treeviz.tabular.readers.header import MAX_SNIFFED_ROWS, RowRecord, TableHeader, is_number_or_datetime
from treeviz.tabular.readers.summary_rows import find_summary_rows
from treeviz.tabular.table import FileLayout, Table, rename_columns

# A table with at least this many cells is converted to Arrow, in batches of this size.
BATCH_SIZE_CELLS = 150_000
_FOOTNOTE = re.compile(r"(sources?|notes?) ?:|[*©]", re.IGNORECASE)
# A comment, and a Markdown code fence.
_COMMENT_PREFIXES = ("#", "```")
_MAX_LISTED_LINES = 5


class TableBodyReader:
    """Builds one Table from the rows of a delimited text file or a worksheet.

    Parameters
    ----------
    header : TableHeader
        The column names and the first data line.
    source : str
        The file name, for messages.
    delimiter : str
        The delimiter, or "" for a worksheet.
    """

    def __init__(self, header: TableHeader, source: str, delimiter: str) -> None:
        self._header = header
        self._source = source
        self._delimiter = delimiter
        self._line_noun = "line" if delimiter else "row"
        self._n_rows = 0
        self._skipped_lines: list[int] = []
        self._empty_row_offsets: list[int] = []

    def read_records(self, records: Iterable[RowRecord]) -> Table:
        """Build the table from all `records` of the file, including those before the first data line."""
        data_records = self._iter_data_records(records)
        batch_size = max(1, BATCH_SIZE_CELLS // self._header.n_columns)
        line_batches: list[IntArray] = [np.empty(0, np.intp)]
        column_batches: list[list[ArrowStringColumn]] = []
        while batch := list(islice(data_records, batch_size)):
            line_numbers = np.array([line_number for line_number, _ in batch])
            columns = zip(*(cells for _, cells in batch))
            if len(batch) < batch_size and not column_batches:
                return self.build_table([np.array(cells, dtype=object) for cells in columns], line_numbers)
            line_batches.append(line_numbers)
            column_batches.append(list(map(ArrowStringColumn.from_strings, columns)))
        arrow_columns = list(map(ArrowStringColumn.from_chunks, zip(*column_batches)))
        return self.build_table(arrow_columns, np.concatenate(line_batches))

    def build_table(self, columns: Sequence[Cells], line_numbers: IntArray) -> Table:
        """Build the table from `columns` and each row's entry in `line_numbers`, dropping summary rows."""
        if not len(line_numbers):
            raise TreevizError(f"{self._source} has a header, but no rows.")
        empty_row_offsets = self._empty_row_offsets
        if summary_indices := find_summary_rows(columns):
            self._skipped_lines = sorted(self._skipped_lines + line_numbers[summary_indices].tolist())
            data_indices = np.delete(np.arange(len(line_numbers)), summary_indices)
            columns = [cells.take(data_indices) for cells in columns]
            line_numbers = line_numbers[data_indices]
            empty_row_offsets = np.searchsorted(data_indices, empty_row_offsets).tolist()
        empty_row_offsets = [offset for offset in empty_row_offsets if offset < len(line_numbers)]

        header_names = self._header.column_names
        column_indices = self._select_columns(columns)
        table = Table(
            [columns[index] for index in column_indices],
            source=self._source,
            layout=FileLayout(line_numbers, self._delimiter, header_names is not None, empty_row_offsets),
            notes=self._header.notes + self._format_skipped_notes(),
        )
        return rename_columns(table, [header_names[index] if header_names else f"x{index}" for index in column_indices])

    def _select_columns(self, columns: Sequence[Cells]) -> list[int]:
        """Return the indices of the `columns` that have a name or a value."""
        names = self._header.column_names or [""] * len(columns)
        column_indices = [index for index, cells in enumerate(columns) if names[index] or _has_values(cells)]
        if self._header.column_names is None:
            # The columns are identified by index, so only trailing ones can be dropped.
            return list(range(column_indices[-1] + 1))
        return column_indices

    def _iter_data_records(self, records: Iterable[RowRecord]) -> Iterator[RowRecord]:
        """Yield the `records` that are data rows, each with as many cells as the header."""
        n_columns = self._header.n_columns
        header_keys = _fold_header_cells(self._header.column_names or [])
        can_repeat_header = n_columns > 1 and bool(header_keys)
        # Records with at most a first cell. They are captions only before a repeated header or at the end of the file,
        # so their classification depends on the next full record.
        pending_records: list[RowRecord] = []
        first_column_values: set[str] = set()
        for line_number, cells in records:
            if line_number < self._header.first_data_line:
                continue
            if not any(cells[1:]) and (n_columns > 1 or not cells):
                pending_records.append((line_number, cells))
            elif (
                can_repeat_header
                # Comparing one cell first keeps ordinary rows fast.
                and cells[1].casefold() == header_keys[1]
                and _fold_header_cells(cells[:n_columns]) == header_keys
            ):
                yield from self._drop_captions(pending_records, first_column_values)
                pending_records.clear()
                self._skipped_lines.append(line_number)
            else:
                if pending_records:
                    yield from self._drop_empty_records(pending_records)
                    pending_records.clear()
                self._n_rows += 1
                if self._n_rows < MAX_SNIFFED_ROWS:
                    first_column_values.add(cells[0])
                yield line_number, cells if len(cells) == n_columns else self._resize_row(line_number, cells)
        yield from self._drop_footer(pending_records, first_column_values)

    def _drop_footer(self, records: list[RowRecord], first_column_values: set[str]) -> Iterator[RowRecord]:
        """Yield the data rows among the file's last `records`. An empty row or a footnote starts the footer."""
        # Blank lines at the end of the file are not reported as skipped.
        while records and records[-1][1] in ([], [""]):
            records.pop()
        footer_start = next(
            (index for index, (_, cells) in enumerate(records) if not any(cells) or _FOOTNOTE.match(cells[0])),
            len(records),
        )
        yield from self._drop_empty_records(records[:footer_start])
        yield from self._drop_captions(records[footer_start:], first_column_values)

    def _drop_captions(self, records: Sequence[RowRecord], first_column_values: set[str]) -> Iterator[RowRecord]:
        """Yield the `records` that have delimiters and whose first cell resembles that of a data row."""
        for line_number, cells in records:
            if len(cells) > 1 and cells[0] and self._is_first_column_value(cells[0], first_column_values):
                yield from self._drop_empty_records([(line_number, cells)])
            else:
                self._skipped_lines.append(line_number)

    def _is_first_column_value(self, cell: str, first_column_values: set[str]) -> bool:
        if cell in first_column_values or is_number_or_datetime(cell):
            return True
        # With two columns, one missing value leaves only the first cell, so any single word is accepted.
        return self._header.n_columns == 2 and " " not in cell

    def _drop_empty_records(self, records: Sequence[RowRecord]) -> Iterator[RowRecord]:
        """Yield the `records` that are neither empty nor comments."""
        for line_number, cells in records:
            is_comment = len(cells) == 1 and cells[0].startswith(_COMMENT_PREFIXES)
            if any(cells) and not is_comment:
                self._n_rows += 1
                yield line_number, self._resize_row(line_number, cells)
            else:
                self._skipped_lines.append(line_number)
                if len(cells) > 1 or self._header.n_columns == 1:
                    self._empty_row_offsets.append(self._n_rows)

    def _resize_row(self, line_number: int, cells: list[str]) -> list[str]:
        """Drop empty extra `cells`, or pad them for unnamed columns. Any other mismatch raises TreevizError."""
        n_columns = self._header.n_columns
        names = self._header.column_names
        has_extra_values = any(cells[n_columns:])
        lacks_required_cells = any(names[len(cells) :]) if names else len(cells) < n_columns
        if has_extra_values or lacks_required_cells:
            cause = "an unquoted delimiter" if has_extra_values else "a missing cell or a truncated file"
            raise TreevizError(
                f"{self._line_noun.title()} {line_number} of {self._source} has {format_count(len(cells), 'cell')}, "
                f"but the header has {n_columns:,}. Check for {cause}, and correct or remove the {self._line_noun}."
            )
        return (cells + [""] * n_columns)[:n_columns]

    def _format_skipped_notes(self) -> tuple[str, ...]:
        if not self._skipped_lines:
            return ()
        line_list = ", ".join(map(str, self._skipped_lines[:_MAX_LISTED_LINES]))
        if len(self._skipped_lines) > _MAX_LISTED_LINES:
            line_list += " and more"
        return (
            f"Skipped {format_count(len(self._skipped_lines), self._line_noun)} of {self._source} ({line_list}): "
            "empty rows, captions, summary rows or repeated headers.",
        )


def _has_values(cells: Cells) -> bool:
    """Return whether any cell is not blank. The sample is faster, but omits NA tokens."""
    return bool(sample_cells(cells)) or any(factorize_cells(cells)[0])


def _fold_header_cells(cells: Sequence[str]) -> list[str]:
    # In concatenated files, each repeated header can start with a byte order mark.
    return [cell.lstrip("\ufeff").casefold() for cell in cells]
