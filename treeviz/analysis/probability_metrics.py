"""The metrics of predicted class probabilities, as scikit-learn defines them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.tree.scores import Scores


class ProbabilityGroups(NamedTuple):
    """Groups of samples that share their predicted probabilities, such as the leaves of a tree.

    Attributes
    ----------
    probabilities : ndarray of shape (n_groups, n_model_classes)
        The predicted probabilities.
    class_counts : ndarray of shape (n_groups, n_classes)
        The samples of each true class. Classes that the model lacks come last.
    """

    probabilities: FloatArray
    class_counts: Array


def count_classes_by_group(
    probabilities: FloatArray, group_indices: IntArray, y: Array, n_classes: int, counts: Array | None = None
) -> ProbabilityGroups:
    """Group samples by their row of `probabilities`, and drop the empty groups.

    Parameters
    ----------
    probabilities : ndarray of shape (n_groups, n_model_classes)
        The predicted probabilities of each group.
    group_indices, y : ndarray of shape (n_entries,)
        The group and the true class code of each entry.
    n_classes : int
        The number of true classes.
    counts : ndarray of shape (n_entries,), optional
        The number of samples in each entry. By default, one.
    """
    keys = group_indices * n_classes + y.astype(np.intp)
    class_counts = np.bincount(keys, counts, len(probabilities) * n_classes).reshape(-1, n_classes)
    is_used = class_counts.any(axis=1)
    return ProbabilityGroups(probabilities[is_used], class_counts[is_used])


def add_probability_metrics(scores: Scores, groups: ProbabilityGroups) -> Scores:
    """Return `scores` with the ROC AUC, average precision, log loss and Brier score of `groups`."""
    n_model_classes = groups.probabilities.shape[1]
    probabilities, class_counts = np.zeros((2, len(groups.probabilities), scores.target.n_values))
    probabilities[:, :n_model_classes] = groups.probabilities
    class_counts[:, : groups.class_counts.shape[1]] = groups.class_counts
    group_sizes = class_counts.sum(axis=1)
    n_samples = group_sizes.sum()

    epsilon = np.finfo(np.float64).eps
    log_loss = -(class_counts * np.log(probabilities.clip(epsilon, 1 - epsilon))).sum() / n_samples
    squared_error = group_sizes @ (np.square(probabilities).sum(axis=1) + 1) - 2 * (class_counts * probabilities).sum()
    # For two classes, only the error of one class counts.
    brier_score = squared_error / n_samples / (2 if n_model_classes == 2 else 1)
    roc_aucs, average_precisions = zip(
        *(
            compute_ranking_metrics(class_probabilities, counts, group_sizes - counts)
            for class_probabilities, counts in zip(probabilities.T, class_counts.T)
        )
    )
    return replace(
        scores,
        roc_auc_by_class=roc_aucs,
        average_precision_by_class=average_precisions,
        log_loss=float(log_loss),
        brier_score=max(float(brier_score), 0.0),
    )


def compute_ranking_metrics(
    probabilities: FloatArray, positive_counts: Array, negative_counts: Array
) -> tuple[float, float] | tuple[None, None]:
    """Return the ROC AUC and average precision of groups with these `probabilities` of one class.

    `positive_counts` and `negative_counts` are their samples in and outside that class. Both must have some.
    """
    n_positive, n_negative = float(positive_counts.sum()), float(negative_counts.sum())
    if not (n_positive and n_negative):
        return None, None
    # Groups with equal probabilities are on the same side of every threshold.
    _, ranks = np.unique(-probabilities, return_inverse=True)
    positives, negatives = np.bincount(ranks, positive_counts), np.bincount(ranks, negative_counts)
    true_positives = positives.cumsum()
    roc_auc = negatives @ (true_positives - positives / 2) / (n_positive * n_negative)
    precisions = true_positives / np.maximum(true_positives + negatives.cumsum(), 1)
    return float(roc_auc), float(positives @ precisions / n_positive)
