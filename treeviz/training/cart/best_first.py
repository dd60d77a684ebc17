"""Implements `max_leaf_nodes`: derives the tree of best-first growth from a tree that is grown breadth-first."""

import heapq
from dataclasses import replace

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray, round_significant
from treeviz.analysis.pruning import collapse_nodes, compute_impurity_decreases
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree


class BestFirstFilter:
    """Stops breadth-first growth at the splits that best-first growth cannot reach.

    Best-first growth makes a split only after all its ancestors. The split's *priority* is therefore the minimum
    impurity decrease on its path, and only the ``max_leaf_nodes - 1`` highest priorities can be reached.

    Parameters
    ----------
    max_leaf_nodes : int or None
        The leaf limit of a binary tree. None disables the filter.
    """

    def __init__(self, max_leaf_nodes: int | None) -> None:
        self._max_splits = max_leaf_nodes - 1 if max_leaf_nodes else None
        # The highest priorities so far, in ascending order.
        self._top_priorities: FloatArray = np.empty(0)
        self._node_priorities: FloatArray = np.full(1, np.inf)
        self._depth = 0

    def select_expandable_nodes(self, frontier_nodes: IntArray, impurity_decrease: FloatArray) -> BoolArray:
        """Return whether each of a level's `frontier_nodes` may split. `impurity_decrease` is -1 for no split."""
        self._node_priorities = np.minimum(self._node_priorities[frontier_nodes], impurity_decrease)
        if not self._max_splits:
            return np.ones(len(frontier_nodes), bool)
        self._depth += 1
        self._top_priorities = np.sort(np.append(self._top_priorities, self._node_priorities))[-self._max_splits :]
        is_full = len(self._top_priorities) == self._max_splits
        min_priority = self._top_priorities[0] * (1 - 1e-6) if is_full else -np.inf
        is_expandable: BoolArray = (self._node_priorities >= min_priority) & (self._depth <= self._max_splits)
        return is_expandable

    def propagate_to_children(self, parent_indices: IntArray) -> None:
        """Advance to the next level, whose nodes have the parents at `parent_indices` in the last frontier."""
        self._node_priorities = self._node_priorities[parent_indices]


def select_best_first_splits(tree: Tree, max_leaf_nodes: int) -> Tree:
    """Return the subtree of `tree` that best-first growth to `max_leaf_nodes` leaves produces.

    As in scikit-learn, node ids follow the order of creation. In a tie, the node with the lower id is split first.
    """
    # Rounding makes decreases that differ only by floating-point error tie.
    decreases = round_significant(compute_impurity_decreases(tree), 9).tolist()
    first_child = tree.topology.first_child.tolist()
    node_ids = np.zeros(tree.n_nodes, np.intp)
    is_leaf = np.ones(tree.n_nodes, bool)
    # An entry is (-impurity decrease, node id, node index).
    heap = [(0.0, 0, 0)]
    n_nodes = n_leaves = 1
    while heap and n_leaves < max_leaf_nodes:
        _, _, node = heapq.heappop(heap)
        children = range(first_child[node], first_child[node + 1])
        if children and n_leaves + len(children) - 1 <= max_leaf_nodes:
            is_leaf[node] = False
            n_leaves += len(children) - 1
            for child in children:
                node_ids[child] = n_nodes
                heapq.heappush(heap, (-decreases[child], n_nodes, child))
                n_nodes += 1

    # With node indices as temporary ids, the subtree's ids identify the nodes that remain.
    indexed_tree = replace(tree, topology=Topology(tree.topology.n_children, np.arange(tree.n_nodes)))
    subtree = collapse_nodes(indexed_tree, is_leaf)
    return replace(subtree, topology=Topology(subtree.topology.n_children, node_ids[subtree.topology.ids]))
