"""Explains one sample's prediction, the rules of all leaves, or the calculation of one split."""

from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._utils.language import (
    translate,
)
from treeviz._utils.text import join_with_conjunction
from treeviz.analysis.aggregates import has_training_node_counts
from treeviz.analysis.decision_path import trace_decision_path
from treeviz.analysis.redaction import redact_candidate_splits, redact_model
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.options.base import to_name_list
from treeviz.tabular.category_counts import count_categories
from treeviz.tree.diagnostics import EncodedSamples
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.outputs import CLASS_FRACTION
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import sanitize_label
from treeviz.view.results.arithmetic import (
    Arithmetic,
    compute_split_calculation,
    format_data_caveat,
    format_stored_data_caveat,
)
from treeviz.view.results.counterfactuals import build_counterfactual_changes, resolve_desired_outcome
from treeviz.view.results.explanation import Explanation, explain_path
from treeviz.view.results.forest_explanation import ForestExplanation, explain_ensemble_prediction
from treeviz.view.results.json_documents import write_arithmetic, write_explanation
from treeviz.view.results.records import Records
from treeviz.view.results.rule_table import build_rule_table_columns
from treeviz.workflows.load import require_single_tree
from treeviz.workflows.samples import format_samples_parameter


def explain_sample(
    model: TreeOrForest, row: Any, desired_outcome: Any, fixed_features: Any
) -> Explanation | ForestExplanation:
    """Explain the prediction of `model` for `row`.

    For a single tree, add the counterfactuals that reach `desired_outcome` without changing `fixed_features`.
    """
    model, fixed_names = redact_model(model, row), to_name_list(fixed_features)
    has_goal = desired_outcome is not None or bool(fixed_names)
    if isinstance(model, Forest) and not has_goal:
        return explain_ensemble_prediction(model, row)
    tree = require_single_tree(model, "A counterfactual search")
    path = trace_decision_path(tree, row)
    explanation = explain_path(tree, path)
    wanted, fixed = format_parameter("wanted", flag="--want"), format_parameter("fixed", flag="--fix")
    if any(tree.features[index].is_derived for index in tree.used_features):
        if has_goal:
            raise TreevizError(
                f"The pipeline derives features that cannot be changed independently. Remove {wanted} and {fixed}."
            )
        return explanation
    fixed_indices = set(map(tree.find_feature, fixed_names))
    if desired_outcome is None and not tree.is_classifier:
        if fixed_indices:
            raise TreevizError(f"For a regression tree, {fixed} requires a value to reach. Pass {wanted}.")
        return explanation
    is_desired, goal = resolve_desired_outcome(tree, path.nodes[-1], desired_outcome)
    if not (is_desired & (tree.topology.n_children == 0)).any():
        goal += ", which no leaf predicts"
    elif fixed_indices:
        names = [sanitize_label(tree.features[index].name) for index in sorted(fixed_indices)]
        goal += f" with {join_with_conjunction(names)} fixed"
    return replace(explanation, changes=build_counterfactual_changes(tree, path, is_desired, fixed_indices), goal=goal)


def build_rule_table(model: TreeOrForest, predicted_class: Any = None) -> Records:
    """Return one record per leaf of `model`, or per leaf that predicts `predicted_class`."""
    if isinstance(model, Forest):
        return _concatenate_rule_tables([build_rule_table(tree, predicted_class) for tree in model])
    preorder = model.topology.preorder
    leaves = preorder[model.topology.n_children[preorder] == 0]
    if predicted_class is not None:
        if not model.is_classifier:
            raise TreevizError(
                f"{format_parameter('only', predicted_class)} selects a class, and a regression tree has no classes. "
                f"Use {format_parameter('sort')} instead."
            )
        class_codes = model.outputs.predict_values(leaves, model.targets)[:, 0]
        leaves = leaves[class_codes == model.targets[0].find_class(predicted_class)]
    return Records(build_rule_table_columns(redact_model(model), leaves))


def _concatenate_rule_tables(tables: list[Records]) -> Records:
    columns = {"tree": [index for index, table in enumerate(tables) for _ in range(len(table))]}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        columns[name] = [value for table in tables for value in table.columns.get(name, [None] * len(table))]
    return Records(columns)


def explain_split(tree: Tree, node_id: int | None, criterion: str | None, samples: EncodedSamples | None) -> Arithmetic:
    """Calculate the impurity and gain of the node `node_id` of `tree` under `criterion`.

    The candidate splits come from `samples`, or else from those that the tree stores.
    """
    from treeviz.training.diagnostics import CRITERION_BY_IMPURITY

    node_id = tree.topology.ids.item(0) if node_id is None else node_id
    node, impurity_name = tree.find_node(node_id), resolve_impurity_name(tree, criterion)
    is_searchable = impurity_name in CRITERION_BY_IMPURITY
    if is_searchable and samples and samples.y is not None and samples.known_features:
        from treeviz.training.candidate_splits import find_candidate_splits

        candidates_by_id = find_candidate_splits(
            tree, samples, CRITERION_BY_IMPURITY[impurity_name], np.array([node]), len(samples.known_features)
        )
        features = count_categories(samples.features, samples.X, samples.known_features)
        candidates = redact_candidate_splits(candidates_by_id.get(node_id, ()), features)
        caveat = format_samples_caveat(tree, samples)
        return compute_split_calculation(redact_model(tree), node, impurity_name, candidates, caveat)

    tree = redact_model(tree)
    diagnostics, candidates, remark = tree.annotations.diagnostics, (), ""
    if diagnostics and impurity_name == tree.training.impurity_name:
        candidates = diagnostics.get_candidate_splits().get(node_id, ())
    if any(candidate.is_withheld for candidate in candidates):
        remark = translate("A split that isolates fewer than 5 rows is withheld. To see it, pass {parameter}.")
    elif is_searchable and not candidates and tree.topology.n_children[node]:
        remark = translate("To rank the candidate splits, pass {parameter}.")
    remark = remark.format(parameter=format_samples_parameter())
    return compute_split_calculation(tree, node, impurity_name, candidates, format_stored_data_caveat(tree), remark)


def to_json_document(result: Explanation | ForestExplanation | Arithmetic) -> dict[str, Any]:
    """Return the fields of `result` as JSON values."""
    return write_arithmetic(result) if isinstance(result, Arithmetic) else write_explanation(result)


def format_samples_caveat(tree: Tree, samples: EncodedSamples) -> str:
    """Describe how `samples` differ from the training set of `tree`, or return "" if they do not."""
    is_training = has_training_node_counts(tree, tree.router.route_samples(samples.X))
    return format_data_caveat(tree, is_training, samples.sample_weight is not None)


def resolve_impurity_name(tree: Tree, criterion: str | None) -> str:
    """Validate `criterion` for `tree`. None selects the tree's own impurity."""
    own_name = tree.training.impurity_name
    has_class_counts = tree.outputs.statistic == CLASS_FRACTION and len(tree.targets) == 1
    valid_names = ("gini", "entropy") if has_class_counts else (own_name,)
    if criterion is not None and criterion not in valid_names:
        raise TreevizError(
            f"{format_parameter('criterion', criterion)} is invalid for this tree. "
            f"Choose from {format_items(valid_names)}."
        )
    return criterion or own_name
