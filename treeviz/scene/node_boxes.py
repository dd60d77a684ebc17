"""The box of each node: a heading, a bar or chart, and lines of statistics."""

from functools import cache, partial
from math import ceil
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.scene.charts import make_chart_builder
from treeviz.scene.shapes import BODY_FONT_SIZE, COMPACT_FONT_SIZE, Box, Shape, ShapeBlock, Text, TextStyle
from treeviz.scene.text import measure_text_width, wrap_text
from treeviz.view.target_format import TARGET_SEPARATOR
from treeviz.view.theme import Theme, blend_colors
from treeviz.view.tree_view import TreeView

_ID_FONT_SIZE = 10
_CORNER_RADIUS = 7
# The smallest visible fraction of a bar, for a class that is present and for a gauge.
_MIN_SEGMENT_FRACTION = 0.01
_MIN_GAUGE_FRACTION = 0.02
# A collapsed node is drawn as the top of a stack of three boxes, which are this far apart.
_STACK_OFFSET = 4
_NO_CHART = -1


class _BoxMetrics(NamedTuple):
    heading_font_size: int
    font_size: int
    padding: int
    bar_height: int
    min_content_width: int
    max_text_width: int


_REGULAR_METRICS = _BoxMetrics(14, BODY_FONT_SIZE, 9, 7, 96, 230)
_COMPACT_METRICS = _BoxMetrics(12, COMPACT_FONT_SIZE, 5, 4, 52, 190)


def _get_metrics(view: TreeView) -> _BoxMetrics:
    return _COMPACT_METRICS if view.is_compact else _REGULAR_METRICS


def build_node_boxes(view: TreeView) -> list[ShapeBlock]:
    """Return the box of each node of `view`."""
    if view.chart_views:
        chart_indices = [node_index if chart else _NO_CHART for node_index, chart in enumerate(view.chart_views)]
    else:
        chart_indices = [_NO_CHART] * len(view)
    is_collapsed = view.visible_subtree.n_hidden_descendants > 0
    # Many leaves of a large tree differ only in their id, so blocks are cached and the ids are added afterwards.
    blocks = list(
        map(
            cache(_NodeBoxBuilder(view).build_block),
            view.headings,
            view.color_indices.tolist(),
            view.fills,
            view.is_drawn_as_leaf.tolist(),
            view.is_on_path.tolist(),
            is_collapsed.tolist(),
            chart_indices,
            _compute_bar_fractions(view),
            *(line.texts for line in view.text_lines),
        )
    )
    if "id" not in view.enabled_fields:
        return blocks
    id_style = TextStyle(_ID_FONT_SIZE, False, view.theme.muted, anchor=1)
    padding, baseline = (
        _get_metrics(view).padding,
        _get_metrics(view).padding + _get_metrics(view).heading_font_size - 2,
    )
    return [
        ShapeBlock(width, height, [*shapes, Text(width - padding, baseline, id_label, id_style)])
        for (width, height, shapes), id_label in zip(blocks, view.id_labels.tolist())
    ]


class _NodeBoxBuilder:
    """Builds node boxes without their id labels, from styles that are computed once per view."""

    def __init__(self, view: TreeView) -> None:
        theme = view.theme
        self._view = view
        self._metrics = metrics = _get_metrics(view)
        self._id_width = measure_id_label_width(view)
        self._has_stacked_bars = view.formatter.class_fractions is not None
        self._segment_colors = [view.colors[code] for code in view.class_order]
        self._shape_builder = make_chart_builder(view, view.histograms) if view.histograms else None

        self._internal_style = TextStyle(metrics.heading_font_size, True, theme.foreground)
        self._leaf_styles = [self._internal_style._replace(color=color) for color in view.box_colors.leaf_headings]
        styles_by_role = {
            "foreground": TextStyle(metrics.font_size, False, theme.foreground),
            "muted": TextStyle(metrics.font_size, False, theme.muted),
            "alert": TextStyle(metrics.font_size, True, theme.alert),
        }
        self._line_styles = [styles_by_role[line.color_role] for line in view.text_lines]

        # Many nodes have text lines and frames in common.
        self._build_paragraph = cache(partial(_build_paragraph, metrics.padding, len(view.tree.targets) > 1))
        self._build_frame = cache(partial(_build_frame, theme))

    def build_block(
        self,
        heading: str,
        color_index: int,
        fill: str,
        is_leaf: bool,
        is_on_path: bool,
        is_collapsed: bool,
        chart_index: int,
        bar_fractions: tuple[float, ...],
        *lines: str,
    ) -> ShapeBlock:
        """Build one box. All parameters are hashable, so that the result can be cached."""
        view = self._view
        _, _, padding, bar_height, min_content_width, max_text_width = self._metrics
        shape_builder = self._shape_builder
        build_paragraph = self._build_paragraph
        chart = None if chart_index == _NO_CHART else view.chart_views[chart_index]
        heading_style = self._leaf_styles[color_index] if is_leaf else self._internal_style

        # `y` is the baseline of the content so far.
        heading_width, y, texts = build_paragraph(
            view.add_bidi_isolates(heading), heading_style, padding - 5, max_text_width - self._id_width
        )
        content_width = max(heading_width + self._id_width, min_content_width)
        graphic_top = y + bar_height
        if shape_builder and chart:
            chart_width, chart_height = shape_builder.measure_chart(chart, is_leaf)
            content_width = max(content_width, chart_width)
            y = graphic_top + chart_height + 2
        elif bar_fractions:
            y = graphic_top + bar_height + 1
        else:
            y += 2
        for line, style in zip(lines, self._line_styles):
            if line:
                line_width, y, line_texts = build_paragraph(view.add_bidi_isolates(line), style, y, max_text_width)
                content_width = max(content_width, line_width)
                texts += line_texts
        content_width = 4 * ceil(content_width / 4)

        color = view.colors[color_index]
        bar = Box(padding, graphic_top, content_width, bar_height, color)
        if shape_builder and chart:
            graphic = shape_builder.build_shapes(
                chart, color if is_leaf else None, padding, graphic_top + 1, content_width
            )
        elif not bar_fractions:
            graphic = ()
        elif self._has_stacked_bars:
            graphic = _build_stacked_bar(bar_fractions, self._segment_colors, bar)
        else:
            track_color = compute_track_color(view.theme, fill)
            graphic = _build_gauge(bar_fractions[0], color, bar._replace(fill=track_color))

        width = content_width + 2 * padding
        height = y + padding
        frame = self._build_frame(width, height, fill, is_on_path, is_collapsed)
        if is_collapsed:
            height += 2 * _STACK_OFFSET
        return ShapeBlock(width, height, frame + texts + graphic)


def measure_id_label_width(view: TreeView) -> float:
    """Return the width that each heading of `view` reserves for the node id, or 0 if ids are not shown."""
    if "id" not in view.enabled_fields:
        return 0
    return measure_text_width(f"#{view.node_ids.max()}", TextStyle(_ID_FONT_SIZE, False, "")) + 8


def compute_bar_segment_ends(class_fractions: FloatArray) -> FloatArray:
    """Return the cumulative `class_fractions` of each row, with a minimum length for each class that is present."""
    lengths = np.where(class_fractions > 0, np.maximum(class_fractions, _MIN_SEGMENT_FRACTION), 0)
    ends: FloatArray = lengths.cumsum(axis=1)
    return ends / np.maximum(ends[:, -1:], _MIN_SEGMENT_FRACTION)


def compute_track_color(theme: Theme, node_fill: str) -> str:
    """Return the color in `theme` of the unfilled part of a gauge, in a box whose color is `node_fill`."""
    return blend_colors(node_fill, theme.border, 0.45)


def _compute_bar_fractions(view: TreeView) -> list[tuple[float, ...]]:
    """Return, for each node, the segment ends of its stacked bar, the level of its gauge, or an empty tuple."""
    if "mix" in view.enabled_fields:
        if (class_fractions := view.formatter.class_fractions) is not None:
            return list(map(tuple, compute_bar_segment_ends(class_fractions[:, view.class_order]).tolist()))
        if (gauge_levels := view.formatter.gauge_levels) is not None:
            return list(zip(np.maximum(gauge_levels, _MIN_GAUGE_FRACTION).round(2).tolist()))
    return [()] * len(view)


def _build_frame(
    theme: Theme, width: int, height: int, fill: str, is_on_path: bool, is_collapsed: bool
) -> tuple[Shape, ...]:
    offsets = (2 * _STACK_OFFSET, _STACK_OFFSET) if is_collapsed else ()
    stack = (
        Box(offset, offset, width - 2 * offset, height, fill, _CORNER_RADIUS, theme.border, 1) for offset in offsets
    )
    border_color = theme.foreground if is_on_path else theme.border
    border_width = 2 if is_on_path else 1
    return *stack, Box(0, 0, width, height, fill, _CORNER_RADIUS, border_color, border_width)


def _build_paragraph(
    x: int, is_multi_output: bool, text: str, style: TextStyle, previous_baseline: int, max_width: float
) -> tuple[float, int, tuple[Text, ...]]:
    """Wrap `text` at `x` below `previous_baseline`, and return its width, its last baseline and its shapes.

    If `is_multi_output`, each target's part of `text` starts a new line.
    """
    line_height = style.font_size * 9 // 7
    width = measure_text_width(text, style)
    if width <= max_width and not is_multi_output:
        baseline = previous_baseline + line_height
        return width, baseline, (Text(x, baseline, text, style),)

    if is_multi_output and TARGET_SEPARATOR in text:
        parts = text.replace(" · ", TARGET_SEPARATOR).split(TARGET_SEPARATOR)
    else:
        parts = [text]
    lines, widths = zip(*(line for part in parts for line in wrap_text(part, style, max_width)))
    shapes = tuple(
        Text(x, previous_baseline + line_height * line_number, line, style)
        for line_number, line in enumerate(lines, start=1)
    )
    return max(widths), previous_baseline + line_height * len(lines), shapes


def _build_gauge(level: float, color: str, track: Box) -> tuple[Shape, ...]:
    return track, track._replace(width=round(level * track.width), fill=color)


def _build_stacked_bar(segment_ends: tuple[float, ...], colors: list[str], bar: Box) -> tuple[Shape, ...]:
    segments = []
    start = 0
    for end_fraction, color in zip(segment_ends, colors):
        end = round(end_fraction * bar.width)
        if end > start:
            segments.append(Box(bar.x + start, bar.y, end - start, bar.height, color))
            start = end
    return tuple(segments)
