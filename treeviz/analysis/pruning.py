"""Prunes a tree from any source. The remaining nodes keep their ids and statistics."""

import heapq
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray
from treeviz.analysis.aggregates import compute_split_gains
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.tree.tree import Tree

# One step of cost-complexity pruning: its alpha, the index of the node that becomes a leaf, the increase in total
# impurity, and the number of leaves removed.
PruningStep = tuple[float, int, float, int]


class PruningPath(NamedTuple):
    """The subtrees that cost-complexity pruning produces, from the whole tree to its root.

    Attributes
    ----------
    ccp_alphas : ndarray of float
        The smallest alpha that produces each subtree.
    impurities : ndarray of float
        The weighted mean impurity of each subtree's leaves.
    n_leaves : ndarray of int
        The size of each subtree.
    """

    ccp_alphas: FloatArray
    impurities: FloatArray
    n_leaves: IntArray


def collapse_nodes(tree: Tree, is_collapsed: BoolArray) -> Tree:
    """Return the subtree of `tree` in which the nodes where `is_collapsed` is true are leaves."""
    is_retained = np.ones(tree.n_nodes, bool)
    for level in tree.topology.levels[1:]:
        parents = tree.topology.parent[level]
        is_retained[level] = is_retained[parents] & ~is_collapsed[parents]
    return tree.take_nodes(np.flatnonzero(is_retained), is_collapsed[is_retained])


def prune_nodes(tree: Tree, is_collapsed: BoolArray) -> Tree:
    """Collapse `tree` where `is_collapsed` is true, and record it as `Tree.unpruned`. Its scores no longer apply."""
    if not (is_collapsed & (tree.topology.n_children > 0)).any():
        return tree
    unpruned = tree.unpruned or tree.with_annotations(diagnostics=None).with_metadata(scores=())
    return replace(collapse_nodes(tree, is_collapsed), unpruned=unpruned).with_metadata(scores=())


def apply_pruning_from(unpruned_tree: Tree, pruned_tree: Tree) -> Tree:
    """Prune `unpruned_tree` to the nodes that `pruned_tree` has."""
    leaf_ids = pruned_tree.topology.ids[pruned_tree.topology.n_children == 0]
    return prune_nodes(unpruned_tree, np.isin(unpruned_tree.topology.ids, leaf_ids))


def compute_impurity_decreases(tree: Tree) -> FloatArray:
    """Return the gain of each node of `tree`, multiplied by its fraction of the total weight. It is 0 at a leaf."""
    split_nodes = np.flatnonzero(tree.topology.n_children)
    node_weight = tree.training.node_weight
    gain = compute_split_gains(tree, split_nodes)
    if gain is None or node_weight is None or tree.training.impurity is None:
        raise TreevizError(
            "Cost-complexity pruning requires node impurities, which this tree does not store. "
            f"Use {format_parameter('prune', 'reduced_error')} with validation samples instead."
        )
    decreases = np.zeros(tree.n_nodes)
    decreases[split_nodes] = gain * node_weight[split_nodes] / node_weight[0]
    return decreases


def compute_weakest_links(tree: Tree) -> list[PruningStep]:
    """Return the steps of cost-complexity pruning for `tree`, in ascending order of alpha.

    The steps are computed bottom-up. Each split absorbs those steps of its subtree whose alpha is at least its own.
    """
    decreases = compute_impurity_decreases(tree).tolist()
    first_child = tree.topology.first_child.tolist()
    # The steps of each subtree, with negated alphas so that they form a max-heap.
    heaps_by_node: dict[int, list[PruningStep]] = {}
    for node in np.flatnonzero(tree.topology.n_children)[::-1].tolist():
        child_heaps = [heaps_by_node.pop(child, []) for child in range(first_child[node], first_child[node + 1])]
        impurity_increase = decreases[node]
        n_removed_leaves = len(child_heaps) - 1
        # Merge the smaller heaps into the largest.
        child_heaps.sort(key=len)
        heap = child_heaps.pop()
        for step in chain.from_iterable(child_heaps):
            heapq.heappush(heap, step)
        while heap and -heap[0][0] >= impurity_increase / n_removed_leaves:
            _, _, absorbed_increase, n_absorbed_leaves = heapq.heappop(heap)
            impurity_increase += absorbed_increase
            n_removed_leaves += n_absorbed_leaves
        heapq.heappush(heap, (-impurity_increase / n_removed_leaves, node, impurity_increase, n_removed_leaves))
        heaps_by_node[node] = heap
    return [
        (-negated_alpha, node, impurity_increase, n_removed_leaves)
        for negated_alpha, node, impurity_increase, n_removed_leaves in sorted(heaps_by_node.get(0, []), reverse=True)
    ]


def sum_leaves_by_alpha(tree: Tree, node_values: FloatArray, alphas: FloatArray) -> FloatArray:
    """Sum each row of `node_values` over the leaves that `tree` has when pruned at each of the sorted `alphas`."""
    node_steps = np.searchsorted(alphas, compute_node_pruning_alphas(tree))
    return sum_leaves_by_step(tree, node_values, node_steps, len(alphas))


def sum_leaves_by_step(tree: Tree, node_values: FloatArray, node_steps: IntArray, n_steps: int) -> FloatArray:
    """Sum node values over the leaves of each subtree in a pruning sequence.

    Parameters
    ----------
    tree : Tree
        The unpruned tree.
    node_values : ndarray of shape (n_quantities, n_nodes)
        The values to sum.
    node_steps : ndarray of shape (n_nodes,)
        The first step at which each node is a leaf or is removed.
    n_steps : int
        The number of subtrees.

    Returns
    -------
    ndarray of shape (n_quantities, n_steps)
    """
    # A node is a leaf from its own step until its parent's.
    removal_steps = np.append(n_steps, node_steps[tree.topology.parent[1:]])
    changes = [
        np.bincount(node_steps, values, n_steps + 1) - np.bincount(removal_steps, values, n_steps + 1)
        for values in node_values
    ]
    totals: FloatArray = np.cumsum(changes, axis=1)[:, :-1]
    return totals


def compute_node_pruning_alphas(tree: Tree) -> FloatArray:
    """Return the smallest alpha at which each node of `tree` is a leaf or is removed."""
    alphas = np.where(tree.topology.n_children > 0, np.inf, -np.inf)
    for alpha, node, _, _ in compute_weakest_links(tree):
        alphas[node] = alpha
    for level in tree.topology.levels[1:]:
        alphas[level] = np.minimum(alphas[level], alphas[tree.topology.parent[level]])
    return alphas


def prune_by_cost_complexity(tree: Tree, ccp_alpha: float) -> Tree:
    """Apply minimal cost-complexity pruning to `tree`. As in scikit-learn, a `ccp_alpha` of 0 prunes nothing."""
    if not ccp_alpha:
        return tree
    # As a leaf, a node costs alpha plus the impurity decreases of its subtree. The tolerance makes an alpha from the
    # pruning path apply its own step despite rounding error.
    subtree_decreases = tree.topology.compute_subtree_sums(compute_impurity_decreases(tree))
    return prune_to_min_loss(tree, subtree_decreases + ccp_alpha * (1 + 1e-9))


def compute_pruning_path(tree: Tree) -> PruningPath:
    """Compute the cost-complexity pruning path of `tree`."""
    steps = np.array([(0, 0, 0, 0), *compute_weakest_links(tree)], dtype=np.float64)
    alphas, _, impurity_increases, removed_leaf_counts = steps.T
    assert tree.training.impurity is not None
    impurities = np.maximum(tree.training.impurity[0] - impurity_increases.sum() + impurity_increases.cumsum(), 0)
    return PruningPath(alphas, impurities, tree.n_leaves - removed_leaf_counts.cumsum().astype(np.intp))


def prune_to_min_loss(tree: Tree, node_losses: FloatArray) -> Tree:
    """Return the smallest subtree of `tree` that minimizes the sum of `node_losses` over its leaves."""
    min_subtree_losses = node_losses.copy()
    is_collapsed = np.zeros(tree.n_nodes, bool)
    for split_nodes, child_level, child_starts in tree.topology.bottom_up_levels:
        child_losses = np.add.reduceat(min_subtree_losses[child_level], child_starts)
        is_collapsed[split_nodes] = node_losses[split_nodes] <= child_losses * (1 + 1e-12)
        min_subtree_losses[split_nodes] = np.minimum(node_losses[split_nodes], child_losses)
    return prune_nodes(tree, is_collapsed)


def prune_redundant_splits(tree: Tree) -> Tree:
    """Collapse each subtree of `tree` whose nodes all predict the same. No prediction changes."""
    predictions = tree.predict_nodes(np.arange(tree.n_nodes)).reshape(tree.n_nodes, -1)
    differs_from_parent = (predictions != predictions[np.maximum(tree.topology.parent, 0)]).any(axis=1)
    n_differing_nodes = tree.topology.compute_subtree_sums(differs_from_parent.astype(np.intp))
    # A subtree is uniform if at most its own root differs from its parent.
    return prune_nodes(tree, n_differing_nodes == differs_from_parent)
