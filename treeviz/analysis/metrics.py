"""Prediction scores and feature importances."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray, find_unique_with_inverse
from treeviz.analysis.aggregates import compute_class_counts
from treeviz.analysis.holdout import compute_node_score_terms
from treeviz.analysis.probability_metrics import ProbabilityGroups, add_probability_metrics, count_classes_by_group
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.schema.features import Target
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.scores import TEST, TRAINING, Scores
from treeviz.tree.tree import Tree


class Predictions(NamedTuple):
    """The inputs of scoring, as class codes or values.

    Attributes
    ----------
    actual, predicted : ndarray of shape (n_samples, n_targets)
        The true and the predicted targets.
    baseline : ndarray of shape (n_samples, n_targets)
        The prediction of the model without its splits.
    leaves : ndarray of shape (n_samples,) or None
        For a single tree, the node index of each sample's leaf.
    groups, baseline_groups : ProbabilityGroups or None
        For a classifier of one target, the samples by the probabilities of the model and of its baseline.
    """

    actual: FloatArray
    predicted: FloatArray
    baseline: FloatArray
    leaves: IntArray | None = None
    groups: ProbabilityGroups | None = None
    baseline_groups: ProbabilityGroups | None = None


def build_predictions(tree: Tree, leaves: IntArray, y: FloatArray, class_counts: IntArray | None) -> Predictions:
    """Pair the targets `y` with the predictions of `tree` at `leaves`. Training `class_counts` break baseline ties."""
    baseline = np.broadcast_to(_predict_tree_baseline(tree, y, class_counts), y.shape)
    predictions = Predictions(y, _predict_leaves(tree, leaves), baseline, leaves)
    if not has_probability_metrics(tree):
        return predictions
    return _add_groups(predictions, tree, tree.outputs.values, leaves, class_counts)


def has_probability_metrics(model: TreeOrForest) -> bool:
    """Return whether the scores of `model` include the metrics of its class probabilities."""
    return model.has_probabilities and len(model.targets) == 1


def _add_groups(
    predictions: Predictions,
    model: TreeOrForest,
    probabilities: FloatArray,
    group_indices: IntArray,
    training_counts: IntArray | None = None,
) -> Predictions:
    y = predictions.actual[:, 0]
    n_classes = max(probabilities.shape[1], int(y.max(initial=0)) + 1)
    groups = count_classes_by_group(probabilities, group_indices, y, n_classes)
    baseline_groups = build_baseline_groups(model, groups.class_counts.sum(axis=0), training_counts)
    return predictions._replace(groups=groups, baseline_groups=baseline_groups)


def build_baseline_groups(
    model: TreeOrForest, class_counts: Array, training_counts: IntArray | None = None
) -> ProbabilityGroups:
    """Return one group with `class_counts`, which predicts the frequencies of `training_counts` or of `model`."""
    frequencies: Array
    if not model.is_trained:
        frequencies = class_counts[: model.targets[0].n_values]
    else:
        frequencies = model.estimate_class_frequencies() if training_counts is None else training_counts
    return ProbabilityGroups(frequencies[None] / (frequencies.sum() or 1), class_counts[None])


def _predict_leaves(tree: Tree, leaves: IntArray) -> FloatArray:
    node_predictions = tree.outputs.predict_values(np.arange(tree.n_nodes), tree.targets)
    return node_predictions.astype(np.float64, copy=False).take(leaves, axis=0)


def _predict_tree_baseline(
    tree: Tree, y: FloatArray, class_counts: IntArray | None, sample_counts: IntArray | None = None
) -> FloatArray:
    """Return the root's prediction. A manually specified tree has none, and gets the mean or mode of `y`."""
    root_values = tree.outputs.values[0]
    if not tree.is_classifier:
        return np.asarray(root_values if tree.is_trained else np.average(y, axis=0, weights=sample_counts))
    if not tree.is_trained:
        n_classes = root_values.size
        root_values = np.bincount(y[:, 0].astype(np.intp), sample_counts, n_classes)[:n_classes].astype(np.float64)
    if class_counts is not None:
        # Balanced class weights tie the classes in the root, so the unweighted counts decide.
        root_values = root_values + 1e-9 * class_counts / class_counts.max()
    return np.array([root_values[output_slice].argmax() for output_slice in tree.output_slices], np.float64)


def compute_baseline_prediction(
    model: TreeOrForest, y: FloatArray, sample_counts: IntArray | None = None
) -> FloatArray:
    """Return what `model` would predict without splits. Each entry of `y` represents `sample_counts` samples."""
    if isinstance(model, Forest):
        root_scores = model.flat_ensemble.aggregate_leaves(model.flat_ensemble.roots[:, None])
        return np.asarray(model.scores_to_predictions(root_scores)[0], np.float64)
    if model.outputs.is_additive:
        raise TreevizError(
            "This tree only adds to its model's score, so it has no predictions to evaluate. "
            f"Omit {format_parameter('tree')} to evaluate the whole ensemble."
        )
    class_counts = compute_class_counts(model, np.zeros(1, np.intp))
    return _predict_tree_baseline(model, y, None if class_counts is None else class_counts[0], sample_counts)


def compute_predictions(model: TreeOrForest, X: Array, y: FloatArray) -> Predictions:
    """Predict the encoded samples `X` with `model`, and pair the results with the targets `y`."""
    baseline = np.broadcast_to(compute_baseline_prediction(model, y), y.shape)
    if isinstance(model, Tree):
        leaves = model.router.route_samples(X)
        predictions = Predictions(y, _predict_leaves(model, leaves), baseline, leaves)
        if has_probability_metrics(model):
            return _add_groups(predictions, model, model.outputs.values, leaves)
        return predictions
    raw_scores = model.flat_ensemble.predict_scores(X)
    predictions = Predictions(y, np.asarray(model.scores_to_predictions(raw_scores), np.float64), baseline)
    if has_probability_metrics(model):
        return _add_groups(predictions, model, model.scores_to_probabilities(raw_scores)[0], np.arange(len(X)))
    return predictions


def score_predictions(kind: str, targets: Sequence[Target], folds: Sequence[Predictions]) -> tuple[Scores, ...]:
    """Return the `Scores` of each of `targets`, pooled over the samples of all `folds` and labeled with `kind`."""
    pooled = folds[0] if len(folds) == 1 else _concatenate_predictions(folds)
    min_fold_size = min(len(fold.actual) for fold in folds)
    scores = []
    for index, target in enumerate(targets):
        fold_scores: tuple[float, ...] = ()
        # R² is undefined for a single sample.
        if len(folds) > 1 and (target.classes or min_fold_size > 1):
            fold_scores = tuple(
                _score_target(kind, target, fold.actual[:, index], fold.predicted[:, index]).score for fold in folds
            )
        actual = pooled.actual[:, index]
        model_scores = _score_target(kind, target, actual, pooled.predicted[:, index])
        baseline_scores = _score_target(kind, target, actual, pooled.baseline[:, index])
        if pooled.groups and pooled.baseline_groups:
            model_scores = add_probability_metrics(model_scores, pooled.groups)
            baseline_scores = add_probability_metrics(baseline_scores, pooled.baseline_groups)
        scores.append(replace(model_scores, folds=fold_scores, baseline=baseline_scores))
    return tuple(scores)


def _concatenate_predictions(folds: Sequence[Predictions]) -> Predictions:
    return Predictions(
        actual=np.vstack([fold.actual for fold in folds]),
        predicted=np.vstack([fold.predicted for fold in folds]),
        baseline=np.vstack([fold.baseline for fold in folds]),
        groups=_concatenate_groups([fold.groups for fold in folds]),
        baseline_groups=_concatenate_groups([fold.baseline_groups for fold in folds]),
    )


def _concatenate_groups(groups_by_fold: Sequence[ProbabilityGroups | None]) -> ProbabilityGroups | None:
    known_groups = [groups for groups in groups_by_fold if groups]
    return ProbabilityGroups(*map(np.vstack, zip(*known_groups))) if known_groups else None


def _score_target(kind: str, target: Target, actual: FloatArray, predicted: FloatArray) -> Scores:
    if target.classes is not None:
        return compute_classification_scores(kind, target, actual, predicted)
    residuals = actual - predicted
    squared_error, absolute_error = np.square(residuals).mean(), np.abs(residuals).mean()
    return compute_regression_scores(kind, target, len(actual), squared_error, absolute_error, actual.var())


def compute_classification_scores(
    kind: str, target: Target, actual: Array, predicted: Array, counts: Array | None = None
) -> Scores:
    """Build the `kind` scores of `target` from pairs of `actual` and `predicted` codes that occur `counts` times."""
    n_classes = target.n_values
    pair_keys, pair_indices = find_unique_with_inverse((actual * n_classes + predicted).astype(np.intp))
    pair_counts = np.bincount(pair_indices, counts).astype(np.intp).tolist()
    entries = tuple(zip((pair_keys // n_classes).tolist(), (pair_keys % n_classes).tolist(), pair_counts))
    return Scores(kind=kind, target=target, rows=sum(pair_counts), confusion_entries=entries)


def compute_regression_scores(
    kind: str, target: Target, n_samples: int, squared_error: float, absolute_error: float, variance: float
) -> Scores:
    """Build the `kind` scores of `target` from the mean `squared_error` and `absolute_error` of `n_samples` samples.

    `variance` is that of the true values.
    """
    # As in scikit-learn, a constant target scores 1 if it is predicted exactly and 0 otherwise.
    r2 = float(1 - squared_error / variance) if variance else float(squared_error == 0)
    rmse = float(squared_error**0.5)
    return Scores(kind=kind, target=target, rows=n_samples, r2=r2, rmse=rmse, mae=float(absolute_error))


def compute_pruned_scores(tree: Tree, unpruned_scores: Sequence[Scores]) -> tuple[Scores, ...]:
    """Update the training and test entries of `unpruned_scores` from the leaf statistics of the pruned `tree`.

    Scores that those statistics do not determine are dropped, as is the mean absolute error.
    """
    if len(tree.targets) > 1:
        return ()
    update_scores = _update_classification_scores if tree.is_classifier else _update_regression_scores
    updated_scores = (update_scores(tree, scores) for scores in unpruned_scores if scores.kind in (TRAINING, TEST))
    return tuple(scores for scores in updated_scores if scores is not None)


def _update_classification_scores(tree: Tree, scores: Scores) -> Scores | None:
    leaves = np.flatnonzero(tree.topology.n_children == 0)
    test = tree.annotations.test_statistics
    class_counts: Array | None = None
    if scores.kind == TRAINING:
        class_counts = compute_class_counts(tree, leaves)
    elif test and test.values is not None:
        class_counts = test.values[leaves]
    # The leaves do not count a class that occurs only in the test samples.
    if class_counts is None or class_counts.sum() != scores.rows:
        return None
    leaf_indices, actual = np.nonzero(class_counts)
    predicted = tree.outputs.predict_values(leaves, tree.targets)[leaf_indices, 0]
    counts = class_counts[leaf_indices, actual]
    new_scores = compute_classification_scores(scores.kind, scores.target, actual, predicted, counts)
    scores = replace(scores, confusion_entries=new_scores.confusion_entries)
    if scores.log_loss is None:
        return scores
    return add_probability_metrics(scores, ProbabilityGroups(tree.outputs.values[leaves], class_counts))


def _update_regression_scores(tree: Tree, scores: Scores) -> Scores | None:
    r2_terms = compute_node_score_terms(tree).get(scores.kind)
    baseline = scores.baseline
    if r2_terms is None or not baseline or baseline.rmse is None or baseline.score >= 1:
        return None
    r2 = min(float(r2_terms[tree.topology.n_children == 0].sum()), 1.0)
    return replace(scores, r2=r2, rmse=baseline.rmse * ((1 - r2) / (1 - baseline.score)) ** 0.5, mae=None)
