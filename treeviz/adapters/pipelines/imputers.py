"""Decodes scikit-learn's SimpleImputer and MissingIndicator."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.adapters.pipelines.features import (
    TransformedFeature,
    UndecodableStepError,
    ValueTransform,
    replace_with_nan,
)
from treeviz.adapters.pipelines.scalers import infer_float_dtype
from treeviz.schema.features import to_label
from treeviz.tabular.parsing.cells import is_blank


def decode_simple_imputer(step: Any, features: Sequence[TransformedFeature]) -> Iterator[TransformedFeature]:
    """Apply the SimpleImputer `step` to `features`."""
    marker = step.missing_values
    dtype = np.dtype(step._fit_dtype if features[0].dtype is None else infer_float_dtype(features))
    features = [_apply_missing_marker(feature, marker)._replace(dtype=dtype) for feature in features]
    for feature, statistic in zip(features, step.statistics_.tolist()):
        # The statistic is NaN for a column that had only missing values, which the imputer drops.
        if statistic != statistic:
            continue
        fill_value = float(np.float32(statistic)) if dtype == np.float32 else to_label(statistic)
        if not feature.is_raw:
            yield feature.append_transform(partial(_fill_missing, fill_value))
        elif feature.fill_value is None:
            yield feature._replace(
                fill_value=fill_value,
                fills_none=marker is None or type(marker).__name__ == "NAType",
                fills_nan=marker is not None,
                converts_nan_to_none=marker is not None and statistic is None,
                has_indicator=step.add_indicator,
            )
        else:
            # An earlier imputer has already replaced the missing values.
            yield feature
    if step.add_indicator:
        yield from (_make_indicator(features[index]) for index in step.indicator_.features_)


def decode_missing_indicator(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the MissingIndicator `step` to `features`."""
    return [_make_indicator(_apply_missing_marker(features[index], step.missing_values)) for index in step.features_]


def _fill_missing(fill_value: Any, values: Array) -> Array:
    return np.where(np.isnan(values), fill_value, values)


def _apply_missing_marker(feature: TransformedFeature, marker: Any) -> TransformedFeature:
    """Make `feature` missing where it equals `marker`, which is a step's `missing_values`."""
    if is_blank(marker):
        return feature
    if feature.is_raw and feature.fill_value is None:
        return feature.add_missing_marker(marker)
    if feature.is_numeric:
        raise UndecodableStepError
    return feature.append_transform(partial(replace_with_nan, [marker]))


def _make_indicator(feature: TransformedFeature) -> TransformedFeature:
    is_imputed = feature.fill_value is not None
    transform: ValueTransform = np.zeros_like if is_imputed else np.isnan
    feature = feature.replace_input_feature(has_missing=True)._replace(fill_value=None)
    return feature.append_transform(transform, is_missing_indicator=True)
