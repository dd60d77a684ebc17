"""Validation curves: tree size and held-out score over the values of one parameter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import round_significant
from treeviz.analysis import pruning
from treeviz.analysis.metrics import Predictions, score_predictions
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.options.training import CRITERIA, TreeParams
from treeviz.schema.features import Target
from treeviz.tabular.dataset import Dataset
from treeviz.training import progress
from treeviz.training.cross_validation import make_stratified_folds
from treeviz.training.fitting import compute_dataset_predictions
from treeviz.training.model_selection import fit_sized_tree, select_training_samples
from treeviz.tree.tree import Tree

# The limit on the default grid of a depth or an alpha, and the default grid of a sample or leaf count.
_MAX_GRID_SIZE = 12
_COUNT_GRID = (2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500, 1000)


class SweepPoint(NamedTuple):
    """The result for one parameter value. A score is accuracy or R², averaged over the targets.

    Attributes
    ----------
    value : object
        The parameter value.
    n_leaves, depth : int
        The size of the tree that is fitted on all training samples.
    training : float
        That tree's score on its training samples.
    score : float
        The test score or the cross-validated score.
    """

    value: Any
    n_leaves: int
    depth: int
    training: float
    score: float


def sweep_parameter(
    dataset: Dataset,
    test_set: Dataset | None,
    params: TreeParams,
    parameter_name: str,
    values: Sequence[Any] | None,
    n_folds: int,
) -> tuple[list[SweepPoint], float]:
    """Fit and score one tree for each value of a parameter.

    Parameters
    ----------
    dataset : Dataset
        The training samples.
    test_set : Dataset or None
        The samples on which to score. If None, scores are cross-validated.
    params : TreeParams
        The other hyperparameters.
    parameter_name : str
        The field of `params` to vary.
    values : sequence or None
        Its values. If None, they run from a small tree to a fully grown one.
    n_folds : int
        The number of cross-validation folds.

    Returns
    -------
    points : list of SweepPoint
        One result per value.
    baseline_score : float
        The held-out score of a tree without splits.
    """
    if values is None:
        values = _make_default_grid(dataset, params, parameter_name)
    param_grid = [replace(params, **{parameter_name: value}) for value in values]
    _validate_criteria(dataset, param_grid)
    folds = [] if test_set else make_stratified_folds(dataset, n_folds, params.random_state)
    with progress.track_subtask(0, len(folds) + 1):
        trees = _fit_trees(dataset, param_grid, parameter_name)

    # Indexed by fold, and then by parameter value.
    held_out_predictions: list[list[Predictions]] = []
    if test_set:
        held_out_predictions.append([compute_dataset_predictions(tree, test_set, dataset) for tree in trees])
    for subtask_index, (train_indices, test_indices) in enumerate(folds, start=1):
        with progress.track_subtask(subtask_index, len(folds) + 1):
            fold_train_set, fold_test_set = dataset.take(train_indices), dataset.take(test_indices)
            fold_trees = _fit_trees(fold_train_set, param_grid, parameter_name)
            held_out_predictions.append(
                [compute_dataset_predictions(tree, fold_test_set, fold_train_set) for tree in fold_trees]
            )

    targets = (test_set or dataset).targets
    points = []
    for value, tree_params, tree, fold_predictions in zip(values, param_grid, trees, zip(*held_out_predictions)):
        train_set = select_training_samples(dataset, tree_params)
        training_score = _compute_mean_score(targets, [compute_dataset_predictions(tree, train_set, train_set)])
        held_out_score = _compute_mean_score(targets, fold_predictions)
        points.append(SweepPoint(value, tree.n_leaves, tree.depth, training_score, held_out_score))
    baselines = [predictions._replace(predicted=predictions.baseline) for predictions, *_ in held_out_predictions]
    return points, _compute_mean_score(targets, baselines)


def _validate_criteria(dataset: Dataset, param_grid: Sequence[TreeParams]) -> None:
    task = "classification" if dataset.is_classification else "regression"
    for params in param_grid:
        if params.task not in (None, task):
            raise TreevizError(
                f"{format_parameter('criterion', params.criterion)} is not a criterion for {task}. "
                f"Choose from {format_items(CRITERIA[task])}, or set {format_parameter('task', params.task)}."
            )


def _compute_mean_score(targets: Sequence[Target], fold_predictions: Sequence[Predictions]) -> float:
    # A sweep reports no metric of the probabilities.
    folds = [predictions._replace(groups=None) for predictions in fold_predictions]
    return float(np.mean([scores.score for scores in score_predictions("", targets, folds)]))


def _fit_trees(dataset: Dataset, param_grid: Sequence[TreeParams], parameter_name: str) -> list[Tree]:
    first_params = param_grid[0]
    has_other_pruning = first_params.merge_leaves or first_params.prune or first_params.max_depth == "auto"
    if parameter_name == "ccp_alpha" and not has_other_pruning:
        # All results are subtrees of one tree, so grow it once.
        unpruned_tree = fit_sized_tree(dataset, replace(first_params, ccp_alpha=0.0))
        return [pruning.prune_by_cost_complexity(unpruned_tree, params.ccp_alpha) for params in param_grid]
    trees = []
    for index, params in enumerate(param_grid):
        with progress.track_subtask(index, len(param_grid)):
            trees.append(fit_sized_tree(dataset, params))
    return trees


def _make_default_grid(dataset: Dataset, params: TreeParams, parameter_name: str) -> list[Any]:
    """Return values of `parameter_name` in ascending order of tree size."""
    if parameter_name in ("min_samples_leaf", "min_samples_split"):
        counts = (1, *_COUNT_GRID) if parameter_name == "min_samples_leaf" else _COUNT_GRID
        return [count for count in reversed(counts) if 2 * count <= len(dataset)] or [2]
    if parameter_name not in ("max_depth", "max_leaf_nodes", "ccp_alpha", "min_impurity_decrease"):
        raise TreevizError(
            f"{format_parameter(parameter_name)} has no default grid. "
            f"List the values to evaluate in {format_parameter(parameter_name, flag='--values')}."
        )
    unpruned_tree = fit_sized_tree(dataset, replace(params, prune=None, ccp_alpha=0.0))
    if parameter_name == "max_depth":
        max_depth = None if params.max_depth == "auto" else params.max_depth
        return [*range(1, min(unpruned_tree.depth, _MAX_GRID_SIZE)), max_depth]
    if parameter_name == "max_leaf_nodes":
        return [*(count for count in _COUNT_GRID if count < unpruned_tree.n_leaves), params.max_leaf_nodes]

    # One alpha from each interval of the pruning path, sampled most densely among the small trees.
    path_alphas = np.unique(pruning.compute_pruning_path(unpruned_tree).ccp_alphas)[::-1]
    alphas = round_significant(np.sqrt(path_alphas[1:] * path_alphas[:-1]), 2)
    if len(alphas):
        alphas = alphas[np.geomspace(1, len(alphas), _MAX_GRID_SIZE).round().astype(np.intp) - 1]
    return list(dict.fromkeys([*alphas.tolist(), 0.0]))
