"""The combination of an ensemble's leaf values into one prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.schema.features import Target, get_target_names
from treeviz.tree.validation import require_invariant

AGGREGATION_METHODS = ("sum", "mean", "vote", "median")


def _compute_softmax(scores: FloatArray) -> FloatArray:
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities: FloatArray = exponentials / exponentials.sum(axis=1, keepdims=True)
    return probabilities


LINK_FUNCTIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "identity": lambda scores: scores,
    "sigmoid": lambda scores: np.exp(-np.logaddexp(0, -scores)),
    "softmax": _compute_softmax,
    "exp": np.exp,
    "softplus": lambda scores: np.logaddexp(0, scores),
    "square": lambda scores: scores * np.abs(scores),
}


@dataclass(frozen=True)
class Aggregation:
    """The formula that combines the leaf values of an ensemble.

    ``score = base_score + sum(weight * term) / divisor``, and ``output = link(link_scale * score)``. A tree's term is
    its leaf value. There is one score per class, or one per target for regression and some binary classifiers.

    Attributes
    ----------
    method : {"sum", "mean", "vote", "median"}
        With "vote", a term is the one-hot encoding of the leaf's class. With "median", the score is the weighted
        median of the terms.
    base_score : tuple of float
        The intercept of each score.
    divisor : float
        Divides the sum of the terms.
    weights : tuple of float
        The weight of each tree. Empty if all are 1.
    n_consecutive_trees : int
        The trees cycle through the scores, with this many consecutive trees per score. 0 if every tree adds to all.
    link : str
        A key of LINK_FUNCTIONS.
    link_scale : float
        Multiplies the score inside the link function.
    decision_threshold : float
        With one score for two classes, the second class is predicted above this score.
    min_probability : float or None
        With one score for each of two classes, `positive_class` is predicted from this probability upward.
    positive_class : int
        The class code to which `min_probability` applies.
    """

    method: str
    base_score: tuple[float, ...]
    divisor: float = 1.0
    weights: tuple[float, ...] = ()
    n_consecutive_trees: int = 0
    link: str = "identity"
    link_scale: float = 1.0
    decision_threshold: float = 0.0
    min_probability: float | None = None
    positive_class: int = 1

    def validate_parameters(self, n_trees: int, targets: Sequence[Target]) -> None:
        """Raise TreevizError unless the parameters suit an ensemble of `n_trees` trees that predicts `targets`."""
        n_scores = len(self.base_score)
        n_targets = len(targets)
        n_values = sum(target.n_values for target in targets)
        require_invariant(self.method in AGGREGATION_METHODS, f"the aggregation method {self.method!r} is unknown")
        require_invariant(self.link in LINK_FUNCTIONS, f"the link function {self.link!r} is unknown")
        require_invariant(n_scores in (n_targets, n_values), "the base scores do not match the targets")
        is_binary = (n_targets, n_values, n_scores) == (1, 2, 2)
        is_valid = self.positive_class in (0, 1) and (self.min_probability is None or is_binary)
        require_invariant(is_valid, "the probability threshold does not match the classes")
        is_valid = len(self.weights) == n_trees or (not self.weights and self.method != "median")
        require_invariant(is_valid, "the tree weights do not match the trees")
        numbers = (*self.base_score, *self.weights, self.divisor, self.link_scale, self.decision_threshold)
        is_finite = bool(np.isfinite([*numbers, self.min_probability or 0.0]).all())
        is_valid = is_finite and self.divisor > 0 and self.n_consecutive_trees >= 0
        require_invariant(is_valid, "an aggregation parameter is out of range")

    def get_output_index(self, tree_index: int) -> int:
        """Return the index of the first score that the tree at `tree_index` adds to."""
        if not self.n_consecutive_trees:
            return 0
        return tree_index // self.n_consecutive_trees % len(self.base_score)

    def apply_link(self, scores: FloatArray) -> FloatArray:
        """Scale the raw `scores`, and apply the link function."""
        with np.errstate(over="ignore"):
            return LINK_FUNCTIONS[self.link](self.link_scale * scores)


def get_score_names(targets: Sequence[Target], n_scores: int) -> list[str]:
    """Name each of the `n_scores` scores of `targets` by its target and class. A single regression score gets ""."""
    prefixes = get_target_names(targets) if len(targets) > 1 else [""]
    score_names = []
    for prefix, target in zip(prefixes, targets):
        numeral_prefix = f"{target.name} = " if target.name and not prefix else "class "
        class_names = [numeral_prefix + name if _is_numeral(name) else name for name in target.names]
        if n_scores == len(targets):
            # The one score of a binary target belongs to its second class.
            class_names = class_names[1:]
        score_names += [f"{prefix} {class_name}".strip() for class_name in class_names or [""]]
    return score_names


def _is_numeral(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()
