"""Decodes scikit-learn's scalers and its other monotonic transformers of numeric columns."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.adapters.pipelines.features import TransformedFeature

# A binary ufunc and its second operand: a scalar, an array with one entry per feature, or None to skip it.
_Operation = tuple[np.ufunc, Any]


def infer_float_dtype(features: Sequence[TransformedFeature]) -> Any:
    """Return the floating-point dtype to which scikit-learn converts a matrix of `features`."""
    dtypes = [np.dtype(feature.dtype) for feature in features]
    if all(dtype.kind in "biuf" for dtype in dtypes) and np.result_type(*dtypes) == np.float32:
        return np.float32
    return np.float64


def decode_standard_scaler(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the StandardScaler `step` to `features`."""
    dtype = infer_float_dtype(features)
    mean = step.mean_.astype(dtype) if step.with_mean and step.mean_ is not None else None
    scale = None if step.scale_ is None else step.scale_.astype(dtype)
    return _append_operations(features, [(np.subtract, mean), (np.divide, scale)])


def decode_min_max_scaler(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the MinMaxScaler `step` to `features`."""
    operations: list[_Operation] = [(np.multiply, step.scale_), (np.add, step.min_)]
    if step.clip:
        low, high = step.feature_range
        operations += [(np.maximum, low), (np.minimum, high)]
    return _append_operations(features, operations)


def decode_max_abs_scaler(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the MaxAbsScaler `step` to `features`."""
    operations: list[_Operation] = [(np.divide, step.scale_)]
    if getattr(step, "clip", False):
        operations += [(np.maximum, -1), (np.minimum, 1)]
    return _append_operations(features, operations)


def decode_robust_scaler(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the RobustScaler `step` to `features`."""
    return _append_operations(features, [(np.subtract, step.center_), (np.divide, step.scale_)])


def decode_power_transformer(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the PowerTransformer `step` to `features`."""
    from scipy import special, stats

    def apply_power(exponent: float, values: Array) -> Array:
        if values.dtype == bool:
            values = values.astype(np.float64)
        if step.method == "box-cox":
            # Box-Cox is undefined for negative numbers.
            return np.asarray(special.boxcox(np.maximum(values, 0), exponent))
        return np.asarray(stats.yeojohnson(values, exponent))

    outputs = [
        feature.append_transform(partial(apply_power, exponent), dtype=np.float64)
        for feature, exponent in zip(features, step.lambdas_)
    ]
    return decode_standard_scaler(step._scaler, outputs) if step.standardize else outputs


def decode_quantile_transformer(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the QuantileTransformer `step` to `features`."""

    def compute_quantiles(index: int, values: Array) -> Array:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(step._transform_col(values.astype(np.float64), step.quantiles_[:, index], False))

    return [
        feature.append_transform(partial(compute_quantiles, index), is_piecewise_constant=True, dtype=np.float64)
        for index, feature in enumerate(features)
    ]


def decode_binarizer(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Apply the Binarizer `step` to `features`."""

    def binarize_values(values: Array) -> Array:
        return np.asarray(values > step.threshold, np.float64)

    return [feature.append_transform(binarize_values, is_piecewise_constant=True) for feature in features]


def _append_operations(
    features: Sequence[TransformedFeature], operations: Sequence[_Operation]
) -> list[TransformedFeature]:
    """Append `operations` to each of `features`, with the rounding that scikit-learn's arithmetic has."""
    active_operations = [
        (ufunc, np.broadcast_to(operands, len(features))) for ufunc, operands in operations if operands is not None
    ]
    # A step computes in float32 if its input is float32. Some steps then store their parameters in float32 too.
    has_float32_operands = any(operands.dtype == np.float32 for _, operands in active_operations)
    dtype = np.float32 if has_float32_operands else infer_float_dtype(features)
    assumes_float64 = dtype is np.float64 and all(feature.dtype is None for feature in features)

    def apply_operations(index: int, values: Array) -> Array:
        values = values.astype(dtype)
        for ufunc, operands in active_operations:
            values = ufunc(values, operands[index]).astype(dtype, copy=False)
        return values

    return [
        feature.append_transform(partial(apply_operations, index), dtype=dtype, assumes_float64=assumes_float64)
        for index, feature in enumerate(features)
    ]
