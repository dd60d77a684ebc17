"""The widths and positions of the columns of the indented layout."""

from math import ceil
from typing import NamedTuple

from treeviz.scene.shapes import TextStyle
from treeviz.scene.text import measure_text_width
from treeviz.view.node_table import TableColumn

PADDING = 5
BAR_SPACING = 7
_MAX_INDENT = 18
_MIN_INDENT = 5
_MAX_LABEL_WIDTH = 420
_MIN_LABEL_WIDTH = 110
_MAX_CELL_WIDTH = 190
# The least and the greatest width of a column's bars. The bars of row counts are dropped before labels wrap.
_BAR_WIDTHS = {"rows": (0, 70), "value": (44, 230)}
_MIN_VISIBLE_BAR_WIDTH = 16


class PlacedColumn(NamedTuple):
    """A `column` that starts at `x`, with `text_width` for its cells and then `bar_width` for its bars."""

    column: TableColumn
    x: int
    text_width: int
    bar_width: int

    @property
    def bar_x(self) -> int:
        """The left end of the bars."""
        return self.x + self.text_width + BAR_SPACING

    @property
    def width(self) -> int:
        """The width of the cells and bars together."""
        return self.text_width + (self.bar_width and BAR_SPACING + self.bar_width)


class TableGeometry(NamedTuple):
    """The horizontal layout of the table.

    Attributes
    ----------
    indent, max_indent : int
        The offset of each level, and the largest total offset. Deeper rows share that one.
    label_right : int
        The right end of the conditions.
    columns : list of PlacedColumn
        The other columns.
    width : int
        The width of the table.
    """

    indent: int
    max_indent: int
    label_right: int
    columns: list[PlacedColumn]
    width: int


def place_columns(
    labels: list[str], depths: list[int], columns: list[TableColumn], font_size: int, max_width: float
) -> TableGeometry:
    """Fit a table into `max_width`, by shrinking its bars, then its indentation, and then wrapping its labels.

    Parameters
    ----------
    labels, depths : list
        The condition and the depth of each row.
    columns : list of TableColumn
        The other columns.
    font_size : int
        The size of all text.
    max_width : float
        The available width. A table that cannot be so narrow has its least width.
    """
    style, spacing = TextStyle(font_size, True, ""), font_size + 2 if max_width > 700 else 9
    text_widths = []
    for column in columns:
        # The heading of a column with bars wraps over its whole width.
        texts = {*column.texts.tolist(), *([] if column.name == "value" else [column.heading])}
        max_cell_width = min(_MAX_CELL_WIDTH, max(max_width / 6, 90))
        text_widths.append(ceil(min(max(measure_text_width(text, style) for text in texts), max_cell_width)))
    bar_limits = [(0, 0) if column.bars is None else _BAR_WIDTHS[column.name] for column in columns]
    min_bars_width = sum(low and low + BAR_SPACING for low, _ in bar_limits)
    available_width = max_width - 2 * PADDING - sum(text_widths) - spacing * len(columns) - min_bars_width

    label_widths = [min(measure_text_width(label, style), _MAX_LABEL_WIDTH) + 1 for label in labels]
    for indent in (_MAX_INDENT, 14, 11, 8, _MIN_INDENT):
        label_column_width = ceil(max(indent * depth + width for depth, width in zip(depths, label_widths)))
        if label_column_width <= available_width or (indent <= 11 and indent * max(depths) <= available_width / 3):
            break
    max_indent = indent * max(depths)
    if label_column_width > available_width:
        label_column_width = int(max(available_width, min(label_column_width, _MIN_LABEL_WIDTH + 4 * indent)))
        max_indent = min(max_indent, max(label_column_width - _MIN_LABEL_WIDTH, 4 * indent))

    spare_width = available_width - label_column_width - BAR_SPACING
    growth = min(max(spare_width / (sum(high - low for low, high in bar_limits) or 1), 0), 1)
    placed_columns, x = [], PADDING + label_column_width
    for column, text_width, (low, high) in zip(columns, text_widths, bar_limits):
        bar_width = int(low + growth * (high - low))
        placed_columns.append(
            PlacedColumn(column, x + spacing, text_width, bar_width * (bar_width >= _MIN_VISIBLE_BAR_WIDTH))
        )
        x += spacing + placed_columns[-1].width
    return TableGeometry(indent, max_indent, PADDING + label_column_width, placed_columns, x + PADDING)
