"""Combines sample weights with class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.schema.features import Target
from treeviz.tabular.dataset import Dataset
from treeviz.tabular.parsing.numbers import parse_number

# The exclusive bounds on the largest weight.
_MIN_WEIGHT_SCALE, _MAX_WEIGHT_SCALE = 1e-100, 1e100


def compute_sample_weights(dataset: Dataset, class_weight: Any) -> FloatArray | None:
    """Return the sample weights of `dataset` multiplied by `class_weight`, or None if there are no weights.

    `class_weight` is None, "balanced", a mapping from class to weight, or a list with one of the last two per target.
    """
    sample_weight = dataset.sample_weight if class_weight is None else _multiply_by_class_weights(dataset, class_weight)
    if sample_weight is None:
        return None
    max_weight = sample_weight.max()
    if max_weight == 0:
        raise TreevizError(
            f"Every training sample has a weight of zero. Set {format_parameter('sample_weight', flag='--weight')} "
            f"and {format_parameter('class_weight')} so that some weights are positive."
        )
    if not _MIN_WEIGHT_SCALE < max_weight < _MAX_WEIGHT_SCALE:
        raise TreevizError(
            f"The largest sample weight must be between {_MIN_WEIGHT_SCALE:g} and {_MAX_WEIGHT_SCALE:g}; "
            f"got {max_weight:g}. Rescale the weights."
        )
    return sample_weight


def _multiply_by_class_weights(dataset: Dataset, class_weight: Any) -> FloatArray:
    if not dataset.is_classification:
        raise TreevizError(
            f"{format_parameter('class_weight')} applies only to classification. "
            f"For regression, use {format_parameter('sample_weight', flag='--weight')}."
        )
    n_targets = len(dataset.targets)
    weights_by_target = [class_weight] * n_targets if isinstance(class_weight, str | Mapping) else class_weight
    has_valid_types = all(isinstance(weights, str | Mapping) for weights in weights_by_target)
    if len(weights_by_target) != n_targets or not has_valid_types:
        raise TreevizError(
            f"{format_parameter('class_weight')} must be 'balanced', a mapping from class to weight, or a list with "
            f"one mapping per target; got {class_weight!r:.60}."
        )
    sample_weight = np.ones(len(dataset)) if dataset.sample_weight is None else dataset.sample_weight
    for target, y, weights in zip(dataset.targets, dataset.y.T.astype(np.intp), weights_by_target):
        sample_weight = sample_weight * _resolve_class_weights(target, y, weights)[y]
    return sample_weight


def _resolve_class_weights(target: Target, y: IntArray, class_weight: str | Mapping[Any, Any]) -> FloatArray:
    """Return the weight of each class of `target`. The only valid string is "balanced"."""
    if isinstance(class_weight, str):
        class_counts = np.bincount(y, minlength=target.n_values)
        balanced_weights: FloatArray = len(y) / (np.count_nonzero(class_counts) * np.maximum(class_counts, 1))
        return balanced_weights
    weights = np.ones(target.n_values)
    for label, raw_weight in class_weight.items():
        weight = parse_number(raw_weight)
        if weight is None or not 0 <= weight < np.inf:
            raise TreevizError(
                f"{format_parameter('class_weight')} must be a finite, nonnegative number for class {label!r}; "
                f"got {raw_weight!r}."
            )
        weights[target.find_class(label)] = weight
    return weights
