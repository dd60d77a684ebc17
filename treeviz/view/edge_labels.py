"""The labels of edges: the condition that leads to each node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray, find_unique_with_inverse
from treeviz._utils.text import join_with_conjunction
from treeviz.analysis.decision_path import DecisionPath
from treeviz.schema.features import MAX_DISPLAYED_INTEGER, Feature
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tree.conditions import CategorySet, Condition
from treeviz.tree.path_conditions import accumulate_path_conditions, build_branch_conditions
from treeviz.tree.thresholds import resolve_display_thresholds
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import (
    format_condition_prefix,
    format_edge_label,
    format_membership,
    get_comparison_operator,
    sanitize_label,
    simplify_category_set,
)
from treeviz.view.integer_conditions import MAX_LISTED_INTEGERS, admit_value, find_reachable_ranges, list_integers
from treeviz.view.number_format import (
    StringArray,
    format_feature_numbers,
    format_unique_values,
    make_empty_strings,
    make_string_array,
    select_strings,
)


@dataclass(frozen=True, eq=False)
class EdgeLabels:
    """The labels of the edge into each of some nodes.

    Attributes
    ----------
    prefixes : ndarray of str
        The feature name and connector, such as "Age ". A prefix followed by a label is a complete condition.
    labels : ndarray of str
        The rest of the condition, such as "≤ 6.5". A long list of categories is truncated.
    full_labels : ndarray of str
        The same without truncation.
    non_missing_labels : ndarray of str
        For an edge that includes missing values, its label without them. Empty for other edges.
    """

    prefixes: StringArray
    labels: StringArray
    full_labels: StringArray
    non_missing_labels: StringArray


def get_display_features(tree: Tree, path: DecisionPath | None) -> list[Feature]:
    """Return the features of `tree`, adjusted to the values of the sample that follows `path`."""
    features = list(tree.features)
    if tree.annotations.reference_statistics is None:
        # No samples tell whether values are missing, so edges mention them wherever the footnote does not apply.
        for feature_index in tree.metadata.missing_policy_exceptions:
            features[feature_index] = features[feature_index].replace_unchecked(has_missing=True)
    if path is None:
        return features
    for feature_index, value in path.values.items():
        feature = features[feature_index]
        if value is None:
            features[feature_index] = feature.replace_unchecked(has_missing=True)
        elif feature.categories is not None and path.encoded[feature_index] == UNSEEN_CODE:
            features[feature_index] = feature.replace_unchecked(has_unseen=True)
        else:
            features[feature_index] = admit_value(feature, path.encoded.item(feature_index))
    return features


def build_edge_labels(tree: Tree, node_indices: IntArray, path: DecisionPath | None) -> EdgeLabels:
    """Label the edge into each of some nodes. The root's labels are empty.

    Parameters
    ----------
    tree : Tree
        The tree that holds the nodes.
    node_indices : ndarray of int
        The nodes, in breadth-first order.
    path : DecisionPath or None
        The highlighted sample, which the printed thresholds must route correctly.
    """
    features = get_display_features(tree, path)
    encoded_sample = path.encoded if path else None
    # A position is an index into `node_indices`. Every node except the root has an edge.
    edge_positions = np.flatnonzero(node_indices)
    split_features = tree.splits.feature[tree.topology.parent[node_indices[edge_positions]]]
    used_features = np.flatnonzero(np.bincount(split_features)).tolist()
    feature_names = make_empty_strings(len(features))
    feature_names[used_features] = [sanitize_label(features[index].name) for index in used_features]
    is_plain_feature = np.zeros(len(features), bool)
    if not _may_have_empty_intervals(tree):
        is_plain_feature[used_features] = [_is_plain_numeric(features[index]) for index in used_features]

    prefixes = make_empty_strings(len(node_indices))
    prefixes[edge_positions] = (feature_names[used_features] + " ")[np.searchsorted(used_features, split_features)]
    labels = make_empty_strings(len(node_indices))
    plain_positions = edge_positions[is_plain_feature[split_features]]
    labels[plain_positions], is_list = _format_plain_edges(
        tree, features, node_indices[plain_positions], encoded_sample
    )
    list_features = tree.splits.feature[tree.topology.parent[node_indices[plain_positions[is_list]]]]
    prefixes[plain_positions[is_list]] = format_unique_values(
        lambda index: format_membership(feature_names[index], ""), list_features
    )

    full_labels = labels.copy()
    non_missing_labels = make_empty_strings(len(node_indices))
    other_positions = edge_positions[~is_plain_feature[split_features]]
    conditions = get_edge_conditions(tree, features, node_indices[other_positions], encoded_sample)
    for position, (feature_index, condition) in zip(other_positions.tolist(), conditions):
        feature = features[feature_index]
        if condition.is_unsatisfiable:
            prefixes[position] = ""
        else:
            prefixes[position] = format_condition_prefix(feature_names[feature_index], condition, feature)
        labels[position] = full_labels[position] = format_edge_label(condition, feature)
        if isinstance(condition, CategorySet):
            labels[position] = format_edge_label(condition, feature, abbreviate=True)
        if condition.has_missing_clause:
            non_missing_condition = condition._replace(has_missing_clause=False)
            non_missing_labels[position] = format_edge_label(non_missing_condition, feature, abbreviate=True)
    return EdgeLabels(prefixes, labels, full_labels, non_missing_labels)


def format_decimal_edge_labels(tree: Tree, node_indices: IntArray) -> StringArray:
    """Return the labels, without missing values, that replace integer ones for a sample that they do not describe.

    The edge into each of `node_indices` has an empty label unless its feature in `tree` is integer.
    """
    is_integer = np.array([bool(feature.is_integer) for feature in tree.features], bool)
    has_label = (node_indices > 0) & is_integer[tree.splits.feature[tree.topology.parent[node_indices]]]
    features = tuple(feature.replace_unchecked(is_integer=False, integer_range=()) for feature in tree.features)
    edges = build_edge_labels(tree.replace_unchecked(features=features), node_indices[has_label], None)
    labels = make_empty_strings(len(node_indices))
    labels[has_label] = np.where(edges.non_missing_labels == "", edges.labels, edges.non_missing_labels)
    return labels


def _may_have_empty_intervals(tree: Tree) -> bool:
    """Return whether a threshold can lie outside the interval that its ancestors leave.

    CART splits between two values in the node. A boosting library splits at the edges of global bins.
    """
    n_node_samples = tree.training.n_node_samples
    return tree.outputs.is_additive or n_node_samples is None or not n_node_samples.all()


def _is_plain_numeric(feature: Feature) -> bool:
    input_format = feature.input_format
    has_fill_value = input_format.fill_value is not None
    return feature.categories is None and not (
        feature.has_missing or input_format.time_kind or input_format.unit or has_fill_value
    )


def _format_plain_edges(
    tree: Tree, features: Sequence[Feature], node_indices: IntArray, encoded_sample: FloatArray | None
) -> tuple[StringArray, BoolArray]:
    """Label edges on plain numeric features, an array at a time. Also return which labels list integers."""
    parent_indices = tree.topology.parent[node_indices]
    is_new_parent = np.diff(parent_indices, prepend=-1) > 0
    split_indices = parent_indices[is_new_parent]
    thresholds = tree.splits.threshold[split_indices]
    feature_indices, feature_of_split = find_unique_with_inverse(tree.splits.feature[split_indices])
    split_features = [features[index] for index in feature_indices.tolist()]
    is_integer = np.array([bool(feature.is_integer) for feature in split_features], bool)[feature_of_split]
    is_integer &= np.abs(thresholds) < MAX_DISPLAYED_INTEGER

    # One row per split, and one column per child.
    labels = make_empty_strings(2 * len(split_indices)).reshape(-1, 2)
    is_list = np.zeros(labels.shape, bool)
    display_thresholds = resolve_display_thresholds(tree, split_indices[~is_integer], encoded_sample)
    is_display_greater = display_thresholds > thresholds[~is_integer]
    numbers = format_feature_numbers(display_thresholds)
    floors, inverse = np.unique(np.floor(thresholds[is_integer]) + 0.0, return_inverse=True)
    for child, is_upper in enumerate((False, True)):
        operators = [f"{get_comparison_operator(is_upper, is_above)} " for is_above in (False, True)]
        labels[~is_integer, child] = select_strings(is_display_greater, operators[1], operators[0]) + numbers
        labels[is_integer, child] = (operators[child] + format_feature_numbers(floors + child))[inverse]

    has_range = np.array([bool(feature.integer_range) for feature in split_features], bool)[feature_of_split]
    if len(rows := np.flatnonzero(has_range & is_integer)):
        ranges = np.array([feature.integer_range or (0, 0) for feature in split_features])[feature_of_split[rows]]
        lists = _format_integer_lists(thresholds[rows], find_reachable_ranges(tree, split_indices[rows], ranges))
        is_list[rows] = lists.astype(bool)
        labels[is_list] = lists[is_list[rows]]
    cells = 2 * (np.cumsum(is_new_parent) - 1) + tree.topology.get_child_positions(node_indices)
    return labels.ravel()[cells], is_list.ravel()[cells]


def _format_integer_lists(thresholds: FloatArray, ranges: FloatArray) -> StringArray:
    """List the integers of `ranges` on each side of `thresholds`, or return "" for a side that has too many or none."""
    floors = np.floor(thresholds)
    first = np.column_stack([ranges[:, 0], np.maximum(ranges[:, 0], floors + 1)])
    last = np.column_stack([np.minimum(ranges[:, 1], floors), ranges[:, 1]])
    lists = make_empty_strings(first.size).reshape(first.shape)
    for size in range(1, MAX_LISTED_INTEGERS + 1):
        has_size = last - first + 1 == size
        starts, inverse = np.unique(first[has_size], return_inverse=True)
        values = (format_feature_numbers(start + np.arange(size)).tolist() for start in starts)
        lists[has_size] = make_string_array(join_with_conjunction(labels, "or") for labels in values)[inverse]
    return lists


def get_edge_conditions(
    tree: Tree, features: Sequence[Feature], node_indices: IntArray, encoded_sample: FloatArray | None
) -> list[tuple[int, Condition]]:
    """Return each edge's feature index and condition, without categories and missing values that cannot reach it.

    Parameters
    ----------
    tree : Tree
        The tree that holds the nodes.
    features : sequence of Feature
        The result of `get_display_features`.
    node_indices : ndarray of int
        The nodes at the lower ends of the edges, in breadth-first order.
    encoded_sample : ndarray of float or None
        The highlighted sample, which the printed thresholds must route correctly.
    """
    if not len(node_indices):
        return []
    parent, split_feature = tree.topology.parent, tree.splits.feature
    path_indices = tree.topology.include_ancestors(node_indices)[1:]
    path_features = split_feature[parent[path_indices]]
    # Only ancestors that split on the same features can narrow a condition.
    relevant_indices = path_indices[np.isin(path_features, split_feature[parent[node_indices]])]
    branch_conditions = build_branch_conditions(tree, features, relevant_indices, encoded_sample)
    condition_by_node = dict(zip(relevant_indices.tolist(), branch_conditions))
    feature_by_node = dict(zip(path_indices.tolist(), path_features.tolist()))
    path_conditions = accumulate_path_conditions(
        tree, path_indices, list(map(condition_by_node.get, feature_by_node)), set(node_indices.tolist())
    )

    edges = []
    for node_index, conditions_by_feature in path_conditions:
        feature_index = feature_by_node[node_index]
        intersection = conditions_by_feature[feature_index]
        condition = condition_by_node[node_index]._replace(has_missing_clause=intersection.has_missing_clause)
        if isinstance(intersection, CategorySet):
            intersection = simplify_category_set(intersection, features[feature_index])
            if not intersection.negated:
                condition = intersection
        elif not intersection.includes_numbers:
            condition = intersection
        elif features[feature_index].integer_range and list_integers(intersection, features[feature_index]):
            # A split on whether the value is missing has no bound, and says so.
            is_comparison = tree.splits.threshold[parent[node_index]] < np.inf
            condition = intersection if is_comparison else condition
        edges.append((feature_index, condition))
    return edges
