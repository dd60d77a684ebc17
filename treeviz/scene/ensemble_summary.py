"""The summary table of an ensemble: a bar for each feature's importance, and a heatmap of its splits by depth."""

from collections.abc import Sequence
from math import ceil, sqrt

from treeviz._utils.language import (
    format_integer,
    translate,
)
from treeviz.scene.shapes import Box, Shape, ShapeBlock, Text, TextStyle
from treeviz.scene.text import measure_text_width, select_text_color, truncate_text
from treeviz.view.ensemble import EnsembleSummaryView
from treeviz.view.number_format import format_percentage
from treeviz.view.theme import Theme, blend_colors

_HEADER_HEIGHT = 34
_ROW_HEIGHT = 22
_BASELINE_OFFSET = 15
_COLUMN_SPACING = 12
_MAX_NAME_WIDTH = 240
_MAX_BAR_WIDTH = 150
_PERCENTAGE_WIDTH = 56
_MIN_CELL_WIDTH = 34


def build_ensemble_summary_block(summary: EnsembleSummaryView, theme: Theme, top: int, max_width: float) -> ShapeBlock:
    """Build the table of `summary` in `theme`, starting at the y coordinate `top`. The height includes `top`.

    The heatmap is omitted if the table would exceed `max_width`.
    """
    name_style = TextStyle(12, False, theme.foreground)
    caption_style = TextStyle(11, False, theme.muted)
    rows = summary.feature_rows
    names = [truncate_text(name, name_style, min(_MAX_NAME_WIDTH, max_width / 3)) for name, _, _ in rows]
    max_importance = max((importance for _, importance, _ in rows), default=0) or 1
    max_count = max((count for _, _, split_counts in rows for count in split_counts), default=1)

    bars_x = ceil(max((measure_text_width(name, name_style) for name in names), default=0)) + _COLUMN_SPACING
    importance_label_width = ceil(measure_text_width(summary.importance_label, caption_style))
    heatmap_x = bars_x + max(_MAX_BAR_WIDTH + _PERCENTAGE_WIDTH, importance_label_width + 2 * _COLUMN_SPACING)
    cell_width = max(_MIN_CELL_WIDTH, ceil(measure_text_width(format_integer(max_count), caption_style)) + 10)

    caption = translate("splits at each depth")
    heatmap_width = max(cell_width * len(summary.depth_labels), ceil(measure_text_width(caption, caption_style)))
    has_heatmap = heatmap_x + heatmap_width <= max_width

    header_baseline = top + 28
    shapes: list[Shape] = [Text(bars_x, header_baseline, summary.importance_label, caption_style)]
    if has_heatmap:
        shapes.append(Text(heatmap_x, top + 12, caption, caption_style))
    for depth, label in enumerate(summary.depth_labels if has_heatmap else ()):
        center = heatmap_x + cell_width * depth + cell_width // 2
        shapes.append(Text(center, header_baseline, label, caption_style._replace(anchor=0.5)))

    y = top + _HEADER_HEIGHT
    for name, (_, importance, split_counts) in zip(names, rows):
        bar_width = max(round(_MAX_BAR_WIDTH * importance / max_importance), 1)
        shapes += [
            Text(0, y + _BASELINE_OFFSET, name, name_style),
            Box(bars_x, y + 5, bar_width, 12, theme.scale_high, corner_radius=2),
            Text(bars_x + bar_width + 5, y + _BASELINE_OFFSET, format_percentage(importance), caption_style),
            *_build_heatmap_row(split_counts if has_heatmap else (), max_count, theme, heatmap_x, y, cell_width),
        ]
        y += _ROW_HEIGHT
    return ShapeBlock(heatmap_x + heatmap_width if has_heatmap else heatmap_x, y, shapes)


def _build_heatmap_row(
    split_counts: Sequence[int], max_count: int, theme: Theme, x: int, y: int, cell_width: int
) -> list[Shape]:
    shapes: list[Shape] = []
    for depth, count in enumerate(split_counts):
        left = x + cell_width * depth
        fill = blend_colors(theme.panel_fill, theme.scale_high, sqrt(count / max_count))
        shapes.append(Box(left, y + 1, cell_width - 2, _ROW_HEIGHT - 2, fill, corner_radius=2))
        if count:
            style = TextStyle(11, False, select_text_color(theme, fill), anchor=0.5)
            shapes.append(Text(left + cell_width // 2 - 1, y + _BASELINE_OFFSET, format_integer(count), style))
    return shapes
