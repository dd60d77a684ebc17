"""Computes the columns that are added to a table: predictions, and their explanations."""

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.exceptions import TreevizError
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.model import decode_predictions
from treeviz.tree.tree import Tree
from treeviz.view.target_format import format_target_names
from treeviz.workflows.load import require_single_tree


def compute_prediction_columns(
    model: TreeOrForest, table: Table, *, add_probabilities: bool = False, add_leaf: bool = False
) -> dict[str, Array]:
    """Return the predictions of `model` for `table`, with one named column per target.

    `add_probabilities` adds a column for each class, and `add_leaf` the id of each row's leaf.
    """
    if add_probabilities and not model.has_probabilities:
        raise TreevizError("The model has no class probabilities. Remove --probabilities.")
    tree = require_single_tree(model, "--leaf") if add_leaf else None
    X = model.encode_samples(table)
    columns = _name_predictions(model, decode_predictions(model.targets, model.predict_encoded(X)), len(table))
    if add_probabilities:
        columns |= _compute_probability_columns(model, X)
    if tree is not None:
        columns["leaf"] = tree.topology.ids[tree.router.route_samples(X)]
    return columns


def _compute_probability_columns(model: TreeOrForest, X: Array) -> dict[str, Array]:
    prefixes = [""] if len(model.targets) == 1 else [f"{name}_" for name in format_target_names(model)]
    columns: dict[str, Array] = {}
    for prefix, target, probabilities in zip(prefixes, model.targets, model.predict_proba_encoded(X)):
        columns |= {f"probability_{prefix}{name}": values for name, values in zip(target.names, probabilities.T)}
    return columns


def compute_explanation_columns(model: TreeOrForest, table: Table) -> dict[str, Array]:
    """Return the prediction, leaf and rule of each row of `table`; if `model` is an ensemble, its contributions."""
    X = model.encode_samples(table)
    return _explain_ensemble_samples(model, X) if isinstance(model, Forest) else _explain_tree_samples(model, X)


def _explain_ensemble_samples(forest: Forest, X: Array) -> dict[str, Array]:
    from treeviz.analysis.contributions import compute_contributions

    scores, _, base_values, contributions = compute_contributions(forest, X)
    predictions = decode_predictions(forest.targets, forest.scores_to_predictions(scores))
    columns = _name_predictions(forest, predictions, len(X))
    columns |= {"score": base_values + contributions.sum(axis=1), "base": base_values}
    for index, values in zip(forest.used_features, contributions.T):
        columns[f"contribution_{forest.features[index].name}"] = values
    return columns


def _explain_tree_samples(tree: Tree, X: Array) -> dict[str, Array]:
    from treeviz.analysis.aggregates import attach_reference_samples
    from treeviz.analysis.redaction import redact_model
    from treeviz.view.rules import build_rules

    leaves = tree.router.route_samples(X)
    reached_leaves, rule_indices = np.unique(leaves, return_inverse=True)
    # The rules must cover these samples' missing values and unseen categories.
    rules = build_rules(redact_model(attach_reference_samples(tree, X, None, leaves)), reached_leaves, None)
    return _name_predictions(tree, tree.predict_nodes(leaves), len(X)) | {
        "leaf": tree.topology.ids[leaves],
        "rule": np.array([rule.condition_text for rule in rules], object)[rule_indices],
    }


def _name_predictions(model: TreeOrForest, predictions: Array, n_samples: int) -> dict[str, Array]:
    names = ["prediction"] if len(model.targets) == 1 else [f"prediction_{name}" for name in format_target_names(model)]
    return dict(zip(names, predictions.reshape(n_samples, len(names)).T))
