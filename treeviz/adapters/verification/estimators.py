"""Inspects the estimators that are nested in a pipeline, a parameter search or another meta-estimator."""

import copy
from collections.abc import Iterator
from typing import Any

from treeviz.adapters.detection import get_package_name

_SUPPORTED_PACKAGES = frozenset({"sklearn", "imblearn", "xgboost", "lightgbm", "catboost", "ydf", "pyspark", "treeviz"})
_PREDICTION_METHODS = frozenset({"predict", "predict_proba", "decision_function"})
_NESTED_ESTIMATOR_ATTRIBUTES = frozenset({"estimator", "estimator_", "best_estimator_"})


def snapshot_model(model: Any) -> Any:
    """Return a shallow copy that refitting `model` does not change. An ensemble is converted after `load` returns."""
    # Copying a Booster or a CatBoost model would serialize it.
    if not hasattr(model, "__sklearn_clone__"):
        return model
    if type(model).__name__ == "FrozenEstimator":
        return type(model)(snapshot_model(model.estimator))
    snapshot = copy.copy(model)
    attributes = vars(model)
    if "steps" in attributes:
        snapshot.steps = [(name, snapshot_model(step)) for name, step in model.steps]
    elif "transformer_list" in attributes:
        snapshot.transformer_list = [(name, snapshot_model(step)) for name, step in model.transformer_list]
    elif isinstance(attributes.get("estimators_"), list):
        snapshot.estimators_ = list(model.estimators_)
    for name in _NESTED_ESTIMATOR_ATTRIBUTES.intersection(attributes):
        setattr(snapshot, name, snapshot_model(attributes[name]))
    return snapshot


def get_instance_attributes(instance: object) -> dict[str, Any]:
    """Return the attribute dictionary of `instance`, or an empty one if it has none."""
    return getattr(instance, "__dict__", {})


def iter_estimators(model: Any) -> Iterator[Any]:
    """Yield `model` and every estimator in its attributes, except the members of an ensemble."""
    stack = [model]
    visited_ids = set()
    while stack:
        candidate = stack.pop()
        if isinstance(candidate, list | tuple):
            stack += (item for item in candidate if isinstance(item, tuple) or hasattr(item, "get_params"))
        elif id(candidate) not in visited_ids and (candidate is model or hasattr(candidate, "get_params")):
            visited_ids.add(id(candidate))
            yield candidate
            stack += (value for name, value in get_instance_attributes(candidate).items() if name != "estimators_")


def overrides_prediction(model: Any) -> bool:
    """Return whether code outside the supported libraries defines how `model`, or an estimator in it, predicts."""
    for estimator in iter_estimators(model):
        custom_classes = [base for base in type(estimator).__mro__ if get_package_name(base) not in _SUPPORTED_PACKAGES]
        for namespace in (get_instance_attributes(estimator), *map(vars, custom_classes)):
            if not _PREDICTION_METHODS.isdisjoint(namespace):
                return True
    return False


def unwrap_model(model: Any) -> tuple[list[Any], Any]:
    """Return the transformers that run before the final estimator of `model`, and that estimator."""
    from treeviz.adapters.pipelines.steps import get_active_steps

    transformers: list[Any] = []
    while True:
        if type(model).__name__ == "FrozenEstimator":
            model = model.estimator
        elif hasattr(model, "steps"):
            *steps, model = get_active_steps(model)
            transformers += steps
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        elif hasattr(model, "response_method"):
            model = getattr(model, "estimator_", model.estimator)
        else:
            return transformers, model
