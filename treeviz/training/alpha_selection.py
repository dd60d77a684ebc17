"""Selects the cost-complexity alpha of the default tree, from the held-out scores of trees grown on folds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray
from treeviz.analysis import losses, pruning
from treeviz.tree.tree import Tree

# The candidate alphas, with 32 per decade. For a loss, they are fractions of the root's impurity.
_RELATIVE_ALPHAS = np.logspace(-6, 1, 7 * 32 + 1)
# The standard deviations, in candidates, of the Gaussian kernels that smooth the held-out loss and ROC AUC.
_LOSS_BANDWIDTH, _AUC_BANDWIDTH = 6, 8

# For readability, each leaf beyond this count must reduce 1 - AUC by this fraction.
_MAX_UNPENALIZED_LEAVES, _AUC_LEAF_PENALTY = 12, 0.004
# The held-out AUC selects alpha only if it exceeds 0.5 by this many standard errors.
_MIN_AUC_Z_SCORE = 3

# A fold's tree has fewer samples than the final tree, so its chance gains are larger and need a larger alpha.
_FOLD_ALPHA_FACTOR = 1.15
# For readability, each leaf must reduce the loss by this fraction of the baseline loss.
_LEAF_PENALTY = 0.0002
# A classifier's alpha is reduced by up to this many candidates (a factor of 2.4), provided that the held-out loss
# rises by at most this fraction of the tree's improvement over the root, and alpha stays above the lower bound.
_MAX_RELAXATION_STEPS, _RELAXATION_TOLERANCE, _MIN_RELAXED_ALPHA = 12, 0.2, 0.001
# A split that the reduced alpha admits must save this much training log loss, in nats. Chance splits save less.
_MIN_RELAXED_GAIN = 2.5


class FoldTree(NamedTuple):
    """An unpruned tree grown on one fold, and the leaf indices, targets and weights of its held-out samples."""

    tree: Tree
    leaves: IntArray
    y: FloatArray
    sample_weight: FloatArray | None

    def sum_losses(self, loss_function: losses.LossFunction) -> FloatArray:
        """Return the sum and the sum of squares of the held-out losses at each node."""
        return losses.compute_node_losses(self.tree, loss_function, self.leaves, self.y, self.sample_weight)


def select_collapsed_nodes(tree: Tree, fold_trees: Sequence[FoldTree], n_samples: int) -> BoolArray:
    """Return whether each node of `tree`, which was grown on `n_samples` samples, is a leaf or is removed."""
    if tree.is_classifier and len(tree.targets) == 1 and tree.targets[0].n_values == 2:
        is_collapsed = _select_by_auc(tree, fold_trees)
        if is_collapsed is not None:
            # A small leaf adds little AUC, even if it corrects the prediction for all its samples.
            return is_collapsed & _select_by_error_rate(tree, fold_trees)
    return _select_by_loss(tree, fold_trees, n_samples)


def compute_min_loss(tree: Tree, fold_trees: Sequence[FoldTree]) -> float:
    """Return the minimum of the smoothed held-out loss of `fold_trees`, over the candidate alphas of `tree`."""
    return float(_smooth_curve(_compute_held_out_losses(tree, fold_trees), _LOSS_BANDWIDTH).min())


def _select_by_auc(tree: Tree, fold_trees: Sequence[FoldTree]) -> BoolArray | None:
    """Select by held-out ROC AUC. Return None if it is undefined, or not significantly above 0.5."""
    class_counts = np.sum([np.bincount(fold.y[:, 0].astype(np.intp), minlength=2) for fold in fold_trees], axis=0)
    discordant_pairs, total_pairs = zip(*map(_count_discordant_pairs, fold_trees))
    if not sum(total_pairs):
        return None
    ranking_errors = _smooth_curve(np.sum(discordant_pairs, axis=0) / sum(total_pairs), _AUC_BANDWIDTH)
    # The standard error of the Mann-Whitney statistic under the null hypothesis.
    standard_error = np.sqrt((1 / class_counts).sum() / 12)
    if 0.5 - ranking_errors.min() < _MIN_AUC_Z_SCORE * standard_error:
        return None
    node_steps = _compute_node_steps(losses.use_ranking_impurity(tree), _RELATIVE_ALPHAS)
    n_penalized_leaves = np.maximum(_count_leaves(tree, node_steps) - _MAX_UNPENALIZED_LEAVES, 0)
    return node_steps <= int(np.argmin(ranking_errors * (1 + _AUC_LEAF_PENALTY * n_penalized_leaves)))


def _count_discordant_pairs(fold: FoldTree) -> tuple[FloatArray, float]:
    """Return the weight of the misordered positive-negative pairs at each alpha, and the weight of all such pairs.

    A tie counts as half, so their ratio is 1 - AUC.
    """
    tree = fold.tree
    weights = np.ones(len(fold.y)) if fold.sample_weight is None else fold.sample_weight
    class_weights = [
        tree.topology.compute_subtree_sums(np.bincount(fold.leaves, weights * (fold.y[:, 0] == code), tree.n_nodes))
        for code in (0, 1)
    ]
    node_steps = _compute_node_steps(losses.use_ranking_impurity(tree), _RELATIVE_ALPHAS)
    # A node is a leaf from its own step until its parent's.
    steps = np.arange(len(_RELATIVE_ALPHAS))[:, None]
    is_leaf = (node_steps <= steps) & (steps < np.append(len(steps), node_steps[tree.topology.parent[1:]]))
    order = np.argsort(tree.outputs.values[:, 1])
    _, tie_starts = np.unique(tree.outputs.values[order, 1], return_index=True)
    negatives, positives = (
        np.add.reduceat(is_leaf[:, order] * node_weights[order], tie_starts, axis=1) for node_weights in class_weights
    )
    discordant_pairs = (negatives * (positives.cumsum(axis=1) - positives / 2)).sum(axis=1)
    return discordant_pairs, float(class_weights[0][0] * class_weights[1][0])


def _select_by_error_rate(tree: Tree, fold_trees: Sequence[FoldTree]) -> BoolArray:
    """Select the smallest subtree whose held-out error rate is within half a standard error of the minimum."""
    sums = np.zeros((2, len(_RELATIVE_ALPHAS)))
    for fold in fold_trees:
        node_losses = fold.sum_losses(losses.make_error_loss(fold.tree))
        sums += pruning.sum_leaves_by_alpha(losses.use_error_impurity(fold.tree), node_losses, _RELATIVE_ALPHAS)
    errors = _smooth_curve(sums[0], _LOSS_BANDWIDTH)
    best_index = errors.argmin()
    n_held_out = sum(len(fold.y) for fold in fold_trees)
    standard_error = np.sqrt(max(sums[1, best_index] - sums[0, best_index] ** 2 / n_held_out, 0))
    index = int(np.flatnonzero(errors <= errors[best_index] + standard_error / 2)[-1])
    return _compute_node_steps(losses.use_error_impurity(tree), _RELATIVE_ALPHAS) <= index


def _select_by_loss(tree: Tree, fold_trees: Sequence[FoldTree], n_samples: int) -> BoolArray:
    """Select by the held-out `losses.make_scoring_loss`. A classifier's alpha is then reduced, within a tolerance."""
    root_impurity = _compute_root_impurity(tree)
    alphas = root_impurity * _RELATIVE_ALPHAS
    node_steps = _compute_node_steps(losses.use_scoring_impurity(tree), alphas)
    leaf_counts = _count_leaves(tree, node_steps)
    held_out_losses = _compute_held_out_losses(tree, fold_trees)
    smoothed_losses = _smooth_curve(held_out_losses, _LOSS_BANDWIDTH)
    baseline_loss = held_out_losses[-1]
    index = int(np.argmin(smoothed_losses + _LEAF_PENALTY * baseline_loss * leaf_counts))
    if tree.is_classifier and leaf_counts[index] > 1:
        # Samples in one leaf are tied, so the best ranking of samples needs more leaves than the best log loss does.
        max_loss = smoothed_losses[index] + _RELAXATION_TOLERANCE * (baseline_loss - smoothed_losses[index])
        min_alpha = max(_MIN_RELAXED_ALPHA * root_impurity, _MIN_RELAXED_GAIN / n_samples)
        min_index = max(index - _MAX_RELAXATION_STEPS, int(np.searchsorted(alphas, min_alpha)))
        while index > min_index and smoothed_losses[index - 1] <= max_loss:
            index -= 1
    return node_steps <= index


def _compute_held_out_losses(tree: Tree, fold_trees: Sequence[FoldTree]) -> FloatArray:
    """Return the held-out scoring loss that is expected of `tree` at each candidate alpha."""
    alphas = _FOLD_ALPHA_FACTOR * (_compute_root_impurity(tree) * _RELATIVE_ALPHAS)
    loss_sums = np.zeros(len(alphas))
    for fold in fold_trees:
        node_losses = fold.sum_losses(losses.make_scoring_loss(fold.tree))
        loss_sums += pruning.sum_leaves_by_alpha(losses.use_scoring_impurity(fold.tree), node_losses, alphas)[0]
    return loss_sums


def _compute_root_impurity(tree: Tree) -> float:
    impurity = losses.use_scoring_impurity(tree).training.impurity
    assert impurity is not None
    return float(impurity[0])


def _compute_node_steps(tree: Tree, alphas: FloatArray) -> IntArray:
    """Return the index of the first of `alphas` at which each node of `tree` is a leaf or is removed."""
    return np.searchsorted(alphas, pruning.compute_node_pruning_alphas(tree))


def _count_leaves(tree: Tree, node_steps: IntArray) -> FloatArray:
    """Return the leaf count of `tree` at each candidate alpha."""
    return pruning.sum_leaves_by_step(tree, np.ones((1, tree.n_nodes)), node_steps, len(_RELATIVE_ALPHAS)).ravel()


def _smooth_curve(values: FloatArray, bandwidth: int) -> FloatArray:
    """Average over neighboring alphas, because the optimum of the raw curve is mostly noise."""
    radius = 3 * bandwidth
    kernel = np.exp(-((np.arange(-radius, radius + 1) / bandwidth) ** 2) / 2)
    return np.convolve(np.pad(values, radius, mode="edge"), kernel / kernel.sum(), mode="valid")
