"""The costs of a classifier's errors, and the decision threshold that minimizes them."""

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz.analysis.aggregates import compute_class_counts
from treeviz.analysis.gains import RankedGroups
from treeviz.exceptions import TreevizError
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.tree import Tree


def select_cheapest_threshold(groups: RankedGroups, cost_fp: float, cost_fn: float, max_fraction: float) -> float:
    """Return a short decimal at and above which flagging `groups` costs least. Among ties, it flags the fewest.

    Parameters
    ----------
    groups : RankedGroups
        The samples.
    cost_fp, cost_fn : float
        The costs of one false positive and of one false negative.
    max_fraction : float
        The largest fraction of the samples that may be flagged.
    """
    groups = groups.merge_ties()
    flagged_counts = np.append(0, groups.sample_counts.cumsum())
    true_positives = np.append(0, groups.positive_counts.cumsum())
    costs = cost_fp * (flagged_counts - true_positives) + cost_fn * (true_positives[-1] - true_positives)
    costs = costs[flagged_counts / flagged_counts[-1] <= max_fraction]
    n_flagged = int((costs <= costs.min() * (1 + 1e-12)).argmax())

    lower = groups.max_scores.item(n_flagged) if n_flagged < len(groups.scores) else -math.inf
    upper = groups.min_scores.item(n_flagged - 1) if n_flagged else math.inf
    # For calibrated probabilities this is the optimum, so it also suits the scores that no sample has.
    bayes_threshold = cost_fp / (cost_fp + cost_fn)
    middle = (max(lower, 0) + min(upper, 1)) / 2
    candidates = [bayes_threshold, *(round(middle, n_decimals) for n_decimals in range(1, 17))]
    fallback = 0.0 if lower < 0 else min(upper, 2.0)
    return next((candidate for candidate in candidates if lower < candidate < upper), fallback)


def get_cost_matrix(model: TreeOrForest, class_counts: Array) -> FloatArray | None:
    """Return the cost of each error by actual and predicted class, or None if all errors of `model` cost the same.

    The costs are those of its tuned threshold, or else its class weights. `class_counts` are those of the scored
    samples; they stand in for the training counts of balanced weights.
    """
    n_classes, settings = len(class_counts), model.metadata.threshold
    if settings and settings.cost_fp is not None:
        costs = np.zeros((n_classes, n_classes))
        costs[:, settings.positive_class], costs[settings.positive_class] = settings.cost_fp, settings.cost_fn
    elif (class_weights := _get_class_weights(model, class_counts)) is not None:
        costs = np.tile(class_weights[:, None], n_classes)
    else:
        return None
    np.fill_diagonal(costs, 0)
    return costs if np.ptp(costs[~np.eye(n_classes, dtype=bool)]) else None


def _get_class_weights(model: TreeOrForest, class_counts: Array) -> FloatArray | None:
    """Return the weight of each class, relative to the smallest if the weights are balanced."""
    class_weight, target = model.metadata.settings.get("class_weight"), model.targets[0]
    weights = np.ones(len(class_counts))
    if isinstance(class_weight, str):
        training_counts = compute_class_counts(model, np.zeros(1, np.intp)) if isinstance(model, Tree) else None
        counts = class_counts if training_counts is None else training_counts[0, : target.n_values]
        weights[: len(counts)] = counts.max() / np.maximum(counts, 1)
        return weights
    if isinstance(class_weight, Mapping):
        # The settings of a tree file are not validated.
        with suppress(TreevizError, TypeError, ValueError):
            for label, weight in class_weight.items():
                weights[target.find_class(label)] = weight
            return weights
    return None
