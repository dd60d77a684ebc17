"""Decomposes an ensemble's score by feature.

Each split on a sample's decision paths contributes the change in node value, from parent to child, to its feature.
"""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.tree.ensemble import Forest


class Contributions(NamedTuple):
    """The decomposition of one raw score per sample.

    Attributes
    ----------
    scores : ndarray of shape (n_samples, n_scores)
        All raw scores.
    score_index : ndarray of shape (n_samples,)
        The score that is decomposed: that of the predicted class, or else the first.
    base_value : ndarray of shape (n_samples,)
        That score at the roots of the trees.
    feature_contributions : ndarray of shape (n_samples, n_used_features)
        For `Forest.used_features`. Together with `base_value`, they sum to the score.
    """

    scores: FloatArray
    score_index: IntArray
    base_value: FloatArray
    feature_contributions: FloatArray


def compute_contributions(forest: Forest, X: Array) -> Contributions:
    """Decompose the score of `forest` for each sample in the encoded matrix `X`."""
    ensemble = forest.flat_ensemble
    block_results = (_decompose_scores(forest, ensemble.route_samples(block)) for block in ensemble.iter_blocks(X))
    return Contributions(*map(np.concatenate, zip(*block_results)))


def _decompose_scores(forest: Forest, leaves: IntArray) -> Contributions:
    """Decompose the scores of the samples that reach `leaves`, of shape (n_trees, n_samples)."""
    ensemble, aggregation = forest.flat_ensemble, forest.aggregation
    n_samples = leaves.shape[1]
    n_used_features = len(forest.used_features)
    n_values = ensemble.weighted_node_values.shape[1]
    scores = ensemble.aggregate_leaves(leaves)
    if forest.is_classifier and not forest.has_decision_threshold:
        score_index = forest.scores_to_predictions(scores)[:, 0]
    else:
        score_index = np.zeros(n_samples, np.intp)

    # `samples`, `nodes` and `value_indices` have one entry for each path that adds to a decomposed score.
    if aggregation.method == "median":
        # The score is the value of a single tree.
        samples = np.arange(n_samples)
        nodes = ensemble.find_median_leaves(leaves)
    else:
        trees, samples = np.nonzero(np.reshape(ensemble.output_indices, (-1, 1)) == score_index // n_values)
        nodes = leaves[trees, samples]
    value_indices = (score_index % n_values).take(samples)
    node_values = ensemble.weighted_node_values.ravel()
    roots = ensemble.roots.take(ensemble.tree_indices.take(nodes))
    root_sums = np.bincount(samples, node_values.take(roots * n_values + value_indices), n_samples)
    base_value = np.array(aggregation.base_score)[score_index] + root_sums / aggregation.divisor

    # Walk all paths upward together.
    used_feature_indices = np.searchsorted(forest.used_features, ensemble.feature)
    totals = np.zeros(n_samples * n_used_features)
    while len(nodes):
        parents = ensemble.parent.take(nodes)
        if parents.min() < 0:
            has_parent = parents >= 0
            nodes, parents = nodes[has_parent], parents[has_parent]
            samples, value_indices = samples[has_parent], value_indices[has_parent]
        changes = node_values.take(nodes * n_values + value_indices)
        changes -= node_values.take(parents * n_values + value_indices)
        totals += np.bincount(samples * n_used_features + used_feature_indices.take(parents), changes, len(totals))
        nodes = parents
    feature_contributions = totals.reshape(n_samples, n_used_features) / aggregation.divisor
    return Contributions(scores, score_index, base_value, feature_contributions)
