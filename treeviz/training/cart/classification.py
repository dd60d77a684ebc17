"""The classification criteria: Gini impurity and entropy."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.training.cart.criterion import (
    ChildWeightFractions,
    Criterion,
    ThresholdScorer,
    compute_group_sums,
    make_variance_scorer,
)
from treeviz.training.cart.level import FIXED_POINT_SCALE, Level, compute_segmented_cumsum, to_fixed_point
from treeviz.tree.outputs import CLASS_FRACTION

# Up to this many classes, one cumulative sum per class is faster than sorting the samples by class.
_MAX_INDICATOR_CLASSES = 5
# The categorical search sorts by the fractions of at most this many classes.
_MAX_SORT_KEYS = 16


class ClassificationCriterion(Criterion):
    """An impurity that is based on the sum, over the classes, of a function of each class's weight fraction.

    Parameters
    ----------
    y_by_target : sequence of ndarray of shape (n_samples,)
        The class codes of each target.
    n_classes : sequence of int
        The number of classes of each target.
    """

    statistic = CLASS_FRACTION

    def __init__(self, y_by_target: Sequence[Array], n_classes: Sequence[int]) -> None:
        super().__init__([y.astype(np.min_scalar_type(count)) for y, count in zip(y_by_target, n_classes)])
        self.n_classes = n_classes
        self.is_binary = list(n_classes) == [2]
        self.has_optimal_category_order = self.is_binary

    @staticmethod
    @abstractmethod
    def compute_class_term(fraction: FloatArray) -> FloatArray:
        """Return the summand of a class with the weight `fraction`."""

    def compute_group_statistics(self, level: Level, value: FloatArray, groups: IntArray, n_groups: int) -> FloatArray:
        """Return the weight fraction of each class in each of the `n_groups` groups."""
        statistics = []
        for y, n_classes in zip(self.y_by_target, self.n_classes):
            keys = groups * n_classes + y.take(level.sample_indices)
            class_fractions = compute_group_sums(keys, level.weight_fractions, n_groups * n_classes)
            statistics.append(class_fractions.reshape(n_groups, n_classes))
        return np.hstack(statistics)

    def compute_node_statistics(self, level: Level) -> tuple[FloatArray, FloatArray]:
        """Return the class fractions and the impurity of each node of `level`."""
        weights = level.weight_fractions if level.is_weighted else None
        class_fractions = []
        for y, n_classes in zip(self.y_by_target, self.n_classes):
            keys = level.node_indices * n_classes + y.take(level.sample_indices)
            class_weights = np.bincount(keys, weights, len(level) * n_classes).reshape(-1, n_classes)
            class_fractions.append(class_weights / class_weights.sum(axis=1, keepdims=True))
        value = np.hstack(class_fractions)
        # Impurity is the amount by which the proxy falls short of a pure node's.
        pure_proxy = self.compute_proxy_improvement(np.ones(len(self.n_classes)), np.ones(()))
        return value, np.maximum(pure_proxy - self.compute_proxy_improvement(value, np.ones(())), 0.0)

    def compute_sort_keys(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return the fractions of the most frequent classes: `statistics` divided by `weight_fraction`."""
        if self.is_binary:
            return statistics[..., 1:] / weight_fraction[..., None]
        class_totals = statistics.sum(axis=-2, keepdims=True)
        top_classes = np.argsort(-class_totals, axis=-1, kind="stable")[..., :_MAX_SORT_KEYS]
        return np.take_along_axis(statistics, top_classes, axis=-1) / weight_fraction[..., None]


class _ClassTermDeltas:
    """The change in one target's sum of class terms, as each sample in turn moves from the right child to the left.

    A sample changes only the term of its own class. After a stable sort by class, every ordering of a level has the
    same *runs* of one class in one node, and a sample's delta depends only on the weight before it in its run. The
    cost is therefore independent of the number of classes. Deltas are in fixed point.
    """

    def __init__(self, criterion: ClassificationCriterion, level: Level, y: Array) -> None:
        self._compute_term = criterion.compute_class_term
        self._level = level
        self._y = y
        class_order = self._argsort_by_class(level.sample_indices[None])[0]
        sorted_classes = y.take(level.sample_indices).take(class_order).astype(np.intp)
        run_keys = sorted_classes * len(level) + level.node_indices.take(class_order)
        self._run_starts = np.flatnonzero(np.diff(run_keys, prepend=-1))
        self._run_lengths = np.diff(self._run_starts, append=len(run_keys))
        # Without weights, the deltas within a run are the same for every ordering.
        self._unweighted_deltas = None
        if not level.is_weighted:
            self._unweighted_deltas = self._compute_run_deltas(level.sample_indices.take(class_order))

    def compute_child_deltas(self, orderings: IntArray) -> tuple[IntArray, IntArray]:
        """Return the deltas of the left child and of the right child, at each position of `orderings`."""
        class_order = self._argsort_by_class(orderings)
        left, right, _ = self._unweighted_deltas or self._compute_run_deltas(orderings.take(class_order))
        return _restore_order(left, class_order), _restore_order(right, class_order)

    def compute_total_deltas(self, orderings: IntArray) -> IntArray:
        """Return the sum of both children's deltas, at each position of `orderings`."""
        class_order = self._argsort_by_class(orderings)
        _, _, total = self._unweighted_deltas or self._compute_run_deltas(orderings.take(class_order))
        return _restore_order(total, class_order)

    def _argsort_by_class(self, orderings: IntArray) -> IntArray:
        """Return the flat indices that sort each of `orderings` stably by class."""
        flat_indices: IntArray = self._y.take(orderings).argsort(axis=1, kind="stable")
        flat_indices[1:] += np.arange(1, len(orderings))[:, None] * orderings.shape[1]
        return flat_indices

    def _compute_run_deltas(self, sample_indices: IntArray) -> tuple[IntArray, IntArray, IntArray]:
        """Return the left, right and total deltas of `sample_indices`, which are sorted by class."""
        starts, lengths = self._run_starts, self._run_lengths
        left_weight = compute_segmented_cumsum(self._level.fixed_point_fractions.take(sample_indices), starts)
        run_weight = left_weight[..., starts + lengths - 1]
        left_terms = to_fixed_point(self._compute_term(left_weight / FIXED_POINT_SCALE))
        right_terms = to_fixed_point(
            self._compute_term((run_weight.repeat(lengths, axis=-1) - left_weight) / FIXED_POINT_SCALE)
        )
        left_deltas = np.diff(left_terms, prepend=0)
        right_deltas = np.diff(right_terms, prepend=0)
        # Before the first sample of a run moves, the whole run is in the right child.
        run_terms = to_fixed_point(self._compute_term(run_weight / FIXED_POINT_SCALE))
        left_deltas[..., starts] = left_terms[..., starts]
        right_deltas[..., starts] = right_terms[..., starts] - run_terms
        return left_deltas, right_deltas, left_deltas + right_deltas


def _restore_order(sorted_deltas: IntArray, class_order: IntArray) -> IntArray:
    """Invert the sort by `class_order`. One-dimensional `sorted_deltas` apply to every ordering."""
    deltas = np.empty(class_order.shape, np.int64)
    deltas.ravel()[class_order] = sorted_deltas
    return deltas


class Gini(ClassificationCriterion):
    """Gini impurity."""

    impurity_name = "gini"

    @staticmethod
    def compute_class_term(fraction: FloatArray) -> FloatArray:
        """Return the square of `fraction`."""
        return np.square(fraction)

    def compute_proxy_improvement(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return the sum of the squared `statistics`, divided by `weight_fraction`."""
        proxy: FloatArray = self.compute_class_term(statistics).sum(axis=-1) / weight_fraction
        return proxy

    def make_threshold_scorer(self, level: Level, value: FloatArray, impurity: FloatArray) -> ThresholdScorer:
        """Return a function that scores every threshold in `level`, given each node's `value` and `impurity`."""
        if sum(self.n_classes) <= _MAX_INDICATOR_CLASSES:
            return self._make_indicator_scorer(level, value, impurity)
        target_deltas = [_ClassTermDeltas(self, level, y) for y in self.y_by_target]
        node_proxy = level.broadcast_to_samples(self.compute_class_term(value).sum(axis=1))
        inverse_impurity = level.broadcast_to_samples(1 / impurity)
        last_positions = level.node_starts + level.node_sizes - 1

        def score_orderings(orderings: IntArray, child_fractions: ChildWeightFractions) -> FloatArray:
            left_fraction, right_fraction = child_fractions or level.compute_child_fractions(orderings)
            gain = -node_proxy
            for deltas in target_deltas:
                left_deltas, right_deltas = deltas.compute_child_deltas(orderings)
                left_terms = compute_segmented_cumsum(left_deltas, level.node_starts)
                right_terms = compute_segmented_cumsum(right_deltas, level.node_starts)
                # The right child is empty after a node's last position, which fixes the constant of summation.
                right_terms -= right_terms[:, last_positions].repeat(level.node_sizes, axis=1)
                gain = (
                    gain
                    + left_terms / (FIXED_POINT_SCALE * left_fraction)
                    + right_terms / (FIXED_POINT_SCALE * right_fraction)
                )
            return gain * inverse_impurity

        return score_orderings

    def _make_indicator_scorer(self, level: Level, value: FloatArray, impurity: FloatArray) -> ThresholdScorer:
        """Score Gini impurity as the sum of the variances of the classes' 0/1 indicators."""
        indicators = []
        for y, n_classes in zip(self.y_by_target, self.n_classes):
            level_y = y.take(level.sample_indices)
            indicators += [level_y == code for code in range(n_classes)]
        class_fractions, variance = value.T, impurity
        if self.is_binary:
            # Both indicators have the same variance, so one suffices.
            indicators, class_fractions, variance = indicators[1:], class_fractions[1:], impurity / 2
        residuals = [
            indicator - level.broadcast_to_samples(fraction) for indicator, fraction in zip(indicators, class_fractions)
        ]
        return make_variance_scorer(level, residuals, variance)


class Entropy(ClassificationCriterion):
    """Shannon entropy, in bits."""

    impurity_name = "entropy"

    @staticmethod
    def compute_class_term(fraction: FloatArray) -> FloatArray:
        """Return ``fraction * log2(fraction)``, which is 0 where `fraction` is 0."""
        return fraction * np.log2(np.maximum(fraction, 1e-300))

    def compute_proxy_improvement(self, statistics: FloatArray, weight_fraction: FloatArray) -> FloatArray:
        """Return the negative entropy of the class weights in `statistics`, multiplied by `weight_fraction`."""
        class_terms = self.compute_class_term(statistics).sum(axis=-1)
        proxy: FloatArray = class_terms - len(self.n_classes) * self.compute_class_term(weight_fraction)
        return proxy

    def make_threshold_scorer(self, level: Level, value: FloatArray, impurity: FloatArray) -> ThresholdScorer:
        """Return a function that scores every threshold in `level`, given each node's `value` and `impurity`."""
        target_deltas = [_ClassTermDeltas(self, level, y) for y in self.y_by_target]
        inverse_impurity = level.broadcast_to_samples(1 / impurity)

        # Information gain is the entropy of the two child fractions, plus the change in the class terms.
        def compute_split_entropy(left_fraction: FloatArray, right_fraction: FloatArray) -> FloatArray:
            n_targets = len(target_deltas)
            return -n_targets * (self.compute_class_term(left_fraction) + self.compute_class_term(right_fraction))

        unweighted_split_entropy = None
        if not level.is_weighted:
            unweighted_split_entropy = compute_split_entropy(*level.compute_child_fractions(level.sample_indices))

        def score_orderings(orderings: IntArray, child_fractions: ChildWeightFractions) -> FloatArray:
            if unweighted_split_entropy is None:
                scores = compute_split_entropy(*(child_fractions or level.compute_child_fractions(orderings)))
            else:
                scores = unweighted_split_entropy
            for deltas in target_deltas:
                # A node's deltas sum to exactly zero, so one cumulative sum serves the whole level.
                scores = scores + deltas.compute_total_deltas(orderings).cumsum(axis=1) / FIXED_POINT_SCALE
            scores *= inverse_impurity
            return scores

        return score_orderings
