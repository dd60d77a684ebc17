"""Selects the decoder for a pipeline step."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from treeviz.adapters.detection import get_sklearn_class_name
from treeviz.adapters.pipelines import encoders, imputers, scalers
from treeviz.adapters.pipelines.features import TransformedFeature, UndecodableStepError

# By class name, a function from a fitted step and its input features to its output features.
_STEP_DECODERS: dict[str, Callable[[Any, Sequence[TransformedFeature]], Iterable[TransformedFeature]]] = {
    "StandardScaler": scalers.decode_standard_scaler,
    "MinMaxScaler": scalers.decode_min_max_scaler,
    "MaxAbsScaler": scalers.decode_max_abs_scaler,
    "RobustScaler": scalers.decode_robust_scaler,
    "PowerTransformer": scalers.decode_power_transformer,
    "QuantileTransformer": scalers.decode_quantile_transformer,
    "Binarizer": scalers.decode_binarizer,
    "SimpleImputer": imputers.decode_simple_imputer,
    "MissingIndicator": imputers.decode_missing_indicator,
    "KBinsDiscretizer": encoders.decode_discretizer,
    "OneHotEncoder": encoders.decode_one_hot_encoder,
    "OrdinalEncoder": encoders.decode_ordinal_encoder,
    "TargetEncoder": encoders.decode_target_encoder,
    # `is_decodable` accepts only functions that leave the values unchanged.
    "FunctionTransformer": lambda step, features: features,
}
_DENSIFIER_CODE = (lambda matrix: matrix.toarray()).__code__


def get_active_steps(pipeline: Any) -> list[Any]:
    """Return the steps of `pipeline` that run in prediction. An imbalanced-learn sampler runs only in fitting."""
    steps = (step for _, step in pipeline.steps)
    return [step for step in steps if not isinstance(step, str | None) and not hasattr(step, "fit_resample")]


def is_decodable(step: Any) -> bool:
    """Return whether `step` has a decoder. A subclass has none, because it may override `transform`."""
    class_name = get_sklearn_class_name(step)
    if not class_name:
        return False
    if class_name == "FunctionTransformer":
        return step.func is None or is_densifier(step)
    return hasattr(step, "get_support") or class_name in _STEP_DECODERS


def is_densifier(step: Any) -> bool:
    """Return whether the function of `step` has the bytecode of ``lambda matrix: matrix.toarray()``."""
    code = getattr(getattr(step, "func", None), "__code__", None)
    return code is not None and code.co_code == _DENSIFIER_CODE.co_code and code.co_names == _DENSIFIER_CODE.co_names


def decode_step(step: Any, features: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Return the outputs of `step` for the inputs `features`, or raise UndecodableStepError."""
    if not is_decodable(step):
        raise UndecodableStepError
    if hasattr(step, "get_support"):
        return [features[index] for index in step.get_support(indices=True)]
    return list(_STEP_DECODERS[type(step).__name__](step, features))
