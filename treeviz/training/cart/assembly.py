"""Converts the builder's levels to a `Tree`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz.schema.features import Feature
from treeviz.tabular.dataset import Dataset
from treeviz.training.cart.criterion import Criterion
from treeviz.training.cart.search import SplitBatch, compute_midpoints
from treeviz.tree.outputs import make_node_outputs
from treeviz.tree.splits import Splits
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree


@dataclass(eq=False)
class LevelNodes:
    """All nodes at one depth, in the builder's order: by child position, and then by parent.

    `parent` is an index into the previous level. Every node is a leaf until `record_splits` sets its `feature`,
    and the `missing_child`, `boundary_values` and `categories` that `SplitBatch` describes.
    """

    parent: IntArray
    child_position: IntArray
    n_node_samples: IntArray
    node_weight: FloatArray
    value: FloatArray
    impurity: FloatArray

    def __post_init__(self) -> None:
        n_nodes = len(self.n_node_samples)
        self.feature, self.missing_child = np.full((2, n_nodes), -1)
        self.boundary_values = np.full((n_nodes, 2), np.inf)
        self.categories: IntArray = np.empty((0, 3), np.intp)

    def record_splits(
        self, frontier_nodes: IntArray, is_split: BoolArray, feature: IntArray, splits: SplitBatch
    ) -> None:
        """Store `feature` and `splits` where `is_split` is true. All three have an entry per `frontier_nodes`."""
        split_nodes = frontier_nodes[is_split]
        self.feature[split_nodes] = feature[is_split]
        self.missing_child[split_nodes] = splits.missing_child[is_split]
        self.boundary_values[split_nodes] = splits.boundary_values[is_split]
        self.categories = splits.categories[is_split[splits.categories[:, 0]]]
        self.categories[:, 0] = frontier_nodes[self.categories[:, 0]]


def assemble_tree(levels: Sequence[LevelNodes], dataset: Dataset, criterion: Criterion) -> Tree:
    """Build the tree from the `levels` that were grown on `dataset` with `criterion`."""
    topology, node_indices_by_level = _build_topology(levels)
    n_nodes = len(topology)
    breadth_first_order = np.empty(n_nodes, np.intp)
    breadth_first_order[np.concatenate(node_indices_by_level)] = np.arange(n_nodes)

    def concatenate_levels(arrays: Iterable[Array]) -> Array:
        return np.concatenate(list(arrays)).take(breadth_first_order, axis=0)

    n_node_samples = concatenate_levels(level.n_node_samples for level in levels)
    node_weight = concatenate_levels(level.node_weight for level in levels)
    split_features = concatenate_levels(level.feature for level in levels)
    missing_child = concatenate_levels(level.missing_child for level in levels)
    is_split = split_features >= 0
    threshold = np.full(n_nodes, np.inf)
    threshold[is_split] = compute_midpoints(concatenate_levels(level.boundary_values for level in levels)[is_split])

    # Missing values and categories that a node did not see in training go to its largest child.
    largest_child = _find_largest_children(topology, n_node_samples)
    # A leaf's feature index, -1, selects the appended entry.
    is_categorical = np.array([*(feature.categories is not None for feature in dataset.features), False])[
        split_features
    ]
    nominal_entries = [
        np.column_stack([node_indices[level.categories[:, 0]], level.categories[:, 1:]])
        for node_indices, level in zip(node_indices_by_level, levels)
    ]
    ordinal_entries = _list_ordinal_entries(dataset.features, split_features, threshold)
    codes_by_child = defaultdict(list)
    for node, child_position, code in np.vstack(nominal_entries).tolist() + ordinal_entries:
        if child_position != largest_child[node]:
            codes_by_child[topology.first_child.item(node) + child_position].append(code)

    values = concatenate_levels(level.value for level in levels)
    return Tree(
        features=dataset.features,
        targets=dataset.targets,
        topology=topology,
        splits=Splits(
            feature=split_features,
            threshold=np.where(is_categorical, np.inf, threshold),
            categories={child: tuple(codes) for child, codes in codes_by_child.items()},
            missing_child=np.where(missing_child < 0, largest_child, missing_child),
            default_child=np.where(is_categorical, largest_child, 0),
        ),
        outputs=make_node_outputs(values, criterion.statistic, dataset.targets),
        training=TrainingStatistics(
            n_node_samples=n_node_samples,
            weighted_n_node_samples=None if np.array_equal(node_weight, n_node_samples) else node_weight,
            impurity=concatenate_levels(level.impurity for level in levels) / len(dataset.targets),
            impurity_name=criterion.impurity_name,
        ),
    )


def _build_topology(levels: Sequence[LevelNodes]) -> tuple[Topology, list[IntArray]]:
    """Return the topology, and for each level the breadth-first indices of its nodes."""
    node_indices_by_level = [np.zeros(1, np.intp)]
    n_children_by_level = []
    parent_start = 0
    for parent_level, level in pairwise(levels):
        n_parents = len(parent_level.n_node_samples)
        parent_offsets = node_indices_by_level[-1].take(level.parent) - parent_start
        n_children = np.bincount(parent_offsets, minlength=n_parents)
        first_child_offsets = np.cumsum(n_children) - n_children
        level_start = parent_start + n_parents
        node_indices_by_level.append(level_start + first_child_offsets[parent_offsets] + level.child_position)
        n_children_by_level.append(n_children)
        parent_start = level_start
    n_children_by_level.append(np.zeros_like(levels[-1].n_node_samples))
    return Topology(np.concatenate(n_children_by_level)), node_indices_by_level


def _find_largest_children(topology: Topology, n_node_samples: IntArray) -> IntArray:
    """Return the position of each node's child with the most samples. In a tie it is the last; at a leaf, 0."""
    n_nodes = len(topology)
    largest_child = np.zeros(n_nodes, np.intp)
    split_nodes = np.flatnonzero(topology.n_children)
    if len(split_nodes):
        # Packing the sample count and the child position into one key turns a segmented maximum into an argmax.
        keys = n_node_samples[1:] * n_nodes + topology.get_child_positions(np.arange(1, n_nodes))
        largest_child[split_nodes] = np.maximum.reduceat(keys, topology.first_child[split_nodes] - 1) % n_nodes
    return largest_child


def _list_ordinal_entries(
    features: Sequence[Feature], split_features: IntArray, threshold: FloatArray
) -> list[list[int]]:
    """Express the thresholds on ordinal features as entries of `SplitBatch.categories`."""
    return [
        [node, int(code > threshold[node]), code]
        for feature_index, feature in enumerate(features)
        if feature.is_ordered
        for node in np.flatnonzero(split_features == feature_index).tolist()
        for code in range(len(feature.categories or ()))
    ]
