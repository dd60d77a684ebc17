"""The parent and child structure of a tree.

Nodes are in breadth-first order, so the number of children of each node determines the structure. Siblings are
consecutive, and every level of a subtree is a slice. A cycle cannot be represented, and no traversal needs recursion.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, IntArray
from treeviz.exceptions import InvalidModelError
from treeviz.tree.validation import freeze_node_arrays, require_invariant

# For a level of up to this many nodes, a Python loop is faster than NumPy calls.
_MAX_LOOP_LEVEL_SIZE = 8
_NOT_A_TREE = "the nodes do not form one tree"


class Topology:
    """The parent and child indices of a tree, and its node ids.

    Parameters
    ----------
    n_children : ndarray of int
        The number of children of each node, in breadth-first order.
    ids : ndarray of int, optional
        The source model's number for each node. By default, its rank in preorder.

    Attributes
    ----------
    first_child : ndarray of shape (n_nodes + 1,)
        The children of node i are ``first_child[i]:first_child[i + 1]``.
    parent : ndarray of int
        The parent of each node; -1 at the root.
    levels : list of slice
        The nodes at each depth.
    n_leaves : int
        The number of nodes without children.
    """

    def __init__(self, n_children: IntArray, ids: IntArray | None = None) -> None:
        n_nodes = len(n_children)
        require_invariant(n_nodes and n_children.min() >= 0 and n_children.max() < n_nodes, _NOT_A_TREE)
        self.n_children = n_children
        self.first_child: IntArray = np.concatenate([[1], 1 + np.cumsum(n_children)])
        require_invariant(self.first_child[-1] == n_nodes, _NOT_A_TREE)
        require_invariant((self.first_child[:-1] > np.arange(n_nodes)).all(), _NOT_A_TREE)
        self.parent: IntArray = np.concatenate([[-1], np.repeat(np.arange(n_nodes), n_children)])
        self.levels = [slice(start, stop) for start, stop in self.iter_subtree_levels(0)]
        self.n_leaves = n_nodes - int(np.count_nonzero(n_children))
        self._ids = ids

    def __len__(self) -> int:
        return len(self.n_children)

    @property
    def ids(self) -> IntArray:
        """The id of each node."""
        return self.preorder_rank if self._ids is None else self._ids

    def take_nodes(self, node_indices: IntArray, is_leaf: BoolArray) -> "Topology":
        """Return the topology of `node_indices`, childless where `is_leaf` (one entry per index) is true."""
        return Topology(np.where(is_leaf, 0, self.n_children[node_indices]), self.ids[node_indices])

    def validate_arrays(self) -> None:
        """Raise TreevizError unless every split has several children and the ids are valid, and make both read-only."""
        freeze_node_arrays(len(self), self.n_children, self.ids)
        require_invariant((self.n_children != 1).all(), "a node has a single child")
        sorted_ids = np.sort(self.ids)
        require_invariant(sorted_ids[0] >= 0 and np.diff(sorted_ids).all(), "node ids are negative or not unique")

    def iter_subtree_levels(self, node: int) -> Iterator[tuple[int, int]]:
        """Yield the start and stop index of each level of the subtree at `node`, from `node` down."""
        start, stop = node, node + 1
        while start < stop:
            yield start, stop
            start, stop = self.first_child.item(start), self.first_child.item(stop)

    def count_descendants(self, nodes: IntArray) -> IntArray:
        """Return the number of descendants of each of `nodes`."""
        subtree_sizes = (sum(stop - start for start, stop in self.iter_subtree_levels(node)) for node in nodes.tolist())
        return np.fromiter(subtree_sizes, np.intp, len(nodes)) - 1

    def include_ancestors(self, nodes: IntArray) -> IntArray:
        """Return the sorted indices of `nodes`, their ancestors and the root."""
        visited = {0}
        for node in nodes.tolist():
            while node not in visited:
                visited.add(node)
                node = self.parent.item(node)
        return np.array(sorted(visited))

    def get_child_positions(self, nodes: IntArray) -> IntArray:
        """Return the position of each of `nodes` among its siblings. It is undefined for the root."""
        return nodes - self.first_child[self.parent[nodes]]

    @cached_property
    def bottom_up_levels(self) -> list[tuple[IntArray, slice, IntArray]]:
        """Per level, from the bottom: its split nodes, the next level, and their first children's offsets in that."""
        split_nodes = np.flatnonzero(self.n_children)
        level_starts = np.array([level.start for level in self.levels])
        child_level_starts = level_starts[level_starts.searchsorted(split_nodes, side="right")]
        child_offsets = self.first_child[split_nodes] - child_level_starts
        split_ranges = pairwise(split_nodes.searchsorted(level_starts).tolist())
        top_down_levels = [
            (split_nodes[start:stop], child_level, child_offsets[start:stop])
            for child_level, (start, stop) in zip(self.levels[1:], split_ranges)
        ]
        return top_down_levels[::-1]

    def compute_subtree_sums(self, values: Array) -> Array:
        """Return, for each node, the sum of `values` over the node and its descendants."""
        sums = values.copy()
        for split_nodes, child_level, child_offsets in self.bottom_up_levels:
            sums[split_nodes] += np.add.reduceat(sums[child_level], child_offsets)
        return sums

    def compute_subtree_means(self, values: Array, node_weight: Array | None) -> Array:
        """Return `values` with each internal node's row replaced by its children's mean, weighted by `node_weight`."""
        means = values.astype(np.float64)
        # The small constant makes the children of a node without samples count equally.
        weights = np.ones(len(self)) if node_weight is None else node_weight + 1e-30
        # These arrays omit the root.
        parents = self.parent[1:]
        fractions = (weights[1:] / np.bincount(parents, weights[1:]).take(parents))[:, None]
        for split_nodes, child_level, child_offsets in self.bottom_up_levels:
            terms = means[child_level] * fractions[child_level.start - 1 : child_level.stop - 1]
            means[split_nodes] = np.add.reduceat(terms, child_offsets)
        return means

    @cached_property
    def depth(self) -> IntArray:
        """The depth of each node; 0 at the root."""
        return np.repeat(np.arange(len(self.levels)), [level.stop - level.start for level in self.levels])

    @cached_property
    def preorder_rank(self) -> IntArray:
        """The position of each node in a depth-first preorder traversal."""
        subtree_sizes = self.compute_subtree_sums(np.ones(len(self), np.intp))
        preceding_sizes = np.cumsum(subtree_sizes) - subtree_sizes
        first_siblings = self.first_child[np.maximum(self.parent, 0)].clip(max=len(self) - 1)
        # Relative to its parent, a node follows the subtrees of its earlier siblings.
        ranks: IntArray = 1 + preceding_sizes - preceding_sizes[first_siblings]
        ranks[0] = 0
        for level in self.levels[1:]:
            ranks[level] += ranks[self.parent[level]]
        return ranks

    @cached_property
    def preorder(self) -> IntArray:
        """The node indices in depth-first preorder."""
        order = np.empty(len(self), np.intp)
        order[self.preorder_rank] = np.arange(len(self))
        return order


def compute_breadth_first_order(left_children: IntArray, right_children: IntArray) -> IntArray:
    """Return a binary tree's node ids in breadth-first order.

    `left_children` and `right_children` are indexed by node id, and are negative at a leaf. The root has id 0.
    """
    order = np.zeros(len(left_children), np.intp)
    children = np.array([left_children, right_children]).T
    start, stop = 0, 1
    while start < stop:
        level = order[start:stop]
        next_level: IntArray | list[int]
        if len(level) <= _MAX_LOOP_LEVEL_SIZE:
            next_level = [
                child
                for node in level.tolist()
                for child in (left_children.item(node), right_children.item(node))
                if child >= 0
            ]
        else:
            child_pairs = children.take(level, axis=0)
            next_level = child_pairs[child_pairs >= 0]
        start, stop = stop, stop + len(next_level)
        if stop > len(order):
            raise InvalidModelError(_NOT_A_TREE)
        order[start:stop] = next_level
    return order[:stop]
