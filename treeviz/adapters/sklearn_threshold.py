"""Converts scikit-learn's FixedThresholdClassifier and TunedThresholdClassifierCV."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from treeviz.adapters.decision_threshold import apply_decision_threshold
from treeviz.adapters.errors import make_not_fitted_error
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.metadata import ThresholdSettings

# A tuned threshold is often the score of a training sample, which treeviz sums in a different order.
_TIE_TOLERANCE = 1e-12


def convert_threshold_classifier(model: Any, convert_estimator: Callable[[Any], TreeOrForest]) -> TreeOrForest:
    """Apply the decision threshold of `model` to its estimator, as converted by `convert_estimator`."""
    is_tuned = not hasattr(model, "threshold")
    if is_tuned and not hasattr(model, "estimator_"):
        raise make_not_fitted_error(model)
    estimator = getattr(model, "estimator_", model.estimator)
    converted = convert_estimator(estimator)
    uses_probability = model.response_method != "decision_function" and hasattr(estimator, "predict_proba")
    threshold = model.best_threshold_ if is_tuned else model.threshold
    if threshold == "auto":
        threshold = 0.5 if uses_probability else 0.0
    positive_label = model._curve_scorer._get_pos_label() if is_tuned else model.pos_label
    target = converted.targets[0]
    positive_class = 1 if positive_label is None else target.find_class(positive_label)
    converted = converted.with_model_targets((replace(target, positive_code=positive_class),))
    settings = ThresholdSettings(positive_class, float(threshold), uses_probability)
    return apply_decision_threshold(converted, settings, _TIE_TOLERANCE)
