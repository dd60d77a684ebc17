"""Where a model came from, and what a reader should know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from treeviz.schema.data_summary import DataSummary
from treeviz.schema.notes import Note
from treeviz.tree.membership import EnsembleMembership
from treeviz.tree.provenance import Provenance
from treeviz.tree.scores import Scores

LARGER_CHILD_POLICY = "take the branch with more rows"


@dataclass(frozen=True)
class ThresholdSettings:
    """A decision threshold, as it was chosen. The model's outputs or aggregation hold the form that predicts.

    Attributes
    ----------
    positive_class : int
        The code of the class that is predicted from `threshold` upward.
    threshold : float
        A probability, or a raw score.
    is_probability : bool
        Whether `threshold` is a probability.
    cost_fp, cost_fn, max_fraction : float or None
        The arguments of `tune_threshold`, if that selected it.
    """

    positive_class: int
    threshold: float
    is_probability: bool
    cost_fp: float | None = None
    cost_fn: float | None = None
    max_fraction: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Metadata:
    """The descriptive part of a tree or an ensemble. It has no per-node arrays.

    Attributes
    ----------
    notes : tuple of Note
        How the model was fitted.
    footnotes : tuple of str
        Sentences that every picture of the model must carry.
    settings : mapping
        The parameters of `fit`, or the source model's class and parameters.
    data_summary : DataSummary or None
        What was read from the training table.
    scores : tuple of Scores
        Training, test and cross-validated scores.
    membership : EnsembleMembership or None
        The tree's role in its ensemble.
    threshold : ThresholdSettings or None
        The decision threshold of the whole model, if one was chosen.
    missing_policy_text : str
        How missing values are routed in features that are not known to have any.
    missing_policy_exceptions : tuple of int
        Indices of the features to which that policy does not apply.
    feature_checksum : int or None
        If redaction removed labels of a used feature, the part of the link key that covered them.
    """

    notes: tuple[Note, ...] = ()
    footnotes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    data_summary: DataSummary | None = None
    scores: tuple[Scores, ...] = ()
    membership: EnsembleMembership | None = None
    threshold: ThresholdSettings | None = None
    missing_policy_text: str = LARGER_CHILD_POLICY
    missing_policy_exceptions: tuple[int, ...] = ()
    feature_checksum: int | None = None

    @property
    def provenance(self) -> Provenance:
        """The typed reading of `settings`."""
        return Provenance.from_settings(self.settings)
