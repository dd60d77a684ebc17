"""The samples of all nodes at one depth, and segmented reductions over them."""

from functools import cached_property

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray, concatenate_ranges

# Cumulative sums use int64 fixed point, in which this value represents 1. They are then exact in any sample order,
# no rounding error carries over from one node to the next, and NumPy sums integers ten times as fast as floats.
FIXED_POINT_SCALE = 2.0**58


def to_fixed_point(values: FloatArray) -> IntArray:
    """Convert `values` to the nearest fixed-point integers."""
    integers: IntArray = np.rint(values * FIXED_POINT_SCALE).astype(np.int64)
    return integers


def compute_segmented_cumsum(values: IntArray, segment_starts: IntArray) -> IntArray:
    """Overwrite `values` with cumulative sums along the last axis, which restart at each of `segment_starts`."""
    values[..., segment_starts[1:]] -= np.add.reduceat(values, segment_starts, axis=-1)[..., :-1]
    return values.cumsum(axis=-1, out=values)


class Level:
    """The samples of several nodes, concatenated. Its length is the number of nodes.

    Parameters
    ----------
    sample_indices : ndarray of int
        The sample at each position, grouped by node.
    node_sizes : ndarray of int
        The number of samples in each node.
    sample_weight : ndarray of shape (n_samples,) or None
        Weights by sample index.
    n_samples : int
        The number of samples in the whole dataset.

    Attributes
    ----------
    node_starts : ndarray of int
        The first position of each node.
    """

    def __init__(
        self, sample_indices: IntArray, node_sizes: IntArray, sample_weight: FloatArray | None, n_samples: int
    ) -> None:
        self.sample_indices = sample_indices
        self.node_sizes = node_sizes
        self.node_starts: IntArray = node_sizes.cumsum() - node_sizes
        self.is_weighted = sample_weight is not None
        self._sample_weight = sample_weight
        self._n_samples = n_samples

    def __len__(self) -> int:
        return len(self.node_sizes)

    def sum_by_node(self, values: Array) -> Array:
        """Sum `values`, which has one entry per position, within each node."""
        return np.add.reduceat(values, self.node_starts)

    def broadcast_to_samples(self, node_values: Array) -> Array:
        """Repeat each entry of `node_values` for every position of its node."""
        return node_values.repeat(self.node_sizes, axis=0)

    def scatter_by_sample(self, values: Array, ordering: IntArray | None = None) -> Array:
        """Reindex `values` from positions in `ordering` (by default `sample_indices`) to sample indices.

        The entries of samples outside this level are uninitialized.
        """
        values_by_sample = np.empty(self._n_samples, values.dtype)
        values_by_sample[self.sample_indices if ordering is None else ordering] = values
        return values_by_sample

    @cached_property
    def node_indices(self) -> IntArray:
        """The node that each position belongs to."""
        return self.broadcast_to_samples(np.arange(len(self)))

    @cached_property
    def node_weight(self) -> FloatArray:
        """The total sample weight of each node."""
        if self._sample_weight is None:
            return self.node_sizes.astype(np.float64)
        return self.sum_by_node(self._sample_weight.take(self.sample_indices))

    @cached_property
    def weight_fractions(self) -> FloatArray:
        """The weight at each position, as a fraction of its node's weight."""
        if self._sample_weight is None:
            return self.broadcast_to_samples(1 / self.node_sizes)
        node_weight = self.broadcast_to_samples(self.node_weight)
        fractions: FloatArray = self._sample_weight.take(self.sample_indices) / node_weight
        return fractions

    def scale_weight_fractions(self, node_factors: FloatArray) -> FloatArray:
        """Return `weight_fractions`, each multiplied by its node's entry of `node_factors`."""
        if self.is_weighted:
            return self.weight_fractions * self.broadcast_to_samples(node_factors)
        return self.broadcast_to_samples(node_factors / self.node_sizes)

    def compute_node_means(self, values: FloatArray) -> FloatArray:
        """Return the weighted mean in each node of `values`, which has one entry per position."""
        if self.is_weighted:
            return self.sum_by_node(values * self.weight_fractions)
        return self.sum_by_node(values) / self.node_sizes

    @cached_property
    def cumulative_sample_counts(self) -> IntArray:
        """The rank of each position within its node, from 1: the left child's size for a split after it."""
        return concatenate_ranges(np.ones_like(self.node_sizes), self.node_sizes)

    @cached_property
    def fixed_point_fractions(self) -> IntArray:
        """`weight_fractions` in fixed point, by sample index. None of them rounds to zero."""
        return self.scatter_by_sample(np.maximum(to_fixed_point(self.weight_fractions), 1))

    def compute_child_fractions(self, orderings: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the weight fractions of the left and right child, for a split after each position of `orderings`.

        The right fraction is positive even at a node's last position, so that it is a valid divisor.
        """
        if not self.is_weighted:
            return self._unweighted_child_fractions
        left = compute_segmented_cumsum(self.fixed_point_fractions.take(orderings), self.node_starts)
        return left / FIXED_POINT_SCALE, np.maximum(self._fixed_point_totals - left, 1) / FIXED_POINT_SCALE

    @cached_property
    def _unweighted_child_fractions(self) -> tuple[FloatArray, FloatArray]:
        left = self.cumulative_sample_counts * self.weight_fractions
        return left, np.maximum(1 - left, self.weight_fractions)

    @cached_property
    def _fixed_point_totals(self) -> IntArray:
        return self.broadcast_to_samples(self.sum_by_node(self.fixed_point_fractions.take(self.sample_indices)))

    def select_nodes(self, is_selected: BoolArray) -> "Level":
        """Return the level that consists of the nodes where `is_selected` is true."""
        if is_selected.all():
            return self
        sample_indices = self.sample_indices.compress(self.broadcast_to_samples(is_selected))
        return self.regroup_samples(sample_indices, self.node_sizes[is_selected])

    def regroup_samples(self, sample_indices: IntArray, node_sizes: IntArray) -> "Level":
        """Return a level of the same dataset, with the given `sample_indices` and `node_sizes`."""
        return Level(sample_indices, node_sizes, self._sample_weight, self._n_samples)
