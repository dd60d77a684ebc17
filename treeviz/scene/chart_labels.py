"""The labels below a chart's horizontal axis: bar labels, ticks and the highlighted sample's marker."""

import re
from collections.abc import Sequence
from itertools import pairwise

from treeviz._utils.text import find_common_prefix
from treeviz.scene.shapes import Text, TextStyle
from treeviz.scene.text import measure_text_width, truncate_text
from treeviz.view.charts import ChartView

CHART_FONT_SIZE = 10
# A chart exceeds this width only if its bar labels need more.
_MAX_CHART_WIDTH = 260
_FIRST_LINE_HEIGHT = 14
_SECOND_LINE_HEIGHT = 11
# The width that a chart may take per label. The first is enough for "missing".
_WIDTH_PER_LABEL = 46
_WIDTH_PER_WRAPPED_LABEL = 64
_MAX_LABEL_WIDTH = 96.0
_LABEL_MARGIN = 6
# Next to histogram bins, a label needs a wider margin to stay distinct from the first tick.
_LABEL_MARGIN_WITH_TICKS = 18
_MIN_TEXT_SPACING = 3
# The offsets at which a tick label is tried, in order, if it overlaps another label.
_TICK_OFFSETS = (0, -4, 4, -8, 8, -12, 12)
_SAMPLE_MARKER_SYMBOL = "▲"
# Separators between two words of a label.
_WORD_BOUNDARY = re.compile(r"(?<=[^ _/-])[ _/-]+(?=[^ _/-])")
# Any label can become the highlighted one, so all are measured in bold.
_MEASUREMENT_STYLE = TextStyle(CHART_FONT_SIZE, True, "")


def get_label_area_height(chart: ChartView) -> int:
    """Return the height of the labels below the axis of `chart`."""
    return _FIRST_LINE_HEIGHT + _SECOND_LINE_HEIGHT if _needs_two_lines(chart) else _FIRST_LINE_HEIGHT


def get_max_chart_width(chart: ChartView) -> int:
    """Return the largest width that the bars of `chart` may take."""
    if _needs_two_lines(chart):
        return max(_MAX_CHART_WIDTH, _WIDTH_PER_WRAPPED_LABEL * len(chart.bar_labels))
    n_labeled_bars = sum(map(bool, chart.bar_labels))
    return max(_MAX_CHART_WIDTH, _WIDTH_PER_LABEL * n_labeled_bars)


def allocate_label_widths(chart: ChartView, total_width: float) -> list[float]:
    """Return the width of each bar label of `chart`, or 0 for a bin. The longest shrink first to fit `total_width`."""
    margin = _LABEL_MARGIN_WITH_TICKS if chart.ticks else _LABEL_MARGIN
    preferred_widths = [
        max(_measure_lines(lines), 8) + margin if label else 0
        for label, lines in zip(chart.bar_labels, _get_label_lines(chart))
    ]
    max_width = _MAX_LABEL_WIDTH
    while sum(min(width, max_width) for width in preferred_widths) > total_width and max_width > 4:
        max_width -= 2
    return [min(width, max_width) for width in preferred_widths]


def convert_position_to_x(position: float, bar_edges: Sequence[int]) -> float:
    """Convert `position`, counted in bars from the left end of the chart, to pixels by interpolating `bar_edges`."""
    bar_index = min(max(int(position), 0), len(bar_edges) - 2)
    bar_width = bar_edges[bar_index + 1] - bar_edges[bar_index]
    return bar_edges[bar_index] + (position - bar_index) * bar_width - 0.5


def build_axis_labels(
    chart: ChartView,
    bar_edges: Sequence[int],
    axis_y: int,
    x_limits: tuple[int, int],
    regular_style: TextStyle,
    highlight_style: TextStyle,
) -> list[Text]:
    """Build the labels below a chart, omitting any that would overlap an earlier one.

    The highlighted sample's marker has the highest priority, then the bar labels, then the ticks.

    Parameters
    ----------
    chart : ChartView
        The chart to label.
    bar_edges : sequence of int
        The x coordinates of the boundaries of the bars.
    axis_y : int
        The y coordinate of the horizontal axis.
    x_limits : tuple of int
        The interval in which the labels must lie.
    regular_style, highlight_style : TextStyle
        Centered styles for ordinary labels and for those of the highlighted sample.
    """
    line = _LabelLine(axis_y + _FIRST_LINE_HEIGHT - 2, *x_limits)
    marker = chart.sample_marker
    marked_bar_index = min(int(marker.position), len(chart.bar_labels) - 1) if marker else -1
    # A sample in a labeled bar is shown by highlighting that label instead.
    if marker and not chart.bar_labels[marked_bar_index]:
        line.add_sample_marker(convert_position_to_x(marker.position, bar_edges), marker.text, highlight_style)

    styles = [highlight_style if index == marked_bar_index else regular_style for index in range(len(chart.bar_labels))]
    max_widths = [right - left - 4 for left, right in pairwise(bar_edges)]
    for bar_index, (first_line, *other_lines) in enumerate(_fit_bar_labels(chart, styles, max_widths)):
        if not first_line:
            continue
        center = (bar_edges[bar_index] + bar_edges[bar_index + 1]) / 2
        line.add_label(center, first_line, styles[bar_index])
        for text in other_lines:
            line.shapes.append(Text(round(center), line.baseline + _SECOND_LINE_HEIGHT, text, styles[bar_index]))

    for tick in chart.ticks:
        line.add_label(convert_position_to_x(tick.position, bar_edges), tick.text, regular_style, _TICK_OFFSETS)
    return line.shapes


def _fit_bar_labels(chart: ChartView, styles: list[TextStyle], max_widths: list[int]) -> list[tuple[str, ...]]:
    """Return the lines of each bar's label, truncated to its entry of `max_widths`. Distinct labels stay distinct."""
    labels = chart.bar_labels
    lines = [
        tuple(truncate_text(text, style, max_width) for text in texts)
        for texts, style, max_width in zip(_get_label_lines(chart), styles, max_widths)
    ]
    # Labels that collide lose their common beginning instead of their end. Each pass separates at least one.
    for _ in labels:
        groups = _find_collisions(labels, lines)
        if not groups:
            return lines
        for group in groups:
            prefix = find_common_prefix([labels[index] for index in group])
            for index in group:
                ending = _abbreviate_beginning(labels[index], len(prefix), styles[index], max_widths[index])
                lines[index] = (ending,)
    # These bars are too narrow for any distinguishing text.
    for group in _find_collisions(labels, lines):
        for index in group:
            lines[index] = ("",)
    return lines


def _find_collisions(labels: list[str], lines: list[tuple[str, ...]]) -> list[list[int]]:
    """Return the groups of bars whose `lines` are equal although their `labels` are not."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for index, texts in enumerate(lines):
        groups.setdefault(texts, []).append(index)
    return [group for group in groups.values() if len({labels[index] for index in group}) > 1]


def _abbreviate_beginning(label: str, prefix_length: int, style: TextStyle, max_width: float) -> str:
    """Elide as little of the first `prefix_length` characters of `label` as fits, and then its end if necessary."""
    word_starts = [match.end() for match in _WORD_BOUNDARY.finditer(label) if match.end() <= prefix_length]
    # The end of a label that is itself the prefix is all that can identify it.
    last_start = min(prefix_length, len(label) - 1)
    for start in (*word_starts, *range(max(last_start - 12, 1), last_start)):
        if measure_text_width(f"…{label[start:]}", style) <= max_width:
            return truncate_text(f"…{label[start:]}", style, max_width)
    return truncate_text(f"…{label[last_start:]}" if last_start else label, style, max_width)


class _LabelLine:
    """Non-overlapping labels on one baseline, between `left` and `right`."""

    def __init__(self, baseline: int, left: int, right: int) -> None:
        self.baseline = baseline
        self.shapes: list[Text] = []
        self._left = left
        self._right = right
        self._occupied_intervals: list[tuple[float, float]] = []

    def add_label(self, x: float, text: str, style: TextStyle, offsets: Sequence[int] = (0,)) -> None:
        """Center `text` at `x` plus the first of `offsets` that avoids an overlap, or omit it if none does."""
        half_width = measure_text_width(text, style) / 2
        for offset in offsets:
            center = round(min(max(x + offset, self._left + half_width), self._right - half_width))
            start, stop = center - half_width, center + half_width
            if all(
                stop + _MIN_TEXT_SPACING <= other_start or start - _MIN_TEXT_SPACING >= other_stop
                for other_start, other_stop in self._occupied_intervals
            ):
                self.shapes.append(Text(center, self.baseline, text, style))
                self._occupied_intervals.append((start, stop))
                return

    def add_sample_marker(self, x: float, text: str, style: TextStyle) -> None:
        """Add the marker symbol at `x`, with `text` on its right if it fits there, and otherwise on its left."""
        self.shapes.append(Text(round(x), self.baseline - 2, _SAMPLE_MARKER_SYMBOL, style))
        self._occupied_intervals.append((x - 4, x + 4))
        if text:
            text_offset = 8 + measure_text_width(text, style) / 2
            fits_on_right = x + 2 * text_offset - 8 <= self._right
            self.add_label(x + text_offset if fits_on_right else x - text_offset, text, style)


def _needs_two_lines(chart: ChartView) -> bool:
    """Return whether the bar labels take two lines, because a label of several words would be truncated."""
    if "" in chart.bar_labels or not any(map(_WORD_BOUNDARY.search, chart.bar_labels)):
        return False
    widths = [measure_text_width(label, _MEASUREMENT_STYLE) + _LABEL_MARGIN for label in chart.bar_labels]
    exceeds_chart_width = sum(widths) > max(_MAX_CHART_WIDTH, _WIDTH_PER_LABEL * len(widths))
    return exceeds_chart_width or max(widths) > _MAX_LABEL_WIDTH


def _get_label_lines(chart: ChartView) -> list[tuple[str, ...]]:
    if _needs_two_lines(chart):
        return [_split_label(label) for label in chart.bar_labels]
    return [(label,) for label in chart.bar_labels]


def _split_label(label: str) -> tuple[str, ...]:
    """Return `label` as one line if it is short, or else as the two lines of most equal width."""
    if measure_text_width(label, _MEASUREMENT_STYLE) <= _WIDTH_PER_LABEL:
        return (label,)
    candidates = [(label[: match.end()].rstrip(), label[match.end() :]) for match in _WORD_BOUNDARY.finditer(label)]
    return min(candidates, key=_measure_lines, default=(label,))


def _measure_lines(lines: tuple[str, ...]) -> float:
    return max(measure_text_width(line, _MEASUREMENT_STYLE) for line in lines)
