"""Exhaustive threshold search over the numeric and ordinal features.

Each feature is sorted once. Its ordering is then only partitioned stably, which keeps each node's samples sorted.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from itertools import chain, pairwise

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray, concatenate_ranges, take_cells
from treeviz.training.cart.criterion import TIE_TOLERANCE
from treeviz.training.cart.search import Frontier, SplitBatch, map_feature_blocks, partition_orderings
from treeviz.training.cart.sorting import argsort_features


class ThresholdSearch:
    """Finds the best threshold of each feature in each node.

    A feature with missing values has two orderings. The first sorts them last, which sends them to the right child,
    and the second sorts them first.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The encoded samples.
    feature_indices : list of int
        The features to search.
    has_missing : ndarray of shape (n_features,)
        Whether each feature of `X` has missing values.
    executor : Executor
        Processes blocks of orderings in parallel.
    node_starts : sequence of int, default=(0,)
        The first sample of each node, if `X` is already partitioned.

    Attributes
    ----------
    feature_indices : ndarray of shape (n_orderings,)
        The feature of each ordering.
    """

    def __init__(
        self,
        X: Array,
        feature_indices: list[int],
        has_missing: BoolArray,
        executor: Executor,
        node_starts: Sequence[int] = (0,),
    ) -> None:
        self._X = X
        self._n_samples = len(X)
        self._executor = executor
        self._initial_node_starts = node_starts
        self.feature_indices: IntArray = np.repeat(feature_indices, 1 + has_missing[feature_indices])
        n_orderings = len(self.feature_indices)
        is_second_ordering = np.diff(self.feature_indices, prepend=-1) == 0
        self._missing_sort_values = np.where(is_second_ordering, -np.inf, np.inf)
        self._has_missing = has_missing[self.feature_indices]
        # Only the first `len(level.sample_indices)` columns are valid for the current level.
        self._orderings = np.empty((n_orderings, self._n_samples), np.uint32)
        self._pending_partition: Iterable[None] = ()
        tie_label_blocks = map_feature_blocks(self._sort_block, n_orderings, self._n_samples, executor)
        self._tie_labels = list(chain.from_iterable(tie_label_blocks))
        self._has_ties = np.array([labels is not None for labels in self._tie_labels])

    def _sort_block(self, block: slice) -> list[Array | None]:
        """Fill in the orderings in `block`, and return the tie labels of each, or None if it has no ties."""
        values = np.array([self._X[:, feature] for feature in self.feature_indices[block]], dtype=np.float64)
        if self._has_missing[block].any():
            values = np.where(np.isnan(values), self._missing_sort_values[block, None], values)
        if len(self._initial_node_starts) == 1:
            self._orderings[block], tie_labels = argsort_features(values)
        else:
            tie_labels = np.zeros(values.shape, np.uint32)
            for start, stop in pairwise([*self._initial_node_starts, self._n_samples]):
                node_orderings, node_tie_labels = argsort_features(values[:, start:stop].copy())
                self._orderings[block, start:stop] = node_orderings + start
                if node_tie_labels is not None:
                    tie_labels[:, start:stop] = node_tie_labels
        if tie_labels is None:
            return [None] * len(values)
        return [labels if labels.any() else None for labels in tie_labels]

    def compute_scores(self, frontier: Frontier) -> FloatArray:
        """Return the best score of each ordering (rows) in each node of `frontier` (columns)."""
        level = frontier.level
        n_positions = len(level.sample_indices)
        # Build the scorer while the worker threads are still partitioning, and only then wait for them.
        score_thresholds = frontier.threshold_scorer
        list(self._pending_partition)

        def score_block(block: slice) -> FloatArray:
            orderings = self._orderings[block, :n_positions].astype(np.intp)
            is_tied = _find_tied_positions(self._tie_labels[block], orderings) if self._has_ties[block].any() else None
            return np.maximum.reduceat(score_thresholds(orderings, is_tied), level.node_starts, axis=1)

        return np.vstack(list(map_feature_blocks(score_block, len(self.feature_indices), n_positions, self._executor)))

    def build_splits(self, frontier: Frontier, ordering_indices: IntArray) -> SplitBatch:
        """Split each node of `frontier` on its entry of `ordering_indices`, at the lowest of the best thresholds."""
        level = frontier.level
        starts = level.node_starts
        stops = starts + level.node_sizes
        features = self.feature_indices[ordering_indices]

        # `compute_scores` keeps only the maxima, so score one composite of the nodes' selected orderings again.
        ordering = self._orderings.take(
            concatenate_ranges(ordering_indices * self._n_samples + starts, level.node_sizes)
        ).astype(np.intp)
        is_tied = None
        if self._has_ties[ordering_indices].any():
            values = take_cells(self._X, ordering, level.broadcast_to_samples(features))
            is_tied = (np.append(values[:-1] == values[1:], True) | np.isnan(values))[None]
        scores = frontier.threshold_scorer(ordering[None], is_tied)[0]
        min_best_scores = np.maximum.reduceat(scores, starts) - TIE_TOLERANCE
        best_positions = np.flatnonzero(scores >= level.broadcast_to_samples(min_best_scores))
        right_starts = best_positions[np.searchsorted(best_positions, starts)] + 1

        child_sizes = np.array([right_starts - starts, stops - right_starts]).T.ravel()
        sorted_child_position = (np.arange(len(child_sizes)) & 1).astype(np.uint8).repeat(child_sizes)
        child_position = level.scatter_by_sample(sorted_child_position, ordering).take(level.sample_indices)
        # The first and last value of each child. Missing values are at one end of a node's ordering.
        end_samples = ordering.take([starts, right_starts - 1, right_starts, stops - 1], mode="clip")
        end_values = self._X[end_samples, features].astype(np.float64)
        missing_child = np.where(np.isnan(end_values[0]), 0, np.where(np.isnan(end_values[3]), 1, -1))
        return SplitBatch(child_position, end_values[1:3].T, missing_child)

    def start_partition(self, child_by_sample: Array, n_branches: int, n_positions: int) -> None:
        """Start partitioning the first `n_positions` of each ordering. `compute_scores` waits for the result.

        See `partition_orderings` for `child_by_sample` and `n_branches`.
        """

        def partition_block(block: slice) -> None:
            partitions = partition_orderings(self._orderings[block, :n_positions], child_by_sample, n_branches)
            n_retained = sum(partition.shape[1] for partition in partitions)
            np.concatenate(partitions, axis=1, out=self._orderings[block, :n_retained])

        n_orderings = len(self.feature_indices)
        self._pending_partition = map_feature_blocks(partition_block, n_orderings, n_positions, self._executor)


def _find_tied_positions(tie_labels: Sequence[Array | None], orderings: IntArray) -> BoolArray:
    """Return whether the value at each position equals the next one, so that no threshold separates them."""
    is_tied = np.zeros(orderings.shape, bool)
    for labels, ordering, is_tied_row in zip(tie_labels, orderings, is_tied):
        if labels is not None:
            sorted_labels = labels.take(ordering)
            np.logical_and(sorted_labels[:-1] == sorted_labels[1:], sorted_labels[1:], out=is_tied_row[:-1])
    return is_tied
