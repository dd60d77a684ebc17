"""Writing of a table as an Excel workbook, in which text is never a formula or a link."""

import math
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from treeviz._utils.arrays import Array
from treeviz._utils.workbooks import write_text_cell
from treeviz.exceptions import TreevizError
from treeviz.tabular.writers.typed_columns import MAX_EXACT_DIGITS

# The limits of an Excel worksheet.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
# Excel has no dates before 1900, and counts a leap day in 1900 that did not exist.
_MIN_YEAR = 1901
_REMEDY = "Write .csv or .parquet instead."


def render_workbook(names: Sequence[str], columns: Sequence[Array]) -> bytes:
    """Return an .xlsx file with `names` as its header and `columns`, which are object arrays, below it."""
    n_rows = len(columns[0]) + 1
    if n_rows > MAX_ROWS or len(columns) > MAX_COLUMNS:
        raise TreevizError(
            f"The output has {n_rows:,} rows, including the header, and {len(columns):,} columns. An Excel sheet holds "
            f"at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. {_REMEDY}"
        )
    buffer = BytesIO()
    workbook = Workbook(buffer, {"in_memory": True, "use_zip64": True})
    # With a fixed creation date, the same table gives the same file.
    workbook.set_properties({"created": datetime(2000, 1, 1)})
    sheet = workbook.add_worksheet("predictions")
    sheet.freeze_panes(1, 0)
    date_formats = {
        date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    for column_index, (name, column) in enumerate(zip(names, columns)):
        # Excel shows a date that does not fit its column as ####.
        if any(type(value) in date_formats for value in column):
            sheet.set_column(column_index, column_index, len("yyyy-mm-dd hh:mm:ss"))
        for row_index, value in enumerate([name or None, *column]):
            if value is None:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row_index, column_index, value)
            elif _is_excel_number(value):
                sheet.write_number(row_index, column_index, value)
            elif isinstance(value, date) and type(value) in date_formats and value.year >= _MIN_YEAR:
                sheet.write_datetime(row_index, column_index, value, date_formats[type(value)])
            else:
                write_text_cell(sheet, row_index, column_index, _validate_text(str(value), name, row_index))
    workbook.close()
    return buffer.getvalue()


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, int):
        return bool(abs(value) < 10**MAX_EXACT_DIGITS)
    return isinstance(value, float | Decimal) and math.isfinite(value)


def _validate_text(text: str, column_name: str, row_index: int) -> str:
    """Return `text`, or raise TreevizError if it exceeds MAX_CELL_LENGTH in UTF-16 code units."""
    length = len(text.encode("utf-16-le")) // 2
    if length > MAX_CELL_LENGTH:
        raise TreevizError(
            f"Row {row_index + 1:,} of column {column_name[:60]!r} has {length:,} characters. "
            f"An Excel cell holds at most {MAX_CELL_LENGTH:,}. {_REMEDY}"
        )
    return text
