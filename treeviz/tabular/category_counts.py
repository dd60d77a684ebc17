"""Records which categories have enough samples for an output to name them."""

from collections.abc import Iterable, Sequence

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.schema.features import MIN_GROUP_SIZE, Feature


def mark_frequent_categories(feature: Feature, codes: Array, sample_counts: Array | None = None) -> Feature:
    """Add to `feature.frequent_codes` the `codes` that occur in at least MIN_GROUP_SIZE samples.

    Each entry of `codes` represents one sample, or as many as its entry of `sample_counts`.
    """
    if not feature.categories:
        return feature
    is_known = codes >= 0
    weights = None if sample_counts is None else sample_counts[is_known]
    category_sizes = np.bincount(codes[is_known].astype(np.intp), weights)
    frequent_codes = {*feature.frequent_codes, *np.flatnonzero(category_sizes >= MIN_GROUP_SIZE).tolist()}
    return feature.replace_unchecked(frequent_codes=tuple(sorted(frequent_codes)))


def count_categories(features: Sequence[Feature], X: Array, feature_indices: Iterable[int]) -> tuple[Feature, ...]:
    """Apply `mark_frequent_categories` to the `features` at `feature_indices`, with their codes in `X`."""
    updated_features = list(features)
    for index in feature_indices:
        updated_features[index] = mark_frequent_categories(features[index], X[:, index])
    return tuple(updated_features)
