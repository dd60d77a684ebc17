"""The range of each numeric feature's known values, rounded outward so that it discloses no single value."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.schema.features import Feature
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY

_MAX_MAGNITUDE = 1e100


def mark_value_ranges(features: Sequence[Feature], X: Array, indices: Iterable[int]) -> tuple[Feature, ...]:
    """Return `features`, with the `value_range` of those at `indices` widened to the values in `X`."""
    marked_features = list(features)
    for index in indices:
        feature = features[index]
        if feature.categories is not None or not len(X):
            continue
        extremes = float(np.fmin.reduce(X[:, index])), float(np.fmax.reduce(X[:, index]))
        low, high = min(*extremes, *feature.value_range), max(*extremes, *feature.value_range)
        if -_MAX_MAGNITUDE < low < high < _MAX_MAGNITUDE and (low, high) != feature.value_range:
            marked_features[index] = feature.replace_unchecked(value_range=_round_outward(low, high, feature))
    return tuple(marked_features)


def _round_outward(low: float, high: float, feature: Feature) -> tuple[float, float]:
    """Round to the largest power of ten that is at most half of the range, or for times, to whole days or hours."""
    step = 10.0 ** max(math.floor(math.log10(high - low) - math.log10(2)), 0 if feature.is_integer else -100)
    if time_kind := feature.input_format.time_kind:
        step = 3600 if time_kind == "time" else SECONDS_PER_DAY
    rounded_low, rounded_high = (float(f"{n_steps * step:.15g}") for n_steps in (low // step, -(-high // step)))
    return min(rounded_low, low), max(rounded_high, high)
