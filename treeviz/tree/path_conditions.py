"""The condition on each branch of a tree, and the conjunction of the conditions along a path."""

from collections.abc import Collection, Iterator, Sequence
from itertools import repeat

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.schema.features import Feature, format_label
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tree.conditions import Bound, CategorySet, Condition, Interval, intersect_conditions
from treeviz.tree.thresholds import resolve_display_thresholds
from treeviz.tree.tree import Tree


def build_branch_conditions(
    tree: Tree, features: Sequence[Feature], nodes: IntArray, sample: FloatArray | None
) -> list[Condition]:
    """Return the condition on the branch into each node, for display.

    Parameters
    ----------
    tree : Tree
        The tree.
    features : sequence of Feature
        Its features. A condition has a missing-value clause only if the feature has `has_missing`.
    nodes : ndarray of int
        Node indices, excluding the root.
    sample : ndarray of float or None
        An encoded sample that the display thresholds must route as the exact ones do.
    """
    display_thresholds = resolve_display_thresholds(tree, tree.topology.parent[nodes], sample)
    return _build_conditions(tree, features, nodes, display_thresholds)


def build_exact_conditions(tree: Tree, nodes: IntArray) -> list[Condition]:
    """Return the condition on the branch into each of `nodes` of `tree`, for an exported program.

    The bounds have no text, and missing values are routed for every feature.
    """
    return _build_conditions(tree, tree.features, nodes, None)


def _build_conditions(
    tree: Tree, features: Sequence[Feature], nodes: IntArray, display_thresholds: FloatArray | None
) -> list[Condition]:
    splits = tree.splits
    parents = tree.topology.parent[nodes]
    child_positions = tree.topology.get_child_positions(nodes)
    conditions: list[Condition] = []
    for node, parent, is_first_child, feature_index, threshold, display_threshold, routes_missing in zip(
        nodes.tolist(),
        parents.tolist(),
        (child_positions == 0).tolist(),
        splits.feature[parents].tolist(),
        splits.threshold[parents].tolist(),
        repeat(None) if display_thresholds is None else display_thresholds.tolist(),
        (splits.missing_child[parents] == child_positions).tolist(),
    ):
        feature = features[feature_index]
        has_missing_clause = routes_missing and (display_threshold is None or feature.has_missing)
        if feature.categories is not None:
            conditions.append(_build_category_set(tree, parent, node, has_missing_clause, routes_missing))
        elif threshold == np.inf:
            # The split only tests for a missing value: every number goes to the first child.
            has_missing_clause = has_missing_clause if is_first_child else routes_missing
            conditions.append(Interval(None, None, has_missing_clause, is_first_child, routes_missing))
        else:
            bound = _build_bound(feature, threshold, display_threshold)
            low, high = (None, bound) if is_first_child else (bound, None)
            conditions.append(Interval(low, high, has_missing_clause, True, routes_missing))
    return conditions


def _build_bound(feature: Feature, threshold: float, display_threshold: float | None) -> Bound:
    if display_threshold is None:
        return Bound(threshold, "", False)
    time_kind = feature.input_format.time_kind
    text = format_datetime(display_threshold, time_kind) if time_kind else format_label(display_threshold)
    return Bound(threshold, text, display_threshold > threshold)


def _build_category_set(
    tree: Tree, parent: int, node: int, has_missing_clause: bool, routes_missing: bool
) -> CategorySet:
    categories = tree.splits.categories
    start, stop = tree.topology.first_child[parent : parent + 2].tolist()
    if node != start + tree.splits.default_child.item(parent):
        codes = frozenset(categories.get(node, ()))
        return CategorySet(codes, False, has_missing_clause if codes else routes_missing, routes_missing)
    sibling_codes = (categories.get(sibling, ()) for sibling in range(start, stop) if sibling != node)
    return CategorySet(frozenset().union(*sibling_codes), True, has_missing_clause, routes_missing)


def accumulate_path_conditions(
    tree: Tree, nodes: IntArray, conditions: Sequence[Condition | None], requested_nodes: Collection[int]
) -> Iterator[tuple[int, dict[int, Condition]]]:
    """Yield each requested node with the conjunction of the conditions on its path, by feature index.

    Parameters
    ----------
    tree : Tree
        The tree.
    nodes : ndarray of int
        The sorted indices of the requested nodes and their ancestors, excluding the root.
    conditions : sequence of Condition or None
        The condition on the branch into each of `nodes`. None is skipped.
    requested_nodes : collection of int
        The node indices to yield.
    """
    parents = tree.topology.parent[nodes]
    conditions_by_node: dict[int, dict[int, Condition]] = {0: {}}
    parent_conditions: dict[int, Condition] = {}
    for node, parent, feature_index, condition, n_children in zip(
        nodes.tolist(),
        parents.tolist(),
        tree.splits.feature[parents].tolist(),
        conditions,
        tree.topology.n_children[nodes].tolist(),
    ):
        # Siblings are consecutive, so the first one can remove the parent's entry and the others reuse it.
        parent_conditions = conditions_by_node.pop(parent, parent_conditions)
        node_conditions = parent_conditions
        if condition is not None:
            conjunction = intersect_conditions(parent_conditions.get(feature_index), condition)
            node_conditions = {**parent_conditions, feature_index: conjunction}
        if n_children:
            conditions_by_node[node] = node_conditions
        if node in requested_nodes:
            yield node, node_conditions
