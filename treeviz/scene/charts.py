"""The chart in a node box.

An internal node shows its split feature on the horizontal axis: as bars stacked by class or, if the target is binned,
as a heatmap against the target. A leaf shows a histogram of a binned target.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil

import numpy as np

from treeviz._utils.language import (
    translate,
)
from treeviz.scene.chart_labels import (
    CHART_FONT_SIZE,
    allocate_label_widths,
    build_axis_labels,
    convert_position_to_x,
    get_label_area_height,
    get_max_chart_width,
)
from treeviz.scene.shapes import Rectangle, RectangleBatch, Shape, Text, TextStyle
from treeviz.scene.text import measure_text_width
from treeviz.tree.diagnostics import NodeHistograms
from treeviz.view.charts import ChartView, compute_axis_ticks
from treeviz.view.theme import Theme, blend_colors
from treeviz.view.tree_view import TreeView

_STACKED_BARS_HEIGHT = 42
_HEATMAP_HEIGHT = 48
_LEAF_HISTOGRAM_HEIGHT = 22
_MIN_CHART_WIDTH = 156
_MIN_LEAF_CHART_WIDTH = 120
# The preferred width of all histogram bins together.
_BINS_WIDTH = 126
_MAX_BAR_WIDTH = 48
_MAX_BAR_WIDTH_WITH_BINS = 14
_HEATMAP_INTENSITIES = (0.16, 0.34, 0.58, 0.85)
# With at most this many classes, every nonempty segment of a stacked bar is at least one pixel high.
_MAX_CLASSES_WITH_MIN_HEIGHT = 5
# A histogram's tallest bar is clipped at this multiple of the second tallest, so that the others remain visible.
_MAX_HEIGHT_RATIO = 4

_RectanglesByColor = defaultdict[str, list[Rectangle]]
# The left side and the width of a bar.
_BarSpan = tuple[int, int]


class ChartShapeBuilder:
    """Measures the charts of one tree and converts them to shapes.

    Parameters
    ----------
    theme : Theme
        The colors of axes and text.
    colors : sequence of str
        The palette of the model's first target: one color per class, or a sequential scale.
    histograms : NodeHistograms
        The tree's histograms, which determine the classes or the target bins.
    base_class : int or None
        The code of the class at the bottom of stacked bars. By default, the first of `histograms`.

    Attributes
    ----------
    palette : list of str
        Every color that a chart's rectangles can have.
    """

    def __init__(self, theme: Theme, colors: Sequence[str], histograms: NodeHistograms, base_class: int | None) -> None:
        self._theme = theme
        # The last segment holds other classes and missing targets.
        class_codes = histograms.classes
        class_order = sorted(range(len(class_codes)), key=lambda index: class_codes[index] != base_class)
        self._segment_order = [*class_order, len(class_codes)]
        self._segment_colors = [*(colors[class_codes[index]] for index in class_order), theme.border]
        self._heatmap_colors = [blend_colors(theme.node_fill, colors[-1], amount) for amount in _HEATMAP_INTENSITIES]
        self._axis_color = blend_colors(theme.border, theme.muted, 0.3)
        self.palette = [
            theme.foreground,
            theme.node_fill,
            theme.border,
            self._axis_color,
            *self._heatmap_colors,
            *colors,
        ]
        self._regular_style = TextStyle(CHART_FONT_SIZE, False, theme.muted, anchor=0.5)
        self._highlight_style = TextStyle(CHART_FONT_SIZE, True, theme.foreground, anchor=0.5)

        bin_spec = histograms.target_bin_spec
        first_histogram = next(iter(histograms.by_id.values()), None)
        self._uses_heatmap = bin_spec is not None
        self._plot_height = _HEATMAP_HEIGHT if self._uses_heatmap else _STACKED_BARS_HEIGHT
        self._n_target_bins = first_histogram.counts.shape[1] - 1 if first_histogram else 0
        self._target_ticks = compute_axis_ticks(bin_spec, self._n_target_bins, None) if bin_spec else []
        tick_widths = (ceil(measure_text_width(tick.text, self._regular_style)) + 4 for tick in self._target_ticks)
        self._y_axis_width = max(tick_widths, default=0)

    def measure_chart(self, chart: ChartView, is_leaf: bool) -> tuple[int, int]:
        """Return the minimum width and the height of `chart`, which is a leaf's histogram if `is_leaf`."""
        label_area_height = get_label_area_height(chart)
        if is_leaf:
            return _MIN_LEAF_CHART_WIDTH, _LEAF_HISTOGRAM_HEIGHT + label_area_height
        min_width = _MIN_CHART_WIDTH - self._y_axis_width // 2
        max_width = get_max_chart_width(chart)
        preferred_width = sum(allocate_label_widths(chart, max_width))
        if "" in chart.bar_labels:
            preferred_width += _BINS_WIDTH
        plot_width = ceil(min(max(preferred_width, min_width), max_width))
        return self._y_axis_width + plot_width, self._plot_height + label_area_height

    def compute_bar_edges(self, chart: ChartView, x: int, width: int, is_leaf: bool = False) -> list[int]:
        """Return the x coordinates of the boundaries of a chart's bars, including both ends.

        Parameters
        ----------
        chart : ChartView
            The chart.
        x, width : int
            The left side and the width of the chart, including its vertical axis.
        is_leaf : bool, default=False
            Whether the chart is a leaf's histogram, which has no vertical axis.
        """
        if not is_leaf:
            x += self._y_axis_width
            width -= self._y_axis_width
        label_widths = allocate_label_widths(chart, width)
        n_bars = len(label_widths)
        n_bins = chart.bar_labels.count("")
        if n_bins:
            # An integer width makes all bins look equal. The remainder becomes a margin on both sides.
            bin_width = (width - ceil(sum(label_widths))) // n_bins
            bar_widths = [label_width or bin_width for label_width in label_widths]
            x += int(width - sum(bar_widths)) // 2
        elif n_bars and max(label_widths) * n_bars <= width:
            bar_widths = [width / n_bars] * n_bars
        else:
            bar_widths = [label_width + (width - sum(label_widths)) / n_bars for label_width in label_widths]
        return [x + round(offset) for offset in accumulate(bar_widths, initial=0.0)]

    def build_shapes(self, chart: ChartView, leaf_color: str | None, x: int, y: int, width: int) -> tuple[Shape, ...]:
        """Return the shapes of a chart, from back to front.

        Parameters
        ----------
        chart : ChartView
            The chart.
        leaf_color : str or None
            The bar color of a leaf's histogram, or None for the chart of an internal node.
        x, y, width : int
            The top left corner and the width of the chart.
        """
        is_leaf = leaf_color is not None
        height = _LEAF_HISTOGRAM_HEIGHT if is_leaf else self._plot_height
        y_axis_width = 0 if is_leaf else self._y_axis_width
        axis_y = y + height
        bar_edges = self.compute_bar_edges(chart, x, width, is_leaf)
        bar_spans = _compute_bar_spans(chart, bar_edges)
        texts = build_axis_labels(chart, bar_edges, axis_y, (x, x + width), self._regular_style, self._highlight_style)

        if leaf_color is not None:
            rectangles_by_color = self._build_stacked_bars(chart, bar_spans, axis_y, height, [leaf_color])
        elif self._uses_heatmap:
            rectangles_by_color = self._build_heatmap(chart, bar_spans, bar_edges, axis_y)
            texts += self._build_target_tick_labels(x + y_axis_width - 4, y)
        else:
            chart = chart._replace(counts=chart.counts[:, self._segment_order])
            rectangles_by_color = self._build_stacked_bars(chart, bar_spans, axis_y, height, self._segment_colors)
        if not chart.counts.any():
            texts.append(
                Text(x + (y_axis_width + width) // 2, y + height // 2, translate("no rows"), self._regular_style)
            )

        theme = self._theme
        axis = (x + y_axis_width, axis_y, width - y_axis_width, 1)
        batches = [RectangleBatch((axis,), self._axis_color, has_uniform_thickness=True)]
        # Rectangles of these colors are a heatmap's prediction lines and the break marks of a clipped bar.
        line_colors = (theme.foreground, theme.node_fill)
        for color, rectangles in rectangles_by_color.items():
            batches.append(RectangleBatch(tuple(rectangles), color, has_uniform_thickness=color in line_colors))
        if vertical_lines := _build_vertical_lines(chart, bar_edges, y, height, is_leaf):
            batches.append(RectangleBatch(tuple(vertical_lines), theme.foreground, has_uniform_thickness=True))
        return (*batches, *texts)

    def _build_stacked_bars(
        self, chart: ChartView, bar_spans: Sequence[_BarSpan], axis_y: int, height: int, colors: Sequence[str]
    ) -> _RectanglesByColor:
        cumulative_counts = chart.counts.cumsum(axis=1)
        totals: list[int] = cumulative_counts[:, -1].tolist()
        *_, second_total, max_total = [0, 0, *sorted(totals)]
        # The count that has the full height. A bar with more is clipped.
        full_height_count = max(max_total, 1)
        if second_total and chart.ticks:
            full_height_count = min(full_height_count, _MAX_HEIGHT_RATIO * second_total)
        divisors = np.array([max(total, full_height_count) for total in totals])
        segment_ends = np.rint(cumulative_counts * height / divisors[:, None]).astype(np.intp)
        if len(colors) <= _MAX_CLASSES_WITH_MIN_HEIGHT:
            segment_heights = np.where(chart.counts > 0, np.maximum(np.diff(segment_ends, prepend=0), 1), 0)
            segment_ends = segment_heights.cumsum(axis=1)

        rectangles: _RectanglesByColor = defaultdict(list)
        for (left, width), ends, counts, total in zip(bar_spans, segment_ends.tolist(), chart.counts.tolist(), totals):
            start = 0
            for end, color in zip(ends, colors):
                if end > start:
                    rectangles[color].append((left, axis_y - end, width, end - start))
                    start = end
            if total and not start:
                # A nonempty bar that rounds to zero height gets one pixel in the color of its majority class.
                rectangles[colors[counts.index(max(counts))]].append((left, axis_y - 1, width, 1))
        if max_total > full_height_count:
            # Two lines across the top of the bar mark it as clipped.
            left, width = bar_spans[totals.index(max_total)]
            rectangles[self._theme.node_fill] += [(left, axis_y - height + offset, width, 1) for offset in (4, 7)]
        return rectangles

    def _build_heatmap(
        self, chart: ChartView, bar_spans: Sequence[_BarSpan], bar_edges: Sequence[int], axis_y: int
    ) -> _RectanglesByColor:
        # The last column counts missing targets.
        counts = chart.counts[:, :-1]
        bin_offsets = np.rint(np.linspace(0, _HEATMAP_HEIGHT, self._n_target_bins + 1)).astype(np.intp)
        bin_edges = (axis_y - bin_offsets).tolist()
        bar_indices, bin_indices = np.nonzero(counts)
        intensities = np.sqrt(counts[bar_indices, bin_indices] / int(counts.max(initial=3)))
        color_indices = (intensities * (len(self._heatmap_colors) - 0.01)).astype(np.intp)

        rectangles: _RectanglesByColor = defaultdict(list)
        for bar_index, bin_index, color_index in zip(
            bar_indices.tolist(), bin_indices.tolist(), color_indices.tolist()
        ):
            left, width = bar_spans[bar_index]
            bottom, top = bin_edges[bin_index], bin_edges[bin_index + 1]
            rectangles[self._heatmap_colors[color_index]].append((left, top, width, bottom - top))
        for start_bar, stop_bar, target_position in chart.prediction_lines:
            line_offset = round(min(max(target_position / self._n_target_bins, 0), 1) * _HEATMAP_HEIGHT)
            left, right = bar_edges[start_bar], bar_edges[stop_bar]
            rectangles[self._theme.foreground].append((left, axis_y - line_offset - 1, right - left - 1, 2))
        return rectangles

    def _build_target_tick_labels(self, right: int, top: int) -> list[Text]:
        """Return the labels of a heatmap's vertical axis, right-aligned at `right`."""
        style = self._regular_style._replace(anchor=1)
        bottom = top + _HEATMAP_HEIGHT
        bin_height = _HEATMAP_HEIGHT / self._n_target_bins
        labels = []
        for tick in self._target_ticks:
            baseline = min(max(bottom - tick.position * bin_height + 3, top + 7), bottom)
            labels.append(Text(right, round(baseline), tick.text, style))
        return labels


def make_chart_builder(view: TreeView, histograms: NodeHistograms) -> ChartShapeBuilder:
    """Return the builder for `histograms` in the colors of `view`."""
    return ChartShapeBuilder(view.theme, view.chart_colors, histograms, view.formatter.accent_code)


def _compute_bar_spans(chart: ChartView, bar_edges: Sequence[int]) -> list[_BarSpan]:
    """Return the span of each bar. A histogram bin fills its interval, and a labeled bar is inset."""
    max_bar_width = _MAX_BAR_WIDTH_WITH_BINS if "" in chart.bar_labels else _MAX_BAR_WIDTH
    spans = []
    for (left, right), label in zip(pairwise(bar_edges), chart.bar_labels):
        width = right - left
        inset = max(2, width // 7, (width - max_bar_width) // 2) if label else 0
        spans.append((left + inset, max(width - 1 - 2 * inset, 1)))
    return spans


def _build_vertical_lines(
    chart: ChartView, bar_edges: Sequence[int], top: int, height: int, is_leaf: bool
) -> list[Rectangle]:
    """Return a dashed line at each split position, and a solid line at a leaf's prediction."""
    lines = [
        (bar_edges[bar_index] - 1, dash_top, 1, 3)
        for bar_index in chart.split_positions
        for dash_top in range(top - 2, top + height + 1, 5)
    ]
    if is_leaf:
        for _, _, target_position in chart.prediction_lines:
            lines.append((round(convert_position_to_x(target_position, bar_edges)) - 1, top - 2, 2, height + 3))
    return lines
