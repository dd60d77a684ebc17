"""The interface between an impurity measure and the split searches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.training.cart.level import FIXED_POINT_SCALE, Level

# Scores that differ by less than this are tied, so that rounding error never decides between splits.
TIE_TOLERANCE = 1e-10
# The result of `Level.compute_child_fractions`. It may be None if the samples are unweighted.
ChildWeightFractions = tuple[FloatArray, FloatArray] | None
# Maps orderings of shape (n_orderings, n_positions) to the score of a split after each position, in the same shape.
ThresholdScorer = Callable[[IntArray, ChildWeightFractions], FloatArray]


class Criterion(ABC):
    """An impurity measure, evaluated for all nodes of a level at once.

    The threshold search uses `make_threshold_scorer`. The categorical search uses the three methods that work on
    *groups*, where a group is the samples of one category in one node.

    Parameters
    ----------
    y_by_target : sequence of ndarray of shape (n_samples,)
        The class codes or values of each target.

    Attributes
    ----------
    impurity_name : str
        The impurity's display name.
    statistic : str
        The `NodeOutputs.statistic` of the node values.
    has_optimal_category_order : bool
        Whether there is a single sort key, and the best subset of categories is a prefix in its order.
    """

    impurity_name: str
    statistic: str
    has_optimal_category_order = False

    def __init__(self, y_by_target: Sequence[Array]) -> None:
        self.y_by_target = y_by_target

    @abstractmethod
    def compute_node_statistics(self, level: Level) -> tuple[FloatArray, FloatArray]:
        """Return the value of each node of `level`, and its impurity summed over the targets."""

    @abstractmethod
    def make_threshold_scorer(self, level: Level, value: FloatArray, impurity: FloatArray) -> ThresholdScorer:
        """Return a function that scores every threshold in `level`, given each node's `value` and `impurity`."""

    @abstractmethod
    def compute_group_statistics(self, level: Level, value: FloatArray, groups: IntArray, n_groups: int) -> FloatArray:
        """Compute sufficient statistics, which are additive over the groups of a node.

        Parameters
        ----------
        level : Level
            The nodes and their samples.
        value : ndarray of shape (n_nodes, n_values)
            The value of each node.
        groups : ndarray of shape (n_features, n_positions)
            The group index of each position, for each of several features.
        n_groups : int
            The number of groups over all features and nodes.

        Returns
        -------
        ndarray of shape (n_groups, n_statistics)
        """

    @abstractmethod
    def compute_proxy_improvement(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Evaluate sample sets from their `statistics`, along the last axis, and their `weight_fraction`.

        A split's impurity decrease is the sum of this proxy over the children, minus that of the node.
        """

    @abstractmethod
    def compute_sort_keys(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return keys, along the last axis, by which to sort the groups with `statistics` and `weight_fraction`."""


def make_variance_scorer(level: Level, residuals: Sequence[FloatArray], variance: FloatArray) -> ThresholdScorer:
    """Create the threshold scorer for an impurity that is a sum of variances.

    A split decreases a variance by ``S**2 / (left * right)``, where ``S`` is the weighted sum of the left child's
    residuals, and ``left`` and ``right`` are the children's weight fractions.

    Parameters
    ----------
    level : Level
        The nodes and their samples.
    residuals : sequence of ndarray of shape (n_positions,)
        Each variable's deviations from its node means. They are overwritten.
    variance : ndarray of shape (n_nodes,)
        The sum of the variances, by which scores are normalized.

    Returns
    -------
    ThresholdScorer
    """
    residuals_by_sample = []
    for residual in residuals:
        residual *= level.scale_weight_fractions(FIXED_POINT_SCALE / np.sqrt(variance))
        fixed_point_residual = np.rint(residual, out=residual).astype(np.int64)
        # If each node sums to exactly zero, one cumulative sum serves the whole level.
        fixed_point_residual[level.node_starts] -= level.sum_by_node(fixed_point_residual)
        residuals_by_sample.append(level.scatter_by_sample(fixed_point_residual))

    # Without weights, the factor 1 / (left * right) is the same for every ordering.
    unweighted_factor: FloatArray = np.empty(0)
    if not level.is_weighted:
        n_node_samples = level.broadcast_to_samples(level.node_sizes.astype(np.float64))
        n_left = level.cumulative_sample_counts
        size_product = np.maximum((n_node_samples - n_left) * n_left, 1)
        squared_size = level.broadcast_to_samples(np.square(level.node_sizes / FIXED_POINT_SCALE))
        unweighted_factor = np.divide(squared_size, size_product, out=size_product)

    def score_orderings(orderings: IntArray, child_fractions: ChildWeightFractions) -> FloatArray:
        scores = _compute_squared_cumsum(residuals_by_sample[0], orderings)
        for residual_by_sample in residuals_by_sample[1:]:
            scores += _compute_squared_cumsum(residual_by_sample, orderings)
        if child_fractions and level.is_weighted:
            scores *= FIXED_POINT_SCALE**-2 / np.multiply(*child_fractions)
        else:
            scores *= unweighted_factor
        return scores

    return score_orderings


def _compute_squared_cumsum(values_by_sample: IntArray, orderings: IntArray) -> FloatArray:
    # Every step reuses one buffer, because memory bandwidth is the bottleneck on a large dataset.
    sums = values_by_sample.take(orderings, mode="wrap")
    sums.cumsum(axis=1, out=sums)
    float_sums = sums.view(np.float64)
    np.copyto(float_sums.ravel(), sums.ravel(), casting="unsafe")
    return np.square(float_sums, out=float_sums)


def compute_group_sums(groups: IntArray, values: FloatArray, n_groups: int) -> FloatArray:
    """Sum `values`, which has one entry per position, into `n_groups` groups, once for each row of `groups`."""
    sums: Array = np.bincount(groups.ravel(), np.broadcast_to(values, groups.shape).ravel(), n_groups)
    return sums
