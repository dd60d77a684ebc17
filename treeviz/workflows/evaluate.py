"""Scores a model, and ranks its features."""

import numpy as np

from treeviz.analysis.ensemble_summary import compute_ensemble_importances
from treeviz.analysis.importance import compute_feature_importances, compute_raw_importances
from treeviz.analysis.metrics import has_probability_metrics
from treeviz.exceptions import TreevizError, is_command_line
from treeviz.sources.array import score_dataset
from treeviz.sources.base import SampleSource
from treeviz.tabular.dataset import Dataset
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.scores import GIVEN, TRAINING, Scores
from treeviz.tree.tree import Tree
from treeviz.view.results.evaluation import Evaluation
from treeviz.workflows.samples import resolve_samples


def evaluate_model(model: TreeOrForest, source: SampleSource | None = None) -> Evaluation:
    """Score `model` on `source`, or without one, report the scores that it has."""
    scores = source.compute_scores(model) if source else collect_available_scores(model)
    if not scores:
        parameters = "DATA" if is_command_line() else "X and y"
        raise TreevizError(f"The model has no stored scores. Pass {parameters} to score it.")
    if has_probability_metrics(model):
        positive_code = model.positive_code
        scores = tuple(entry.with_positive_code(positive_code) for entry in scores)
    return Evaluation(scores, rank_feature_importances(model)[0])


def collect_available_scores(model: TreeOrForest) -> tuple[Scores, ...]:
    """Return the stored scores of `model`, and its scores on the reference samples if it retains them."""
    stored_scores, samples = model.metadata.scores, resolve_samples(model)
    if samples is None or samples.y is None or not is_predictive(model):
        return stored_scores
    if any(scores.kind in (TRAINING, GIVEN) for scores in stored_scores):
        return stored_scores
    labeled_indices = np.flatnonzero(~np.isnan(samples.y).any(axis=1))
    if not len(labeled_indices):
        return stored_scores
    dataset = Dataset(model.features, model.model_targets, samples.X, samples.y, None).take(labeled_indices)
    return (*score_dataset(model, dataset), *stored_scores)


def is_predictive(model: TreeOrForest) -> bool:
    """Return whether `model` predicts its targets. One tree of a boosted ensemble does not."""
    return not (isinstance(model, Tree) and model.outputs.is_additive)


def rank_feature_importances(model: TreeOrForest) -> tuple[dict[str, float] | None, str]:
    """Return the normalized importances of `model` by feature name, largest first, and the name of their measure."""
    if isinstance(model, Forest):
        importances, measure = compute_ensemble_importances(model)
        return importances | {
            feature.name: 0.0 for feature in model.features if feature.name not in importances
        }, measure
    fractions = compute_feature_importances(model)
    if fractions is None:
        return None, ""
    ranking = np.argsort(-fractions, kind="stable")
    return {model.features[index].name: fractions.item(index) for index in ranking}, compute_raw_importances(
        model
    ).importance_type
