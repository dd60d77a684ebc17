"""Sets the task of a boosted model from its estimator class, which can differ from the task of its objective."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treeviz.adapters.precision import invert_monotonic_function
from treeviz.schema.features import Label, Target
from treeviz.tree.ensemble import Forest


def convert_to_regressor(forest: Forest) -> Forest:
    """Make `forest` predict the outputs of its link function, such as probabilities, instead of classes."""
    if not forest.is_classifier:
        return forest
    return replace(forest, targets=(Target(),) * len(forest.aggregation.base_score))


def convert_to_classifier(forest: Forest, classes: Sequence[tuple[Label, ...]]) -> Forest:
    """Make `forest` predict `classes`, which has one tuple of labels per target.

    With a regression objective, an output over 0.5 selects the second class.
    """
    aggregation = forest.aggregation
    if not forest.is_classifier and aggregation.link != "sigmoid":
        decision_threshold = invert_monotonic_function(aggregation.apply_link, np.array([0.5])).item()
        aggregation = replace(aggregation, decision_threshold=decision_threshold)
    return replace(forest, targets=tuple(Target(classes=labels) for labels in classes), aggregation=aggregation)
