"""The contents of a workbook's sheets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.analysis.aggregates import compute_class_counts, compute_split_gains
from treeviz.schema.features import MIN_GROUP_SIZE, get_target_names
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import sanitize_label
from treeviz.view.edge_labels import build_edge_labels
from treeviz.view.footnotes import build_model_notes, build_threshold_notes
from treeviz.view.results.records import to_python_values
from treeviz.view.results.rule_table import build_rule_table_columns
from treeviz.view.target_format import format_class_names, format_target_names

# The values of each column, by name. None is an empty cell.
Columns = dict[str, list[Any]]


def build_model_tables(model: TreeOrForest) -> tuple[Columns, Columns]:
    """Return the table of the leaves of `model`, and that of all its nodes. An ensemble's have the column "tree"."""
    if isinstance(model, Tree):
        return _build_tree_tables(model)
    rule_tables, node_tables = zip(*map(_build_tree_tables, model))
    tree_columns: Columns = {"tree": list(range(len(model)))}
    if model[0].outputs.is_additive and len(model.aggregation.base_score) > 1:
        # Each tree may add to the score of another class.
        tree_columns["adds_to"] = [get_target_names(tree.targets)[0] for tree in model]
    return _concatenate_tables(rule_tables, tree_columns), _concatenate_tables(node_tables, tree_columns)


def _build_tree_tables(tree: Tree) -> tuple[Columns, Columns]:
    nodes = tree.topology.preorder
    is_leaf = tree.topology.n_children[nodes] == 0
    (id_name, node_ids), (rule_name, rules), prediction, *other_items = build_rule_table_columns(tree, nodes).items()
    statistics = dict([prediction]) | _build_other_target_columns(tree, nodes) | dict(other_items)
    leaf_positions = np.flatnonzero(is_leaf).tolist()
    rule_table = {
        name: [values[position] for position in leaf_positions]
        for name, values in {id_name: node_ids, rule_name: rules, **statistics}.items()
    }

    if tree.outputs.has_internal_values:
        statistics |= _build_class_columns(tree, nodes)
    for name, values in statistics.items():
        # The hold-out test applies to leaves, and a manually specified tree has values only there.
        if name == "holds_up" or not (tree.outputs.has_internal_values or name.endswith("rows")):
            statistics[name] = [value if flag else None for value, flag in zip(values, is_leaf.tolist())]
    node_table = {"node": node_ids, **_build_structure_columns(tree, nodes), **statistics}
    return rule_table, node_table | _build_split_columns(tree, nodes)


def _build_structure_columns(tree: Tree, nodes: IntArray) -> Columns:
    """Return the position in the tree of each of `nodes`, which start with the root."""
    topology = tree.topology
    edges = build_edge_labels(tree, np.arange(tree.n_nodes), None)
    return {
        "parent": [None, *topology.ids[topology.parent[nodes[1:]]].tolist()],
        "depth": topology.depth[nodes].tolist(),
        "condition": [None, *(edges.prefixes + edges.full_labels)[nodes[1:]].tolist()],
        "is_leaf": (topology.n_children[nodes] == 0).tolist(),
    }


def _build_other_target_columns(tree: Tree, nodes: IntArray) -> Columns:
    """Return the predictions for every target but the first, which the rule table has."""
    if len(tree.targets) == 1:
        return {}
    predictions = tree.outputs.predict_values(nodes, tree.targets)
    columns = {}
    for index, (name, target) in list(enumerate(zip(get_target_names(tree.targets), tree.targets)))[1:]:
        labels = target.class_names or target.classes
        values = predictions[:, index].tolist()
        columns[f"prediction_{name}"] = values if labels is None else [labels[code] for code in values]
    return columns


def _build_class_columns(tree: Tree, nodes: IntArray) -> Columns:
    """Return the class counts of the first target, and the model's probabilities unless the counts imply them."""
    if not tree.is_classifier:
        return {}
    class_names = tree.targets[0].names
    counts = compute_class_counts(tree, nodes)
    columns: Columns = {}
    if counts is not None:
        columns |= {f"count_{name}": values for name, values in zip(class_names, counts.T.tolist())}
    if counts is None or tree.outputs.is_constrained or tree.training.weighted_n_node_samples is not None:
        probabilities = tree.outputs.values[nodes].T.tolist()
        columns |= {f"probability_{name}": values for name, values in zip(class_names, probabilities)}
    return columns


def _build_split_columns(tree: Tree, nodes: IntArray) -> Columns:
    training = tree.training
    is_split = tree.topology.n_children[nodes] > 0
    columns: Columns = {}
    # A regression tree's rule table has its impurity.
    if training.impurity is not None and tree.is_classifier:
        columns[training.impurity_name.lower().replace(" ", "_")] = training.impurity[nodes].tolist()
    columns["split_feature"] = [
        tree.features[index].name if flag else None
        for index, flag in zip(tree.splits.feature[nodes].tolist(), is_split.tolist())
    ]
    if (split_gains := compute_split_gains(tree, nodes[is_split])) is not None:
        gains = np.full(len(nodes), np.nan)
        gains[is_split] = split_gains
        columns[training.gain_name.lower().replace(" ", "_")] = to_python_values(gains)
    return columns


def _concatenate_tables(tables: Sequence[Columns], tree_columns: Columns) -> Columns:
    """Stack `tables`, after `tree_columns`, which have one value for each table."""
    row_counts = [len(next(iter(table.values()))) for table in tables]
    columns = {name: np.repeat(np.array(values, object), row_counts).tolist() for name, values in tree_columns.items()}
    for name in dict.fromkeys(name for table in tables for name in table):
        columns[name] = [
            value for table, row_count in zip(tables, row_counts) for value in table.get(name) or [None] * row_count
        ]
    return columns


def build_about_table(model: TreeOrForest, title: str) -> Columns:
    """Return what a reader needs to interpret the tables of `model`, which has the heading `title`."""
    first_tree = model if isinstance(model, Tree) else model[0]
    target_names = format_target_names(model)
    rows: list[tuple[str, Any]] = [("Title", title), *(("Target", name) for name in target_names)]
    if first_tree.is_classifier and first_tree.positive_code is not None:
        rows.append(("Positive class", format_class_names(first_tree.targets[0])[first_tree.positive_code]))
    if isinstance(model, Forest):
        rows += _describe_aggregation(model)
        notes = [*first_tree.metadata.footnotes, *build_threshold_notes(model)]
    else:
        notes = build_model_notes(model)
    if len(first_tree.targets) > 1:
        notes.append(f"A column that names no target describes {format_target_names(first_tree)[0]}.")
    if model.is_trained and first_tree.annotations.reference_statistics is None:
        notes.append(f"Unless a rule says otherwise, missing values {model.metadata.missing_policy_text}.")
    if any(not statistics.is_training for statistics in first_tree.annotations.sample_statistics):
        notes.append(f"A test or given figure is empty if it would reveal fewer than {MIN_GROUP_SIZE} rows.")
    rows += [("Note", sanitize_label(note)) for note in notes]
    items, values = zip(*rows)
    return {"item": list(items), "value": list(values)}


def _describe_aggregation(forest: Forest) -> list[tuple[str, Any]]:
    """Return the rows that state how the leaves of `forest` combine into a prediction."""
    aggregation = forest.aggregation
    rows: list[tuple[str, Any]] = [("Trees", len(forest)), ("Aggregation", aggregation.method)]
    if any(aggregation.base_score):
        rows += [("Base score", score) for score in aggregation.base_score]
    if aggregation.method == "sum" and aggregation.divisor != 1:
        rows.append(("Divisor of the sum", aggregation.divisor))
    if aggregation.link != "identity":
        rows.append(("Link function", aggregation.link))
    if aggregation.link_scale != 1:
        rows.append(("Scale inside the link", aggregation.link_scale))
    rows += [(f"Weight of tree {index}", weight) for index, weight in enumerate(aggregation.weights)]
    return [*rows, ("Note", "A row meets one rule of every tree. No single rule is the model's prediction.")]
