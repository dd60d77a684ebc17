"""Prunes a tree that is already fitted."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.analysis.aggregates import LeafAggregates
from treeviz.analysis.holdout import compute_node_score_terms
from treeviz.analysis.metrics import compute_pruned_scores
from treeviz.analysis.pruning import prune_by_cost_complexity, prune_redundant_splits
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.training import PRUNING_OPTIONS, TreeParams
from treeviz.schema.notes import Note, NoteCode
from treeviz.sources.array import ArraySource, is_multiway, is_training_dataset
from treeviz.tabular.dataset import Dataset, encode_dataset
from treeviz.training.diagnostics import CRITERION_BY_IMPURITY
from treeviz.training.model_selection import (
    apply_class_weights,
    prune_by_cross_validation,
    prune_on_validation_set,
    select_training_samples,
)
from treeviz.training.progress import show_progress
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.provenance import sanitize_settings
from treeviz.tree.scores import TEST
from treeviz.tree.tree import Tree
from treeviz.view.results.evaluation import format_score
from treeviz.workflows.load import require_single_tree
from treeviz.workflows.samples import format_samples_parameter

_CRITERION_BY_IMPURITY = CRITERION_BY_IMPURITY | {"Poisson": "poisson"}


def require_prunable_tree(model: TreeOrForest) -> Tree:
    """Return `model` if it is a single tree that predicts by itself, or raise TreevizError."""
    tree = require_single_tree(model, "Pruning")
    if tree.outputs.is_additive:
        raise TreevizError(
            "This tree only adds to its ensemble's score, so it cannot be pruned. "
            f"To draw fewer levels, use {format_parameter('depth')}."
        )
    return tree


def prune_tree(tree: Tree, source: ArraySource | None, arguments: Mapping[str, Any]) -> Tree:
    """Prune a tree.

    Parameters
    ----------
    tree : Tree
        The result of `require_prunable_tree`.
    source : ArraySource or None
        The validation set, or for cross-validation the training set.
    arguments : mapping
        The explicitly passed options of `TreeParams`, and `sample_weight`.
    """
    if not tree.is_trained:
        raise TreevizError("A manually specified tree has values only at its leaves, so it cannot be pruned.")
    if source and not arguments.keys() & {"prune", "ccp_alpha"}:
        arguments = {"prune": "reduced_error", **arguments}
    params = TreeParams.pop_from(_infer_growth_params(tree) | dict(arguments))
    _validate_arguments(arguments, has_samples=source is not None)
    settings = tree.metadata.settings
    tree = tree.with_metadata(
        settings={**settings, "pruned": [*settings.get("pruned", ()), sanitize_settings(arguments)]}
    )

    selected = tree
    if source:
        is_cv = params.prune == "cv"
        needed_features = range(len(tree.features)) if is_cv else tree.used_features
        dataset = encode_dataset(
            tree.features, needed_features, tree.targets, source.table, source.y, arguments.get("sample_weight")
        )
        selected = _prune_by_cv(tree, dataset, params) if is_cv else _prune_by_reduced_error(tree, dataset, params)
    pruned = prune_by_cost_complexity(selected, params.ccp_alpha)
    if params.merge_leaves:
        pruned = prune_redundant_splits(pruned)
    if pruned.n_nodes == tree.n_nodes:
        return pruned
    notes = list(pruned.metadata.notes)
    if pruned is not selected:
        notes.append(Note(f"Pruned from {selected.n_leaves:,} to {pruned.n_leaves:,} leaves.", NoteCode.PRUNED))
    old_score, new_score = _format_test_score(tree), _format_test_score(pruned)
    if old_score and new_score:
        notes.append(Note(f"Test {tree.targets[0].metric_name} went from {old_score} to {new_score}."))
    return pruned.with_metadata(scores=compute_pruned_scores(pruned, tree.metadata.scores), notes=tuple(notes))


def _validate_arguments(arguments: Mapping[str, Any], has_samples: bool) -> None:
    method, samples = arguments.get("prune"), format_samples_parameter()
    if not arguments.keys() & set(PRUNING_OPTIONS):
        raise TreevizError(
            f"No pruning method is selected. Pass a validation set as {samples}, {format_parameter('ccp_alpha')}, "
            f"or {format_parameter('merge_leaves', True)}."
        )
    if method and not has_samples:
        raise TreevizError(f"{format_parameter('prune', method)} needs samples. Pass {samples}.")
    if has_samples and not method:
        raise TreevizError(f"{format_parameter('ccp_alpha')} uses no samples. Remove {samples}.")
    if method == "cv":
        return
    applicable_names = {*PRUNING_OPTIONS, "sample_weight", *(["class_weight"] if method else [])}
    for name in arguments:
        if name not in applicable_names:
            raise TreevizError(
                f"{format_parameter(name)} has no effect on this pruning method. Remove it, or refit with it."
            )


def _infer_growth_params(tree: Tree) -> dict[str, Any]:
    """Return the hyperparameters that grow trees like `tree`, for the cross-validation folds."""
    counts = tree.training.n_node_samples
    return {
        "criterion": _CRITERION_BY_IMPURITY.get(tree.training.impurity_name),
        "multiway": is_multiway(tree),
        "max_depth": max(tree.depth, 1),
        "min_samples_leaf": 1 if counts is None else max(1, int(counts.min())),
    }


def _format_test_score(tree: Tree) -> str | None:
    terms = compute_node_score_terms(tree).get(TEST)
    return None if terms is None else format_score(float(terms[tree.topology.n_children == 0].sum()))


def _prune_by_reduced_error(tree: Tree, dataset: Dataset, params: TreeParams) -> Tree:
    leaves = tree.router.route_samples(dataset.X)
    counts = LeafAggregates(leaves, None).count_node_samples(tree)
    training_counts, test_statistics = tree.training.n_node_samples, tree.annotations.test_statistics
    is_training_and_test = (
        test_statistics is not None
        and training_counts is not None
        and np.array_equal(counts, training_counts + test_statistics.n_node_samples)
    )
    if tree.n_nodes > 1 and (is_training_and_test or is_training_dataset(tree, dataset, leaves)):
        raise TreevizError(
            f"The validation set {'contains' if is_training_and_test else 'is'} the tree's training set. "
            f"Pass other rows, or use {format_parameter('prune', 'cv')}."
        )
    pruned = prune_on_validation_set(tree, apply_class_weights(dataset, params))
    is_test_set = test_statistics is not None and np.array_equal(counts, test_statistics.n_node_samples)
    if not is_test_set or pruned.n_nodes == tree.n_nodes:
        return pruned
    note = Note("The validation set was the tree's test set, so the test statistics were removed.")
    unpruned = pruned.unpruned and pruned.unpruned.with_annotations(test_statistics=None)
    pruned = replace(pruned, unpruned=unpruned).with_annotations(test_statistics=None)
    return pruned.with_metadata(notes=(*pruned.metadata.notes, note))


def _prune_by_cv(tree: Tree, dataset: Dataset, params: TreeParams) -> Tree:
    if not is_training_dataset(tree, select_training_samples(dataset, params)):
        raise TreevizError(
            f"{format_parameter('prune', 'cv')} needs exactly the tree's training set. "
            f"Pass it to fit instead, or use {format_parameter('prune', 'reduced_error')}."
        )
    has_weights = dataset.sample_weight is not None or params.class_weight is not None
    if tree.training.weighted_n_node_samples is not None and not has_weights:
        raise TreevizError("The tree was fitted with weights. Pass the same sample_weight or class_weight.")
    with show_progress("Pruning"):
        return prune_by_cross_validation(tree, dataset, params)
