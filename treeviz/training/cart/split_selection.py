"""Selects each node's split from the best splits of all features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray, find_unique_with_inverse
from treeviz.training.cart.categorical_search import SubsetSearch
from treeviz.training.cart.classification import Entropy
from treeviz.training.cart.criterion import TIE_TOLERANCE, compute_group_sums
from treeviz.training.cart.level import Level
from treeviz.training.cart.search import MIN_VALID_SCORE, NO_SPLIT, Frontier, SplitBatch
from treeviz.training.cart.threshold_search import ThresholdSearch
from treeviz.training.cross_validation import RandomStateLike, make_random_generator

SplitSearch = ThresholdSearch | SubsetSearch


class SelectedSplits(NamedTuple):
    """The best split of each node of a frontier. `feature` is -1 where no split is valid."""

    feature: IntArray
    score: FloatArray
    splits: SplitBatch


class SplitSelector:
    """Combines the split searches, and selects one feature per node.

    A *candidate* is one row of a search's scores. Each feature has one, except that a feature in the threshold search
    has two if it has missing values. Candidates are sorted by feature index, which is the last tie-breaker.

    Parameters
    ----------
    searches : sequence of ThresholdSearch or SubsetSearch
        Searches over disjoint sets of features.
    use_gain_ratio : bool, default=False
        Whether to select by C4.5's gain ratio instead of by score.
    max_features : int, optional
        The number of features to draw at random in each node. By default, all are considered.
    random_state : int or RandomState, optional
        Controls those draws.

    Attributes
    ----------
    feature_indices : ndarray of shape (n_candidates,)
        The feature of each candidate.
    """

    def __init__(
        self,
        searches: Sequence[SplitSearch],
        *,
        use_gain_ratio: bool = False,
        max_features: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self._searches = searches
        self._use_gain_ratio = use_gain_ratio
        self._max_features = max_features or 0
        self._rng = make_random_generator(random_state) if max_features else None

        row_counts = [len(search.feature_indices) for search in searches]
        row_features = np.concatenate([search.feature_indices for search in searches])
        self._row_order = np.argsort(row_features, kind="stable")
        self.feature_indices = row_features[self._row_order]
        # For each candidate, its search and its row in that search's scores.
        self._search_indices = np.repeat(range(len(searches)), row_counts)[self._row_order]
        self._row_indices = np.concatenate([np.arange(row_count) for row_count in row_counts])[self._row_order]
        self._missing_left_candidates = np.flatnonzero(np.diff(self.feature_indices, prepend=-1) == 0)
        # For each candidate and each node of the last frontier, the sum of its scores from the root to that node.
        self._path_scores: FloatArray = np.zeros((len(row_features), 1))

    def select_splits(self, frontier: Frontier, parent_indices: IntArray) -> SelectedSplits:
        """Select the splits of `frontier`. `parent_indices` locates each node's parent in the previous frontier."""
        scores = self._compute_candidate_scores(frontier)
        ancestor_scores = self._path_scores.take(parent_indices, axis=1)
        self._path_scores = ancestor_scores + scores.clip(0)
        self._resolve_missing_direction(scores)
        if self._rng:
            # A feature that cannot split a node sorts last, so it does not count toward `max_features`.
            random_keys = np.where(scores > MIN_VALID_SCORE, self._rng.random(scores.shape), 2)
            scores[random_keys.argsort(axis=0).argsort(axis=0) >= self._max_features] = NO_SPLIT
        objective = self._compute_gain_ratios(frontier, scores) if self._use_gain_ratio else scores

        # In a small node, many features tie by chance. The one that scored best in the node's ancestors is the most
        # likely to generalize. The priority is at least 1 for the tied candidates, and 0 for the others.
        priority = np.add(ancestor_scores, 1, out=ancestor_scores)
        priority *= objective >= objective.max(axis=0) - TIE_TOLERANCE
        best_candidates = (priority >= priority.max(axis=0) - TIE_TOLERANCE).argmax(axis=0)
        best_scores = scores[best_candidates, np.arange(len(best_candidates))]
        feature = np.where(best_scores > MIN_VALID_SCORE, self.feature_indices[best_candidates], -1)
        return SelectedSplits(feature, best_scores.clip(0), self.build_splits(frontier, best_candidates))

    def compute_scores(self, frontier: Frontier) -> FloatArray:
        """Score each candidate (rows) in each node of `frontier`. Only a feature's best candidate is valid."""
        scores = self._compute_candidate_scores(frontier)
        self._resolve_missing_direction(scores)
        return scores

    def _compute_candidate_scores(self, frontier: Frontier) -> FloatArray:
        return np.vstack([search.compute_scores(frontier) for search in self._searches])[self._row_order]

    def _resolve_missing_direction(self, scores: FloatArray) -> None:
        """Invalidate the worse of a feature's two candidates. In a tie, missing values go to the right child."""
        left_candidates = self._missing_left_candidates
        if not len(left_candidates):
            return
        right_candidates = left_candidates - 1
        left_scores, right_scores = scores[left_candidates], scores[right_candidates]
        is_left_better = left_scores > right_scores + TIE_TOLERANCE
        scores[right_candidates] = np.where(is_left_better, NO_SPLIT, right_scores)
        scores[left_candidates] = np.where(is_left_better, left_scores, NO_SPLIT)

    def build_splits(self, frontier: Frontier, candidates: IntArray) -> SplitBatch:
        """Split each node of `frontier` on its entry of `candidates`."""
        row_indices = self._row_indices[candidates]
        if len(self._searches) == 1:
            return self._searches[0].build_splits(frontier, row_indices)
        search_indices = self._search_indices[candidates]
        merged_splits: SplitBatch | None = None
        for search_index in np.unique(search_indices).tolist():
            # A search splits every node. Its results for the nodes of the other search are discarded.
            uses_search = search_indices == search_index
            splits = self._searches[search_index].build_splits(frontier, np.where(uses_search, row_indices, 0))
            splits = splits._replace(categories=splits.categories[uses_search[splits.categories[:, 0]]])
            if merged_splits:
                position_uses_search = frontier.level.broadcast_to_samples(uses_search)
                splits = SplitBatch(
                    np.where(position_uses_search, splits.child_position, merged_splits.child_position),
                    np.where(uses_search[:, None], splits.boundary_values, merged_splits.boundary_values),
                    np.where(uses_search, splits.missing_child, merged_splits.missing_child),
                    np.vstack([splits.categories, merged_splits.categories]),
                )
            merged_splits = splits
        assert merged_splits
        return merged_splits

    def _compute_gain_ratios(self, frontier: Frontier, scores: FloatArray) -> FloatArray:
        """Return the gain ratios. As in C4.5, only candidates with at least the average gain are eligible."""
        level = frontier.level
        is_valid = scores > MIN_VALID_SCORE
        mean_scores = (scores * is_valid).sum(axis=0) / np.maximum(is_valid.sum(axis=0), 1)
        ratios = np.full(scores.shape, NO_SPLIT)
        for candidate, is_eligible in enumerate(is_valid & (scores >= mean_scores - TIE_TOLERANCE)):
            if is_eligible.any():
                splits = self.build_splits(frontier, np.full(len(level), candidate))
                split_information = compute_split_information(level, splits.child_position)
                ratios[candidate, is_eligible] = scores[candidate, is_eligible] / split_information[is_eligible]
        return ratios


def compute_split_information(level: Level, child_position: IntArray) -> FloatArray:
    """Return the entropy of the children's weight fractions, for each node of `level` split by `child_position`."""
    # Subtracting from 0.0, unlike negation, never gives -0.0.
    if child_position.max() <= 1:
        right_fraction = level.sum_by_node(level.weight_fractions * child_position).clip(0, 1)
        return 0.0 - Entropy.compute_class_term(right_fraction) - Entropy.compute_class_term(1 - right_fraction)
    n_nodes = len(level)
    child_keys, child_indices = find_unique_with_inverse(child_position.astype(np.intp) * n_nodes + level.node_indices)
    child_fractions = compute_group_sums(child_indices, level.weight_fractions, len(child_keys))
    return 0.0 - compute_group_sums(child_keys % n_nodes, Entropy.compute_class_term(child_fractions), n_nodes)
