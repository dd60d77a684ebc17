"""The steps of building node histograms that are the same for samples in memory and in a database.

A histogram counts samples by *bar* (a feature bin or a group of categories) and by *target bin* (a class or a bin of
the regression target). The last target bin holds all other classes and unknown targets.
"""

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray, has_fractions
from treeviz.analysis.binning import MAX_BINS, ThresholdBins, compute_target_bins
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY
from treeviz.tree.diagnostics import MAX_DIAGNOSED_NODES, BinSpec, NodeHistogram, NodeHistograms
from treeviz.tree.tree import Tree

# The bins on one side of a threshold, one more for outliers, and a last one for missing values.
MAX_BINS_WITH_OVERFLOW = MAX_BINS + 2
# Categorical counts have a row for missing values and one for unseen categories, before those of the codes.
CATEGORY_ROW_OFFSET = 2
_MAX_CLASSES = 24
_MAX_BINARY_SPLIT_BARS, _MAX_MULTIWAY_SPLIT_BARS = 6, 10
# In an unbalanced tree, the top nodes together contain each sample hundreds of times. Histograms stop when the total
# exceeds both this multiple of the sample count and this absolute count.
_MAX_VISITS_PER_SAMPLE, _MIN_VISIT_BUDGET = 20, 5_000_000


def select_histogram_nodes(n_node_samples: IntArray) -> IntArray:
    """Return the indices of the top nodes that get a histogram, given `n_node_samples` for all nodes."""
    visit_budget = max(_MAX_VISITS_PER_SAMPLE * n_node_samples[0], _MIN_VISIT_BUDGET)
    return np.flatnonzero(np.cumsum(n_node_samples[:MAX_DIAGNOSED_NODES]) <= visit_budget)


def assign_target_bins(tree: Tree, y: FloatArray, counts: IntArray | None = None) -> tuple[Array, int, NodeHistograms]:
    """Map the values of the first target to target bins.

    Parameters
    ----------
    tree : Tree
        Defines the target.
    y : ndarray of shape (n_entries,)
        Class codes or values, with NaN where the target is unknown.
    counts : ndarray of shape (n_entries,), optional
        The number of samples that each entry represents.

    Returns
    -------
    target_bins : ndarray of shape (n_entries,)
        The target bin of each entry.
    n_target_bins : int
        Their number.
    histograms : NodeHistograms
        The definition of the target bins, with no nodes yet.
    """
    is_unknown = np.isnan(y)
    if is_unknown.all():
        return np.zeros(len(y), np.uint8), 1, NodeHistograms({})
    target = tree.model_targets[0]
    if target.classes is None:
        bin_spec, n_bins = compute_target_bins(y[~is_unknown], None if counts is None else counts[~is_unknown])
        target_bins = np.where(is_unknown, n_bins, ((y - bin_spec.start) / bin_spec.bin_width).clip(0, n_bins - 1))
        return target_bins.astype(np.uint8), n_bins + 1, NodeHistograms({}, target_bin_spec=bin_spec)
    n_classes = target.n_values
    codes = np.where(is_unknown, n_classes, y).astype(np.intp)
    class_counts = np.bincount(codes, counts, n_classes + 1)[:-1]
    top_classes = np.sort(np.argsort(-class_counts, kind="stable")[:_MAX_CLASSES])
    bin_by_class = np.full(n_classes + 1, len(top_classes), np.uint8)
    bin_by_class[top_classes] = np.arange(len(top_classes))
    return bin_by_class.take(codes), len(top_classes) + 1, NodeHistograms({}, classes=tuple(top_classes.tolist()))


def infer_feature_resolutions(tree: Tree, X: Array) -> FloatArray:
    """Return, for each feature of `tree`, the number of which its values in `X` are integer multiples, or 0."""
    resolutions = np.zeros(len(tree.features))
    has_threshold = tree.splits.has_threshold(slice(MAX_DIAGNOSED_NODES))
    for index in np.unique(tree.splits.feature[:MAX_DIAGNOSED_NODES][has_threshold]).tolist():
        if tree.features[index].input_format.time_kind in ("month", "date"):
            resolutions[index] = SECONDS_PER_DAY
        # The first values of a continuous feature usually make the full scan unnecessary.
        elif not has_fractions(X[:1000, index]) and not has_fractions(X[:, index]):
            resolutions[index] = 1
    return resolutions


def compute_bin_origins(threshold: FloatArray, resolution: FloatArray) -> FloatArray:
    """Return each `threshold`, or if it has a `resolution`, the midpoint of the two adjacent possible values."""
    unit = np.maximum(resolution, 1)
    return np.where(resolution > 0, (np.floor(threshold / unit) + 0.5) * unit, threshold)


def build_numeric_histograms(
    counts: IntArray, origins: FloatArray, resolution: FloatArray, bins: ThresholdBins
) -> list[NodeHistogram]:
    """Join the two sides of each numeric split into one histogram.

    Parameters
    ----------
    counts : ndarray of shape (n_nodes, 2, MAX_BINS_WITH_OVERFLOW, n_target_bins)
        Sample counts by side. Bins run outward from the origin.
    origins, resolution : ndarray of shape (n_nodes,)
        The result of `compute_bin_origins`, and the resolution of each split feature.
    bins : ThresholdBins
        The bins that were counted.

    Returns
    -------
    list of NodeHistogram
    """
    histograms = []
    for (left_counts, right_counts), origin, is_integer, bin_width, (n_left, n_right), is_open in zip(
        counts,
        origins.tolist(),
        (resolution > 0).tolist(),
        bins.bin_width.tolist(),
        bins.n_bins.tolist(),
        bins.is_open.tolist(),
    ):
        missing_counts = left_counts[-1:] + right_counts[-1:]
        bar_counts = np.concatenate([left_counts[n_left - 1 :: -1], right_counts[:n_right], missing_counts])
        bin_spec = BinSpec(origin - n_left * bin_width, bin_width, bool(is_open[0]), bool(is_open[1]), is_integer)
        histograms.append(NodeHistogram(bar_counts, (0,) * n_left + (1,) * n_right, bin_spec))
    return histograms


def build_categorical_histogram(tree: Tree, node_index: int, counts: IntArray) -> NodeHistogram:
    """Build the histogram of a categorical split, or of a split that only tests a number for being missing.

    Parameters
    ----------
    tree : Tree
        The tree that contains the split.
    node_index : int
        The split's node.
    counts : ndarray of shape (CATEGORY_ROW_OFFSET + n_categories, n_target_bins)
        Sample counts of missing values, of unseen categories (or all numbers), and of each category.

    Returns
    -------
    NodeHistogram
    """
    if tree.features[tree.splits.feature[node_index]].categories is None:
        return NodeHistogram(np.array([counts[1:].sum(axis=0), counts[0]]), (0,))
    row_totals = counts.sum(axis=1)
    # The codes that occur, starting at -1 for unseen categories.
    codes = np.flatnonzero(row_totals[1:]) - 1
    children = tree.router.route_one_level(np.full(len(codes), node_index), codes.astype(np.float64))
    child_positions = children - tree.topology.first_child[node_index]
    is_binary = tree.topology.n_children.item(node_index) == 2
    bars = _group_categories(codes, child_positions, row_totals[codes + CATEGORY_ROW_OFFSET], is_binary)

    bar_counts, bar_codes = [], []
    for _, member_codes in bars:
        bar_counts.append(counts[member_codes + CATEGORY_ROW_OFFSET].sum(axis=0))
        is_single_category = len(member_codes) == 1 and member_codes[0] >= 0
        bar_codes.append(member_codes.item(0) if is_single_category else -len(member_codes))
    bar_children = tuple(child_position for child_position, _ in bars)
    return NodeHistogram(np.array([*bar_counts, counts[0]]), bar_children, codes=tuple(bar_codes))


def _group_categories(
    codes: IntArray, child_positions: IntArray, sample_counts: IntArray, is_binary: bool
) -> list[tuple[int, IntArray]]:
    """Return the child position and the codes of each bar.

    If there are too many categories, the least frequent share a bar: one per child of a binary split, or one with
    child position -1 for a multiway split.
    """
    bars = []
    for section_child in (0, 1) if is_binary else (-1,):
        if is_binary:
            members = np.flatnonzero(child_positions == section_child)
            n_sibling_categories = len(codes) - len(members)
            max_bars = max(_MAX_BINARY_SPLIT_BARS // 2, _MAX_BINARY_SPLIT_BARS - n_sibling_categories)
        else:
            members = np.arange(len(codes))
            max_bars = _MAX_MULTIWAY_SPLIT_BARS
        members = members[np.argsort(-sample_counts[members], kind="stable")]
        n_single_bars = len(members) if len(members) <= max_bars else max_bars - 1
        for index in sorted(members[:n_single_bars].tolist(), key=lambda index: (child_positions[index], codes[index])):
            bars.append((child_positions.item(index), codes[index : index + 1]))
        if n_single_bars < len(members):
            bars.append((section_child, codes[members[n_single_bars:]]))
    return bars
