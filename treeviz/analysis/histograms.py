"""Computes node histograms from samples in memory."""

from itertools import chain

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.parallel import map_parallel
from treeviz.analysis.binning import compute_threshold_bins
from treeviz.analysis.grouping import NodeSampleIndex
from treeviz.analysis.histogram_plan import (
    CATEGORY_ROW_OFFSET,
    MAX_BINS_WITH_OVERFLOW,
    assign_target_bins,
    build_categorical_histogram,
    build_numeric_histograms,
    compute_bin_origins,
    infer_feature_resolutions,
    select_histogram_nodes,
)
from treeviz.tree.diagnostics import NodeHistogram, NodeHistograms
from treeviz.tree.tree import Tree


def compute_node_histograms(tree: Tree, X: Array, y: FloatArray | None, leaves: IntArray) -> NodeHistograms:
    """Compute the histograms of the top nodes of `tree`, for the samples `X` and `y` that reach `leaves`."""
    sample_index = NodeSampleIndex(tree, leaves)
    nodes = select_histogram_nodes(sample_index.n_node_samples)
    first_target = np.full(len(X), np.nan) if y is None else y[:, 0]
    target_bins, n_target_bins, histograms = assign_target_bins(tree, first_target)
    counter = _HistogramCounter(tree, X, sample_index, target_bins, n_target_bins)
    has_threshold = tree.splits.has_threshold(nodes)
    is_leaf = tree.topology.n_children[nodes] == 0

    numeric_nodes = nodes[has_threshold]
    batches = map_parallel(counter.count_numeric_splits, sample_index.iter_batches(numeric_nodes), len(X))
    histograms_by_node = dict(zip(numeric_nodes.tolist(), chain.from_iterable(batches)))
    for node in nodes[~has_threshold & ~is_leaf].tolist():
        histograms_by_node[node] = counter.count_categorical_split(node)
    if histograms.target_bin_spec:
        for node in nodes[is_leaf].tolist():
            histograms_by_node[node] = counter.count_leaf_targets(node)
    histograms_by_id = {tree.topology.ids.item(node): histograms_by_node[node] for node in sorted(histograms_by_node)}
    return histograms._replace(by_id=histograms_by_id)


class _HistogramCounter:
    def __init__(
        self, tree: Tree, X: Array, sample_index: NodeSampleIndex, target_bins: Array, n_target_bins: int
    ) -> None:
        self._tree = tree
        self._X = X
        self._sample_index = sample_index
        self._target_bins = target_bins
        self._n_target_bins = n_target_bins
        self._resolutions = infer_feature_resolutions(tree, X)

    def count_numeric_splits(self, nodes: IntArray) -> list[NodeHistogram]:
        """Bin each side of the splits at `nodes` separately, so that a sample is always on its routed side."""
        tree, n_node_samples = self._tree, self._sample_index.n_node_samples
        node_sizes = n_node_samples[nodes]
        side_sizes = n_node_samples[tree.topology.first_child[nodes, None] + np.arange(2)].ravel()
        samples = self._sample_index.get_sample_indices(nodes)
        resolution = self._resolutions[tree.splits.feature[nodes]]
        origins = compute_bin_origins(tree.splits.threshold[nodes], resolution)
        with np.errstate(over="ignore"):
            distances = tree.splits.get_split_values(self._X, samples, nodes, node_sizes) - origins.repeat(node_sizes)
            np.abs(distances, out=distances)
            bins = compute_threshold_bins(distances, side_sizes, resolution)
            distances /= bins.bin_width.repeat(node_sizes)
        # `minimum` moves outliers to a side's outermost bin and keeps NaN, which `fmin` then moves to the last index.
        np.minimum(distances, (bins.n_bins.ravel() - 1.0).repeat(side_sizes), out=distances)
        bar_indices = np.fmin(distances, MAX_BINS_WITH_OVERFLOW - 1, out=distances).astype(np.intp)
        n_bars = len(side_sizes) * MAX_BINS_WITH_OVERFLOW
        bar_indices += np.arange(0, n_bars, MAX_BINS_WITH_OVERFLOW).repeat(side_sizes)
        counts = self._count_samples(bar_indices, samples, n_bars).reshape(len(nodes), 2, MAX_BINS_WITH_OVERFLOW, -1)
        return build_numeric_histograms(counts, origins, resolution, bins)

    def count_categorical_split(self, node: int) -> NodeHistogram:
        """Count the categories at `node`, or the missing and present values of a numeric feature."""
        samples = self._sample_index.get_sample_indices(np.array([node]))
        feature_index = self._tree.splits.feature.item(node)
        values = self._X[samples, feature_index]
        if self._tree.features[feature_index].categories is None:
            bar_indices = (~np.isnan(values)).astype(np.intp)
        else:
            bar_indices = np.nan_to_num(values + CATEGORY_ROW_OFFSET).astype(np.intp)
        n_bars = int(bar_indices.max(initial=1)) + 1
        return build_categorical_histogram(self._tree, node, self._count_samples(bar_indices, samples, n_bars))

    def count_leaf_targets(self, leaf: int) -> NodeHistogram:
        """Count the target bins at `leaf`, as a single bar."""
        samples = self._sample_index.get_sample_indices(np.array([leaf]))
        return NodeHistogram(self._count_samples(np.zeros(len(samples), np.intp), samples, 1))

    def _count_samples(self, bar_indices: IntArray, samples: IntArray, n_bars: int) -> IntArray:
        """Return counts of shape (n_bars, n_target_bins). `bar_indices` is overwritten."""
        bar_indices *= self._n_target_bins
        bar_indices += self._target_bins.take(samples)
        return np.bincount(bar_indices, minlength=n_bars * self._n_target_bins).reshape(n_bars, -1)
