"""Clears the targets of small groups from per-node statistics, so that no subtraction of nodes recovers them.

The *residual* of a node is the number of its samples that are in no published node below it. Adding and subtracting
published nodes gives only unions of residuals, so each published node's must be 0 or at least MIN_GROUP_SIZE.
"""

from dataclasses import replace

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, IntArray, concatenate_ranges
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree


def suppress_small_groups(tree: Tree, statistics: SampleStatistics, pruned: Tree | None = None) -> SampleStatistics:
    """Return the test or reference `statistics` of `tree` without the targets of its suppressed nodes.

    If the same output also shows the redacted tree `pruned`, its nodes are suppressed as they are there. If no node is
    suppressed, the result is `statistics` itself.
    """
    if statistics.values is None or statistics.is_redacted:
        return statistics
    target, topology = tree.model_targets[0], tree.topology
    is_test = statistics is tree.annotations.test_statistics
    sample_counts: Array = statistics.n_node_samples
    if target.classes is not None and not is_test:
        # Reference samples may lack a target, and only those that have one count.
        sample_counts = statistics.values[:, : target.n_values].sum(axis=1)

    # Test statistics matter most in the leaves. Reference statistics are also in the charts of the top splits.
    is_preferred = np.full(tree.n_nodes, not is_test)
    is_preferred[0] = True
    if pruned is not None:
        is_preferred |= np.isin(topology.ids, pruned.topology.ids)
    is_suppressed = select_suppressed_nodes(topology, sample_counts, is_preferred)
    if pruned is not None:
        pruned_statistics = pruned.annotations.test_statistics if is_test else pruned.annotations.reference_statistics
        is_suppressed = _inherit_suppression(topology, is_suppressed, pruned.topology, pruned_statistics)
    if not is_suppressed.any():
        return statistics
    values = np.where(is_suppressed[:, None], np.inf if target.classes is None else 0.0, statistics.values)
    target_std = None if statistics.target_std is None else np.where(is_suppressed, 0.0, statistics.target_std)
    return replace(statistics, values=values, target_std=target_std, is_suppressed=is_suppressed)


def select_suppressed_nodes(topology: Topology, sample_counts: Array, is_preferred: BoolArray) -> BoolArray:
    """Return which nodes of `topology` must not publish their targets, given their `sample_counts`.

    A node with a small residual is suppressed. If `is_preferred` is true for it, nodes below it are suppressed instead.
    """
    is_suppressed = _is_small(sample_counts)
    if not is_suppressed.any():
        return is_suppressed
    residuals = np.where(topology.n_children == 0, sample_counts, 0)
    smallest_leaf_counts = np.where(residuals >= MIN_GROUP_SIZE, residuals, sample_counts[0])
    for level in reversed(topology.levels):
        nodes = np.arange(level.start, level.stop)
        exposed_nodes = nodes[_is_small(residuals[level]) & ~is_suppressed[level]]
        is_suppressed[exposed_nodes[~is_preferred[exposed_nodes]]] = True
        _enlarge_residuals(
            topology,
            exposed_nodes[is_preferred[exposed_nodes]],
            sample_counts,
            smallest_leaf_counts,
            residuals,
            is_suppressed,
        )
        if level.start:
            np.minimum.at(smallest_leaf_counts, topology.parent[level], smallest_leaf_counts[level])
            np.add.at(residuals, topology.parent[level], np.where(is_suppressed[level], residuals[level], 0))
    return is_suppressed


def _is_small(counts: Array) -> BoolArray:
    is_small: BoolArray = (counts > 0) & (counts < MIN_GROUP_SIZE)
    return is_small


def _enlarge_residuals(
    topology: Topology,
    nodes: IntArray,
    sample_counts: Array,
    priorities: Array,
    residuals: Array,
    is_suppressed: BoolArray,
) -> None:
    """From each of `nodes` down, suppress the child of lowest `priorities` until that adds to the node's residual."""
    frontier = nodes
    while len(frontier):
        n_children = topology.n_children[frontier]
        children = concatenate_ranges(topology.first_child[frontier], n_children)
        published_counts = sample_counts[children] - np.where(is_suppressed[children], residuals[children], 0)
        order = np.lexsort((np.where(published_counts > 0, priorities[children], np.inf), topology.parent[children]))
        frontier = children[order[n_children.cumsum() - n_children]]
        is_added = ~is_suppressed[frontier] & (residuals[frontier] > 0)
        is_suppressed[frontier] = True
        residuals[nodes[is_added]] += residuals[frontier[is_added]]
        nodes, frontier = nodes[~is_added], frontier[~is_added]


def _inherit_suppression(
    topology: Topology, is_suppressed: BoolArray, pruned: Topology, pruned_statistics: SampleStatistics | None
) -> BoolArray:
    """Give the nodes of `pruned` their state in `pruned_statistics`, and suppress all below its suppressed leaves."""
    is_kept = np.isin(topology.ids, pruned.ids)
    is_inherited = np.zeros(len(topology), bool)
    if pruned_statistics and pruned_statistics.is_suppressed is not None:
        is_inherited = np.isin(topology.ids, pruned.ids[pruned_statistics.is_suppressed])
    for level in topology.levels[1:]:
        is_inherited[level] |= ~is_kept[level] & is_inherited[topology.parent[level]]
    return is_inherited | (is_suppressed & ~is_kept)
