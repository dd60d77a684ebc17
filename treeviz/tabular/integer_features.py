"""Records which numeric features have only integer values, so that conditions can name integers."""

from collections.abc import Iterable, Sequence

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.schema.features import MAX_DISPLAYED_INTEGER, Feature

# A wider range is not stored: its ends would be the values of single samples.
_MAX_RANGE_SIZE = 5
# These rows rule out most fractional features, without a pass over the whole column.
_N_SCREENED_ROWS = 64
_CELLS_PER_BLOCK = 2**18


def mark_integer_features(features: Sequence[Feature], X: Array, feature_indices: Iterable[int]) -> tuple[Feature, ...]:
    """Update `is_integer` and `integer_range` of the `features` at `feature_indices` with the encoded samples `X`."""
    updated_features = list(features)
    indices = np.array([index for index in feature_indices if _may_be_integer(features[index])], np.intp)
    is_candidate = _has_only_integers(X[:_N_SCREENED_ROWS, indices])
    for index in indices[~is_candidate].tolist():
        updated_features[index] = features[index].replace_unchecked(is_integer=False, integer_range=())

    indices = indices[is_candidate]
    is_integer = np.ones(len(indices), bool)
    minimums, maximums = np.full((2, len(indices)), np.nan)
    rows_per_block = max(_CELLS_PER_BLOCK // max(len(indices), 1), 1)
    for start in range(0, len(X) if len(indices) else 0, rows_per_block):
        block = X[start : start + rows_per_block, indices]
        is_integer &= _has_only_integers(block)
        minimums = np.fmin(minimums, np.fmin.reduce(block))
        maximums = np.fmax(maximums, np.fmax.reduce(block))
    is_integer &= np.maximum(-minimums, maximums) < MAX_DISPLAYED_INTEGER
    for position in np.flatnonzero(~np.isnan(minimums)).tolist():
        index = indices.item(position)
        if is_integer[position]:
            updated_features[index] = _extend_range(features[index], int(minimums[position]), int(maximums[position]))
        else:
            updated_features[index] = features[index].replace_unchecked(is_integer=False, integer_range=())
    return tuple(updated_features)


def _may_be_integer(feature: Feature) -> bool:
    return feature.categories is None and not feature.input_format.time_kind and feature.is_integer is not False


def _has_only_integers(X: Array) -> Array:
    """Return, for each column of `X`, whether no value is fractional. NaN is not."""
    return np.asarray(~(np.floor(X) < X).any(axis=0))


def _extend_range(feature: Feature, minimum: int, maximum: int) -> Feature:
    if feature.is_integer and not feature.integer_range:
        return feature
    low, high = min((minimum, *feature.integer_range)), max((maximum, *feature.integer_range))
    return feature.replace_unchecked(is_integer=True, integer_range=(low, high) if high - low < _MAX_RANGE_SIZE else ())
