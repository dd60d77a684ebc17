"""The split at each node of a tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray, take_cells
from treeviz.schema.features import Feature
from treeviz.tree.decimals import PRECISIONS
from treeviz.tree.topology import Topology
from treeviz.tree.validation import freeze_node_arrays, require_invariant


@dataclass(frozen=True, eq=False, kw_only=True)
class Splits:
    """Parallel arrays that describe how each node routes a sample.

    Attributes
    ----------
    feature : ndarray of int
        Feature index of each split; -1 at a leaf.
    threshold : ndarray of float
        A number goes to the first child if it is at most this value, compared in float64. It is infinite at leaves,
        at categorical splits, and at splits that only test for a missing value.
    categories : mapping of int to tuple of int
        By child node index, the category codes that lead to it. The default child needs no entry.
    missing_child : ndarray of int
        Position, among its siblings, of the child that receives missing values.
    default_child : ndarray of int
        Position of the child that receives unlisted and unseen categories.
    precision : {"float32", "float64", "decimal"}
        The precision in which the source library compares. It affects only display thresholds.
    """

    feature: IntArray
    threshold: FloatArray
    categories: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    missing_child: IntArray
    default_child: IntArray
    precision: str = "float64"

    def has_threshold(self, node_indices: IntArray | slice) -> BoolArray:
        """Return whether each node in `node_indices` compares a number with a threshold."""
        has_threshold: BoolArray = np.isfinite(self.threshold[node_indices])
        return has_threshold

    def find_thresholds(self, feature_index: int) -> FloatArray:
        """Return the distinct thresholds of the feature at `feature_index`, in ascending order."""
        thresholds = self.threshold[self.feature == feature_index]
        return np.unique(thresholds[np.isfinite(thresholds)])

    def get_split_values(
        self, X: Array, sample_indices: IntArray, node_indices: IntArray, node_sizes: IntArray
    ) -> Array:
        """Return the scalar that a split compares, for each sample in each node.

        `sample_indices` holds rows of the encoded matrix `X`: `node_sizes[i]` of them for `node_indices[i]`, in order.
        """
        return take_cells(X, sample_indices, self.feature[node_indices].repeat(node_sizes))

    def take_nodes(self, node_indices: IntArray, is_leaf: BoolArray) -> "Splits":
        """Return the splits at `node_indices`, cleared where `is_leaf` (one entry per index) is true."""
        new_indices = np.full(len(self.feature), -1)
        new_indices[node_indices] = np.arange(len(node_indices))
        return replace(
            self,
            feature=np.where(is_leaf, -1, self.feature[node_indices]),
            threshold=np.where(is_leaf, np.inf, self.threshold[node_indices]),
            categories={
                new_indices.item(child): codes for child, codes in self.categories.items() if new_indices[child] >= 0
            },
            missing_child=np.where(is_leaf, 0, self.missing_child[node_indices]),
            default_child=np.where(is_leaf, 0, self.default_child[node_indices]),
        )

    def validate_arrays(self, topology: Topology, features: Sequence[Feature]) -> None:
        """Raise TreevizError unless the splits fit `topology` and `features`, and make the arrays read-only."""
        n_children = topology.n_children
        freeze_node_arrays(len(topology), self.feature, self.threshold, self.missing_child, self.default_child)
        is_in_range = self.feature.min() >= -1 and self.feature.max() < len(features)
        require_invariant(is_in_range, "a split's feature index is out of range")
        require_invariant(
            np.array_equal(n_children == 0, self.feature < 0), "a leaf has a feature, or a split has none"
        )
        for position in (self.missing_child, self.default_child):
            is_in_range = position.min() >= 0 and ((position < n_children) | (position == 0)).all()
            require_invariant(is_in_range, "a missing or default child is out of range")
        is_numeric = np.array([feature.categories is None for feature in features] + [False]).take(self.feature)
        is_binary = (n_children == 2) & (self.default_child == 0)
        require_invariant((~is_numeric | is_binary).all(), "a numeric split is not binary")
        has_valid_threshold = (is_numeric & (self.threshold > -np.inf)) | (self.threshold == np.inf)
        require_invariant(has_valid_threshold.all(), "a threshold is NaN or belongs to no numeric split")
        require_invariant(self.precision in PRECISIONS, f"precision must be one of {PRECISIONS}")
        self._validate_categories(topology, features)

    def _validate_categories(self, topology: Topology, features: Sequence[Feature]) -> None:
        parent_code_pairs: set[tuple[int, int]] = set()
        for child, codes in self.categories.items():
            require_invariant(0 < child < len(topology), "a category list's node index is out of range")
            parent = topology.parent.item(child)
            n_categories = len(features[self.feature.item(parent)].categories or ())
            require_invariant(all(0 <= code < n_categories for code in codes), "a category code is out of range")
            expected_count = len(parent_code_pairs) + len(codes)
            parent_code_pairs.update((parent, code) for code in codes)
            require_invariant(len(parent_code_pairs) == expected_count, "a category leads to two nodes")
