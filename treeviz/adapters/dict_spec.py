"""Converts a manually specified tree, given as nested dicts or JSON. docs/written-trees.md describes the format."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.adapters.dict_conditions import CATEGORY, FeatureBuilder, ParsedSplit, parse_condition, register_feature
from treeviz.exceptions import TreevizError, format_suggestion
from treeviz.schema.features import MAX_CLASSES, Label, Target, format_label, to_label
from treeviz.tree.outputs import USER_DEFINED, UserDefinedOutputs
from treeviz.tree.splits import Splits
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree

_MAX_NODES = 100_000
# The required keys of the two kinds of split. Both also accept "missing".
_CONDITION_KEYS = ("if", "then", "else")
_CASES_KEYS = ("column", "cases", "else")
_TREE_KEYS = ("target", "task")


def convert_dict_spec(document: Mapping[Any, Any]) -> Tree:
    """Convert `document`: the root node, with the optional keys "target" and "task"."""
    builders: dict[str, FeatureBuilder] = {}
    nodes: list[Any] = [{key: value for key, value in document.items() if key not in _TREE_KEYS}]
    parsed_splits: list[ParsedSplit | None] = []
    # The loop appends to `nodes`, which therefore acts as the queue of a breadth-first traversal.
    for node in nodes:
        if not isinstance(node, Mapping):
            parsed_splits.append(None)
            continue
        split, children = _parse_split(node, builders)
        parsed_splits.append(split)
        nodes += children
        if len(nodes) > _MAX_NODES:
            raise TreevizError(f"The tree has over {_MAX_NODES:,} nodes, or contains itself. Specify a smaller tree.")
    topology = Topology(np.array([len(split.branch_names) if split else 0 for split in parsed_splits]))
    target, values = _parse_leaves(document, nodes, topology)
    return Tree(
        features=tuple(builder.build_feature() for builder in builders.values()),
        targets=(target,),
        topology=topology,
        splits=_collect_splits(parsed_splits, topology),
        outputs=UserDefinedOutputs(values, USER_DEFINED),
    )


def _collect_splits(parsed_splits: list[ParsedSplit | None], topology: Topology) -> Splits:
    """Convert `parsed_splits`, which has None at each leaf, to parallel arrays."""
    return Splits(
        feature=np.array([split.feature.index if split else -1 for split in parsed_splits]),
        threshold=np.array([split.threshold if split else math.inf for split in parsed_splits]),
        categories={
            topology.first_child.item(node) + child_position: tuple(codes)
            for node, split in enumerate(parsed_splits)
            if split
            for child_position, codes in enumerate(split.child_codes)
            if codes
        },
        missing_child=np.array([split.missing_child if split else 0 for split in parsed_splits]),
        default_child=np.array([split.default_child if split else 0 for split in parsed_splits]),
    )


def _parse_split(node: Mapping[Any, Any], builders: dict[str, FeatureBuilder]) -> tuple[ParsedSplit, list[Any]]:
    """Return the split of `node` and its unparsed children, and add its feature to `builders`."""
    required_keys = _CASES_KEYS if "cases" in node else _CONDITION_KEYS
    node_description = f"The node {node[required_keys[0]]!r}" if required_keys[0] in node else "A node"
    _validate_keys(node, required_keys, node_description)
    if "cases" in node:
        cases = node["cases"]
        if not isinstance(cases, Mapping) or not cases:
            raise TreevizError(f"{node_description} must have 'cases' that map each category to a subtree or a leaf.")
        split = _parse_cases(register_feature(builders, str(node["column"]), CATEGORY), cases)
        children = [*cases.values(), node["else"]]
    else:
        split = parse_condition(str(node["if"]), builders)
        children = [node[branch_name] for branch_name in split.branch_names]
    if "missing" in node:
        branch_name = node["missing"]
        if str(branch_name) not in split.branch_names:
            raise TreevizError(
                f"{node_description} sends missing values to {branch_name!r}, which is not one of its branches. "
                f"{format_suggestion(branch_name, split.branch_names)}"
            )
        split.route_missing_values(str(branch_name))
    return split, children


def _validate_keys(node: Mapping[Any, Any], required_keys: tuple[str, str, str], node_description: str) -> None:
    valid_keys = (*required_keys, "missing")
    for key in node:
        if key not in valid_keys:
            raise TreevizError(f"{node_description} has the unknown key {key!r}. {format_suggestion(key, valid_keys)}")
    for key in required_keys:
        if node.get(key) is None:
            first, second, third = required_keys
            raise TreevizError(f"{node_description} lacks {key!r}. It requires {first!r}, {second!r} and {third!r}.")


def _parse_cases(feature: FeatureBuilder, cases: Mapping[Any, Any]) -> ParsedSplit:
    categories = [format_label(to_label(case)) for case in cases]
    else_position = len(categories)
    return ParsedSplit(
        feature,
        branch_names=(*categories, "else"),
        missing_child=else_position,
        child_codes=[[feature.register_category(category)] for category in categories],
        default_child=else_position,
    )


def _parse_leaves(document: Mapping[Any, Any], nodes: list[Any], topology: Topology) -> tuple[Target, FloatArray]:
    """Return the target and the node values, which are one-hot encoded for classification."""
    leaves = np.flatnonzero(topology.n_children == 0)
    labels = [_parse_leaf_label(nodes[leaf]) for leaf in leaves]
    classes = _infer_classes(labels, document.get("task"))
    if classes is None:
        values = np.zeros((len(topology), 1))
        values[leaves, 0] = labels
    else:
        values = np.zeros((len(topology), len(classes)))
        values[leaves, [classes.index(label) for label in labels]] = 1
    # Every node must have a value, so a split copies that of its first child.
    for split_nodes, _, _ in topology.bottom_up_levels:
        values[split_nodes] = values[topology.first_child[split_nodes]]
    name = document.get("target")
    return Target(None if name is None else str(name), classes), values


def _parse_leaf_label(leaf: Any) -> Label:
    label = to_label(leaf) if np.isscalar(leaf) else None
    if label is None or (isinstance(label, float) and not math.isfinite(label)):
        raise TreevizError(
            "A leaf must be a string or a finite number, and a split must be a mapping with 'if', 'then' and 'else'."
        )
    if isinstance(label, int) and abs(label) >= 10**300:
        raise TreevizError("A leaf value has a magnitude of 1e300 or more. Use a smaller number.")
    return label


def _infer_classes(labels: list[Label], task: Any) -> tuple[Label, ...] | None:
    """Return the sorted distinct `labels`, or None for regression."""
    is_numeric = all(type(label) in (int, float) for label in labels)
    if not task:
        task = "regression" if is_numeric else "classification"
    if task == "regression" and is_numeric:
        return None
    if task != "classification":
        raise TreevizError(
            f"The key 'task' must be 'classification', or 'regression' if every leaf is a number; got {task!r}."
        )
    if not is_numeric and len(set(labels)) < len(set(map(repr, labels))):
        raise TreevizError("The leaves mix the booleans true or false with the numbers 1 or 0. Use only one type.")
    classes = tuple(sorted(set(labels), key=lambda label: (isinstance(label, str), label)))
    if len(classes) > MAX_CLASSES:
        raise TreevizError(f"The tree has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. Merge some.")
    return classes
