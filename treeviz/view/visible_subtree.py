"""Selection of the nodes that a picture displays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import IntArray, concatenate_ranges
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree

# The number of steps that stay visible at the end of an elided path.
_N_FINAL_STEPS = 5


class DisplayLimits(NamedTuple):
    """How much of a tree a format displays by default.

    Attributes
    ----------
    max_leaves_without_collapse : int
        A tree with at most this many leaves is displayed in full.
    max_terminal_nodes : int
        A larger tree is cut at the deepest level that gives at most this many leaves and collapsed nodes.
    max_path_length : float
        The middle of a longer highlighted path is elided.
    """

    max_leaves_without_collapse: int
    max_terminal_nodes: int
    max_path_length: float = np.inf


SCREEN_LIMITS = DisplayLimits(max_leaves_without_collapse=24, max_terminal_nodes=16)
PAGE_LIMITS = SCREEN_LIMITS._replace(max_path_length=30)
TEXT_LIMITS = DisplayLimits(max_leaves_without_collapse=200, max_terminal_nodes=64)


class Expansion(NamedTuple):
    """An explicit choice of the splits whose children are displayed.

    Attributes
    ----------
    splits : sequence of int
        Their node indices. Those of the highlighted path come first, from the top down.
    max_path_splits : float
        If `splits` is only a path and is longer than this, its middle is elided.
    shows_all_pruned : bool
        Whether pruned branches, if they are displayed, have all their levels and not only the first.
    """

    splits: Sequence[int]
    max_path_splits: float = np.inf
    shows_all_pruned: bool = False


class ElidedPath(NamedTuple):
    """The omitted middle of a long decision path.

    Attributes
    ----------
    resume_index : int
        The position, among the visible nodes, at which the path resumes.
    n_steps : int
        The number of edges between that node and its visible parent.
    """

    resume_index: int
    n_steps: int


@dataclass(frozen=True, eq=False)
class VisibleSubtree:
    """The displayed part of a tree.

    Attributes
    ----------
    node_indices : ndarray of int
        The visible nodes, in breadth-first order.
    topology : Topology
        Their parents and children, as positions in `node_indices`.
    n_hidden_descendants : ndarray of int
        The number of nodes that are collapsed into each visible node.
    elided_path : ElidedPath or None
        The omitted part of the highlighted path.
    """

    node_indices: IntArray
    topology: Topology
    n_hidden_descendants: IntArray
    elided_path: ElidedPath | None = None


def select_visible_subtree(
    tree: Tree, root_index: int, depth: int | str | None, path_indices: list[int], limits: DisplayLimits
) -> VisibleSubtree:
    """Select the top levels of a subtree, and the highlighted path below them.

    Parameters
    ----------
    tree : Tree
        The tree to display.
    root_index : int
        The top visible node.
    depth : int, "all" or None
        The number of levels below `root_index`. None selects it from `limits`.
    path_indices : list of int
        The highlighted path from the tree's root to a leaf, or an empty list.
    limits : DisplayLimits
        The format's default size limits.
    """
    topology = tree.topology
    level_ranges = _select_level_ranges(topology, root_index, depth, limits)
    levels = [np.arange(start, stop) for start, stop in level_ranges]
    child_counts = [topology.n_children[start:stop] for start, stop in level_ranges[:-1]]
    child_counts.append(np.zeros_like(levels[-1]))

    # The internal nodes of the path from the last selected level down. Each is expanded to show its children.
    expanded_indices = []
    if root_index in path_indices:
        expanded_indices = path_indices[path_indices.index(root_index) + len(levels) - 1 : -1]
    elided_path = None
    if len(expanded_indices) > limits.max_path_length:
        elided_path = ElidedPath(sum(map(len, levels)), len(expanded_indices) - _N_FINAL_STEPS)
        child_counts[-1][levels[-1] == expanded_indices[0]] = 1
        expanded_indices = expanded_indices[-_N_FINAL_STEPS:]
        levels.append(np.array(expanded_indices[:1]))
        child_counts.append(np.zeros(1, np.intp))
    for node_index in expanded_indices:
        child_counts[-1][levels[-1] == node_index] = topology.n_children[node_index]
        levels.append(np.arange(*topology.first_child[node_index : node_index + 2]))
        child_counts.append(np.zeros_like(levels[-1]))

    return _count_hidden_nodes(topology, np.concatenate(levels), Topology(np.concatenate(child_counts)), elided_path)


def _count_hidden_nodes(
    topology: Topology, node_indices: IntArray, visible_topology: Topology, elided_path: ElidedPath | None
) -> VisibleSubtree:
    n_hidden = np.zeros_like(node_indices)
    collapsed_positions = np.flatnonzero(visible_topology.n_children < topology.n_children[node_indices])
    n_hidden[collapsed_positions] = topology.count_descendants(node_indices[collapsed_positions])
    if elided_path:
        # The subtree at which the path resumes is counted separately.
        resumed_subtree_size = 1 + topology.count_descendants(node_indices[[elided_path.resume_index]])[0]
        n_hidden[visible_topology.parent[elided_path.resume_index]] -= resumed_subtree_size
    return VisibleSubtree(node_indices, visible_topology, n_hidden, elided_path)


def select_expanded_subtree(tree: Tree, root_index: int, expansion: Expansion) -> VisibleSubtree:
    """Select the node of `tree` at `root_index`, and the children of each split in `expansion`."""
    topology, splits = tree.topology, expansion.splits
    children_by_node: dict[int, Sequence[int]] = {
        node: range(topology.first_child.item(node), topology.first_child.item(node + 1)) for node in splits
    }
    resumed_node, n_elided_steps = None, 0
    if len(splits) > expansion.max_path_splits + 1:
        n_final_splits = min(_N_FINAL_STEPS, int(expansion.max_path_splits) // 2)
        n_leading_splits = int(expansion.max_path_splits) - n_final_splits
        resumed_node, n_elided_steps = splits[-n_final_splits], len(splits) - int(expansion.max_path_splits)
        children_by_node[splits[n_leading_splits]] = [resumed_node]
    nodes = [root_index]
    for node in nodes:
        nodes += children_by_node.get(node, ())
    visible_topology = Topology(np.array([len(children_by_node.get(node, ())) for node in nodes]))
    elided_path = None if resumed_node is None else ElidedPath(nodes.index(resumed_node), n_elided_steps)
    return _count_hidden_nodes(topology, np.array(nodes), visible_topology, elided_path)


def select_path_subtree(tree: Tree, path_indices: list[int], root_index: int, limits: DisplayLimits) -> VisibleSubtree:
    """Select only the nodes of `tree` in `path_indices`, from `root_index` down, eliding a path beyond `limits`."""
    if root_index not in path_indices:
        raise TreevizError(
            f"{format_parameter('path_only', True)} requires a sample whose decision path includes node "
            f"{tree.topology.ids[root_index]}. Pass one with {format_parameter('row', flag='--row or --set')}."
        )
    node_indices = path_indices[path_indices.index(root_index) :]
    elided_path = None
    n_final = int(min(_N_FINAL_STEPS, limits.max_path_length))
    if len(node_indices) > limits.max_path_length + 2 * n_final:
        n_leading = int(limits.max_path_length)
        elided_path = ElidedPath(n_leading, len(node_indices) - n_leading - n_final + 1)
        node_indices = node_indices[:n_leading] + node_indices[-n_final:]
    topology = Topology(np.append(np.ones(len(node_indices) - 1, np.intp), 0))
    return VisibleSubtree(np.array(node_indices), topology, np.zeros(len(node_indices), np.intp), elided_path)


def _select_level_ranges(
    topology: Topology, root_index: int, depth: int | str | None, limits: DisplayLimits
) -> list[tuple[int, int]]:
    """Return the start and stop node indices of each level to display."""
    level_ranges: list[tuple[int, int]] = []
    n_leaves_above = 0
    n_fitting_levels = 0
    for start, stop in topology.iter_subtree_levels(root_index):
        if depth is None:
            n_terminal_nodes = n_leaves_above + stop - start
            if n_terminal_nodes > limits.max_leaves_without_collapse and len(level_ranges) > 1:
                return level_ranges[: max(n_fitting_levels, 2)]
            if n_terminal_nodes <= limits.max_terminal_nodes:
                n_fitting_levels += 1
            n_leaves_above = n_terminal_nodes - int(np.count_nonzero(topology.n_children[start:stop]))
        elif not isinstance(depth, str) and len(level_ranges) > depth:
            break
        level_ranges.append((start, stop))
    return level_ranges


def add_pruned_branches(subtree: VisibleSubtree, tree: Tree, unpruned_tree: Tree, n_levels: float) -> VisibleSubtree:
    """Convert a `subtree` of `tree` to one of `unpruned_tree` that includes `n_levels` of each pruned branch."""
    unpruned = unpruned_tree.topology
    id_order = np.argsort(unpruned.ids)
    kept_indices = id_order[np.searchsorted(unpruned.ids, tree.topology.ids[subtree.node_indices], sorter=id_order)]
    n_visible_children, n_hidden = np.zeros((2, unpruned_tree.n_nodes), np.intp)
    n_visible_children[kept_indices] = subtree.topology.n_children
    n_hidden[kept_indices] = subtree.n_hidden_descendants

    node_groups = [kept_indices]
    frontier = kept_indices[tree.topology.n_children[subtree.node_indices] == 0]
    while len(frontier) and len(node_groups) <= n_levels:
        n_visible_children[frontier] = unpruned.n_children[frontier]
        frontier = concatenate_ranges(unpruned.first_child[frontier], n_visible_children[frontier])
        node_groups.append(frontier)
    n_hidden[frontier] = unpruned.count_descendants(frontier)

    node_indices = np.sort(np.concatenate(node_groups))
    elided_path = subtree.elided_path
    if elided_path:
        resume_index = int(np.searchsorted(node_indices, kept_indices[elided_path.resume_index]))
        elided_path = elided_path._replace(resume_index=resume_index)
    return VisibleSubtree(node_indices, Topology(n_visible_children[node_indices]), n_hidden[node_indices], elided_path)
