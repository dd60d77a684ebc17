"""Detection of target leakage: a single feature that almost determines the target."""

from collections.abc import Sequence

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, concatenate_ranges
from treeviz.schema.features import Feature

_SAMPLE_SIZE = 1000
_MIN_SAMPLES_PER_CLASS = 5
# A feature leaks if the target varies between adjacent samples by at most this fraction of the chance level.
_MAX_VARIATION_RATIO = 0.02
# The evidence that a feature needs: pairs of adjacent samples, and class changes expected by chance.
_MIN_PAIRS = 20
_MIN_EXPECTED_CLASS_CHANGES = 10
_INVERSE_GOLDEN_RATIO = 0.6180339887


def detect_target_leakage(X: Array, features: Sequence[Feature], y: FloatArray, is_classification: bool) -> list[int]:
    """Find the features in whose sort order adjacent samples have almost the same target value.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        Encoded samples, of which about 1,000 are used.
    features : sequence of Feature
        The feature of each column of `X`.
    y : ndarray of shape (n_samples,)
        Class codes or numbers.
    is_classification : bool
        Whether `y` holds class codes.

    Returns
    -------
    list of int
        Indices into `features`.
    """
    sample_indices = _select_balanced_sample(y, is_classification)
    # A deterministic shuffle, so that tied samples are not adjacent merely because the table is sorted by its target.
    sample_indices = sample_indices[np.argsort(np.arange(len(sample_indices)) * _INVERSE_GOLDEN_RATIO % 1)]
    y = y[sample_indices]
    feature_values = X[sample_indices].T
    sort_order = feature_values.argsort(axis=1, kind="stable")
    sorted_values = np.take_along_axis(feature_values, sort_order, 1)
    target_differences = np.diff(y[sort_order])

    # For a categorical feature, only adjacent samples of the same category are compared.
    is_numeric = np.array([feature.categories is None for feature in features])
    has_same_value = np.diff(np.nan_to_num(sorted_values, nan=-1)) == 0
    is_compared = is_numeric[:, None] | has_same_value
    n_pairs = is_compared.sum(axis=1)
    has_evidence = n_pairs >= max(_MIN_PAIRS, len(sample_indices) // 2)
    if is_classification:
        class_fractions = np.bincount(y.astype(np.intp)) / len(y)
        n_class_changes = ((target_differences != 0) & is_compared).sum(axis=1)
        # Along a numeric feature, even perfectly separated classes change once per class boundary.
        variation = n_class_changes - np.where(is_numeric, np.count_nonzero(class_fractions) - 1, 0)
        chance_variation = n_pairs * (1 - class_fractions @ class_fractions)
        has_evidence &= chance_variation >= _MIN_EXPECTED_CLASS_CHANGES
    else:
        variation = (target_differences**2 * is_compared).sum(axis=1)
        chance_variation = n_pairs * y.var()
        has_evidence &= chance_variation > 0
    is_leaking = has_evidence & (variation <= _MAX_VARIATION_RATIO * chance_variation)
    feature_indices: list[int] = np.flatnonzero(is_leaking).tolist()
    return feature_indices


def _select_balanced_sample(y: FloatArray, is_classification: bool) -> Array:
    """Return evenly spaced indices into `y`, with equally many from each class that has enough samples."""
    if len(y) <= _SAMPLE_SIZE or not is_classification:
        return np.arange(0, len(y), 1 + (len(y) - 1) // _SAMPLE_SIZE)
    step = 1 + len(y) // (100 * _SAMPLE_SIZE)
    class_codes = y[::step].astype(np.uint16)
    class_counts = np.bincount(class_codes)
    selected_counts = np.minimum(class_counts, max(_MIN_SAMPLES_PER_CLASS, _SAMPLE_SIZE // len(class_counts)))
    selection_ranks = concatenate_ranges(np.zeros_like(selected_counts), selected_counts)
    ranks_in_class = selection_ranks * class_counts.repeat(selected_counts) // selected_counts.repeat(selected_counts)
    class_starts = (np.cumsum(class_counts) - class_counts).repeat(selected_counts)
    selected_indices: Array = class_codes.argsort(kind="stable")[class_starts + ranks_in_class]
    return step * selected_indices
