"""The XLSX format: a sheet of rules, a sheet of nodes, and a sheet about the model. Text is never a formula or link."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from treeviz._utils.workbooks import write_text_cell
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render.xlsx.column_styles import (
    MAX_COLUMN_WIDTH,
    PERCENT_FORMAT,
    ColumnStyle,
    count_wrapped_lines,
    select_column_style,
)
from treeviz.render.xlsx.tables import Columns, build_about_table, build_model_tables
from treeviz.tabular.writers.typed_columns import MAX_EXACT_DIGITS
from treeviz.tabular.writers.workbook import MAX_CELL_LENGTH, MAX_COLUMNS, MAX_ROWS
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.view.condition_format import sanitize_label
from treeviz.view.target_format import format_target_names

_REMEDY = "Prune the model, or write rule_table() or `treeviz rules` as CSV."
# A larger workbook is streamed through temporary files.
_MAX_NODES_IN_MEMORY = 20_000
_KEY_COLUMNS = ("tree", "leaf", "node")
_FORMULA_PREFIXES = ("=", "+", "-", "@")
_DEFAULT_FORMAT = {"font_name": "Arial", "font_size": 10}
_CELL_FORMAT = {"valign": "vcenter", "bottom": 1, "bottom_color": "#D5DAE3"}
_HEADER_FORMAT = {"bold": True, "bg_color": "#E8ECF2"}
# Heights are in points.
_LINE_HEIGHT, _ROW_PADDING, _MAX_ROW_HEIGHT = 13, 2, 409
_BAR_COLOR, _NEGATIVE_BAR_COLOR = "#A9C8EC", "#F3BE9B"
# PERCENT_FORMAT would round a fraction this close to 0 or 1 to that limit.
_PERCENT_RESOLUTION = 0.0005
_PRECISE_PERCENT_FORMAT = "0.0000%"
_MAX_PROPERTY_LENGTH = 255


class _AutoHeightWorksheet(Worksheet):  # type: ignore[misc]
    """A worksheet whose row heights are initial values, which an application may refit, as after sorting."""

    def _xml_start_tag_unencoded(self, tag: str, attributes: Sequence[tuple[str, Any]] = ()) -> None:
        super()._xml_start_tag_unencoded(tag, [item for item in attributes if item[0] != "customHeight"])


def render(model: TreeOrForest, options: RenderOptions) -> bytes:
    """Render `model` as an Excel workbook with the given `options`."""
    if model.n_nodes >= MAX_ROWS:
        selection_hint = f" {format_parameter('tree')} selects one tree." if isinstance(model, Forest) else ""
        raise TreevizError(
            f"The model has {model.n_nodes:,} nodes; an Excel sheet holds at most {MAX_ROWS - 1:,} rows below its "
            f"header. {_REMEDY}{selection_hint}"
        )
    title = sanitize_label(options.title or ", ".join(format_target_names(model)))
    rule_table, node_table = build_model_tables(model)
    tables = {"Rules": rule_table, "Nodes": node_table, "About": build_about_table(model, title)}
    for sheet_name, table in tables.items():
        _validate_table(sheet_name, table)

    output_file = BytesIO()
    memory_option = "in_memory" if model.n_nodes <= _MAX_NODES_IN_MEMORY else "constant_memory"
    workbook_options = {memory_option: True, "use_zip64": True, "default_format_properties": _DEFAULT_FORMAT}
    with Workbook(output_file, workbook_options) as workbook:
        # With a fixed creation date, the same model gives the same file.
        workbook.set_properties({"title": title[:_MAX_PROPERTY_LENGTH], "created": datetime(2000, 1, 1)})
        get_format = cache(lambda **properties: workbook.add_format(_CELL_FORMAT | properties))
        predicts_classes = (model[0] if isinstance(model, Forest) else model).is_classifier
        for sheet_name, table in tables.items():
            styles = [select_column_style(name, values, predicts_classes) for name, values in table.items()]
            sheet = workbook.add_worksheet(sheet_name, _AutoHeightWorksheet)
            _configure_sheet(sheet, table, styles, has_filter=sheet_name != "About")
            _write_cells(sheet, table, styles, get_format)
    return output_file.getvalue()


def render_forest(forest: Forest, options: RenderOptions) -> bytes:
    """Render every tree of `forest` in one workbook with the given `options`."""
    return render(forest, options)


def _validate_table(sheet_name: str, table: Columns) -> None:
    """Raise TreevizError if Excel would truncate `table`."""
    if len(table) > MAX_COLUMNS:
        raise TreevizError(
            f"The sheet {sheet_name!r} would have {len(table):,} columns; Excel allows {MAX_COLUMNS:,}. "
            "Write rule_table() or `treeviz rules` as CSV."
        )
    for name, values in table.items():
        for row_number, value in enumerate([name, *values], start=1):
            # Excel counts UTF-16 code units, of which a character has at most two.
            if isinstance(value, str) and 2 * len(value) > MAX_CELL_LENGTH:
                length = len(value.encode("utf-16-le", "replace")) // 2
                if length > MAX_CELL_LENGTH:
                    raise TreevizError(
                        f"Row {row_number:,} of column {name[:60]!r} in the sheet {sheet_name!r} would have "
                        f"{length:,} characters; an Excel cell holds at most {MAX_CELL_LENGTH:,}. {_REMEDY}"
                    )


def _configure_sheet(sheet: Any, table: Columns, styles: list[ColumnStyle], has_filter: bool) -> None:
    last_row = len(next(iter(table.values())))
    sheet.freeze_panes(1, max((index + 1 for index, name in enumerate(table) if name in _KEY_COLUMNS), default=0))
    if has_filter:
        sheet.autofilter(0, 0, last_row, len(table) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    for index, (values, style) in enumerate(zip(table.values(), styles)):
        sheet.set_column(index, index, style.width)
        if style.has_bar:
            sheet.conditional_format(1, index, last_row, index, _build_data_bar(values, style))


def _build_data_bar(values: list[Any], style: ColumnStyle) -> dict[str, Any]:
    """Return the options of a bar that starts at zero. A full bar is 100%, or else the largest of `values`."""
    numbers = [0, *(value for value in values if value is not None)]
    return {
        "type": "data_bar",
        "bar_solid": True,
        "bar_no_border": True,
        "bar_color": _BAR_COLOR,
        "bar_negative_color": _NEGATIVE_BAR_COLOR,
        "min_type": "num",
        "min_value": min(numbers),
        "max_type": "num",
        "max_value": 1 if style.number_format == PERCENT_FORMAT else max(numbers),
    }


def _write_cells(sheet: Any, table: Columns, styles: list[ColumnStyle], get_format: Callable[..., Any]) -> None:
    """Write `table` a row at a time, as streaming requires. `get_format` returns the format with given properties."""
    for column_index, (name, style) in enumerate(zip(table, styles)):
        header_format = get_format(
            **_HEADER_FORMAT, align="left" if style.is_text else "center", indent=int(style.is_text)
        )
        write_text_cell(sheet, 0, column_index, name, header_format)
    text_formats = [get_format(align="left", indent=1, text_wrap=True, quote_prefix=flag) for flag in (False, True)]
    value_formats = [
        text_formats[0] if style.is_text else get_format(num_format=style.number_format) for style in styles
    ]
    wrapped_columns = [(index, style.width) for index, style in enumerate(styles) if style.width == MAX_COLUMN_WIDTH]
    # Without a format of its own, LibreOffice may show a boolean as 0 or 1.
    boolean_format = get_format(align="left", indent=1, num_format='"TRUE";"TRUE";"FALSE"')
    is_percentage = [style.number_format == PERCENT_FORMAT for style in styles]

    for row_index, row in enumerate(zip(*table.values()), start=1):
        # LibreOffice does not fit rows to wrapped text when it opens a file.
        line_count = max((count_wrapped_lines(str(row[index]), width) for index, width in wrapped_columns), default=1)
        if line_count > 1:
            sheet.set_row(row_index, min(_LINE_HEIGHT * line_count + _ROW_PADDING, _MAX_ROW_HEIGHT))
        for column_index, value in enumerate(row):
            cell_format = value_formats[column_index]
            if value is None:
                sheet.write_blank(row_index, column_index, None, cell_format)
            elif isinstance(value, bool):
                sheet.write_boolean(row_index, column_index, value, boolean_format)
            elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**MAX_EXACT_DIGITS):
                if is_percentage[column_index] and 1e-12 < min(value, 1 - value) <= _PERCENT_RESOLUTION:
                    cell_format = get_format(num_format=_PRECISE_PERCENT_FORMAT)
                sheet.write_number(row_index, column_index, value, cell_format)
            else:
                # With the quote prefix, the text stays text even after a person edits its cell.
                text = str(value)
                write_text_cell(sheet, row_index, column_index, text, text_formats[text.startswith(_FORMULA_PREFIXES)])
