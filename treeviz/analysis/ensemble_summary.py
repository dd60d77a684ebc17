"""Summarizes an ensemble: its feature importances, its splits by depth, and its most representative tree."""

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.analysis.importance import compute_raw_importances
from treeviz.tree.ensemble import Forest
from treeviz.tree.membership import EnsembleSummary

_MAX_SIMILARITY_SAMPLES = 2000


def summarize_ensemble(forest: Forest) -> EnsembleSummary:
    """Compute the summary of `forest`, or return the saved one if it has no samples."""
    if forest.saved_summary and forest.samples is None:
        return forest.saved_summary
    tree_importances, importance_type = _compute_tree_importances(forest)
    importances = _normalize_importances(tree_importances)
    ranking = np.argsort(-importances, kind="stable")
    if forest.samples is None:
        similarities = _compute_cosine_similarities(tree_importances, importances[None])
        similarity_metric = "columns"
    else:
        stride = len(forest.samples.X) // _MAX_SIMILARITY_SAMPLES + 1
        similarities, similarity_metric = _compute_prediction_similarities(forest, forest.samples.X[::stride])
    representative_index = int(similarities.round(12).argmax())
    return EnsembleSummary(
        importances=_rank_importances(forest, importances),
        importance_type=importance_type,
        split_counts=_count_splits_by_depth(forest)[ranking],
        representative_index=representative_index,
        similarity=similarities.item(representative_index),
        similarity_metric=similarity_metric,
        n_trees=len(forest),
        n_leaves=sum(tree.n_leaves for tree in forest.trees),
    )


def compute_ensemble_importances(forest: Forest) -> tuple[dict[str, float], str]:
    """Return the normalized importances of the used features of `forest`, in descending order, and their type."""
    if forest.saved_summary and forest.samples is None:
        return forest.saved_summary.importances, forest.saved_summary.importance_type
    tree_importances, importance_type = _compute_tree_importances(forest)
    return _rank_importances(forest, _normalize_importances(tree_importances)), importance_type


def _compute_tree_importances(forest: Forest) -> tuple[FloatArray, str]:
    """Return importances of shape (n_trees, n_used_features), and their type."""
    raw_importances = [compute_raw_importances(tree) for tree in forest.trees]
    importances = np.array([values[forest.used_features] for values, _ in raw_importances]).reshape(len(forest), -1)
    first_tree = forest.trees[0]
    if not first_tree.outputs.is_additive and first_tree.training.gain is None:
        # The impurity decreases of averaged trees are normalized per tree.
        tree_weights = np.reshape(forest.aggregation.weights or 1, (-1, 1))
        importances *= tree_weights / np.maximum(importances.sum(axis=1, keepdims=True), 1e-300)
    return importances, raw_importances[0].importance_type


def _normalize_importances(tree_importances: FloatArray) -> FloatArray:
    importances: FloatArray = tree_importances.sum(axis=0) / (tree_importances.sum() or 1)
    return importances


def _rank_importances(forest: Forest, importances: FloatArray) -> dict[str, float]:
    names = [forest.features[index].name for index in forest.used_features]
    return {names[index]: importances.item(index) for index in np.argsort(-importances, kind="stable")}


def _count_splits_by_depth(forest: Forest) -> IntArray:
    """Return the number of splits on each used feature (rows) at each depth (columns)."""
    node_features = forest.flat_ensemble.feature
    is_split = node_features >= 0
    depths = np.concatenate([tree.topology.depth for tree in forest.trees])[is_split]
    split_counts = np.zeros((len(forest.used_features), depths.max(initial=-1) + 1), np.intp)
    np.add.at(split_counts, (np.searchsorted(forest.used_features, node_features[is_split]), depths), 1)
    return split_counts


def _compute_prediction_similarities(forest: Forest, X: Array) -> tuple[FloatArray, str]:
    """Return each tree's similarity to the ensemble on the first target of `X`, and the name of the metric."""
    ensemble = forest.flat_ensemble
    leaves = ensemble.route_samples(X)
    scores = ensemble.aggregate_leaves(leaves)
    if forest.is_classifier and not forest.trees[0].outputs.is_additive:
        votes = ensemble.weighted_node_values[:, : forest.targets[0].n_values].argmax(axis=1)[leaves]
        return (votes == forest.scores_to_predictions(scores)[:, 0]).mean(axis=1), "agreement"
    tree_scores = ensemble.weighted_node_values[leaves, 0]
    ensemble_scores = scores.T[ensemble.output_indices]
    correlations = _compute_cosine_similarities(
        tree_scores - tree_scores.mean(axis=1, keepdims=True),
        ensemble_scores - ensemble_scores.mean(axis=1, keepdims=True),
    )
    return correlations, "correlation"


def _compute_cosine_similarities(first_vectors: FloatArray, second_vectors: FloatArray) -> FloatArray:
    """Compare corresponding rows. The similarity of a zero vector is 0."""
    norms = np.linalg.norm(first_vectors, axis=1) * np.linalg.norm(second_vectors, axis=1)
    similarities: FloatArray = (first_vectors * second_vectors).sum(axis=1) / np.where(norms > 1e-150, norms, np.inf)
    return similarities
