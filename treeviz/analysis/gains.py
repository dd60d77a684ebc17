"""Samples ranked by their predicted probability of the positive class: the data of gains, ROC and calibration."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.tree.ensemble import Forest

# The entry of `RankedGroups.leaf_ids` for a group that is not one leaf.
NO_LEAF = -1


class RankedGroups(NamedTuple):
    """Nonempty groups of samples, by descending score.

    Attributes
    ----------
    scores : ndarray of shape (n_groups,)
        The mean predicted probability of the positive class.
    sample_counts, positive_counts : ndarray of shape (n_groups,)
        The number of samples, and of those in the positive class.
    leaf_ids : ndarray of shape (n_groups,)
        The id of the leaf that each group is, or NO_LEAF.
    min_scores, max_scores : ndarray of shape (n_groups,)
        The extremes of the probability within each group.
    """

    scores: FloatArray
    sample_counts: IntArray
    positive_counts: IntArray
    leaf_ids: IntArray
    min_scores: FloatArray
    max_scores: FloatArray

    def merge_ties(self) -> "RankedGroups":
        """Merge the groups of equal score, which no threshold separates."""
        return self._merge_runs(self.scores)

    def merge_into_quantiles(self, n_quantiles: int) -> "RankedGroups":
        """Merge the groups into at most `n_quantiles` of about equal size, without separating equal scores."""
        groups = self.merge_ties()
        return groups._merge_runs(groups.compute_quantile_indices(n_quantiles))

    def compute_quantile_indices(self, n_quantiles: int) -> IntArray:
        """Return which of `n_quantiles` equal parts of the samples each group starts in, from 0."""
        preceding_counts = self.sample_counts.cumsum() - self.sample_counts
        indices: IntArray = preceding_counts * n_quantiles // self.sample_counts.sum()
        return indices

    def merge_small_groups(self, min_size: int) -> "RankedGroups":
        """Merge each group of fewer than `min_size` samples into the next, or at the end, into the previous.

        A merged group takes all the groups that tie with its last, so it ends at a threshold.
        """
        keys, key, size = [], 0, 0
        starts_tie = np.append(True, self.scores[1:] != self.scores[:-1])
        is_tied_with_small = np.bincount(starts_tie.cumsum(), self.sample_counts < min_size)[starts_tie.cumsum()] > 0
        can_end = np.append(starts_tie[1:], True) | ~is_tied_with_small
        for sample_count, is_boundary in zip(self.sample_counts.tolist(), can_end.tolist()):
            keys.append(key)
            size += sample_count
            if size >= min_size and is_boundary:
                key, size = key + 1, 0
        return self._merge_runs(np.minimum(keys, max(key - 1, 0)))

    def _merge_runs(self, keys: Array) -> "RankedGroups":
        """Merge each run of consecutive groups that have the same entry of `keys`."""
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        is_single = np.diff(starts, append=len(keys)) == 1
        sample_counts = np.add.reduceat(self.sample_counts, starts)
        mean_scores = np.add.reduceat(self.scores * self.sample_counts, starts) / sample_counts
        return RankedGroups(
            np.where(is_single, self.scores[starts], mean_scores),
            sample_counts,
            np.add.reduceat(self.positive_counts, starts),
            np.where(is_single, self.leaf_ids[starts], NO_LEAF),
            np.minimum.reduceat(self.min_scores, starts),
            np.maximum.reduceat(self.max_scores, starts),
        )


class Ranking(NamedTuple):
    """Ranked samples, with their `kind` as in `Scores`, and the printable name of the positive class."""

    groups: RankedGroups
    kind: str
    class_name: str
    # That of the individual samples, some of which `groups` may have merged.
    roc_auc: float | None


def rank_groups(scores: FloatArray, sample_counts: Array, positive_counts: Array, leaf_ids: IntArray) -> RankedGroups:
    """Sort groups by descending `scores`, and drop those without samples. The arrays are as in `RankedGroups`."""
    order = np.argsort(-scores, kind="stable")
    order = order[sample_counts[order] > 0]
    scores = scores[order]
    counts = sample_counts[order].astype(np.intp), positive_counts[order].astype(np.intp)
    return RankedGroups(scores, *counts, leaf_ids[order], scores, scores)


def rank_encoded_samples(forest: Forest, X: Array, y: FloatArray, class_code: int) -> RankedGroups:
    """Rank the samples `X` whose class code `y` is known by the probability that `forest` gives to `class_code`."""
    scores = forest.predict_proba_encoded(X)[0][:, class_code]
    return rank_groups(scores, ~np.isnan(y), y == class_code, np.full(len(y), NO_LEAF))


def compute_cumulative_fractions(counts: IntArray) -> FloatArray:
    """Return the fraction of the sum of `counts` that is reached at each entry, or NaN if the sum is 0."""
    fractions: FloatArray = counts.cumsum() / (counts.sum() or np.nan)
    return fractions
