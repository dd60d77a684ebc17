"""Per-node statistics: those that the model stores, and those computed from reference samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz.schema.features import Target
from treeviz.tree.diagnostics import NodeDiagnostics
from treeviz.tree.splits import Splits
from treeviz.tree.validation import freeze_node_arrays, require_invariant


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingStatistics:
    """The statistics that the source model stores. An array is None if the model lacks it.

    Attributes
    ----------
    n_node_samples : ndarray of int or None
        Number of training samples in each node.
    weighted_n_node_samples : ndarray of float or None
        Sum of their weights. None if every weight is 1.
    impurity, gain, cover : ndarray of float or None
        Impurity, and a boosting library's split gain and cover.
    impurity_name, gain_name, cover_name : str
        The source library's names for them.
    """

    n_node_samples: IntArray | None = None
    weighted_n_node_samples: FloatArray | None = None
    impurity: FloatArray | None = None
    impurity_name: str = "impurity"
    gain: FloatArray | None = None
    gain_name: str = "gain"
    cover: FloatArray | None = None
    cover_name: str = "cover"

    @property
    def node_weight(self) -> Array | None:
        """The first available of cover, sum of sample weights and sample count."""
        if self.cover is not None:
            return self.cover
        return self.n_node_samples if self.weighted_n_node_samples is None else self.weighted_n_node_samples

    def take_nodes(self, node_indices: IntArray, is_collapsed: BoolArray | None = None) -> "TrainingStatistics":
        """Return the statistics at `node_indices`. Gain is 0 where `is_collapsed` (one entry per index) is true."""
        gain = _take_optional(self.gain, node_indices)
        return replace(
            self,
            n_node_samples=_take_optional(self.n_node_samples, node_indices),
            weighted_n_node_samples=_take_optional(self.weighted_n_node_samples, node_indices),
            impurity=_take_optional(self.impurity, node_indices),
            gain=gain if gain is None or is_collapsed is None else np.where(is_collapsed, 0, gain),
            cover=_take_optional(self.cover, node_indices),
        )

    def validate_arrays(self, n_nodes: int) -> None:
        """Raise TreevizError unless each array has `n_nodes` valid entries, and make the arrays read-only."""
        nonnegative_arrays = (self.n_node_samples, self.weighted_n_node_samples, self.impurity, self.cover)
        freeze_node_arrays(n_nodes, *nonnegative_arrays, self.gain)
        for array in nonnegative_arrays:
            is_valid = array is None or (array.min() >= 0 and np.isfinite(array.max()))
            require_invariant(is_valid, "a sample count, weight or impurity is negative or not finite")
        require_invariant(self.gain is None or np.isfinite(self.gain).all(), "a gain is not finite")


@dataclass(frozen=True, eq=False)
class SampleStatistics:
    """Per-node aggregates of samples that the user supplied.

    Attributes
    ----------
    n_node_samples : ndarray of int
        Number of samples in each node.
    values : ndarray of float or None
        Class counts or means, for `Tree.model_targets`. None if the samples have no target.
    is_training : bool
        Whether they reproduce the model's own statistics.
    target_std : ndarray of float or None
        For regression, the standard deviation of the first target.
    is_suppressed : ndarray of bool or None
        The nodes in which redaction has cleared `values` and `target_std`. None if it has cleared none.
    is_degraded : ndarray of bool or None
        For redacted test samples, the result of each node's hold-out test.
    pruning_scores : ndarray of float or None
        For redacted test samples, the score at each step of the pruning curve, which `values` no longer determines.
    """

    n_node_samples: IntArray
    values: FloatArray | None
    is_training: bool
    target_std: FloatArray | None = None
    is_suppressed: BoolArray | None = None
    is_degraded: BoolArray | None = None
    pruning_scores: FloatArray | None = None

    @property
    def is_redacted(self) -> bool:
        """Whether redaction has cleared the targets of some nodes."""
        return self.is_suppressed is not None

    def has_targets(self, node_indices: IntArray) -> BoolArray:
        """Return whether `values` describes the samples of each node in `node_indices`."""
        has_samples: BoolArray = self.n_node_samples[node_indices] > 0
        return has_samples if self.is_suppressed is None else has_samples & ~self.is_suppressed[node_indices]

    def take_nodes(self, node_indices: IntArray) -> "SampleStatistics":
        """Return the statistics at `node_indices`, without `pruning_scores`, which describe the whole tree."""
        return replace(
            self,
            n_node_samples=self.n_node_samples[node_indices],
            values=_take_optional(self.values, node_indices),
            target_std=_take_optional(self.target_std, node_indices),
            is_suppressed=_take_optional(self.is_suppressed, node_indices),
            is_degraded=_take_optional(self.is_degraded, node_indices),
            pruning_scores=None,
        )

    def validate_arrays(self, n_nodes: int, targets: Sequence[Target]) -> None:
        """Raise TreevizError unless the arrays fit `n_nodes` and `targets`, and make them read-only."""
        freeze_node_arrays(
            n_nodes, self.n_node_samples, self.values, self.target_std, self.is_suppressed, self.is_degraded
        )
        require_invariant(self.n_node_samples.min() >= 0, "a sample count is negative")
        expected_shape = (n_nodes, sum(target.n_values for target in targets))
        is_valid = self.values is None or self.values.shape == expected_shape
        require_invariant(is_valid, "the sample statistics do not match the targets")


@dataclass(frozen=True, eq=False, kw_only=True)
class Annotations:
    """Everything computed from reference samples. None of it affects a prediction.

    Attributes
    ----------
    reference_statistics, test_statistics : SampleStatistics or None
        Aggregates of `X` and of `test`.
    diagnostics : NodeDiagnostics or None
        Histograms and candidate splits.
    display_threshold : ndarray of float or None
        The shortest decimals that route the known samples as the exact thresholds do.
    """

    reference_statistics: SampleStatistics | None = None
    test_statistics: SampleStatistics | None = None
    diagnostics: NodeDiagnostics | None = None
    display_threshold: FloatArray | None = None

    @property
    def sample_statistics(self) -> list[SampleStatistics]:
        """The reference and test statistics that are present."""
        return [statistics for statistics in (self.reference_statistics, self.test_statistics) if statistics]

    def take_nodes(self, node_indices: IntArray, is_leaf: BoolArray) -> "Annotations":
        """Return the annotations at `node_indices`, with no threshold where `is_leaf` (one entry per index) is true."""
        threshold = _take_optional(self.display_threshold, node_indices)
        return replace(
            self,
            reference_statistics=self.reference_statistics and self.reference_statistics.take_nodes(node_indices),
            test_statistics=self.test_statistics and self.test_statistics.take_nodes(node_indices),
            display_threshold=None if threshold is None else np.where(is_leaf, np.inf, threshold),
        )

    def validate_arrays(self, splits: Splits, targets: Sequence[Target]) -> None:
        """Raise TreevizError unless the arrays fit `splits` and `targets`, and make them read-only."""
        n_nodes = len(splits.threshold)
        for statistics in self.sample_statistics:
            statistics.validate_arrays(n_nodes, targets)
        if self.display_threshold is not None:
            freeze_node_arrays(n_nodes, self.display_threshold)
            is_aligned = np.array_equal(np.isfinite(self.display_threshold), np.isfinite(splits.threshold))
            require_invariant(is_aligned, "a display threshold belongs to no numeric split")


def _take_optional(array: Array | None, node_indices: IntArray) -> Array | None:
    return None if array is None else array[node_indices]
