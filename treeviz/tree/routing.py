"""Vectorized routing of encoded samples through a tree, one level at a time."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, IntArray
from treeviz._utils.parallel import MIN_PARALLEL_ROWS, map_parallel
from treeviz.tree.splits import Splits

# A block of samples fits the CPU cache. Threads need larger blocks, or they contend for the GIL.
_SERIAL_BLOCK_SIZE = 8192
_PARALLEL_BLOCK_SIZE = 32_768
# Removing the samples that have reached a leaf costs about as much as routing one level. It is therefore considered
# only at this interval of levels, and done only if less than this fraction of the samples is still active.
_COMPACTION_INTERVAL = 4
_COMPACTION_THRESHOLD = 0.8


class NodeLinks(NamedTuple):
    """The parent and child indices of one tree, or of several concatenated trees."""

    parent: IntArray
    first_child: IntArray
    is_split: BoolArray
    max_depth: int


class Router:
    """Lookup tables that route samples to leaves.

    Parameters
    ----------
    links : NodeLinks
        The structure of the trees.
    splits : Splits
        The split at each node.
    """

    def __init__(self, links: NodeLinks, splits: Splits) -> None:
        n_nodes = len(splits.feature)
        self._max_depth = links.max_depth
        self._is_split = links.is_split
        self._feature = np.maximum(splits.feature, 0)
        self._threshold = splits.threshold
        # A leaf is its own first child and has an infinite threshold, so a sample that reaches it stays there.
        first_child = np.where(links.is_split, links.first_child, np.arange(n_nodes))
        self._missing_child = first_child + splits.missing_child
        self._default_child = first_child + splits.default_child

        # The categorical splits form one sorted table, from `parent * stride + code` to the child.
        categories = splits.categories
        children = np.repeat(np.fromiter(categories, np.intp), [len(codes) for codes in categories.values()])
        all_codes = np.array([code for codes in categories.values() for code in codes], np.intp)
        # The last code of a stride is never listed. Every larger code is clipped to it.
        self._stride = int(all_codes.max(initial=0)) + 2
        keys = links.parent[children] * self._stride + all_codes
        order = np.argsort(keys)
        self._category_keys = keys[order]
        self._category_children = children[order]
        self._has_categories = np.zeros(n_nodes, bool)
        self._has_categories[links.parent[children]] = True

    def route_one_level(self, nodes: IntArray, values: Array) -> IntArray:
        """Return the child that each of the feature `values` leads to from the corresponding entry of `nodes`."""
        # The indices are in range, so mode="wrap" only avoids the cost of a bounds check.
        # The default child of a numeric split is its first.
        children: IntArray = self._default_child.take(nodes, mode="wrap")
        children += values > self._threshold.take(nodes, mode="wrap")
        if len(self._category_keys):
            categorical = np.flatnonzero(self._has_categories.take(nodes) & (values >= 0))
            codes = np.minimum(values[categorical], self._stride - 1).astype(np.intp)
            keys = nodes[categorical] * self._stride + codes
            key_indices = np.searchsorted(self._category_keys, keys).clip(max=len(self._category_keys) - 1)
            is_listed = self._category_keys[key_indices] == keys
            children[categorical[is_listed]] = self._category_children[key_indices[is_listed]]
        # argmin finds a NaN if there is one, without allocating a mask.
        if len(values) and math.isnan(values[values.argmin()]):
            missing = np.flatnonzero(np.isnan(values))
            children[missing] = self._missing_child[nodes[missing]]
        return children

    def route_samples(self, X: Array) -> IntArray:
        """Return the index of the leaf that each row of the encoded matrix `X` reaches."""
        leaves: IntArray = self.route_from_roots(np.zeros(1, np.intp), X)[0]
        return leaves

    def route_from_roots(self, roots: IntArray, X: Array) -> IntArray:
        """Return the leaf indices that the encoded matrix `X` reaches from `roots`, with shape (n_roots, n_samples)."""
        n_samples = len(X)
        leaves = roots.repeat(n_samples).reshape(len(roots), n_samples)
        if not (self._max_depth and n_samples):
            return leaves
        # A dataframe's matrix is column-major, and reading it in that order is faster than transposing it.
        X = np.asarray(X, order="F" if X.strides[0] < X.strides[1] else "C")
        flat_values = X.ravel("K")
        sample_stride, feature_stride = np.floor_divide(X.strides, X.itemsize)
        feature_offsets = self._feature * feature_stride
        block_size = _SERIAL_BLOCK_SIZE if leaves.size < MIN_PARALLEL_ROWS else _PARALLEL_BLOCK_SIZE
        trees_per_block = max(block_size // n_samples, 1)

        def route_block(origin: tuple[int, int]) -> None:
            first_tree, first_sample = origin
            block = leaves[first_tree : first_tree + trees_per_block, first_sample : first_sample + block_size]
            sample_indices = np.arange(first_sample, first_sample + block.shape[1])
            sample_offsets = np.tile(sample_indices * sample_stride, len(block))
            block_leaves = self._route_to_leaves(flat_values, feature_offsets, sample_offsets, block.flatten())
            block[:] = block_leaves.reshape(block.shape)

        origins = product(range(0, len(roots), trees_per_block), range(0, n_samples, block_size))
        map_parallel(route_block, origins, leaves.size)
        return leaves

    def _route_to_leaves(
        self, flat_values: Array, feature_offsets: IntArray, sample_offsets: IntArray, nodes: IntArray
    ) -> IntArray:
        """Route from `nodes`. At node n, sample i reads ``flat_values[sample_offsets[i] + feature_offsets[n]]``."""
        leaves = nodes.copy()
        active = np.arange(len(nodes))
        for depth in range(1, self._max_depth + 1):
            value_indices = feature_offsets.take(nodes, mode="wrap")
            value_indices += sample_offsets
            nodes = self.route_one_level(nodes, flat_values.take(value_indices, mode="wrap"))
            if depth % _COMPACTION_INTERVAL or depth == self._max_depth:
                continue
            (remaining,) = self._is_split.take(nodes).nonzero()
            if len(remaining) < _COMPACTION_THRESHOLD * len(nodes):
                leaves[active] = nodes
                active = active.take(remaining)
                sample_offsets = sample_offsets.take(remaining)
                nodes = nodes.take(remaining)
                if not len(remaining):
                    break
        leaves[active] = nodes
        return leaves
