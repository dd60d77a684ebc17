"""Selects a classifier's decision threshold by the costs of its errors."""

from dataclasses import replace

from treeviz.adapters.decision_threshold import apply_decision_threshold
from treeviz.analysis.costs import select_cheapest_threshold
from treeviz.analysis.metrics import compute_pruned_scores
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.threshold import CostOptions
from treeviz.sources.base import SampleSource
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.metadata import ThresholdSettings
from treeviz.workflows.gains import rank_tuning_samples, require_positive_code


def tune_decision_threshold(model: TreeOrForest, source: SampleSource | None, costs: CostOptions) -> TreeOrForest:
    """Return a copy of `model` with the threshold that has the lowest `costs` on `source`, or on its own samples."""
    code = require_positive_code(model)
    if len(model.targets) > 1 or not model.is_trained:
        raise TreevizError("A decision threshold needs a fitted classifier with one target.")
    if not costs.cost_fp + costs.cost_fn:
        raise TreevizError(
            f"{format_parameter('cost_fp')} and {format_parameter('cost_fn')} are both 0. Set one above 0."
        )
    max_fraction = 1 if costs.max_fraction is None else costs.max_fraction
    groups = rank_tuning_samples(model, source)
    threshold = select_cheapest_threshold(groups, costs.cost_fp, costs.cost_fn, max_fraction)
    settings = ThresholdSettings(code, threshold, True, costs.cost_fp, costs.cost_fn, costs.max_fraction)
    tuned = apply_decision_threshold(
        model.with_model_targets((replace(model.targets[0], positive_code=code),)), settings
    )
    # The stored scores count the earlier predictions. A tree's leaf statistics determine the new ones.
    scores = () if isinstance(tuned, Forest) else compute_pruned_scores(tuned, tuned.metadata.scores)
    return tuned.with_metadata(scores=scores)
