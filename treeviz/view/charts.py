"""The bars, labels and markers of the chart in each node. Horizontal positions are in bars from the left end."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz._utils.language import (
    get_catalogue,
    translate,
)
from treeviz._utils.text import find_common_prefix
from treeviz.analysis.decision_path import DecisionPath
from treeviz.schema.features import Feature, format_label
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY, format_datetime
from treeviz.tree.diagnostics import BinSpec, NodeHistogram, NodeHistograms
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import format_missing_label, format_omitted_count, sanitize_label
from treeviz.view.formatters.base import OutputFormatter
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.number_format import group_digits

# A histogram of consecutive integers labels each bar if it has at most this many.
_MAX_LABELED_INTEGER_BARS = 8
# A longer prefix that all category labels share is elided.
_MAX_COMMON_PREFIX_LENGTH = 4
# The minimum distance, in bars, between the sample marker and the edge of its branch.
_MARKER_MARGIN = 0.15


class AxisMarker(NamedTuple):
    """A `text` at a `position` on an axis, measured in bars."""

    position: float
    text: str


class ChartView(NamedTuple):
    """The content of one node's chart.

    Attributes
    ----------
    counts : ndarray of shape (n_bars, n_target_bins)
        Sample counts by bar, and by class or target bin.
    bar_labels : list of str
        Each bar's label, which is empty for a bin on a numeric axis.
    split_positions : list of int
        The indices of the bars that follow a split boundary.
    ticks : list of AxisMarker
        The ticks of a numeric axis.
    sample_marker : AxisMarker or None
        The value of the highlighted sample.
    prediction_lines : list of tuple
        For each child, its start bar, stop bar and prediction in target bins. A leaf has (0, 0, prediction).
    missing_bar_index : int or None
        The index of the bar for missing values.
    """

    counts: IntArray
    bar_labels: list[str]
    split_positions: list[int]
    ticks: list[AxisMarker]
    sample_marker: AxisMarker | None
    prediction_lines: list[tuple[int, int, float]]
    missing_bar_index: int | None = None


def build_chart_views(
    tree: Tree, histograms: NodeHistograms, node_indices: IntArray, path: DecisionPath | None
) -> list[ChartView | None]:
    """Return the chart of each of some nodes, or None for a node that has none.

    Parameters
    ----------
    tree : Tree
        The tree that holds the nodes.
    histograms : NodeHistograms
        The bin counts of its nodes.
    node_indices : ndarray of int
        The nodes. A negative index has no chart.
    path : DecisionPath or None
        The highlighted sample, which is marked in the charts on its path.
    """
    formatter = make_output_formatter(tree)
    target_bins = histograms.target_bin_spec
    charts: list[ChartView | None] = []
    for node_index in node_indices.tolist():
        histogram = histograms.by_id.get(tree.topology.ids.item(node_index)) if node_index >= 0 else None
        if histogram and tree.topology.n_children[node_index]:
            path_through_node = path if path and node_index in path.nodes else None
            charts.append(_build_split_chart_view(formatter, node_index, histogram, target_bins, path_through_node))
        elif histogram and target_bins:
            charts.append(build_leaf_chart_view(tree, node_index, histogram, target_bins))
        else:
            charts.append(None)
    return charts


def build_leaf_chart_view(tree: Tree, node_index: int, histogram: NodeHistogram, target_bins: BinSpec) -> ChartView:
    """Return the `histogram` of a numeric target over `target_bins`, at the node of `tree` at `node_index`."""
    counts = histogram.counts.sum(axis=0)[:-1, None]
    n_bars = len(counts)
    prediction = make_output_formatter(tree).get_chart_mark(node_index)
    prediction_lines = []
    if prediction is not None:
        prediction_lines.append((0, 0, min(max(_to_bin_position(prediction, target_bins), 0), n_bars)))
    return ChartView(
        counts=counts,
        bar_labels=[""] * n_bars,
        split_positions=[],
        ticks=compute_axis_ticks(target_bins, n_bars, None),
        sample_marker=None,
        prediction_lines=prediction_lines,
    )


def _build_split_chart_view(
    formatter: OutputFormatter,
    node_index: int,
    histogram: NodeHistogram,
    target_bins: BinSpec | None,
    path: DecisionPath | None,
) -> ChartView:
    tree = formatter.tree
    feature_index = tree.splits.feature.item(node_index)
    feature = tree.features[feature_index]
    bins = histogram.bin_spec
    child_positions = list(histogram.child_positions)
    counts, missing_counts = histogram.counts[:-1], histogram.counts[-1]
    bar_labels = _format_bar_labels(histogram, feature)
    ticks = []
    if bins and not bar_labels[0]:
        ticks = compute_axis_ticks(bins, len(child_positions), feature.input_format.time_kind)

    is_sample_missing = path is not None and math.isnan(path.encoded[feature_index])
    marker = None
    if path and not is_sample_missing:
        marker = _locate_sample(tree, node_index, histogram, path.encoded.item(feature_index), bar_labels)

    missing_bar_index = None
    if missing_counts.any() or is_sample_missing:
        # The bar for missing values is at the outer end of the branch that receives them.
        missing_child = tree.splits.missing_child.item(node_index)
        missing_bar_index = 0
        if missing_child != 0:
            missing_bar_index = sum(0 <= position <= missing_child for position in child_positions)
        counts = np.insert(counts, missing_bar_index, missing_counts, axis=0)
        child_positions.insert(missing_bar_index, missing_child)
        bar_labels.insert(missing_bar_index, format_missing_label(feature))
        if missing_bar_index == 0:
            ticks = [tick._replace(position=tick.position + 1) for tick in ticks]
        if is_sample_missing:
            marker = AxisMarker(missing_bar_index + 0.5, "")
        elif marker and (missing_bar_index == 0 or (not bins and missing_bar_index < marker.position)):
            marker = marker._replace(position=marker.position + 1)

    split_positions = [
        index for index in range(1, len(child_positions)) if child_positions[index] != child_positions[index - 1]
    ]
    prediction_lines = []
    if target_bins and child_positions:
        for start, stop in pairwise([0, *split_positions, len(child_positions)]):
            prediction = _get_child_prediction(formatter, node_index, child_positions[start])
            if prediction is not None:
                prediction_lines.append((start, stop, _to_bin_position(prediction, target_bins)))
    return ChartView(counts, bar_labels, split_positions, ticks, marker, prediction_lines, missing_bar_index)


def _get_child_prediction(formatter: OutputFormatter, node_index: int, child_position: int) -> float | None:
    # A bar whose categories go to several children has a negative position.
    if child_position < 0:
        return None
    topology = formatter.tree.topology
    child_index = topology.first_child.item(node_index) + child_position
    if topology.n_children[child_index] and not formatter.has_internal_values:
        return None
    return formatter.get_chart_mark(child_index)


def _to_bin_position(value: float, bins: BinSpec) -> float:
    return (value - bins.start) / bins.bin_width


def _format_bar_labels(histogram: NodeHistogram, feature: Feature) -> list[str]:
    if feature.categories is not None:
        names = [
            sanitize_label(format_label(feature.categories[code])) or '""' for code in histogram.codes if code >= 0
        ]
        short_names = iter(_elide_common_prefix(names))
        return [next(short_names) if code >= 0 else _format_merged_bar_label(code) for code in histogram.codes]

    bins = histogram.bin_spec
    if bins is None:
        return [translate("present")]
    n_bars = len(histogram.child_positions)
    has_one_integer_per_bar = bins.is_integer and bins.bin_width == 1 and not feature.input_format.time_kind
    labels_fit = abs(bins.start) < 1e4 and n_bars <= _MAX_LABELED_INTEGER_BARS
    if not has_one_integer_per_bar or not labels_fit or bins.is_open_below:
        return [""] * n_bars
    labels = [f"{bins.start + bar_index + 0.5:.0f}" for bar_index in range(n_bars)]
    if bins.is_open_above:
        labels[-1] += "+"
    return labels


def _format_merged_bar_label(code: int) -> str:
    """Label a bar of unnamed categories, whose negative `code` is minus their number."""
    return translate("other") if code == -1 else format_omitted_count(-code)


def _elide_common_prefix(labels: list[str]) -> list[str]:
    """Replace the whole words with which all `labels` begin by an ellipsis, if they are long."""
    if len(labels) < 2:
        return labels
    prefix = re.sub(r"[^\W_]*$", "", find_common_prefix(labels))
    if len(prefix) <= _MAX_COMMON_PREFIX_LENGTH:
        return labels
    return [f"…{label.removeprefix(prefix)}" for label in labels]


def _locate_sample(
    tree: Tree, node_index: int, histogram: NodeHistogram, value: float, bar_labels: list[str]
) -> AxisMarker | None:
    """Return the marker for the encoded `value`, which always lies on the side of the split that the sample takes."""
    child_index = tree.router.route_one_level(np.array([node_index]), np.array([value])).item()
    child_position = child_index - tree.topology.first_child.item(node_index)
    branch_bars = [index for index, position in enumerate(histogram.child_positions) if position == child_position]
    bins = histogram.bin_spec
    if bins is None:
        matching_bars = _find_category_bars(histogram, value, child_position) if histogram.codes else branch_bars
        return AxisMarker(matching_bars[0] + 0.5, "") if matching_bars else None

    position = max(_to_bin_position(value, bins), branch_bars[0] + _MARKER_MARGIN)
    position = min(position, branch_bars[-1] + (1 - _MARKER_MARGIN))
    if bar_labels[0]:
        return AxisMarker(position, "")
    time_kind = tree.features[tree.splits.feature[node_index]].input_format.time_kind
    if time_kind:
        return AxisMarker(position, _format_time(value, time_kind, bins.bin_width))
    return AxisMarker(position, _format_number(value, n_digits=6))


def _find_category_bars(histogram: NodeHistogram, code: float, child_position: int) -> list[int]:
    """Return the bar of the category `code`, or else the merged bars that could contain it."""
    if code >= 0 and code in histogram.codes:
        return [histogram.codes.index(int(code))]
    return [
        index
        for index, bar_code in enumerate(histogram.codes)
        if bar_code < 0 and histogram.child_positions[index] in (child_position, -1)
    ]


def compute_axis_ticks(bins: BinSpec, n_bins: int, time_kind: str | None) -> list[AxisMarker]:
    """Return a tick at a round value near each end of an axis. Round values disclose no single sample.

    Parameters
    ----------
    bins : BinSpec
        The start and width of the bins.
    n_bins : int
        Their number.
    time_kind : str or None
        The feature's `InputFormat.time_kind`, if the values are seconds.
    """
    first_value, last_value = _select_tick_values(bins, n_bins, is_time=bool(time_kind))
    if time_kind:
        first_label, last_label = (
            _format_time(value, time_kind, bins.bin_width) for value in (first_value, last_value)
        )
    else:
        first_label, last_label = _format_with_common_suffix(first_value, last_value)

    if bins.is_open_below:
        first_tick = AxisMarker(0.5, f"< {first_label}")
    else:
        first_tick = AxisMarker(_to_bin_position(first_value, bins), first_label)
    if bins.is_open_above:
        last_tick = AxisMarker(n_bins - 0.5, f"{last_label}+")
    else:
        last_tick = AxisMarker(_to_bin_position(last_value, bins), last_label)
    return [first_tick, last_tick] if last_value > first_value else [first_tick]


def _select_tick_values(bins: BinSpec, n_bins: int, is_time: bool) -> tuple[float, float]:
    width = bins.bin_width
    # The limits of the closed bins.
    low = bins.start + width if bins.is_open_below else bins.start
    high = bins.start + width * (n_bins - 1 if bins.is_open_above else n_bins)
    resolution = 10.0 ** math.floor(math.log10(width) + 1e-9)
    if is_time:
        resolution = next((seconds for seconds in (SECONDS_PER_DAY, 3600, 60) if width >= seconds / 4), resolution)
        first_value = math.ceil(low / resolution) * resolution
        last_value = math.floor(high / resolution) * resolution
    else:
        # Select the roundest value that still lies in the outermost bin.
        coarse_steps = (10 * resolution, 5 * resolution)
        steps = [step for step in coarse_steps if step <= width or not bins.is_integer or step % 1 == 0]
        steps.append(resolution)
        low_candidates = [math.ceil(low / step - 1e-9) * step for step in steps]
        high_candidates = [math.floor(high / step + 1e-9) * step for step in steps]
        first_value = next((value for value in low_candidates if value <= low + width), low_candidates[-1])
        last_value = next((value for value in high_candidates if value >= high - width), high_candidates[-1])

    # The tick of an open bin is a bound that holds for every value in the bin.
    if bins.is_open_below:
        first_value = math.ceil(low / resolution) * resolution
    if bins.is_open_above:
        last_value = math.floor(high / resolution + 1e-9) * resolution
        if bins.is_integer and (high + 0.5) % resolution == 0:
            last_value += resolution
    return first_value, last_value


def _format_with_common_suffix(*values: float) -> list[str]:
    """Format `values` with the same suffix k, M or B, if that loses no digits."""
    max_magnitude = max(map(abs, values))
    for scale, resolution, suffix in ((1e9, 1e6, "B"), (1e6, 1e3, "M"), (1e3, 100, "k")):
        if max(scale, 1e4) <= max_magnitude < 1e15 and all(value % resolution == 0 for value in values):
            if catalogue := get_catalogue():
                return [catalogue.abbreviate_number(value) or _format_number(value, n_digits=14) for value in values]
            return [f"{value / scale:.14g}{suffix}" if value else "0" for value in values]
    return [_format_number(value, n_digits=14) for value in values]


def _format_number(value: float, n_digits: int) -> str:
    precision = 15 if value % 1 == 0 else n_digits
    # Adding 0.0 converts -0.0 to 0.0.
    return group_digits(f"{value + 0.0:.{precision}g}")


def _format_time(seconds: float, time_kind: str, bin_width: float) -> str:
    """Format `seconds` with only the parts of a timestamp that matter for bins of `bin_width` seconds."""
    if time_kind not in ("datetime", "utc"):
        return format_datetime(seconds, time_kind)
    timestamp = format_datetime(seconds, "datetime")
    if bin_width >= SECONDS_PER_DAY / 4:
        return timestamp[: len("YYYY-MM-DD")]
    if bin_width >= 15 * 60:
        return timestamp[len("YYYY-") :]
    return timestamp[len("YYYY-MM-DD ") :]
