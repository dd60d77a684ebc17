"""Inspection of what calamine does not expose: a sheet's extent before allocation, and zero-padded number formats.

calamine allocates the whole bounding box of a sheet's cells, so one distant cell can cost gigabytes.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO, StringIO
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from treeviz.exceptions import TreevizError

# Number formats such as 00000, by zero-based row and column.
ZeroPaddedFormats = dict[tuple[int, int], str]

# A sheet's extent may be this many cells, or this many for each cell that it stores.
_ALWAYS_ALLOWED_CELLS = 500_000
_MAX_CELLS_PER_STORED_CELL = 100
# The fixed cost of reading a row and a column, in cells.
_ROW_COST = 10
_COLUMN_COST = 150
# Larger binary workbooks store enough cells to justify their extent, and parsing them twice is slow.
_MAX_INSPECTED_BINARY_SIZE = 500_000
_PADDED_FORMAT = re.compile(r"00+([- ]0+)*")
_ROW_NUMBER = re.compile(rb"row\s[^>]*?\br=[\"'](\d+)")
_COLUMN_LETTERS = re.compile(rb" r=[\"']([A-Z]{1,3})\d")
_CELL_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
# Record types of MS-XLSB: BrtRowHdr, and BrtCellRk to BrtFmlaError.
_XLSB_ROW_RECORD = 0
_XLSB_VALUE_RECORDS = range(2, 12)


class _Cell(NamedTuple):
    row_index: int
    column_index: int
    padded_format: str | None = None


class WorkbookInspector:
    """Checks each sheet's extent before calamine allocates it.

    Parameters
    ----------
    content : bytes
        An .xlsx, .xlsb, .xls or .ods file.
    source : str
        The file name, for messages.
    """

    def __init__(self, content: bytes, source: str) -> None:
        self._source = source
        self._archive = ZipFile(BytesIO(content)) if content.startswith(b"PK") else None
        self._formats_by_sheet: dict[str, ZeroPaddedFormats] = {}
        # calamine loads every sheet of these two formats when it opens the file.
        if self._archive is None:
            self._inspect_xls(content)
        elif "content.xml" in self._archive.namelist():
            self._inspect_ods(self._archive)

    def inspect_sheet(self, sheet_name: str) -> ZeroPaddedFormats:
        """Return the zero-padded formats of `sheet_name`. Raise TreevizError if it is too sparse to allocate."""
        part_name = self._archive and _find_sheet_part(self._archive, sheet_name)
        if self._archive is None or not part_name:
            return self._formats_by_sheet.get(sheet_name, {})
        part = self._archive.read(part_name)
        if part_name.endswith(".bin"):
            is_small = len(part) <= _MAX_INSPECTED_BINARY_SIZE
            return self._inspect_cells(sheet_name, _iter_xlsb_cells(part)) if is_small else {}
        formats = _read_xlsx_formats(self._archive)
        if not formats and _is_xlsx_compact(part):
            return {}
        return self._inspect_cells(sheet_name, _iter_xlsx_cells(part, formats))

    def _inspect_xls(self, content: bytes) -> None:
        import xlrd

        # calamine reports a corrupt or encrypted file, for which xlrd raises many types of exception.
        try:
            workbook = xlrd.open_workbook(
                file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=StringIO()
            )
            format_codes = {
                index: workbook.format_map[style.format_key].format_str for index, style in enumerate(workbook.xf_list)
            }
            formats = _select_padded_formats(format_codes)
            sheets = workbook.sheets() if formats or len(content) <= _MAX_INSPECTED_BINARY_SIZE else []
        except Exception:
            return
        for sheet in sheets:
            self._formats_by_sheet[sheet.name] = self._inspect_cells(sheet.name, _iter_xls_cells(sheet, formats))

    def _inspect_ods(self, archive: ZipFile) -> None:
        for _, element in ElementTree.iterparse(archive.open("content.xml")):
            if element.tag == f"{_ODS_TABLE}table":
                sheet_name = element.get(f"{_ODS_TABLE}name", "")
                self._formats_by_sheet[sheet_name] = self._inspect_cells(sheet_name, _iter_ods_cells(element))
                element.clear()

    def _inspect_cells(self, sheet_name: str, cells: Iterator[_Cell]) -> ZeroPaddedFormats:
        """Validate the extent of a sheet's stored `cells`, and return their zero-padded formats."""
        stored_cells = list(cells)
        if not stored_cells:
            return {}
        row_indices, column_indices, _ = zip(*stored_cells)
        height = max(row_indices) - min(row_indices) + 1
        width = max(column_indices) - min(column_indices) + 1
        if not _is_extent_allowed(height, width, len(stored_cells)):
            farthest_cell = max(stored_cells, key=lambda cell: (cell.row_index + 1) * (cell.column_index + 1))
            raise TreevizError(
                f"The sheet {sheet_name!r} of {self._source} spans {height:,} rows and {width:,} columns, but "
                f"stores only {len(stored_cells):,} cells. Delete the cells far from the table, such as "
                f"{_format_reference(farthest_cell)}, or save the table as CSV."
            )
        return {(cell.row_index, cell.column_index): cell.padded_format for cell in stored_cells if cell.padded_format}


def format_zero_padded(value: float, format_code: str) -> str:
    """Format the non-negative integer `value` with `format_code`, as a spreadsheet does.

    >>> format_zero_padded(501, "00000"), format_zero_padded(5011234, "00000-0000"), format_zero_padded(123456, "000")
    ('00501', '00501-1234', '123456')
    """
    n_digits = format_code.count("0")
    digits = f"{int(value):0{n_digits}d}"
    pattern_digits = iter(digits[-n_digits:])
    return digits[:-n_digits] + "".join(next(pattern_digits) if symbol == "0" else symbol for symbol in format_code)


def _is_extent_allowed(height: int, width: int, n_stored_cells: int) -> bool:
    cost = (height + _COLUMN_COST) * (width + _ROW_COST)
    return cost <= max(_ALWAYS_ALLOWED_CELLS, _MAX_CELLS_PER_STORED_CELL * n_stored_cells)


def _select_padded_formats(format_codes: Mapping[int, str | None]) -> dict[int, str]:
    unescaped_codes = {
        index: re.sub(r'[\\"]', "", code or "").partition(";")[0] for index, code in format_codes.items()
    }
    return {index: code for index, code in unescaped_codes.items() if _PADDED_FORMAT.fullmatch(code)}


def _parse_column_letters(letters: str) -> int:
    """Convert column `letters` such as AB to a zero-based index."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _format_reference(cell: _Cell) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(cell.row_index, cell.column_index))


def _find_sheet_part(archive: ZipFile, sheet_name: str) -> str | None:
    """Return the archive member that holds a sheet of an .xlsx or .xlsb workbook."""
    members = {name.lower(): name for name in archive.namelist()}
    relationship_id = None
    extension = "xml" if "xl/workbook.xml" in members else "bin"
    if f"xl/workbook.{extension}" not in members:
        return None
    workbook = archive.read(members[f"xl/workbook.{extension}"])
    if extension == "xml":
        for sheet in ElementTree.fromstring(workbook).iterfind(".//{*}sheet"):
            if sheet.get("name") == sheet_name:
                relationship_id = next((value for key, value in sheet.items() if key.endswith("}id")), None)
    relationships = ElementTree.fromstring(archive.read(members[f"xl/_rels/workbook.{extension}.rels"]))
    for relationship in relationships:
        # In a binary workbook, a sheet's record ends with its relationship id and its name.
        record_end = _encode_xlsb_string(relationship.get("Id", "")) + _encode_xlsb_string(sheet_name)
        if relationship.get("Id") == relationship_id or record_end in workbook:
            target = relationship.get("Target", "").lower().lstrip("/")
            return members.get(f"xl/{target}") or members.get(target)
    return None


def _read_xlsx_formats(archive: ZipFile) -> dict[int, str]:
    """Return the zero-padded number formats by style index."""
    with suppress(KeyError):
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        format_codes = {entry.get("numFmtId"): entry.get("formatCode") for entry in styles.iterfind("{*}numFmts/*")}
        cell_styles = enumerate(styles.iterfind("{*}cellXfs/*"))
        return _select_padded_formats({index: format_codes.get(style.get("numFmtId")) for index, style in cell_styles})
    return {}


def _is_xlsx_compact(part: bytes) -> bool:
    """Bound the extent with two scans, which take a fraction of the time of parsing the XML."""
    column_references = _COLUMN_LETTERS.findall(part)
    row_numbers = _ROW_NUMBER.findall(part)
    if not column_references or not row_numbers:
        return False
    width = 1 + max(_parse_column_letters(letters.decode()) for letters in set(column_references))
    return _is_extent_allowed(max(map(int, row_numbers)), width, len(column_references))


def _iter_xlsx_cells(part: bytes, formats: Mapping[int, str]) -> Iterator[_Cell]:
    row_index = -1
    for _, element in ElementTree.iterparse(BytesIO(part)):
        if not element.tag.endswith("}row"):
            continue
        # Rows and cells without a reference follow the previous one. References are one-based.
        row_index = int(element.get("r", row_index + 2)) - 1
        column_index = -1
        for cell in element:
            reference = _CELL_REFERENCE.fullmatch(cell.get("r", ""))
            column_index = _parse_column_letters(reference[1]) if reference else column_index + 1
            # A cell without child elements has a style but no value.
            if len(cell):
                cell_row_index = int(reference[2]) - 1 if reference else row_index
                yield _Cell(cell_row_index, column_index, formats.get(int(cell.get("s", 0))))
        element.clear()


def _iter_xls_cells(sheet: Any, formats: Mapping[int, str]) -> Iterator[_Cell]:
    for row_index in range(sheet.nrows):
        for column_index, value in enumerate(sheet.row_values(row_index)):
            if value != "":
                yield _Cell(row_index, column_index, formats.get(sheet.cell_xf_index(row_index, column_index)))


def _iter_ods_cells(table_element: ElementTree.Element) -> Iterator[_Cell]:
    """Yield each stored cell. Of a repeated block that is not padded, yield only the first and last cells."""
    rows = range(0)
    for row_element in table_element.iter(f"{_ODS_TABLE}table-row"):
        n_rows = int(row_element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
        rows = range(rows.stop, rows.stop + n_rows)
        columns = range(0)
        for cell in row_element:
            n_columns = int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
            columns = range(columns.stop, columns.stop + n_columns)
            value_type = cell.get(_ODS_VALUE_TYPE)
            if not value_type:
                continue
            # OpenDocument stores the displayed text beside the value.
            text = "".join(cell.itertext()).strip()
            format_code = re.sub(r"\d", "0", text)
            is_padded = value_type == "float" and text.startswith("0") and _PADDED_FORMAT.fullmatch(format_code)
            if is_padded and len(rows) * len(columns) <= _MAX_CELLS_PER_STORED_CELL**2:
                for row_index in rows:
                    yield from (_Cell(row_index, column_index, format_code) for column_index in columns)
            else:
                yield from {_Cell(rows.start, columns.start), _Cell(rows.stop - 1, columns.stop - 1)}


def _encode_xlsb_string(text: str) -> bytes:
    encoded = text.encode("utf-16-le")
    return (len(encoded) // 2).to_bytes(4, "little") + encoded


def _iter_xlsb_cells(part: bytes) -> Iterator[_Cell]:
    stream = BytesIO(part)
    row_index = 0
    while stream.tell() < len(part):
        record_type = _read_varint(stream)
        # A row record starts with its row index, and a value record with its column index.
        index = int.from_bytes(stream.read(_read_varint(stream))[:4], "little")
        if record_type == _XLSB_ROW_RECORD:
            row_index = index
        elif record_type in _XLSB_VALUE_RECORDS:
            yield _Cell(row_index, index)


def _read_varint(stream: BytesIO) -> int:
    value = 0
    for shift in range(0, 28, 7):
        byte = int.from_bytes(stream.read(1))
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
