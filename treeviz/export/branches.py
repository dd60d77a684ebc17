"""Arrange the splits of a tree as if/else-if chains with minimal nesting."""

from typing import NamedTuple

import numpy as np

from treeviz.tree.conditions import Condition
from treeviz.tree.path_conditions import build_exact_conditions
from treeviz.tree.tree import Tree


class ConditionalBranch(NamedTuple):
    """A condition on one feature, and the index of the child node that it selects."""

    feature_index: int
    condition: Condition
    child: int


class BranchChains:
    """The splits of `tree` as chains of conditional branches.

    At each split, the child with the deepest nesting is the else branch and continues its parent's chain. A
    degenerate tree of any depth is therefore one chain, and n leaves nest at most log2(n) deep, so code generators
    can recurse.

    Attributes
    ----------
    nesting_depth : list of int
        By node index, the number of nested chains in the node's subtree; 0 at a leaf.
    """

    def __init__(self, tree: Tree) -> None:
        self.nesting_depth, self._else_children = _select_else_children(tree)

        has_condition = np.arange(tree.n_nodes) > 0
        has_condition[list(self._else_children.values())] = False
        children = np.flatnonzero(has_condition)
        parents = tree.topology.parent[children].tolist()
        split_features = tree.splits.feature.tolist()

        self._branches: dict[int, list[ConditionalBranch]] = {node: [] for node in self._else_children}
        for child, parent, condition in zip(children.tolist(), parents, build_exact_conditions(tree, children)):
            self._branches[parent].append(ConditionalBranch(split_features[parent], condition, child))

    def get_branch_chain(self, node: int) -> tuple[list[ConditionalBranch], int]:
        """Return the branches of the chain that starts at `node`, and the leaf reached if no condition holds."""
        branches: list[ConditionalBranch] = []
        while node in self._else_children:
            branches += self._branches[node]
            node = self._else_children[node]
        return branches, node


def _select_else_children(tree: Tree) -> tuple[list[int], dict[int, int]]:
    """Return the nesting depth of each node, and the child that is each split's else branch."""
    splits = tree.splits
    first_child = tree.topology.first_child.tolist()
    # Break ties in favor of the child that receives missing or unlisted values, whose condition is the longest.
    preferred_positions = np.where(np.isfinite(splits.threshold), splits.missing_child, splits.default_child).tolist()

    nesting_depth = [0] * tree.n_nodes
    else_children = {}
    for node in np.flatnonzero(tree.topology.n_children)[::-1].tolist():
        child_depths = nesting_depth[first_child[node] : first_child[node + 1]]
        max_depth = max(child_depths)
        position = preferred_positions[node]
        if child_depths[position] < max_depth:
            position = child_depths.index(max_depth)
        else_children[node] = first_child[node] + position
        nesting_depth[node] = max_depth + 1 if child_depths.count(max_depth) > 1 else max_depth
    return nesting_depth, else_children
