"""The blocks around the tree: headings, the legend, the highlighted sample's panel, and footnotes."""

from collections.abc import Sequence
from math import ceil

from treeviz._utils.language import translate
from treeviz.scene.ensemble_summary import build_ensemble_summary_block
from treeviz.scene.shapes import EMPTY_BLOCK, Box, Shape, ShapeBlock, Text, TextStyle
from treeviz.scene.text import measure_text_width, wrap_text
from treeviz.view.tree_view import TreeView

_TITLE_FONT_SIZE = 20
_LINE_SPACING = 7
_MAX_ENSEMBLE_TITLE_WIDTH = 700
_ENSEMBLE_PANEL_SPACING = 32

_LEGEND_SWATCH_SIZE = 11
_LEGEND_LABEL_INDENT = 16
_LEGEND_ENTRY_SPACING = 16

_MAX_PANEL_STEPS = 12
_PANEL_PADDING = 12
_PANEL_COLUMN_SPACING = 24
_MAX_PANEL_TITLE_WIDTH = 340
_MAX_PANEL_LABEL_WIDTH = 280
_MAX_PANEL_VALUE_WIDTH = 300


class _TextColumn:
    """Wrapped paragraphs, stacked downwards from (`x`, `y`). `y` advances as they are added."""

    def __init__(self, view: TreeView, max_width: float, x: int = 0, y: int = 0) -> None:
        self._view = view
        self.max_width = max_width
        self.x = x
        self.y = y
        self.width = 0.0
        self.shapes: list[Shape] = []

    def add_paragraph(self, text: str, style: TextStyle, indent: float = 0) -> None:
        """Append the lines of `text` in `style`, shifted right by `indent`. Empty text takes no space."""
        if not text:
            return
        for line, line_width in wrap_text(self._view.add_bidi_isolates(text), style, self.max_width - indent):
            self.shapes.append(Text(self.x + ceil(indent), self.y + style.font_size, line, style))
            self.y += style.font_size + _LINE_SPACING
            self.width = max(self.width, indent + line_width)

    def to_block(self) -> ShapeBlock:
        """Return the shapes with their total size."""
        return ShapeBlock(ceil(self.width), self.y, self.shapes)


def build_ensemble_heading(view: TreeView, max_width: float) -> ShapeBlock:
    """Return the summary of the ensemble that `view` represents within `max_width`, or an empty block for a tree."""
    summary = view.ensemble_summary
    if summary is None:
        return EMPTY_BLOCK
    theme = view.theme
    column = _TextColumn(view, min(_MAX_ENSEMBLE_TITLE_WIDTH, max_width))
    column.add_paragraph(view.title, TextStyle(_TITLE_FONT_SIZE, True, theme.foreground))
    column.add_paragraph(summary.subtitle, TextStyle(12, False, theme.muted))
    table = build_ensemble_summary_block(summary, theme, column.y, max_width)
    width = max(table.width, ceil(column.width))
    height = table.height
    shapes = [*column.shapes, *table.shapes]

    membership = view.tree.metadata.membership
    if membership and membership.contribution_labels:
        title = translate("This row: {summary}").format(summary=membership.prediction_label)
        panel = _build_panel(view, title, membership.contribution_labels, max_width)
        x, y = width + _ENSEMBLE_PANEL_SPACING, 0
        if x + panel.width > max_width:
            x, y = 0, height + _LINE_SPACING
        for shape in panel.shapes:
            if isinstance(shape, Box):
                shapes.append(shape._replace(x=shape.x + x, y=shape.y + y))
            elif isinstance(shape, Text):
                shapes.append(shape._replace(x=shape.x + x, baseline=shape.baseline + y))
        width, height = max(width, x + panel.width), max(height, y + panel.height)
    return ShapeBlock(width, height + 20, shapes)


def build_heading(view: TreeView, max_width: float, includes_prediction: bool) -> ShapeBlock:
    """Return the title, subtitle and legend of `view`, wrapped at `max_width`.

    With `includes_prediction`, that of the highlighted sample follows.
    """
    theme = view.theme
    column = _TextColumn(view, max_width)
    if view.ensemble_summary:
        column.add_paragraph(translate("The most representative tree"), TextStyle(15, True, theme.foreground))
    else:
        column.add_paragraph(view.title, TextStyle(_TITLE_FONT_SIZE, True, theme.foreground))
    column.add_paragraph(view.subtitle, TextStyle(12, False, theme.muted))

    legend_style = TextStyle(12, False, theme.foreground)
    x = 0.0
    for color, label in view.legend:
        entry_width = _LEGEND_LABEL_INDENT + measure_text_width(label, legend_style)
        if x and x + entry_width <= max_width:
            # Continue the line of the previous entry.
            column.y -= legend_style.font_size + _LINE_SPACING
        else:
            x = 0
        swatch = Box(ceil(x), column.y + 2, _LEGEND_SWATCH_SIZE, _LEGEND_SWATCH_SIZE, color, corner_radius=2)
        column.shapes.append(swatch)
        column.add_paragraph(label, legend_style, indent=x + _LEGEND_LABEL_INDENT)
        x += entry_width + _LEGEND_ENTRY_SPACING
    if includes_prediction:
        column.add_paragraph(_format_prediction(view), TextStyle(12, True, theme.foreground))
    return column.to_block()


def _format_prediction(view: TreeView) -> str:
    if view.explanation is None:
        return ""
    template = translate("In this tree: {summary}") if view.ensemble_summary else translate("This row: {summary}")
    return template.format(summary=view.explanation.summary)


def build_explanation_panel(view: TreeView, max_width: float) -> ShapeBlock:
    """Return the decision path of the highlighted sample of `view` within `max_width`, or an empty block."""
    if view.explanation is None:
        return EMPTY_BLOCK
    return _build_panel(view, _format_prediction(view), view.explanation.summarize_steps(_MAX_PANEL_STEPS), max_width)


def _build_panel(view: TreeView, title: str, rows: Sequence[tuple[str, str]], max_width: float) -> ShapeBlock:
    """Return a box with `title` above `rows`, each of which is a left-aligned label and a right-aligned value."""
    theme = view.theme
    content_width = max_width - 2 * _PANEL_PADDING
    title_column = _TextColumn(view, min(_MAX_PANEL_TITLE_WIDTH, content_width), _PANEL_PADDING, _PANEL_PADDING - 2)
    title_column.add_paragraph(title, TextStyle(13, True, theme.foreground))

    column_width = (content_width - _PANEL_COLUMN_SPACING) / 2
    label_column = _TextColumn(view, min(_MAX_PANEL_LABEL_WIDTH, column_width), _PANEL_PADDING, title_column.y)
    value_column = _TextColumn(view, min(_MAX_PANEL_VALUE_WIDTH, column_width))
    for label, value in rows:
        value_column.y = label_column.y
        label_column.add_paragraph(label, TextStyle(12, False, theme.foreground))
        value_column.add_paragraph(value, TextStyle(12, False, theme.muted, anchor=1))
        label_column.y = max(label_column.y, value_column.y)

    rows_width = label_column.width + _PANEL_COLUMN_SPACING + value_column.width
    width = ceil(max(title_column.width, rows_width)) + 2 * _PANEL_PADDING
    height = label_column.y + _PANEL_PADDING - 4
    background = Box(0, 0, width, height, theme.panel_fill, corner_radius=8)
    values = [shape._replace(x=width - _PANEL_PADDING) for shape in value_column.shapes if isinstance(shape, Text)]
    return ShapeBlock(width, height, [background, *title_column.shapes, *label_column.shapes, *values])


def build_footnote_block(view: TreeView, footnotes: Sequence[str], max_width: float) -> ShapeBlock:
    """Return the `footnotes` of `view`, wrapped at `max_width`."""
    column = _TextColumn(view, max_width)
    for footnote in footnotes:
        column.add_paragraph(footnote, TextStyle(11, False, view.theme.muted))
    return column.to_block()
