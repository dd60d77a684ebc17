"""The loss that each node of a tree would incur as a leaf."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.tree.outputs import MEDIAN
from treeviz.tree.tree import Tree

# Maps each sample's node index and targets to its loss, averaged over the targets.
LossFunction = Callable[[IntArray, FloatArray], FloatArray]


def make_error_loss(tree: Tree) -> LossFunction:
    """Return the zero-one loss of `tree`, or the absolute or squared error that its node values minimize."""
    predictions = tree.outputs.predict_values(np.arange(tree.n_nodes), tree.targets)
    if tree.is_classifier:
        return lambda nodes, y: (predictions[nodes] != y).mean(axis=1)
    exponent = 1 if tree.outputs.statistic == MEDIAN else 2
    return lambda nodes, y: (np.abs(predictions[nodes] - y) ** exponent).mean(axis=1)


def make_scoring_loss(tree: Tree) -> LossFunction:
    """Return the log loss if `tree` is a classifier, and the result of `make_error_loss` otherwise.

    Unlike the error rate, log loss rewards a split that changes the class probabilities but not the majority class.
    Each node gets one pseudo-sample with the root's distribution, so that the loss of a pure leaf is finite.
    """
    if not tree.is_classifier:
        return make_error_loss(tree)
    assert tree.training.n_node_samples is not None
    probabilities, n_node_samples = tree.outputs.values, tree.training.n_node_samples[:, None]
    prior = np.maximum(probabilities[0], 1 / (n_node_samples[0] + 1))
    class_losses = -np.log((probabilities * n_node_samples + prior) / (n_node_samples + 1))
    target_offsets = [output_slice.start for output_slice in tree.output_slices]
    return lambda nodes, y: class_losses[nodes[:, None], y.astype(np.intp) + target_offsets].mean(axis=1)


def use_scoring_impurity(tree: Tree) -> Tree:
    """Return `tree` with the impurity that corresponds to `make_scoring_loss`: entropy for a classifier.

    Cost-complexity pruning by Gini impurity removes the splits between low probabilities, such as 1% and 5%, first.
    """
    if not tree.is_classifier:
        return tree
    probabilities = tree.outputs.values
    entropy = -(probabilities * np.log(np.where(probabilities > 0, probabilities, 1))).sum(axis=1)
    return tree.replace_unchecked(training=replace(tree.training, impurity=entropy))


def use_error_impurity(tree: Tree) -> Tree:
    """Return the single-target classifier `tree` with each node's training error rate as its impurity."""
    return tree.replace_unchecked(training=replace(tree.training, impurity=1 - tree.outputs.values.max(axis=1)))


def use_ranking_impurity(tree: Tree) -> Tree:
    """Return the two-class `tree` with an impurity for pruning by ROC AUC.

    A split's decrease is the weight of the positive samples that its children hold in excess of its own rate, scaled
    so that at the root it is twice the increase in AUC. It is linear in the difference between the rates, so unlike
    entropy it prefers a moderate difference between large nodes to an extreme rate in a small one.
    """
    node_weight, parents = tree.training.node_weight, tree.topology.parent[1:]
    assert node_weight is not None
    rates, weight_fractions = tree.outputs.values[:, 1], node_weight / node_weight[0]
    excess_weights = weight_fractions[1:] * np.maximum(rates[1:] - rates[parents], 0)
    decreases = np.bincount(parents, excess_weights / (rates[0] * (1 - rates[0])), tree.n_nodes)
    impurity = tree.topology.compute_subtree_sums(decreases) / weight_fractions
    return tree.replace_unchecked(training=replace(tree.training, impurity=impurity))


def compute_node_losses(
    tree: Tree, loss_function: LossFunction, leaves: IntArray, y: FloatArray, sample_weight: FloatArray | None
) -> FloatArray:
    """Sum the losses of the samples that pass through each node, as predicted by that node.

    Parameters
    ----------
    tree : Tree
        The tree that routed the samples.
    loss_function : LossFunction
        The loss of one sample.
    leaves, y, sample_weight : ndarray
        Each sample's leaf index, targets and weight. `sample_weight` may be None.

    Returns
    -------
    ndarray of shape (2, n_nodes)
        The sums of the weighted losses, and the sums of their squares.
    """
    sums = np.zeros((2, tree.n_nodes))
    weights = np.ones(len(leaves)) if sample_weight is None else sample_weight
    nodes = leaves
    while len(nodes):
        sample_losses = loss_function(nodes, y) * weights
        sums[0] += np.bincount(nodes, sample_losses, tree.n_nodes)
        sums[1] += np.bincount(nodes, sample_losses * sample_losses, tree.n_nodes)
        below_root = np.flatnonzero(nodes)
        nodes = tree.topology.parent[nodes[below_root]]
        y, weights = y[below_root], weights[below_root]
    return sums
