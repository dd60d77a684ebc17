"""The outcome of each leaf over all known samples: the training and test samples together, or the reference samples."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz.analysis.aggregates import compute_class_counts, compute_target_moments
from treeviz.analysis.intervals import compute_mean_interval, compute_wilson_interval
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree


class Outcomes(NamedTuple):
    """The first target in some nodes. For classification, it is 1 for the node's class of interest, and else 0.

    Attributes
    ----------
    counts : ndarray of shape (n_nodes,)
        The number of samples whose target is known and not suppressed.
    means, stds : ndarray of shape (n_nodes,)
        The target's mean and standard deviation, or 0 without samples.
    """

    counts: IntArray
    means: FloatArray
    stds: FloatArray

    @property
    def positive_counts(self) -> IntArray:
        """For classification, the number of samples in the class of interest."""
        counts: IntArray = np.rint(self.counts * self.means).astype(np.intp)
        return counts

    def pool_with(self, other: "Outcomes") -> "Outcomes":
        """Return the outcomes of these samples and those of `other` together."""
        counts = self.counts + other.counts
        weights = other.counts / np.maximum(counts, 1)
        shifts = other.means - self.means
        variances = (1 - weights) * self.stds**2 + weights * other.stds**2 + weights * (1 - weights) * shifts**2
        return Outcomes(counts, self.means + weights * shifts, np.sqrt(variances))


class NodeOutcomes(NamedTuple):
    """The size and outcome of some nodes.

    Attributes
    ----------
    sizes : ndarray of shape (n_nodes,)
        The number of samples, including those whose target is unknown or suppressed.
    outcomes, test_outcomes : Outcomes
        Those of all samples, and of the test samples among them, if there are any.
    ci_lower, ci_upper : ndarray of shape (n_nodes,)
        The 95% interval of `outcomes.means`, or NaN.
    is_reference : bool
        Whether the samples are reference samples, other than the training set.
    """

    sizes: IntArray
    outcomes: Outcomes
    test_outcomes: Outcomes | None
    ci_lower: FloatArray
    ci_upper: FloatArray
    is_reference: bool


def compute_node_outcomes(tree: Tree, node_indices: IntArray) -> NodeOutcomes | None:
    """Return the outcomes at `node_indices`, or None if `tree` knows no unweighted targets.

    A node's class of interest is the positive class, or without one, the class that it predicts.
    """
    if tree.outputs.is_additive:
        return None
    class_codes = None
    if tree.is_classifier:
        class_codes = tree.outputs.predict_values(node_indices, tree.targets)[:, 0]
        if tree.positive_code is not None:
            class_codes = np.full(len(node_indices), tree.positive_code)
    reference, test = tree.annotations.reference_statistics, tree.annotations.test_statistics
    test_outcomes = _get_sample_outcomes(tree, test, node_indices, class_codes) if test else None
    if reference and reference.values is not None and not reference.is_training:
        # These may include the test samples, so the two are not pooled.
        is_reference, sizes = True, reference.n_node_samples[node_indices]
        outcomes = _get_sample_outcomes(tree, reference, node_indices, class_codes)
    elif training_outcomes := _get_training_outcomes(tree, node_indices, class_codes):
        is_reference, sizes, outcomes = False, training_outcomes.counts, training_outcomes
        if test and test_outcomes:
            sizes, outcomes = sizes + test.n_node_samples[node_indices], outcomes.pool_with(test_outcomes)
    else:
        return None
    if tree.is_classifier:
        interval = compute_wilson_interval(outcomes.positive_counts, outcomes.counts)
    else:
        interval = compute_mean_interval(outcomes.means, outcomes.stds, outcomes.counts)
    return NodeOutcomes(sizes, outcomes, test_outcomes, *interval, is_reference)


def _get_training_outcomes(tree: Tree, node_indices: IntArray, class_codes: IntArray | None) -> Outcomes | None:
    if tree.training.n_node_samples is None:
        return None
    counts = tree.training.n_node_samples[node_indices]
    if class_codes is None:
        moments = compute_target_moments(tree, node_indices)
        return moments and Outcomes(counts, *moments)
    class_counts = compute_class_counts(tree, node_indices)
    return None if class_counts is None else _count_class(class_counts, counts, class_codes)


def _get_sample_outcomes(
    tree: Tree, statistics: SampleStatistics, node_indices: IntArray, class_codes: IntArray | None
) -> Outcomes:
    assert statistics.values is not None
    values = statistics.values[node_indices]
    is_known: BoolArray = statistics.has_targets(node_indices) & np.isfinite(values[:, 0])
    counts = np.where(is_known, statistics.n_node_samples[node_indices], 0)
    if class_codes is None:
        stds = np.full(len(counts), np.nan) if statistics.target_std is None else statistics.target_std[node_indices]
        return Outcomes(counts, np.where(is_known, values[:, 0], 0), stds)
    if statistics is not tree.annotations.test_statistics:
        # Reference samples may lack a target.
        counts = values[:, tree.output_slices[0]].sum(axis=1).astype(np.intp)
    return _count_class(values, counts, class_codes)


def _count_class(class_counts: Array, counts: IntArray, class_codes: IntArray) -> Outcomes:
    rates = class_counts[np.arange(len(counts)), class_codes] / np.maximum(counts, 1)
    return Outcomes(counts, rates, np.sqrt(rates * (1 - rates)))
