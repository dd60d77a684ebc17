"""Per-node statistics, derived from the model or aggregated from reference samples."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray, concatenate_ranges
from treeviz.analysis.constrained import recover_class_counts
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.integer_features import mark_integer_features
from treeviz.tabular.value_ranges import mark_value_ranges
from treeviz.tree.outputs import CLASS_FRACTION, MEAN, MEDIAN
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.thresholds import compute_display_thresholds, refine_display_thresholds
from treeviz.tree.tree import Tree


def compute_split_gains(tree: Tree, split_nodes: IntArray) -> FloatArray | None:
    """Return the impurity of each of `split_nodes`, minus the weighted mean impurity of its children.

    If `tree` has no impurities, return its stored gains, or None if it has none either.
    """
    impurity, node_weight = tree.training.impurity, tree.training.node_weight
    if impurity is None or node_weight is None:
        return None if tree.training.gain is None else tree.training.gain[split_nodes]
    n_children = tree.topology.n_children[split_nodes]
    children = concatenate_ranges(tree.topology.first_child[split_nodes], n_children)
    split_indices = np.repeat(np.arange(len(split_nodes)), n_children)
    child_impurity_sums = np.bincount(split_indices, impurity[children] * node_weight[children], len(split_nodes))
    parent_impurity, parent_weight = impurity[split_nodes], node_weight[split_nodes]
    gain: FloatArray = parent_impurity - child_impurity_sums / np.where(parent_weight > 0, parent_weight, 1)
    return np.where(gain > 1e-12 * parent_impurity, gain, 0.0)


def compute_class_counts(tree: Tree, node_indices: IntArray) -> IntArray | None:
    """Return the unweighted training class counts at `node_indices`, or None if `tree` does not determine them."""
    reference, training = tree.annotations.reference_statistics, tree.training
    if tree.is_classifier and reference and reference.is_training and reference.values is not None:
        return reference.values[node_indices].astype(np.intp)
    is_unweighted = training.weighted_n_node_samples is None
    if tree.outputs.statistic == CLASS_FRACTION and is_unweighted and training.n_node_samples is not None:
        unrounded_counts = tree.outputs.values[node_indices] * training.n_node_samples[node_indices, None]
        counts: IntArray = np.rint(unrounded_counts).astype(np.intp)
        return counts
    recovered_counts = recover_class_counts(tree) if tree.outputs.is_constrained and tree.is_classifier else None
    return None if recovered_counts is None else recovered_counts[node_indices]


def compute_target_moments(tree: Tree, node_indices: IntArray) -> tuple[FloatArray, FloatArray] | None:
    """Return the unweighted training mean and standard deviation of the first regression target at `node_indices`.

    Return None if `tree` does not determine them.
    """
    reference, training = tree.annotations.reference_statistics, tree.training
    if reference and reference.is_training and reference.values is not None and reference.target_std is not None:
        return reference.values[node_indices, 0], reference.target_std[node_indices]
    is_plain_mean = tree.outputs.statistic == MEAN and training.weighted_n_node_samples is None
    if is_plain_mean and training.impurity is not None and training.impurity_name == "MSE" and len(tree.targets) == 1:
        return tree.outputs.values[node_indices, 0], np.sqrt(training.impurity[node_indices])
    return None


class LeafAggregates(NamedTuple):
    """Samples routed to leaves. An entry is one sample in memory, or one group of samples from a database.

    Attributes
    ----------
    leaves : ndarray of shape (n_entries,)
        The node index of each entry's leaf.
    y : ndarray of shape (n_entries, n_targets) or None
        Class codes or values. For a group of regression samples, their mean.
    counts : ndarray of shape (n_entries,) or None
        The number of samples in each group.
    variances : ndarray of shape (n_entries,) or None
        The variance of the first target within each group of regression samples.
    mean_absolute_error : float or None
        The mean absolute error of the first target over all groups.
    """

    leaves: IntArray
    y: FloatArray | None
    counts: IntArray | None = None
    variances: FloatArray | None = None
    mean_absolute_error: float | None = None

    def count_node_samples(self, tree: Tree) -> IntArray:
        """Return the number of samples that reach each node of `tree`."""
        return _count_node_samples(tree, self.leaves, self.counts)


def _count_node_samples(tree: Tree, leaves: IntArray, counts: IntArray | None = None) -> IntArray:
    leaf_counts = np.bincount(leaves, counts, tree.n_nodes).astype(np.intp, copy=False)
    return tree.topology.compute_subtree_sums(leaf_counts)


def attach_reference_samples(
    tree: Tree,
    X: Array,
    y: FloatArray | None,
    leaves: IntArray | None = None,
    is_training: bool = False,
    X_boundary: Array | None = None,
) -> Tree:
    """Annotate a tree with the statistics of samples in memory.

    Parameters
    ----------
    tree : Tree
        The tree to copy.
    X, y : ndarray
        Encoded samples, and their targets or None.
    leaves : ndarray of int, optional
        The leaf of each sample, if already known.
    is_training : bool, default=False
        Whether these are known to be the training samples. If not, that is inferred.
    X_boundary : ndarray, optional
        A superset of `X` that the display thresholds must route correctly.

    Returns
    -------
    Tree
    """
    if leaves is None:
        leaves = tree.router.route_samples(X)
    if X_boundary is None:
        X_boundary = X
    return attach_reference_aggregates(tree, LeafAggregates(leaves, y), X_boundary, is_training)


def attach_reference_aggregates(
    tree: Tree, aggregates: LeafAggregates, X_boundary: Array, is_training: bool = False
) -> Tree:
    """Annotate a tree with reference statistics and display thresholds.

    Parameters
    ----------
    tree : Tree
        The tree to copy.
    aggregates : LeafAggregates
        The routed samples.
    X_boundary : ndarray of shape (n_values, n_features)
        For each feature, at least the values adjacent to its thresholds, and any missing or unseen value.
    is_training : bool, default=False
        Whether these are known to be the training samples. If not, that is inferred.

    Returns
    -------
    Tree
    """
    n_node_samples = aggregates.count_node_samples(tree)
    y = aggregates.y
    # Unweighted class fractions and means already describe the training samples, so those need no second copy.
    has_plain_values = (
        tree.outputs.statistic in (CLASS_FRACTION, MEAN) and tree.training.weighted_n_node_samples is None
    )
    values = None
    if y is not None and not (is_training and has_plain_values):
        values = _aggregate_targets(tree, aggregates, y)
    if not is_training and not tree.outputs.is_additive and _matches_training_counts(tree, n_node_samples):
        is_training = values is None or _matches_training_values(tree, values, aggregates)
        if is_training and has_plain_values:
            values = None

    target_std = _compute_target_std(tree, aggregates, values)
    if values is not None and y is not None and not is_training and tree.model_targets[0].classes is None:
        # Redaction sees only sample counts, so a mean of too few known targets among enough samples is dropped here.
        known_counts = np.where(np.isnan(y[:, 0]), 0, 1 if aggregates.counts is None else aggregates.counts)
        n_known_targets = _count_node_samples(tree, aggregates.leaves, known_counts)
        has_few_targets = (n_known_targets < MIN_GROUP_SIZE) & (n_node_samples >= MIN_GROUP_SIZE)
        values = np.where(has_few_targets[:, None], np.inf, values)
        if target_std is not None:
            target_std = np.where(has_few_targets, 0.0, target_std)
    tree = _record_feature_values(tree, X_boundary, n_node_samples, tree.annotations.test_statistics is not None)
    return tree.with_annotations(reference_statistics=SampleStatistics(n_node_samples, values, is_training, target_std))


def _record_feature_values(tree: Tree, X: Array, n_node_samples: IntArray, has_other_samples: bool) -> Tree:
    """Return `tree` with features and display thresholds that hold for the values in `X`.

    With `has_other_samples`, they continue to hold for the samples that were attached before.
    """
    # A tree file from before version 4 does not say whether its samples were integers.
    indices = [
        index for index in tree.used_features if not has_other_samples or tree.features[index].is_integer is not None
    ]
    features = list(mark_integer_features(tree.features, X, indices))
    if n_node_samples[0] >= MIN_GROUP_SIZE:
        features = list(mark_value_ranges(features, X, indices))
    has_any_missing = bool(X.size and np.isnan(X.min()))
    for index in tree.used_features:
        feature, values = features[index], X[:, index]
        has_missing = feature.has_missing or (has_any_missing and bool(np.isnan(values).any()))
        has_unseen = has_other_samples and feature.has_unseen
        if feature.categories is not None and not has_unseen:
            has_unseen = not tree.is_trained or feature.has_unlisted_categories or bool((values == UNSEEN_CODE).any())
        features[index] = feature.replace_unchecked(has_missing=has_missing, has_unseen=has_unseen)
    if has_other_samples:
        display_thresholds = refine_display_thresholds(tree, X)
    else:
        display_thresholds = compute_display_thresholds(tree, X, n_node_samples)
    return replace(tree, features=tuple(features)).with_annotations(display_threshold=display_thresholds)


def is_training_data(tree: Tree, aggregates: LeafAggregates) -> bool:
    """Return whether `aggregates` reproduces the training statistics of `tree`."""
    if tree.outputs.is_additive or not has_training_node_counts(tree, aggregates.leaves, aggregates.counts):
        return False
    # The values of a weighted tree cannot be reproduced from the targets, so matching counts must suffice.
    if aggregates.y is None or tree.training.weighted_n_node_samples is not None:
        return True
    return _matches_training_values(tree, _aggregate_targets(tree, aggregates, aggregates.y), aggregates)


def has_training_node_counts(tree: Tree, leaves: IntArray, counts: IntArray | None = None) -> bool:
    """Return whether `leaves`, each repeated `counts` times, gives every node of `tree` its training sample count."""
    return _matches_training_counts(tree, _count_node_samples(tree, leaves, counts))


def attach_test_samples(tree: Tree, X: Array, y: FloatArray) -> Tree:
    """Return `tree` with the statistics of the encoded test samples `X` and their targets `y`."""
    return attach_test_aggregates(tree, LeafAggregates(tree.router.route_samples(X), y), X)


def attach_test_aggregates(tree: Tree, aggregates: LeafAggregates, X_boundary: Array) -> Tree:
    """Return `tree` with the statistics of the test samples in `aggregates`, which must have targets.

    `X_boundary` is as in `attach_reference_aggregates`.
    """
    assert aggregates.y is not None
    values = _aggregate_targets(tree, aggregates, aggregates.y)
    target_std = _compute_target_std(tree, aggregates, values)
    statistics = SampleStatistics(aggregates.count_node_samples(tree), values, is_training=False, target_std=target_std)
    has_other_samples = tree.annotations.reference_statistics is not None
    tree = _record_feature_values(tree, X_boundary, statistics.n_node_samples, has_other_samples)
    return tree.with_annotations(test_statistics=statistics)


def _compute_target_std(tree: Tree, aggregates: LeafAggregates, means: FloatArray | None) -> FloatArray | None:
    """Return the standard deviation of the first regression target in each node."""
    if tree.model_targets[0].classes or aggregates.y is None or means is None or not np.isfinite(means[0]).all():
        return None
    # Centering on the root's mean preserves a small variance around a large mean.
    root_mean = means[0, 0]
    squares = np.square(aggregates.y[:, :1] - root_mean)
    if aggregates.variances is not None:
        squares = squares + aggregates.variances[:, None]
    mean_squares = _aggregate_targets(tree, aggregates, squares)[:, 0]
    with np.errstate(invalid="ignore"):
        variance = np.maximum(mean_squares - np.square(means[:, 0] - root_mean), 0)
        target_std: FloatArray = np.nan_to_num(np.sqrt(variance))
    return target_std


def _matches_training_counts(tree: Tree, n_node_samples: IntArray) -> bool:
    training_counts = tree.training.n_node_samples
    return training_counts is not None and np.array_equal(n_node_samples, training_counts)


def _matches_training_values(tree: Tree, values: FloatArray, aggregates: LeafAggregates) -> bool:
    """Return whether the class counts or means in `values` account for the tree's node values."""
    outputs, training = tree.outputs, tree.training
    node_weight = training.node_weight
    if outputs.statistic == CLASS_FRACTION and node_weight is not None:
        weighted_counts = outputs.values * node_weight[:, None]
        # Class weights can be inferred from the root. Sample weights cannot, so such samples never match.
        class_weight = 1 if training.weighted_n_node_samples is None else weighted_counts[0] / np.maximum(values[0], 1)
        return bool(np.allclose(values * class_weight, weighted_counts, rtol=1e-6, atol=1e-9 * node_weight[0]))
    if outputs.is_constrained and tree.is_classifier:
        recovered_counts = recover_class_counts(tree)
        if recovered_counts is not None:
            return np.array_equal(values, recovered_counts)
    if outputs.statistic == MEDIAN and training.impurity is not None and aggregates.y is not None:
        absolute_error = aggregates.mean_absolute_error
        if absolute_error is None:
            absolute_error = float(np.abs(aggregates.y - outputs.values[aggregates.leaves]).mean())
        training_error = np.average(training.impurity[aggregates.leaves], weights=aggregates.counts)
        return bool(np.isclose(absolute_error, training_error, atol=0))
    return bool(np.allclose(values, outputs.values, rtol=1e-9, atol=1e-9 * np.abs(outputs.values).max()))


def _aggregate_targets(tree: Tree, aggregates: LeafAggregates, y: FloatArray) -> FloatArray:
    """Return the class counts or means of `y` in each node. Missing targets are skipped; an empty mean is infinite."""
    compute_subtree_sums = tree.topology.compute_subtree_sums
    values_by_target = []
    for target, target_y in zip(tree.model_targets, y.T):
        # A test sample may have a class that the tree lacks. It counts as a sample, but in no class.
        is_known = ~np.isnan(target_y) if target.classes is None else target_y < target.n_values
        leaves, known_y = aggregates.leaves[is_known], target_y[is_known]
        counts = None if aggregates.counts is None else aggregates.counts[is_known]
        if target.classes is None:
            node_counts = compute_subtree_sums(np.bincount(leaves, counts, tree.n_nodes))
            leaf_sums = np.bincount(leaves, known_y if counts is None else known_y * counts, tree.n_nodes).astype(float)
            means = np.where(node_counts > 0, compute_subtree_sums(leaf_sums) / np.maximum(node_counts, 1), np.inf)
            values_by_target.append(means[:, None])
        else:
            n_classes = target.n_values
            leaf_counts = np.bincount(leaves * n_classes + known_y.astype(np.intp), counts, tree.n_nodes * n_classes)
            values_by_target.append(compute_subtree_sums(leaf_counts.reshape(-1, n_classes)))
    return np.hstack(values_by_target).astype(np.float64)
