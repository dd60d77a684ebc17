"""Per-node histograms and candidate splits, computed from reference samples.

Pickles of release 0.3.0 and the tree file store the named tuples by position, so their fields keep their order.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.schema.features import Feature, Label

# Only this many nodes, from the root down, have diagnostics. With more, a tree file would approach a copy of its data.
MAX_DIAGNOSED_NODES = 1023


class BinSpec(NamedTuple):
    """Equal-width bins in ascending order. The bin at an open end also holds all values beyond it."""

    start: float
    bin_width: float
    is_open_below: bool
    is_open_above: bool
    # Whether the values are integers or days, so that each bin edge lies halfway between two.
    is_integer: bool


class NodeHistogram(NamedTuple):
    """The joint counts of a node's split feature and the target."""

    # One row per feature bin, then one for missing values; one column per target bin. A leaf has a single row.
    counts: IntArray
    # The position of the child that each feature bin leads to; -1 if it leads to several.
    child_positions: tuple[int, ...] = ()
    bin_spec: BinSpec | None = None
    # For a categorical feature: each bin's category code, or the negated number of categories that it merges.
    codes: tuple[int, ...] = ()


class NodeHistograms(NamedTuple):
    """The histograms of a tree by node id, and the target bins that they share.

    A target bin is one of the class codes in `classes`, or a bin of `target_bin_spec` for regression. A final bin
    holds the other classes and unknown targets.
    """

    by_id: Mapping[int, NodeHistogram]
    classes: tuple[int, ...] = ()
    target_bin_spec: BinSpec | None = None


class CandidateSplit(NamedTuple):
    """The best split of a node on one feature."""

    feature: int
    gain: float
    split_information: float
    n_branches: int
    # The first branch takes numbers up to `threshold` (None for all), or `n_categories` categories, of which
    # `categories` lists some.
    threshold: float | None
    categories: tuple[Label, ...]
    n_categories: int
    has_missing_clause: bool
    # Whether one side has so few samples that describing the branch would reveal their values.
    is_withheld: bool = False


class EncodedSamples(NamedTuple):
    """Encoded samples, and the hyperparameters with which their candidate splits are searched."""

    X: Array
    y: FloatArray | None
    features: tuple[Feature, ...]
    # Indices of the features whose values `X` holds. Its other columns are zero.
    known_features: tuple[int, ...]
    sample_weight: FloatArray | None = None
    multiway: bool = False
    min_samples_leaf: int = 1


class ExclusivePair(NamedTuple):
    """Two frequent categories, of different features, that no sample has together."""

    first_feature: int
    first_label: Label
    second_feature: int
    second_label: Label


CandidateSplitsById = Mapping[int, tuple[CandidateSplit, ...]]


@dataclass(frozen=True, eq=False)
class NodeDiagnostics:
    """Lazily computed histograms and candidate splits. Both are keyed by node id, so they stay valid after pruning."""

    get_histograms: Callable[[], NodeHistograms]
    get_candidate_splits: Callable[[], CandidateSplitsById]
    # Held only in memory, and never written to a tree file or a pickle.
    samples: EncodedSamples | None = None
    get_exclusive_pairs: Callable[[], tuple[ExclusivePair, ...]] = tuple


def make_precomputed_diagnostics(
    histograms: NodeHistograms, candidate_splits: CandidateSplitsById, exclusive_pairs: tuple[ExclusivePair, ...] = ()
) -> NodeDiagnostics:
    """Wrap `histograms`, `candidate_splits` and `exclusive_pairs` that are already computed."""
    return NodeDiagnostics(lambda: histograms, lambda: candidate_splits, None, lambda: exclusive_pairs)
