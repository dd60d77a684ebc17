"""The absolute error criterion."""

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.training.cart.criterion import (
    TIE_TOLERANCE,
    ChildWeightFractions,
    Criterion,
    ThresholdScorer,
    compute_group_sums,
)
from treeviz.training.cart.level import FIXED_POINT_SCALE, Level, compute_segmented_cumsum, to_fixed_point
from treeviz.tree.outputs import MEDIAN

# The categorical search evaluates a subset's error at a grid of candidate medians: quantiles of the node's targets.
# That is exact for a node with no more samples than grid points. Between these bounds, the grid has as many points as
# _MAX_GRID_ELEMENTS allows for all groups together.
_MIN_GRID_SIZE, _MAX_GRID_SIZE = 64, 4096
_MAX_GRID_ELEMENTS = 4_000_000
# The number of ranges whose temporary arrays fit in the CPU cache.
_RANGE_BATCH_SIZE = 32_768


class AbsoluteError(Criterion):
    """The mean absolute error of each array in `y_by_target` about its node medians."""

    impurity_name = "MAE"
    statistic = MEDIAN

    def compute_node_statistics(self, level: Level) -> tuple[FloatArray, FloatArray]:
        """Return the weighted medians and the total mean absolute error of each node of `level`."""
        medians = []
        impurity = np.zeros(len(level))
        for y in self.y_by_target:
            median = _compute_node_medians(level, y)
            medians.append(median)
            impurity += level.compute_node_means(np.abs(_compute_residuals(level, y, median)))
        return np.column_stack(medians), impurity

    def make_threshold_scorer(self, level: Level, value: FloatArray, impurity: FloatArray) -> ThresholdScorer:
        """Return a function that scores every threshold in `level`, given each node's `value` and `impurity`."""
        # For each target and by sample index: the rank within the node, and the weighted residual over the impurity.
        target_arrays = []
        for y, median in zip(self.y_by_target, value.T):
            ranks = np.empty(len(level.sample_indices), np.min_scalar_type(level.node_sizes.max()))
            ranks[_argsort_within_nodes(level, y)] = level.cumulative_sample_counts - 1
            residuals = _compute_residuals(level, y, median) * level.scale_weight_fractions(1 / impurity)
            target_arrays.append((level.scatter_by_sample(ranks), level.scatter_by_sample(to_fixed_point(residuals))))
        node_starts = level.broadcast_to_samples(level.node_starts)
        node_stops = level.broadcast_to_samples(level.node_starts + level.node_sizes)

        def score_orderings(orderings: IntArray, child_fractions: ChildWeightFractions) -> FloatArray:
            samples = orderings.ravel()
            weights = level.fixed_point_fractions.take(samples) if level.is_weighted else None
            # Each child of each split is a range of `samples`. All left children precede all right children.
            offsets = np.arange(len(orderings))[:, None] * orderings.shape[1]
            split_points = np.arange(1, len(samples) + 1)
            bounds = np.array(
                [np.append(offsets + node_starts, split_points), np.append(split_points, offsets + node_stops)]
            )
            child_errors = [
                _compute_range_errors(ranks.take(samples), residuals.take(samples), weights, bounds.copy())
                for ranks, residuals in target_arrays
            ]
            scores: FloatArray = 1 - np.reshape(child_errors, (-1, *orderings.shape)).sum(axis=0)
            return scores

        return score_orderings

    def compute_group_statistics(self, level: Level, value: FloatArray, groups: IntArray, n_groups: int) -> FloatArray:
        """Return the error of each of the `n_groups` groups about each candidate median, target by target."""
        node_sizes = level.node_sizes
        grid_size = min(int(node_sizes.max()), _MAX_GRID_SIZE, max(_MIN_GRID_SIZE, _MAX_GRID_ELEMENTS // n_groups))
        group_nodes = np.zeros(n_groups, np.intp)
        group_nodes[groups] = level.node_indices
        grid_positions = level.node_starts[:, None] + np.arange(grid_size) * node_sizes[:, None] // grid_size
        # For each position in target order, the last grid point that is not above it.
        sorted_buckets = (level.cumulative_sample_counts * grid_size - 1) // level.broadcast_to_samples(node_sizes)

        def compute_signed_sums(keys: IntArray, values: FloatArray) -> FloatArray:
            # Samples from a grid point's bucket onward count positively, and those before it negatively.
            sums = compute_group_sums(keys, values, n_groups * grid_size).reshape(-1, grid_size)
            signed_sums: FloatArray = sums.sum(axis=1, keepdims=True) - 2 * (sums.cumsum(axis=1) - sums)
            return signed_sums

        errors = []
        for y, median in zip(self.y_by_target, value.T):
            target_order = _argsort_within_nodes(level, y)
            residuals = _compute_residuals(level, y, median)
            buckets = np.empty(len(target_order), np.intp)
            buckets[target_order] = sorted_buckets
            keys = groups * grid_size + buckets
            signed_weights = compute_signed_sums(keys, level.weight_fractions)
            signed_residuals = compute_signed_sums(keys, level.weight_fractions * residuals)
            errors.append(signed_residuals - signed_weights * residuals[target_order[grid_positions]][group_nodes])
        return np.hstack(errors)

    def compute_proxy_improvement(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return the negative error about each target's best candidate median in `statistics`."""
        proxy: FloatArray = -self._reshape_by_target(statistics).min(axis=-1).sum(axis=-1)
        return proxy

    def compute_sort_keys(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return the grid index of each target's best candidate median in `statistics`."""
        median_indices: FloatArray = self._reshape_by_target(statistics).argmin(axis=-1).astype(np.float64)
        return median_indices

    def _reshape_by_target(self, statistics: FloatArray) -> FloatArray:
        return statistics.reshape(*statistics.shape[:-1], len(self.y_by_target), -1)


def _argsort_within_nodes(level: Level, y: FloatArray) -> IntArray:
    """Return the positions of `level`, sorted by node and then by `y`."""
    return np.lexsort((y.take(level.sample_indices), level.node_indices))


def _compute_residuals(level: Level, y: FloatArray, node_medians: FloatArray) -> FloatArray:
    residuals: FloatArray = y.take(level.sample_indices) - level.broadcast_to_samples(node_medians)
    return residuals


def _compute_node_medians(level: Level, y: FloatArray) -> FloatArray:
    """Return the weighted medians. If the weight divides exactly in half between two values, use their midpoint."""
    starts = level.node_starts
    sorted_samples = level.sample_indices[_argsort_within_nodes(level, y)]
    cumulative_weight = compute_segmented_cumsum(level.fixed_point_fractions.take(sorted_samples), starts)
    cumulative_fraction = cumulative_weight / FIXED_POINT_SCALE
    lower_ranks = level.sum_by_node((cumulative_fraction < 0.5 - TIE_TOLERANCE).astype(np.intp))
    upper_ranks = level.sum_by_node((cumulative_fraction < 0.5 + TIE_TOLERANCE).astype(np.intp))
    lower, upper = y[sorted_samples[starts + lower_ranks]], y[sorted_samples[starts + upper_ranks]]
    medians: FloatArray = lower + (upper - lower) / 2
    return medians


def _compute_range_errors(
    ranks: Array, weighted_values: IntArray, weights: IntArray | None, bounds: IntArray
) -> FloatArray:
    """Compute the weighted absolute error of many ranges of one sequence, each about its own median.

    The error is the sum of a range's upper half minus the sum of its lower half. All ranges find their lower halves
    together, one bit of the median's rank at a time, as in a wavelet matrix (Claude, Navarro and Ordóñez).

    Parameters
    ----------
    ranks : ndarray of shape (n_elements,)
        The rank of each element's value. Ranks are distinct within a range.
    weighted_values : ndarray of shape (n_elements,)
        Each value multiplied by its weight, in fixed point.
    weights : ndarray of shape (n_elements,) or None
        The weights in fixed point, or None if they are equal within each range.
    bounds : ndarray of shape (2, n_ranges)
        The start and stop of each range. They are overwritten.

    Returns
    -------
    ndarray of shape (n_ranges,)
    """
    # Twice the weight that each lower half still lacks. Doubling keeps half of a range's weight an integer.
    remaining_weight = bounds[1] - bounds[0] if weights is None else _sum_ranges(_compute_prefix_sums(weights), bounds)
    lower_half_sums = np.zeros_like(remaining_weight)
    range_sums = _sum_ranges(_compute_prefix_sums(weighted_values), bounds)

    for bit in reversed(range(int(ranks.max()).bit_length())):
        # Each range now holds only the elements whose rank agrees with its median's in all higher bits.
        is_low = ranks & (1 << bit) == 0
        low_counts = _compute_prefix_sums(is_low)
        low_values = _compute_prefix_sums(weighted_values * is_low)
        low_weights = None if weights is None else _compute_prefix_sums(weights * is_low)
        for start in range(0, len(remaining_weight), _RANGE_BATCH_SIZE):
            batch = slice(start, start + _RANGE_BATCH_SIZE)
            batch_bounds = bounds[:, batch]
            low_bounds = low_counts.take(batch_bounds, mode="wrap")
            if low_weights is None:
                low_weight = 2 * (low_bounds[1] - low_bounds[0])
            else:
                low_weight = 2 * _sum_ranges(low_weights, batch_bounds)
            # If the median is among the high elements, all low ones belong to the lower half. Multiplying by 0 or 1
            # avoids masked assignment.
            is_median_high = (low_weight < remaining_weight[batch]).astype(np.int64)
            remaining_weight[batch] -= low_weight * is_median_high
            lower_half_sums[batch] += _sum_ranges(low_values, batch_bounds) * is_median_high
            # Follow the median into the low or the high part of the partition below.
            bounds[:, batch] = low_bounds + is_median_high * (batch_bounds + low_counts[-1] - 2 * low_bounds)
        partition_order = np.concatenate([np.flatnonzero(is_low), np.flatnonzero(~is_low)])
        ranks = ranks.take(partition_order)
        weighted_values = weighted_values.take(partition_order)
        if weights is not None:
            weights = weights.take(partition_order)

    # Each range now starts at its median, which supplies the weight that the lower half still lacks.
    median_factor = remaining_weight / (1 if weights is None else weights.take(bounds[0], mode="clip"))
    median_terms = median_factor * weighted_values.take(bounds[0], mode="clip")
    errors: FloatArray = (range_sums - 2 * lower_half_sums - median_terms) / FIXED_POINT_SCALE
    return errors


def _compute_prefix_sums(values: Array) -> IntArray:
    prefix_sums = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values.astype(np.int64, copy=False), out=prefix_sums[1:])
    return prefix_sums


def _sum_ranges(prefix_sums: IntArray, bounds: IntArray) -> IntArray:
    sums_at_bounds = prefix_sums.take(bounds, mode="wrap")
    range_sums: IntArray = sums_at_bounds[1] - sums_at_bounds[0]
    return range_sums
