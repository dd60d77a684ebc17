"""The rows, header and guide lines of the indented layout."""

from collections.abc import Sequence
from functools import cache, partial
from math import ceil

import numpy as np

from treeviz._utils.language import translate
from treeviz.scene.indented.bars import build_bar_shapes, build_reference_line
from treeviz.scene.indented.columns import PADDING, PlacedColumn, place_columns
from treeviz.scene.shapes import (
    BODY_FONT_SIZE,
    COMPACT_FONT_SIZE,
    Body,
    Box,
    RectangleBatch,
    Shape,
    ShapeGroup,
    Text,
    TextStyle,
)
from treeviz.scene.text import wrap_text
from treeviz.view.node_table import build_table_columns, build_table_footnotes, format_condition_labels
from treeviz.view.theme import blend_colors
from treeviz.view.tree_view import TreeView

ROW_HEIGHT, COMPACT_ROW_HEIGHT = 21, 16
_LEFT_ALIGNED_COLUMNS = ("prediction", "counts")
_PATH_MARK = "◀"
_HEADER_SPACING = 3


class IndentedTable:
    """The measured rows of `view`, in a table of at most `max_width`. A *position* is an index into the view's arrays.

    Attributes
    ----------
    row_heights : list of int
        By position, the height of each row.
    header_height : int
        The height of the column headings.
    """

    def __init__(self, view: TreeView, max_width: float) -> None:
        self._view = view
        self._font_size = COMPACT_FONT_SIZE if view.is_compact else BODY_FONT_SIZE
        self._line_height = self._font_size + 3
        self._base_height = COMPACT_ROW_HEIGHT if view.is_compact else ROW_HEIGHT
        self._depths: list[int] = view.topology.depth.tolist()
        self._is_bold: list[bool] = (view.is_drawn_as_leaf & ~view.is_pruned).tolist()
        self._wrap = cache(self._wrap_text)

        columns = build_table_columns(view)
        labels = _format_row_labels(view)
        self._footnotes = build_table_footnotes(view, columns)
        self._geometry = geometry = place_columns(labels, self._depths, columns, self._font_size, max_width)
        self._label_lines = [
            self._wrap(label, is_bold, geometry.label_right - self._get_label_x(position))
            for position, (label, is_bold) in enumerate(zip(labels, self._is_bold))
        ]
        self._cell_lines = [
            [self._wrap(text, True, placed.text_width) for text in placed.column.texts.tolist()]
            for placed in geometry.columns
        ]
        self.row_heights = [
            self._base_height + self._line_height * (max(map(len, cells)) - 1)
            for cells in zip(self._label_lines, *self._cell_lines)
        ]
        self._heading_lines = [self._wrap(placed.column.heading, False, placed.width) for placed in geometry.columns]
        self.header_height = self._line_height * max(map(len, [[""], *self._heading_lines])) + 6 + _HEADER_SPACING

    def _wrap_text(self, text: str, is_bold: bool, max_width: int) -> list[str]:
        style = TextStyle(self._font_size, is_bold, "")
        return [line for line, _ in wrap_text(self._view.add_bidi_isolates(text), style, max_width)]

    def _get_label_x(self, position: int) -> int:
        return PADDING + min(self._geometry.indent * self._depths[position], self._geometry.max_indent)

    def build_body(self, positions: Sequence[int] | None = None) -> Body:
        """Return the table with the rows at `positions`, which are in preorder. By default it has all rows."""
        if positions is None:
            positions = self._view.topology.preorder.tolist()
        height = self.header_height + sum(self.row_heights[position] for position in positions)
        return Body(self._geometry.width, height, partial(self._build_groups, positions), footnotes=self._footnotes)

    def _build_groups(self, positions: Sequence[int], x: int, y: int) -> list[ShapeGroup]:
        view = self._view
        node_ids, is_on_path, tooltips = view.node_ids.tolist(), view.is_on_path.tolist(), _get_tooltips(view)
        rows, guides, tops = [], [], {}
        top = self.header_height
        for position in positions:
            tops[position] = top
            attributes = node_ids[position], is_on_path[position]
            rows.append(ShapeGroup(x, y + top, self._build_row(position), "node", *attributes, tooltips[position]))
            if (parent := view.topology.parent.item(position)) >= 0:
                start = tops[parent] + self.row_heights[parent] - 2 if parent in tops else self.header_height
                guides.append(ShapeGroup(x, y, [self._build_guide(position, start, top)], "edge", *attributes))
            top += self.row_heights[position]
        lines = [
            shape
            for placed in self._geometry.columns
            for shape in build_reference_line(view, placed, self.header_height, top)
        ]
        guides.sort(key=lambda group: group.is_on_path)
        return [ShapeGroup(x, y, self._build_header()), *rows, *guides, ShapeGroup(x, y, lines)]

    def _build_header(self) -> list[Shape]:
        theme, rule_y = self._view.theme, self.header_height - _HEADER_SPACING - 1
        style = TextStyle(self._font_size, False, theme.muted)
        shapes: list[Shape] = [
            RectangleBatch(((0, rule_y, self._geometry.width, 1),), theme.border, True),
            Text(PADDING, rule_y - 5, translate("Split"), style),
        ]
        for placed, lines in zip(self._geometry.columns, self._heading_lines):
            is_left_aligned = placed.column.name in (*_LEFT_ALIGNED_COLUMNS, "value")
            x, anchor = (placed.x, 0) if is_left_aligned else (placed.x + placed.text_width, 1)
            first_baseline = rule_y - 5 - self._line_height * (len(lines) - 1)
            shapes += self._build_lines(lines, x, first_baseline, style._replace(anchor=anchor))
        return shapes

    def _build_lines(self, lines: list[str], x: int, baseline: int, style: TextStyle) -> list[Shape]:
        return [Text(x, baseline + self._line_height * index, line, style) for index, line in enumerate(lines) if line]

    def _build_row(self, position: int) -> list[Shape]:
        view, theme, is_bold = self._view, self._view.theme, self._is_bold[position]
        width, height = self._geometry.width, self.row_heights[position]
        middle = self._base_height // 2
        baseline = middle + ceil(self._font_size / 3)
        is_on_path = view.is_on_path[position]
        muted_style = TextStyle(self._font_size, False, theme.muted)
        style = TextStyle(self._font_size, is_bold, theme.foreground if is_bold or is_on_path else theme.muted)

        shapes: list[Shape] = []
        if is_on_path and is_bold:
            shapes.append(Box(0, 0, width, height, view.fills[position], 3, theme.foreground, 1))
        elif is_on_path or is_bold:
            shapes.append(Box(0, 0, width, height - 1, view.fills[position] if is_bold else theme.panel_fill))
        shapes += self._build_lines(self._label_lines[position], self._get_label_x(position), baseline, style)
        for placed, cell_lines in zip(self._geometry.columns, self._cell_lines):
            cell_style = self._get_cell_style(placed, position, style, muted_style)
            x = placed.x + int(cell_style.anchor) * placed.text_width
            shapes += self._build_lines(cell_lines[position], x, baseline, cell_style)
            if placed.bar_width:
                shapes += build_bar_shapes(view, placed, position, middle, self._font_size - 2)
        return shapes

    def _get_cell_style(self, placed: PlacedColumn, position: int, style: TextStyle, muted: TextStyle) -> TextStyle:
        view, name = self._view, placed.column.name
        if name == "prediction" and style.is_bold:
            return style._replace(color=view.box_colors.leaf_headings[view.color_indices[position]])
        if name == "test" and view.holdout_warnings[position]:
            style = style._replace(color=view.theme.alert)
        elif name != "value":
            style = muted if name in ("impurity", "gain", "id") else style._replace(is_bold=False)
        return style._replace(anchor=int(name not in _LEFT_ALIGNED_COLUMNS))

    def _build_guide(self, position: int, start: int, top: int) -> Shape:
        """Return the line that runs down from `start`, below the parent's label, to the label of the row at `top`."""
        view, indent = self._view, self._geometry.indent
        right = self._get_label_x(position) - 2
        left, middle = right - max(indent - 6, 2), top + self._base_height // 2
        thickness, color = 1, blend_colors(view.theme.border, view.theme.muted, 0.25)
        if view.is_on_path[position]:
            thickness, color = 2, view.theme.foreground
        rectangles = (left, start, thickness, middle - start), (left, middle, right - left, thickness)
        return RectangleBatch(rectangles, color, has_uniform_thickness=True)


def _format_row_labels(view: TreeView) -> list[str]:
    """Return each node's condition, then the highlighted sample's value and what the node hides."""
    labels = format_condition_labels(view)
    if view.explanation:
        steps_by_child = {step.child: step for step in view.explanation.steps}
        for position in np.flatnonzero(view.is_on_path).tolist():
            step = steps_by_child.get(view.node_ids.item(position))
            is_elided = view.topology.parent[position] >= 0 and not view.edge_labels.prefixes[position]
            labels[position] = f"{step.text if step and not is_elided else labels[position]} {_PATH_MARK}"
    return [f"{label} ({suffix})" if suffix else label for label, suffix in zip(labels, view.collapsed_labels)]


def _get_tooltips(view: TreeView) -> list[str]:
    """Return the full condition of each row whose list of categories is shortened."""
    edges = view.edge_labels
    tooltips: list[str] = np.where(edges.labels == edges.full_labels, "", edges.prefixes + edges.full_labels).tolist()
    return tooltips


def split_into_pages(table: IndentedTable, view: TreeView, max_height: int) -> list[list[int]]:
    """Return the positions in `view` of each page of `table`, whose rows are at most `max_height` high in all.

    A page starts with the nearest ancestors of its first new row, as many as fit in a third of it.
    """
    pages: list[list[int]] = []
    height = max_height
    for position in view.topology.preorder.tolist():
        row_height = table.row_heights[position]
        if height + row_height > max_height:
            pages.append([])
            height, ancestor = 0, view.topology.parent.item(position)
            while ancestor >= 0 and height + table.row_heights[ancestor] <= min(
                max_height / 3, max_height - row_height
            ):
                pages[-1].insert(0, ancestor)
                height += table.row_heights[ancestor]
                ancestor = view.topology.parent.item(ancestor)
        pages[-1].append(position)
        height += row_height
    return pages
