"""Writing text to an XlsxWriter sheet."""

from typing import Any


def write_text_cell(sheet: Any, row_index: int, column_index: int, text: str, cell_format: Any = None) -> None:
    """Write `text` to a cell of `sheet` in `cell_format`, so that it is read as neither a formula nor markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup. Fragments of rich text are escaped.
        formats = [cell_format] if cell_format else []
        sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:], *formats)
    else:
        sheet.write_string(row_index, column_index, text, cell_format)
