"""Per-node hold-out tests and the pruning curve, computed from node statistics without the samples."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray, round_significant
from treeviz.analysis.aggregates import compute_class_counts
from treeviz.analysis.pruning import compute_node_pruning_alphas, sum_leaves_by_step
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.tree.outputs import MEAN, USER_DEFINED
from treeviz.tree.scores import TEST, TRAINING
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree

_MAX_CURVE_STEPS = 300
# A difference between training and test samples is significant if it exceeds this many standard errors.
_MIN_STANDARD_ERRORS = 2
# It must also have a minimum effect size: an odds ratio (50% to 60%), or standard deviations of the target.
_MIN_ODDS_RATIO, _MIN_MEAN_SHIFT = 1.5, 0.25


class PruningCurve(NamedTuple):
    """Size and score at each step of cost-complexity pruning.

    Attributes
    ----------
    ccp_alphas : ndarray of shape (n_steps,)
        An alpha that produces each subtree.
    n_leaves : ndarray of shape (n_steps,)
        The size of each subtree.
    scores : dict of str to ndarray of shape (n_steps,)
        Accuracy or R² for TRAINING and TEST, where the tree's statistics determine it.
    node_steps : ndarray of shape (n_nodes,)
        The first step at which each node is a leaf or is removed.
    """

    ccp_alphas: FloatArray
    n_leaves: IntArray
    scores: dict[str, FloatArray]
    node_steps: IntArray

    @property
    def best_step(self) -> int | None:
        """The step with the best test score, or None without test scores. In a tie, the smallest tree wins."""
        test_scores = self.scores.get(TEST)
        if test_scores is None:
            return None
        return len(test_scores) - 1 - int(test_scores[::-1].round(12).argmax())


def supports_holdout_test(tree: Tree) -> bool:
    """Return whether `tree` has test statistics, and training values to compare them with."""
    if tree.annotations.test_statistics is None or tree.outputs.is_additive:
        return False
    # The test samples' mean is comparable only with an unweighted mean, and not with a median.
    has_plain_means = tree.outputs.statistic in (MEAN, USER_DEFINED) and tree.training.weighted_n_node_samples is None
    return tree.is_classifier or has_plain_means or _get_training_sample_statistics(tree) is not None


def _get_training_sample_statistics(tree: Tree) -> SampleStatistics | None:
    """Return the reference statistics, if they have targets and match the training sample counts."""
    reference, training_counts = tree.annotations.reference_statistics, tree.training.n_node_samples
    if reference is None or reference.values is None or training_counts is None:
        return None
    return reference if np.array_equal(reference.n_node_samples, training_counts) else None


def has_too_few_test_samples(tree: Tree, node_indices: IntArray) -> BoolArray:
    """Return whether the hold-out test applies to `tree` but is undecided, at `node_indices`."""
    test = tree.annotations.test_statistics
    if test is None or not supports_holdout_test(tree):
        return np.zeros(len(node_indices), bool)
    return test.n_node_samples[node_indices] < MIN_GROUP_SIZE


def detect_holdout_degradation(tree: Tree, node_indices: IntArray) -> BoolArray:
    """Return whether the first target differs significantly on the test samples, at `node_indices` of `tree`."""
    test = tree.annotations.test_statistics
    if test is None or test.values is None or not supports_holdout_test(tree):
        return np.zeros(len(node_indices), bool)
    if test.is_degraded is not None:
        return test.is_degraded[node_indices]
    detect_difference = _detect_rate_shift if tree.is_classifier else _detect_mean_shift
    return detect_difference(tree, test, node_indices) & ~has_too_few_test_samples(tree, node_indices)


def _detect_mean_shift(tree: Tree, test: SampleStatistics, nodes: IntArray) -> BoolArray:
    assert test.values is not None
    assert test.target_std is not None
    n_test = np.maximum(test.n_node_samples[nodes], 1)
    test_means = test.values[nodes, 0]
    training_means = tree.outputs.values[nodes, 0]
    # Use the largest available estimate of the standard deviation.
    std = test.target_std[nodes] * np.sqrt(n_test / np.maximum(n_test - 1, 1))
    if tree.training.impurity is not None and tree.training.impurity_name == "MSE" and len(tree.targets) == 1:
        std = np.maximum(std, np.sqrt(tree.training.impurity[nodes]))
    reference = _get_training_sample_statistics(tree)
    if reference and reference.values is not None and reference.target_std is not None:
        training_means = reference.values[nodes, 0]
        std = np.maximum(std, reference.target_std[nodes])

    is_comparable = np.isfinite(test_means) & np.isfinite(training_means)
    shift = np.abs(np.subtract(test_means, training_means, out=np.zeros(len(nodes)), where=is_comparable))
    is_significant: BoolArray = shift > _MIN_STANDARD_ERRORS * std / np.sqrt(n_test)
    is_large: BoolArray = shift > _MIN_MEAN_SHIFT * test.target_std[0]
    return is_significant & is_large


def _detect_rate_shift(tree: Tree, test: SampleStatistics, nodes: IntArray) -> BoolArray:
    assert test.values is not None
    first_target = tree.output_slices[0]
    n_test = np.maximum(test.n_node_samples[nodes], 1)
    test_counts = test.values[nodes, first_target]
    predicted_entries = np.arange(len(nodes)), tree.outputs.predict_values(nodes, tree.targets)[:, 0]
    n_test_correct = test_counts[predicted_entries]
    training_counts = compute_class_counts(tree, nodes)
    if training_counts is None:
        # There is no training rate to compare with, so test only whether another class is more frequent.
        count_deficit = test_counts.max(axis=1) - n_test_correct
        is_outnumbered: BoolArray = count_deficit > _MIN_STANDARD_ERRORS * np.sqrt(n_test) / 2
        return is_outnumbered

    training_counts = training_counts[:, first_target]
    n_train = np.maximum(training_counts.sum(axis=1), 1)
    n_train_correct = training_counts[predicted_entries]
    test_rate = n_test_correct / n_test
    # Laplace smoothing: a pure leaf of 2 samples implies a lower rate than a pure leaf of 200. Any rate between the
    # observed and the smoothed one is expected.
    rate_bounds = np.sort([n_train_correct / n_train, (n_train_correct + 1) / (n_train + 2)], axis=0)
    expected_rate = test_rate.clip(*rate_bounds)
    # A two-sided score test, with a continuity correction.
    standard_error = np.sqrt(expected_rate * (1 - expected_rate) / n_test)
    is_significant: BoolArray = np.abs(test_rate - expected_rate) - 0.5 / n_test > _MIN_STANDARD_ERRORS * standard_error
    lower_rate, higher_rate = np.sort([test_rate, expected_rate], axis=0)
    is_large: BoolArray = higher_rate * (1 - lower_rate) >= _MIN_ODDS_RATIO * lower_rate * (1 - higher_rate)
    return is_significant & is_large


def compute_pruning_curve(tree: Tree) -> PruningCurve:
    """Compute the pruning curve. The first step is `tree`; `prune` reproduces each later one from its alpha."""
    node_alphas = compute_node_pruning_alphas(tree)
    alphas = _select_round_alphas(np.unique(node_alphas[node_alphas >= 0]))
    node_steps = np.searchsorted(np.append(-1, alphas), node_alphas)
    alphas = np.append(0, alphas)
    n_steps = len(alphas)
    leaf_counts = sum_leaves_by_step(tree, np.ones((1, tree.n_nodes)), node_steps, n_steps)[0].round().astype(np.intp)
    scores = {
        kind: sum_leaves_by_step(tree, terms[None], node_steps, n_steps)[0]
        for kind, terms in compute_node_score_terms(tree).items()
    }
    test = tree.annotations.test_statistics
    if test and test.pruning_scores is not None and len(test.pruning_scores) == n_steps:
        scores[TEST] = test.pruning_scores
    return PruningCurve(alphas, leaf_counts, scores, node_steps)


def compute_node_score_terms(tree: Tree) -> dict[str, FloatArray]:
    """Return what each node of `tree` would add, as a leaf, to the TRAINING and TEST accuracy or R²."""
    test = tree.annotations.test_statistics
    if test and test.is_redacted:
        test = None
    return _compute_accuracy_terms(tree, test) if tree.is_classifier else _compute_r2_terms(tree, test)


def _compute_accuracy_terms(tree: Tree, test: SampleStatistics | None) -> dict[str, FloatArray]:
    nodes = np.arange(tree.n_nodes)
    predicted_classes = tree.outputs.predict_values(nodes, tree.targets)[:, 0]
    terms = {}
    class_counts = compute_class_counts(tree, nodes)
    if class_counts is not None:
        terms[TRAINING] = class_counts[nodes, predicted_classes] / class_counts[0, tree.output_slices[0]].sum()
    if test and test.values is not None:
        terms[TEST] = test.values[nodes, predicted_classes] / test.n_node_samples[0]
    return terms


def _compute_r2_terms(tree: Tree, test: SampleStatistics | None) -> dict[str, FloatArray]:
    training = tree.training
    impurity, n_node_samples = training.impurity, training.n_node_samples
    is_variance = (
        training.impurity_name == "MSE" and training.weighted_n_node_samples is None and len(tree.targets) == 1
    )
    terms = {}
    if is_variance and impurity is not None and n_node_samples is not None and impurity[0]:
        terms[TRAINING] = n_node_samples / n_node_samples[0] * (1 - impurity / impurity[0])
    if test and test.values is not None and test.target_std is not None and test.target_std[0]:
        bias = np.where(test.n_node_samples > 0, test.values[:, 0], 0) - tree.outputs.values[:, 0]
        squared_error = test.target_std**2 + bias**2
        terms[TEST] = test.n_node_samples / test.n_node_samples[0] * (1 - squared_error / test.target_std[0] ** 2)
    return terms


def compute_unpruned_tree_curve(tree: Tree) -> PruningCurve:
    """Compute the pruning curve from the unpruned form of `tree`, unless only one of the two has test statistics."""
    unpruned = tree.renamed_unpruned
    if unpruned and bool(unpruned.annotations.test_statistics) == bool(tree.annotations.test_statistics):
        return compute_pruning_curve(unpruned)
    return compute_pruning_curve(tree)


def _select_round_alphas(path_alphas: FloatArray) -> FloatArray:
    """Return an alpha with few significant digits from the interval above each of the sorted `path_alphas`."""
    lower = path_alphas * (1 + 1e-6)
    upper = np.append(path_alphas[1:] * (1 - 1e-6), 10 * path_alphas[-1:] + 1e-300)
    intervals = np.flatnonzero(lower < upper)
    if len(intervals) > _MAX_CURVE_STEPS:
        # Keep all of the smallest trees, and a geometrically thinning sample of the larger ones.
        offsets_from_end = np.unique(np.geomspace(1, len(intervals), _MAX_CURVE_STEPS).round().astype(np.intp))
        intervals = intervals[len(intervals) - offsets_from_end[::-1]]
    upper = upper[intervals]
    lower = np.maximum(lower[intervals], upper / 10)
    alphas = lower / 2 + upper / 2
    for n_digits in range(9, 0, -1):
        rounded = round_significant(lower / 2 + np.minimum(upper, 2 * lower) / 2, n_digits)
        alphas = np.where((rounded >= lower) & (rounded <= upper), rounded, alphas)
    return alphas
