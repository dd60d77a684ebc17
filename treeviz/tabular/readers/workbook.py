"""Reading of Excel and OpenDocument workbooks."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from io import BytesIO
from itertools import chain, islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from treeviz._utils.input_files import validate_decompressed_size
from treeviz.exceptions import TreevizError, format_items, format_parameter, format_suggestion, get_first_line
from treeviz.options.read import ReadOptions
from treeviz.schema.features import format_label
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tabular.readers.body import TableBodyReader
from treeviz.tabular.readers.header import MAX_SNIFFED_ROWS, RowRecord, detect_header, is_number_or_datetime
from treeviz.tabular.readers.workbook_inspection import WorkbookInspector, ZeroPaddedFormats, format_zero_padded
from treeviz.tabular.table import Table, normalize_column_name

# A password-protected workbook is a compound file with a stream of this name.
_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")


class _LoadedSheet(NamedTuple):
    # A calamine sheet.
    sheet: Any
    padded_formats: ZeroPaddedFormats


class _SheetLoader:
    """Opens a workbook, and loads each sheet at most once, after checking its extent."""

    def __init__(self, content: bytes, source: str) -> None:
        if content.startswith(b"PK"):
            decompressed_size = sum(member.file_size for member in ZipFile(BytesIO(content)).infolist())
            validate_decompressed_size(len(content), decompressed_size, source)
        self._inspector = WorkbookInspector(content, source)
        self.workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        self._sheet_by_name: dict[str, _LoadedSheet] = {}

    def load_sheet(self, sheet_name: str) -> _LoadedSheet:
        """Return the sheet called `sheet_name`."""
        if sheet_name not in self._sheet_by_name:
            padded_formats = self._inspector.inspect_sheet(sheet_name)
            try:
                sheet = self.workbook.get_sheet_by_name(sheet_name, load_merged_cells=True)
            except MergedCellsNotSupported:
                sheet = self.workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
            self._sheet_by_name[sheet_name] = _LoadedSheet(sheet, padded_formats)
        return self._sheet_by_name[sheet_name]


def read_workbook(content: bytes, source: str, options: ReadOptions) -> Table:
    """Read `options.sheet`, or else the first visible sheet with a table, from the `content` of the file `source`."""
    try:
        loader = _SheetLoader(content, source)
        sheet_names = loader.workbook.sheet_names
        sheet_name = _resolve_sheet_name(sheet_names, options.sheet) if options.sheet else _find_default_sheet(loader)
        sheet = loader.load_sheet(sheet_name)
    except TreevizError:
        raise
    except (CalamineError, BadZipFile, ParseError, zlib.error, KeyError, ValueError) as error:
        raise TreevizError(_format_load_error(error, content, source)) from None

    records = _iter_records(sheet)
    first_records = list(islice(records, MAX_SNIFFED_ROWS))
    other_sheet_names = [name for name in sheet_names if name != sheet_name]
    expects_named_column = options.expected_names and options.names is None and options.header is not False
    if other_sheet_names and expects_named_column and _find_expected_name(first_records, options) is None:
        _reject_wrong_sheet(loader, sheet_name, other_sheet_names, options, source)
    header = detect_header(first_records, options, source)
    table = TableBodyReader(header, source, delimiter="").read_records(chain(first_records, records))
    if options.sheet or not other_sheet_names:
        return table
    hint = (
        f"Read the sheet {sheet_name!r} of {source}. "
        f"To read {format_items(other_sheet_names, 5)}, set {format_parameter('sheet')}."
    )
    return replace(table, notes=(hint, *table.notes), missing_column_hint=hint)


def _format_load_error(error: Exception, content: bytes, source: str) -> str:
    if isinstance(error, PasswordError) or _ENCRYPTED_STREAM_NAME in content:
        return f"{source} is password-protected. Save a copy without a password."
    if "Cell limit" in str(error):
        return f"A sheet of {source} spans too many cells. Delete the cells far from the table."
    return (
        f"Cannot read {source} as a workbook ({get_first_line(error)}). "
        "If it is an archive, extract the table. If it is truncated, obtain the complete file."
    )


def _resolve_sheet_name(sheet_names: list[str], sheet: str | int) -> str:
    """Return the one of `sheet_names` that `sheet` selects, by name or else by one-based number."""
    if isinstance(sheet, str):
        for name in sheet_names:
            if normalize_column_name(name) == normalize_column_name(sheet):
                return name
    for number, name in enumerate(sheet_names, start=1):
        if str(number) == str(sheet):
            return name
    raise TreevizError(
        f"{format_parameter('sheet', sheet)} matches no sheet of the workbook. {format_suggestion(sheet, sheet_names)}"
    )


def _find_default_sheet(loader: _SheetLoader) -> str:
    """Return the name of the first visible worksheet with several rows and columns, or else of the first sheet."""
    for metadata in loader.workbook.sheets_metadata:
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible:
            sheet = loader.load_sheet(metadata.name).sheet
            if sheet.height > 1 and sheet.width > 1:
                return metadata.name
    return loader.workbook.sheet_names[0]


def _reject_wrong_sheet(
    loader: _SheetLoader, sheet_name: str, other_sheet_names: list[str], options: ReadOptions, source: str
) -> None:
    """Raise TreevizError if another sheet has one of the expected columns, which `sheet_name` lacks."""
    for other_name in other_sheet_names:
        try:
            records = list(islice(_iter_records(loader.load_sheet(other_name)), MAX_SNIFFED_ROWS))
        except (CalamineError, ParseError, TreevizError):
            continue
        if (column_name := _find_expected_name(records, options)) is not None:
            raise TreevizError(
                f"The sheet {sheet_name!r} of {source} has no column {column_name!r}, but the sheet {other_name!r} "
                f"has one. To read that sheet, set {format_parameter('sheet', other_name)}."
            )


def _find_expected_name(records: list[RowRecord], options: ReadOptions) -> str | None:
    """Return an expected name that is in a sheet's header. A data dictionary has the names in a column instead."""
    try:
        default_header = detect_header(records, replace(options, header=True, expected_names=()), "")
        named_header = detect_header(records, replace(options, header=True), "")
    except TreevizError:
        return None
    # Below a title, the row with the name is the header only if numbers or dates follow it.
    body = (cells for line_number, cells in records if line_number >= named_header.first_data_line)
    has_numeric_body = any(map(is_number_or_datetime, chain.from_iterable(body)))
    header = named_header if has_numeric_body else default_header
    header_keys = set(map(normalize_column_name, header.column_names or ()))
    return next((name for name in options.expected_names if normalize_column_name(name) in header_keys), None)


def _iter_records(loaded_sheet: _LoadedSheet) -> Iterator[RowRecord]:
    sheet = loaded_sheet.sheet
    # calamine omits the empty rows and columns before the first cell.
    row_offset, column_offset = sheet.start or (0, 0)
    rows = sheet.to_python()

    def is_in_bounds(row_index: int, column_index: int) -> bool:
        return 0 <= row_index < len(rows) and 0 <= column_index < sheet.width

    for (sheet_row, sheet_column), format_code in loaded_sheet.padded_formats.items():
        row_index = sheet_row - row_offset
        column_index = sheet_column - column_offset
        if is_in_bounds(row_index, column_index):
            value = rows[row_index][column_index]
            if type(value) in (int, float) and value >= 0 and value % 1 == 0:
                rows[row_index][column_index] = format_zero_padded(value, format_code)
    # A vertically merged cell applies to each of its rows.
    for (first_row, sheet_column), (last_row, _) in _get_merged_ranges(sheet):
        row_index = first_row - row_offset
        column_index = sheet_column - column_offset
        if is_in_bounds(row_index, column_index):
            for cells in rows[row_index : last_row - row_offset + 1]:
                cells[column_index] = rows[row_index][column_index]
    for row_number, cells in enumerate(rows, start=row_offset + 1):
        is_empty = cells.count("") == len(cells)
        yield row_number, cells if is_empty else [_format_cell(cell) for cell in cells]


def _get_merged_ranges(sheet: Any) -> Any:
    try:
        return sheet.merged_cell_ranges or ()
    except MergedCellsNotSupported:
        # calamine does not report the merged cells of OpenDocument.
        return ()


def _format_cell(cell: Any) -> str:
    if isinstance(cell, float):
        return format_label(cell)
    if isinstance(cell, timedelta):
        return format_datetime(cell.total_seconds(), "time")
    return str(cell).strip()
