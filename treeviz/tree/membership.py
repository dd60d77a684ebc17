"""The summary of an ensemble, and the role of one tree in it."""

from dataclasses import dataclass

from treeviz._utils.arrays import IntArray
from treeviz.schema.features import Target

SIMILARITY_METRICS = ("agreement", "correlation", "columns")


@dataclass(frozen=True, eq=False)
class EnsembleSummary:
    """The statistics that are shown for a whole ensemble.

    Attributes
    ----------
    importances : dict of str to float
        Normalized importance by feature name, in descending order.
    importance_type : str
        The quantity that `importances` measures.
    split_counts : ndarray of shape (len(importances), n_depths)
        The number of splits on each of those features at each depth.
    representative_index : int
        The index of the tree that is most similar to the ensemble.
    similarity : float
        That tree's similarity.
    similarity_metric : str
        One of SIMILARITY_METRICS.
    n_trees, n_leaves : int
        The size of the ensemble.
    """

    importances: dict[str, float]
    importance_type: str
    split_counts: IntArray
    representative_index: int
    similarity: float
    similarity_metric: str
    n_trees: int
    n_leaves: int


@dataclass(frozen=True, eq=False)
class EnsembleMembership:
    """The relation of one tree to its ensemble.

    Attributes
    ----------
    index, n_trees : int
        The tree's index, and the size of the ensemble.
    aggregation_method : str
        The ensemble's `Aggregation.method`.
    targets : tuple of Target
        The ensemble's targets. A boosted tree's own targets are only scores.
    n_scores, output_index : int
        The number of scores, and the first that the tree adds to.
    ensemble_summary : EnsembleSummary or None
        Set when the tree represents its ensemble in a picture.
    prediction_label : str
        In such a picture, the ensemble's prediction for the highlighted sample.
    contribution_labels : tuple of (str, str)
        The formatted feature contributions to that prediction.
    """

    index: int
    n_trees: int
    aggregation_method: str
    targets: tuple[Target, ...]
    n_scores: int = 1
    output_index: int = 0
    ensemble_summary: EnsembleSummary | None = None
    prediction_label: str = ""
    contribution_labels: tuple[tuple[str, str], ...] = ()
