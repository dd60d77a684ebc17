"""The squared error criterion."""

from collections.abc import Sequence

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.training.cart.criterion import Criterion, ThresholdScorer, compute_group_sums, make_variance_scorer
from treeviz.training.cart.level import Level
from treeviz.tree.outputs import MEAN


class SquaredError(Criterion):
    """The mean squared error of each array in `y_by_target` about its node means."""

    impurity_name = "MSE"
    statistic = MEAN

    def __init__(self, y_by_target: Sequence[Array]) -> None:
        super().__init__(y_by_target)
        self.has_optimal_category_order = len(y_by_target) == 1

    def compute_node_statistics(self, level: Level) -> tuple[FloatArray, FloatArray]:
        """Return the means and the total variance of each node of `level`."""
        means, residuals = zip(*(_center_by_node(level, y) for y in self.y_by_target))
        variances = [level.compute_node_means(np.square(residual, out=residual)) for residual in residuals]
        return np.column_stack(means), np.sum(variances, axis=0)

    def make_threshold_scorer(self, level: Level, value: FloatArray, impurity: FloatArray) -> ThresholdScorer:
        """Return a function that scores every threshold in `level`, given each node's `impurity`."""
        residuals = [_center_by_node(level, y)[1] for y in self.y_by_target]
        return make_variance_scorer(level, residuals, impurity)

    def compute_group_statistics(self, level: Level, value: FloatArray, groups: IntArray, n_groups: int) -> FloatArray:
        """Return each target's weighted sum of residuals about `value`, in each of the `n_groups` groups."""
        residual_sums = []
        for y, mean in zip(self.y_by_target, value.T):
            residual = y.take(level.sample_indices) - level.broadcast_to_samples(mean)
            residual_sums.append(compute_group_sums(groups, level.weight_fractions * residual, n_groups))
        return np.column_stack(residual_sums)

    def compute_proxy_improvement(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return the sum of the squared `statistics`, divided by `weight_fraction`."""
        proxy: FloatArray = np.square(statistics).sum(axis=-1) / weight_fraction
        return proxy

    def compute_sort_keys(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return each target's mean residual: `statistics` divided by `weight_fraction`."""
        return statistics / weight_fraction[..., None]


def _center_by_node(level: Level, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the mean of `y` in each node, and the residual at each position."""
    # Subtracting one of the node's values first preserves the precision of targets such as 1e9 + noise.
    residual = y.take(level.sample_indices)
    offset = residual[level.node_starts]
    residual -= level.broadcast_to_samples(offset)
    shifted_mean = level.compute_node_means(residual)
    residual -= level.broadcast_to_samples(shifted_mean)
    return offset + shifted_mean, residual
