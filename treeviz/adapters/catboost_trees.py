"""Parses the two tree layouts of CatBoost's JSON: symmetric (oblivious) and nested."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.adapters.binary_nodes import assign_leaf_first_ids, flatten_nodes
from treeviz.exceptions import InvalidModelError

# Bounds the power of two that is computed from an untrusted depth.
_MAX_DEPTH = 62


class CatBoostTree(NamedTuple):
    """The node arrays of one tree, with its splits still in CatBoost's form.

    Attributes
    ----------
    left, right : ndarray of int
        Child indices; -1 at a leaf.
    splits : list of (sequence of int, dict)
        Node indices, and the split document that those nodes share.
    values : ndarray of shape (n_nodes, n_scores)
        The leaf values. The rows of internal nodes are placeholders.
    weight : ndarray of float
        The sum of the training weights in each node.
    value_change : ndarray of float
        Each split's contribution to CatBoost's PredictionValuesChange importance.
    ids : ndarray of int
        Node ids. Those of the leaves match `calc_leaf_indexes`.
    """

    left: IntArray
    right: IntArray
    splits: list[tuple[Sequence[int], dict[str, Any]]]
    values: FloatArray
    weight: FloatArray
    value_change: FloatArray
    ids: IntArray


def parse_catboost_tree(document: dict[str, Any]) -> CatBoostTree:
    """Parse the `document` of one tree, in either layout."""
    return _parse_symmetric_tree(document) if "splits" in document else _parse_nested_tree(document)


def _parse_symmetric_tree(document: dict[str, Any]) -> CatBoostTree:
    """Expand a tree that has one split per level. The last split is the leaf index's highest bit, so it is the root."""
    level_splits = document["splits"] or []
    n_leaves = len(document["leaf_weights"])
    if n_leaves != 2 ** min(len(level_splits), _MAX_DEPTH):
        raise InvalidModelError("a tree's leaves do not match its depth")
    n_splits = n_leaves - 1
    node_indices = np.arange(n_splits + n_leaves)
    left = np.where(node_indices < n_splits, 2 * node_indices + 1, -1)
    right = np.where(node_indices < n_splits, 2 * node_indices + 2, -1)
    splits: list[tuple[Sequence[int], dict[str, Any]]] = [
        (range(2**depth - 1, 2 ** (depth + 1) - 1), split) for depth, split in enumerate(reversed(level_splits))
    ]
    leaf_values = np.array(document["leaf_values"], np.float64).reshape(n_leaves, -1)
    leaf_weights = np.array(document["leaf_weights"], np.float64)
    weight = np.append(np.zeros(n_splits), leaf_weights)
    value_change = np.zeros(len(node_indices))
    for level_nodes, _ in splits:
        weight[level_nodes] = leaf_weights.reshape(len(level_nodes), -1).sum(axis=1)
        # CatBoost compares the leaves that differ only in this level's outcome, not the averages of the children.
        subtree_leaves = np.arange(n_leaves).reshape(len(level_nodes), 2, -1)
        changes = _compute_value_change(leaf_values, leaf_weights, subtree_leaves[:, 0], subtree_leaves[:, 1])
        value_change[level_nodes] = changes.sum(axis=1)
    values = np.vstack([leaf_values[:n_splits], leaf_values])
    return CatBoostTree(left, right, splits, values, weight, value_change, assign_leaf_first_ids(left < 0))


def _parse_nested_tree(root: dict[str, Any]) -> CatBoostTree:
    nodes, left, right = flatten_nodes(root, lambda node: (node["left"], node["right"]) if "split" in node else ())
    is_split = left >= 0
    splits: list[tuple[Sequence[int], dict[str, Any]]] = [
        ([index], node["split"]) for index, node in enumerate(nodes) if "split" in node
    ]
    leaf_values = [np.atleast_1d(node["value"]) for node in nodes if "split" not in node]
    values: FloatArray = np.zeros((len(nodes), len(leaf_values[0])))
    values[~is_split] = leaf_values
    weight = np.array([node.get("weight", 0) for node in nodes], np.float64)
    weighted_sum = values * weight[:, None]
    for node in np.flatnonzero(is_split)[::-1].tolist():
        weight[node] = weight[left[node]] + weight[right[node]]
        weighted_sum[node] = weighted_sum[left[node]] + weighted_sum[right[node]]
    means = weighted_sum / np.where(weight > 0, weight, 1)[:, None]
    value_change = np.where(is_split, _compute_value_change(means, weight, left, right), 0)
    return CatBoostTree(left, right, splits, values, weight, value_change, _assign_nested_ids(left, right))


def _assign_nested_ids(left: IntArray, right: IntArray) -> IntArray:
    """Assign ids in preorder, except that a split's only leaf child precedes its other subtree, as in CatBoost."""
    is_split = left >= 0
    has_only_right_leaf = is_split & is_split[left] & ~is_split[right]
    sort_keys = np.arange(len(left), dtype=np.float64)
    sort_keys[right[has_only_right_leaf]] = np.flatnonzero(has_only_right_leaf) + 0.5
    order = sort_keys.argsort()
    return assign_leaf_first_ids(~is_split[order])[order.argsort()]


def _compute_value_change(values: FloatArray, weights: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
    """Return CatBoost's PredictionValuesChange for pairs of nodes: their weighted squared deviation from their mean."""
    total_weight = weights[first] + weights[second]
    squared_distance = np.square(values[first] - values[second]).sum(axis=-1)
    change: FloatArray = (
        squared_distance * weights[first] * weights[second] / np.where(total_weight > 0, total_weight, 1)
    )
    return change
