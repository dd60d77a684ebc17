"""Builds a `Tree` from the binary nodes that every supported library uses."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz.adapters.errors import CORRUPT_MODEL_HINT
from treeviz.exceptions import InvalidModelError, wrap_parse_errors
from treeviz.schema.features import Feature, InputFormat, Label, Target
from treeviz.tree.metadata import LARGER_CHILD_POLICY, Metadata
from treeviz.tree.outputs import CONTRIBUTION, make_node_outputs
from treeviz.tree.splits import Splits
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.topology import Topology, compute_breadth_first_order
from treeviz.tree.tree import Tree
from treeviz.tree.validation import require_invariant


class CategoricalSplit(NamedTuple):
    """A binary split on category codes.

    Attributes
    ----------
    codes : collection of int
        The codes that the library lists.
    go_right : bool
        Whether those codes go to the right child. All other known codes go to the other child.
    unseen_go_right : bool
        Whether unseen categories go to the right child.
    """

    codes: Collection[int]
    go_right: bool
    unseen_go_right: bool


class BinaryNodes(NamedTuple):
    """Parallel node arrays in the library's order, with the root first.

    Attributes
    ----------
    left, right : ndarray of int
        Child indices; negative at a leaf.
    feature : ndarray of int
        Feature index of each split.
    threshold : ndarray of float
        A number goes left if it is at most this value, compared in float64.
    missing_goes_right : ndarray of bool
        Whether missing values go to the right child.
    values : ndarray of float
        One entry or row per node. For additive outputs, only those of the leaves are read.
    categorical_splits : mapping of int to CategoricalSplit
        By node index.
    ids : ndarray of int, optional
        Node ids. By default, the indices into these arrays.
    """

    left: IntArray
    right: IntArray
    feature: IntArray
    threshold: FloatArray
    missing_goes_right: BoolArray
    values: FloatArray
    categorical_splits: Mapping[int, CategoricalSplit]
    ids: IntArray | None = None


def make_feature(index: int, name: object, categories: Sequence[Label] | None = None, **format_fields: Any) -> Feature:
    """Create a feature of another library's model.

    Parameters
    ----------
    index : int
        The feature's position, from which an unnamed feature gets its name.
    name : object
        The name that the model was fitted with, or None if it identifies features by position.
    categories : sequence of labels, optional
        For a categorical feature, the labels in the order of the library's codes.
    **format_fields
        Fields of `InputFormat`.
    """
    key = None if name is None else str(name)
    return _get_feature_template(keeps_na_tokens=True, **format_fields).replace_unchecked(
        name=f"x{index}" if key is None else key, key=key, categories=None if categories is None else tuple(categories)
    )


@lru_cache
def _get_feature_template(**format_fields: Any) -> Feature:
    return Feature("", input_format=InputFormat(**format_fields))


def assign_leaf_first_ids(is_leaf: BoolArray) -> IntArray:
    """Assign ids to the nodes where `is_leaf` is true and then to the splits, for a library with only leaf ids."""
    return np.where(is_leaf, is_leaf.cumsum(), is_leaf.sum() + (~is_leaf).cumsum()) - 1


def unpack_bitset(words: Array) -> list[int]:
    """Return the positions of the set bits in the 32-bit `words`, least significant bit first."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    positions: list[int] = np.flatnonzero(bits).tolist()
    return positions


def flatten_nodes(root: Any, get_children: Callable[[Any], Sequence[Any]]) -> tuple[list[Any], IntArray, IntArray]:
    """List nested nodes in depth-first preorder.

    Parameters
    ----------
    root : object
        The library's root node.
    get_children : callable
        Returns a node's left and right child, or an empty sequence for a leaf.

    Returns
    -------
    nodes : list
        The library's nodes.
    left, right : ndarray of int
        Child indices into `nodes`; -1 at a leaf.
    """
    nodes: list[Any] = []
    last_child_by_parent = {}
    stack = [(root, -1)]
    while stack:
        node, parent = stack.pop()
        last_child_by_parent[parent] = len(nodes)
        stack += [(child, len(nodes)) for child in reversed(get_children(node))]
        nodes.append(node)
    right = np.array([last_child_by_parent.get(index, -1) for index in range(len(nodes))])
    left = np.where(right >= 0, np.arange(1, len(nodes) + 1), -1)
    return nodes, left, right


def validate_acyclic(children: list[Any], root: Any, no_child: Any = None) -> None:
    """Raise InvalidModelError if a node has two parents or the root has one.

    It is fast enough to run on every tree when a file is opened.

    Parameters
    ----------
    children : list
        The left and right child of every node, in any hashable representation.
    root, no_child : object
        The representations of the root and of a leaf's absent child.
    """
    if len({root, no_child, *children}) < len(children) - children.count(no_child) + 2:
        raise InvalidModelError("a tree's nodes form a cycle")


def convert_binary_nodes(
    nodes: BinaryNodes,
    features: tuple[Feature, ...],
    targets: tuple[Target, ...] | None = None,
    *,
    training: TrainingStatistics,
    statistic: str = CONTRIBUTION,
    precision: str = "float64",
    features_with_missing: Collection[int] = (),
    missing_policy_text: str = LARGER_CHILD_POLICY,
    missing_policy_exceptions: tuple[int, ...] = (),
) -> Tree:
    """Build a tree from a library's binary nodes.

    Parameters
    ----------
    nodes : BinaryNodes
        The nodes, in the library's order.
    features : tuple of Feature
        The model's features.
    targets : tuple of Target, optional
        Omit it if the leaf values add to a score. Internal nodes then get the mean of their leaves.
    training : TrainingStatistics
        The library's statistics, in the order of `nodes`.
    statistic, precision : str
        As in `NodeOutputs` and `Splits`.
    features_with_missing : collection of int
        Indices of the features that are known to have had missing values.
    missing_policy_text : str
        As in `Metadata`. If it is empty, no policy applies to any feature.
    missing_policy_exceptions : tuple of int
        As in `Metadata`.
    """
    order = compute_breadth_first_order(nodes.left, nodes.right)
    is_split = nodes.left[order] >= 0
    splits = _convert_splits(nodes, order, features, precision)
    topology = Topology(2 * is_split, order if nodes.ids is None else nodes.ids[order])
    training = training.take_nodes(order)
    values = nodes.values.reshape(len(nodes.left), -1)[order]
    if targets is None:
        targets = (Target(),) * values.shape[1]
        values[is_split] = 0
        # Invalid weights and values would make the means warn, so they are rejected first.
        training.validate_arrays(len(order))
        require_invariant(np.isfinite(values).all(), "a node value is not finite")
        values = topology.compute_subtree_means(values, training.node_weight)
    if missing_policy_text == LARGER_CHILD_POLICY and training.n_node_samples is not None:
        inferred_features = infer_missing_features(splits, training.n_node_samples, features)
        features_with_missing = {*features_with_missing, *inferred_features}
    elif not missing_policy_text:
        missing_policy_exceptions = tuple(np.unique(splits.feature[is_split]).tolist())
    return Tree(
        features=mark_missing_features(features, features_with_missing),
        targets=targets,
        topology=topology,
        splits=splits,
        outputs=make_node_outputs(values, statistic, targets),
        training=training,
        metadata=Metadata(missing_policy_text=missing_policy_text, missing_policy_exceptions=missing_policy_exceptions),
    )


def _convert_splits(nodes: BinaryNodes, order: IntArray, features: Sequence[Feature], precision: str) -> Splits:
    """Return the splits of `nodes` in the breadth-first `order`."""
    is_split = nodes.left[order] >= 0
    split_features = np.where(is_split, nodes.feature[order], -1)
    # A threshold of -inf separates -inf from the finite values, and so does the lowest finite number.
    threshold = np.where(is_split, np.maximum(nodes.threshold[order], np.finfo(np.float64).min), np.inf)
    default_child = np.zeros(len(order), np.intp)
    categories = {}
    if nodes.categorical_splits:
        first_child = 2 * np.cumsum(is_split) - 1
        for node in np.flatnonzero(np.isin(order, list(nodes.categorical_splits))).tolist():
            codes, go_right, unseen_go_right = nodes.categorical_splits[order.item(node)]
            known_codes = range(len(features[split_features[node]].categories or ()))
            # Only the child that does not receive unseen categories lists its codes.
            if go_right == unseen_go_right:
                listed_codes = set(known_codes).difference(codes)
            else:
                listed_codes = {code for code in codes if code in known_codes}
            categories[first_child.item(node) + 1 - unseen_go_right] = tuple(sorted(listed_codes))
            threshold[node] = np.inf
            default_child[node] = unseen_go_right
    return Splits(
        feature=split_features,
        threshold=threshold,
        categories=categories,
        missing_child=(is_split & nodes.missing_goes_right[order]).astype(np.intp),
        default_child=default_child,
        precision=precision,
    )


def infer_missing_features(splits: Splits, n_node_samples: Array, features: Sequence[Feature]) -> set[int]:
    """Return the indices of the `features` that must have had missing values in training.

    A binary split that saw no missing value sends them to the child with the larger `n_node_samples`. Any other
    entry of `splits` proves that it saw some, and so does a numeric split that separates only the missing values.
    """
    nodes = np.flatnonzero(splits.feature >= 0)
    split_features = splits.feature[nodes]
    larger_child = n_node_samples[2::2] >= n_node_samples[1::2]
    indices = set(np.unique(split_features[splits.missing_child[nodes] != larger_child]).tolist())
    indices_without_threshold = np.unique(split_features[np.isinf(splits.threshold[nodes])]).tolist()
    return indices | {index for index in indices_without_threshold if features[index].categories is None}


def mark_missing_features(features: tuple[Feature, ...], indices: Collection[int]) -> tuple[Feature, ...]:
    """Return `features` with `has_missing` set on those at `indices`."""
    marked_features = list(features)
    for index in indices:
        marked_features[index] = marked_features[index].replace_unchecked(has_missing=True)
    return tuple(marked_features)


def make_tree_builder(convert_tree: Callable[[int], Tree], source: str) -> Callable[[Sequence[int]], list[Tree]]:
    """Create `Forest.build_trees` from `convert_tree`, which takes a tree index. Errors name the file `source`."""

    def build_trees(indices: Sequence[int]) -> list[Tree]:
        # Tree validation rejects the non-finite values that an overflow produces.
        with wrap_parse_errors(source, CORRUPT_MODEL_HINT), np.errstate(all="ignore"):
            return list(map(convert_tree, indices))

    return build_trees
