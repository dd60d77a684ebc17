"""Makes a classifier predict by a threshold on one class's probability or score."""

import math
from dataclasses import replace

import numpy as np

from treeviz.adapters.errors import make_unsupported_model_error
from treeviz.adapters.precision import invert_monotonic_function
from treeviz.exceptions import TreevizError
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.metadata import ThresholdSettings
from treeviz.tree.outputs import DecisionThreshold
from treeviz.tree.tree import Tree


def apply_decision_threshold(model: TreeOrForest, settings: ThresholdSettings, tolerance: float = 0.0) -> TreeOrForest:
    """Return a copy of `model` that predicts as `settings` states. A response within `tolerance` below also counts."""
    threshold = DecisionThreshold(settings.positive_class, settings.threshold - tolerance)
    if isinstance(model, Tree):
        return model.with_decision_threshold(threshold).with_metadata(threshold=settings)
    if model.targets[0].n_values != 2:
        raise TreevizError(
            f"An ensemble takes a decision threshold only for two classes; got {model.targets[0].n_values:,}. "
            "Fit it on the positive class against the rest."
        )
    if model.has_decision_threshold:
        score_threshold = _compute_score_threshold(model.aggregation, *threshold, settings.is_probability)
        aggregation = replace(model.aggregation, decision_threshold=score_threshold)
    elif settings.is_probability:
        aggregation = replace(model.aggregation, **threshold._asdict())
    else:
        raise make_unsupported_model_error(
            "a threshold on the decision_function of a voting ensemble", "Set response_method='predict_proba'"
        )
    return replace(model, aggregation=aggregation).with_metadata(threshold=settings)


def _compute_score_threshold(
    aggregation: Aggregation, positive_class: int, min_response: float, is_probability: bool
) -> float:
    """Convert `min_response`, a bound for `positive_class`, to a finite bound on the raw score of the second class."""
    if is_probability:
        # Every probability is at least 0, even one that underflows.
        min_response = min_response or -1.0
        probability = min_response if positive_class == 1 else 1 - min_response
        score = invert_monotonic_function(aggregation.apply_link, np.array([probability])).item()
    else:
        score = min_response if positive_class == 1 else -min_response
    return score if math.isfinite(score) else math.copysign(1e300, score)
