"""The values that a tree stores at its nodes, and what they predict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.schema.features import Target, get_output_slices
from treeviz.tree.validation import freeze_node_arrays, require_invariant

# The values of `NodeOutputs.statistic`. The tree file stores them.
CLASS_FRACTION, MEAN, MEDIAN, CONSTRAINED = "share", "mean", "median", "value"
CONTRIBUTION, PATH_LENGTH, USER_DEFINED = "contribution", "path length", "stated"
_MAX_MAGNITUDE = 1e300


class DecisionThreshold(NamedTuple):
    """A classifier predicts `positive_class` from `min_probability` upward, and else the likeliest other class."""

    positive_class: int
    min_probability: float


@dataclass(frozen=True, eq=False)
class NodeOutputs:
    """The base class of the four kinds of output. `make_node_outputs` selects one.

    Attributes
    ----------
    values : ndarray of shape (n_nodes, n_values)
        The outputs of all targets, side by side.
    statistic : str
        The statistic of a node's samples that `values` holds.
    decision_threshold : DecisionThreshold or None
        For the class probabilities of one target. If None, the most probable class is predicted.
    """

    values: FloatArray
    statistic: str
    decision_threshold: DecisionThreshold | None = None

    # The values are terms of an ensemble's score, not predictions.
    is_additive: ClassVar[bool] = False
    # Internal nodes have fitted values too.
    has_internal_values: ClassVar[bool] = True

    @property
    def is_constrained(self) -> bool:
        """Whether monotonic constraints clip the values, so that they need not describe a node's samples."""
        return self.statistic == CONSTRAINED

    def predict_values(self, node_indices: IntArray, targets: Sequence[Target]) -> Array:
        """Return the class codes or numbers at `node_indices`, with one column per entry of `targets`."""
        return self.values.take(node_indices, axis=0)

    def take_nodes(self, node_indices: IntArray) -> Self:
        """Return the outputs of the nodes at `node_indices`."""
        return replace(self, values=self.values[node_indices])

    def validate_arrays(self, n_nodes: int, targets: Sequence[Target]) -> None:
        """Raise TreevizError unless `values` fits `n_nodes` and `targets`, and make it read-only."""
        freeze_node_arrays(n_nodes, self.values)
        expected_shape = (n_nodes, sum(target.n_values for target in targets))
        require_invariant(self.values.shape == expected_shape, "the node values do not match the targets")
        require_invariant(np.abs(self.values).max() < _MAX_MAGNITUDE, "a node value is not finite")
        if targets[0].classes is not None:
            is_in_range = self.values.min() >= 0 and self.values.max() <= 1 + 1e-9
            require_invariant(is_in_range, "a class probability is outside [0, 1]")
        if threshold := self.decision_threshold:
            is_valid = len(targets) == 1 and 0 <= threshold.positive_class < len(targets[0].classes or ())
            require_invariant(is_valid and np.isfinite(threshold.min_probability), "the decision threshold is invalid")


class RegressionValues(NodeOutputs):
    """A predicted number per target."""


class ClassProbabilities(NodeOutputs):
    """A probability per class."""

    def predict_values(self, node_indices: IntArray, targets: Sequence[Target]) -> Array:
        """Return the code of the predicted class at `node_indices`, with one column per entry of `targets`."""
        return select_classes(self.values[node_indices], targets, self.decision_threshold)


class AdditiveScores(NodeOutputs):
    """Boosting contributions or isolation path lengths. An internal node holds the mean of its leaves."""

    is_additive = True


class UserDefinedOutputs(NodeOutputs):
    """The leaf values of a manually specified tree. A class is one-hot encoded, and is not a probability."""

    has_internal_values = False

    def predict_values(self, node_indices: IntArray, targets: Sequence[Target]) -> Array:
        """Return the class codes or numbers at `node_indices`, with one column per entry of `targets`."""
        values = self.values[node_indices]
        return values if targets[0].classes is None else select_classes(values, targets)


def make_node_outputs(values: FloatArray, statistic: str, targets: Sequence[Target]) -> NodeOutputs:
    """Wrap `values` in the kind of output that `statistic` and the task of `targets` imply."""
    if statistic == USER_DEFINED:
        return UserDefinedOutputs(values, statistic)
    if statistic in (CONTRIBUTION, PATH_LENGTH):
        return AdditiveScores(values, statistic)
    if targets[0].classes is None:
        return RegressionValues(values, statistic)
    return ClassProbabilities(values, statistic)


def select_classes(
    probabilities: FloatArray, targets: Sequence[Target], threshold: DecisionThreshold | None = None
) -> IntArray:
    """Return a class code per entry of `targets` for each row of `probabilities`, by `threshold` if there is one."""
    if threshold:
        probabilities = probabilities.copy()
        is_positive = probabilities[:, threshold.positive_class] >= threshold.min_probability
        probabilities[:, threshold.positive_class] = np.where(is_positive, np.inf, -np.inf)
    return np.column_stack([probabilities[:, columns].argmax(axis=1) for columns in get_output_slices(targets)])
