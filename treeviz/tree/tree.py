"""The representation of a single decision tree, whatever its source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz._utils.immutable import ImmutableMixin
from treeviz.exceptions import TreevizError, format_items
from treeviz.schema.data_summary import DataSummary
from treeviz.schema.features import Feature, Target, get_output_slices
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import get_score_names
from treeviz.tree.metadata import Metadata
from treeviz.tree.model import Model, decode_predictions
from treeviz.tree.outputs import CONTRIBUTION, DecisionThreshold, NodeOutputs
from treeviz.tree.routing import NodeLinks, Router
from treeviz.tree.splits import Splits
from treeviz.tree.statistics import Annotations, TrainingStatistics
from treeviz.tree.topology import Topology
from treeviz.tree.validation import require_invariant

# The cached properties that each field determines.
_DEPENDENT_CACHES = {
    "splits": ("router", "used_features"),
    "features": ("renamed_unpruned",),
    "targets": ("renamed_unpruned",),
    "unpruned": ("renamed_unpruned",),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tree(ImmutableMixin, Model):
    """An immutable decision tree, as returned by `fit` and `load`.

    Its parts hold parallel arrays with one entry per node, in breadth-first order. A *node index* is a position in
    those arrays. A *node id* is the source model's number for a node, and is what users see.

    Attributes
    ----------
    features : tuple of Feature
        The model's inputs.
    targets : tuple of Target
        What the node values predict.
    topology : Topology
        Parents, children and node ids.
    splits : Splits
        How each node routes a sample.
    outputs : NodeOutputs
        The value at each node.
    training : TrainingStatistics
        Sample counts, impurities and gains that the source model stores.
    annotations : Annotations
        Statistics of reference samples.
    metadata : Metadata
        Notes, settings and scores.
    unpruned : Tree or None
        The tree from which this one was pruned.
    """

    __module__ = "treeviz"

    features: tuple[Feature, ...]
    targets: tuple[Target, ...]
    topology: Topology
    splits: Splits
    outputs: NodeOutputs
    training: TrainingStatistics = field(default_factory=TrainingStatistics)
    annotations: Annotations = field(default_factory=Annotations)
    metadata: Metadata = field(default_factory=Metadata)
    unpruned: "Tree | None" = None

    def __post_init__(self) -> None:
        self._validate_targets()
        self.topology.validate_arrays()
        self.splits.validate_arrays(self.topology, self.features)
        self.outputs.validate_arrays(self.n_nodes, self.targets)
        self.training.validate_arrays(self.n_nodes)
        self.annotations.validate_arrays(self.splits, self.model_targets)
        is_in_range = all(0 <= index < len(self.features) for index in self.metadata.missing_policy_exceptions)
        require_invariant(is_in_range, "a feature index in the missing-value policy is out of range")
        if unpruned := self.unpruned:
            has_same_schema = (
                len(unpruned.features) == len(self.features) and unpruned.output_slices == self.output_slices
            )
            is_subtree = has_same_schema and np.isin(self.topology.ids, unpruned.topology.ids).all()
            require_invariant(is_subtree, "the tree is not a subtree of its unpruned tree")

    def _validate_targets(self) -> None:
        n_tasks = len({target.classes is None for target in self.targets})
        require_invariant(n_tasks == 1, "the targets must be all categorical or all numeric")
        for target in self.targets:
            has_valid_classes = target.n_values and len(target.names) == len(target.classes or ())
            require_invariant(has_valid_classes, "a target's classes are empty or do not match its class names")
        needs_membership = self.outputs.is_additive and self.annotations.sample_statistics
        has_targets = self.model_targets and (self.metadata.membership or not needs_membership)
        require_invariant(has_targets, "the targets of the tree's ensemble are unknown")

    @property
    def n_nodes(self) -> int:
        """The number of nodes, including leaves."""
        return len(self.topology)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self.topology.n_leaves

    @property
    def depth(self) -> int:
        """The largest number of splits between the root and a leaf."""
        return len(self.topology.levels) - 1

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how the table was read and the tree was fitted."""
        return tuple(note.text for note in self.metadata.notes)

    @property
    def data_summary(self) -> DataSummary | None:
        """What `fit` read from the training table, or None for a converted model."""
        return self.metadata.data_summary

    @property
    def trees(self) -> Sequence["Tree"]:
        """A sequence of this one tree."""
        return (self,)

    @property
    def model_targets(self) -> tuple[Target, ...]:
        """The targets of the whole model. They differ from `targets` for one tree of a boosted ensemble."""
        membership = self.metadata.membership
        return membership.targets if membership and self.outputs.is_additive else self.targets

    @property
    def has_probabilities(self) -> bool:
        """Whether `predict_proba` is available."""
        return self.is_classifier

    @property
    def is_trained(self) -> bool:
        """Whether the tree was learned from samples, as opposed to specified manually."""
        return self.outputs.has_internal_values

    @cached_property
    def router(self) -> Router:
        """Routes encoded samples to leaves."""
        topology, splits = self.topology, self.splits
        links = NodeLinks(topology.parent, topology.first_child[:-1], topology.n_children > 0, self.depth)
        return Router(links, splits)

    @cached_property
    def used_features(self) -> list[int]:
        """Sorted indices of the features that some split reads."""
        indices: list[int] = np.flatnonzero(np.bincount(self.splits.feature + 1)[1:]).tolist()
        return indices

    @cached_property
    def output_slices(self) -> list[slice]:
        """Each target's columns in `outputs.values`."""
        return get_output_slices(self.targets)

    @cached_property
    def renamed_unpruned(self) -> "Tree | None":
        """`unpruned`, with this tree's current feature and class names."""
        if self.unpruned is None:
            return None
        features = (
            replace(original, name=renamed.name) for original, renamed in zip(self.unpruned.features, self.features)
        )
        return replace(self.unpruned, features=tuple(features), targets=self.targets)

    def replace_unchecked(self, **changes: Any) -> "Tree":
        """Return a copy with the field values in `changes`, without validating the nodes again."""
        tree = object.__new__(Tree)
        attributes = vars(tree)
        attributes.update(vars(self), **changes)
        for field_name in changes:
            for cache_name in _DEPENDENT_CACHES.get(field_name, ()):
                attributes.pop(cache_name, None)
        return tree

    def with_annotations(self, **changes: Any) -> "Tree":
        """Return a copy whose `Annotations` have the field values in `changes`."""
        annotations = replace(self.annotations, **changes)
        annotations.validate_arrays(self.splits, self.model_targets)
        return self.replace_unchecked(annotations=annotations)

    def with_model_targets(self, targets: tuple[Target, ...]) -> "Tree":
        """Return a copy whose model's targets and classes have the names in `targets`."""
        membership = self.metadata.membership
        if membership is None:
            return self if self.outputs.is_additive else self.replace_unchecked(targets=targets)
        tree = self
        if membership.targets is not targets:
            tree = self.with_metadata(membership=replace(membership, targets=targets))
        if self.outputs.statistic == CONTRIBUTION:
            start = membership.output_index
            names = get_score_names(targets, membership.n_scores)[start : start + len(self.targets)]
            return tree.replace_unchecked(targets=tuple(Target(f"{name} score".strip()) for name in names))
        return tree if self.outputs.is_additive else tree.replace_unchecked(targets=targets)

    def with_decision_threshold(self, threshold: DecisionThreshold) -> "Tree":
        """Return a copy that predicts by `threshold`, as does its unpruned tree."""
        unpruned = self.unpruned and self.unpruned.with_decision_threshold(threshold)
        return replace(self, outputs=replace(self.outputs, decision_threshold=threshold), unpruned=unpruned)

    def take_nodes(self, node_indices: IntArray, is_collapsed: BoolArray | None = None) -> "Tree":
        """Return the tree that consists of some of this tree's nodes.

        Parameters
        ----------
        node_indices : ndarray of int
            The nodes to keep, in the breadth-first order of the result.
        is_collapsed : ndarray of bool, optional
            For each entry of `node_indices`, whether the node becomes a leaf.
        """
        if is_collapsed is None:
            is_collapsed = np.zeros(len(node_indices), bool)
        return replace(
            self,
            topology=self.topology.take_nodes(node_indices, is_collapsed),
            splits=self.splits.take_nodes(node_indices, is_collapsed),
            outputs=self.outputs.take_nodes(node_indices),
            training=self.training.take_nodes(node_indices, is_collapsed),
            annotations=self.annotations.take_nodes(node_indices, is_collapsed),
        )

    def find_node(self, node_id: int) -> int:
        """Return the index of the node with the id `node_id`."""
        ids = self.topology.ids
        matches = np.flatnonzero(ids == node_id)
        if len(matches):
            return int(matches[0])
        valid_ids = f"Its ids run from {ids.min()} to {ids.max()}"
        if np.ptp(ids) >= self.n_nodes and isinstance(node_id, Integral):
            nearest_ids = sorted(ids.tolist(), key=lambda other_id: abs(other_id - int(node_id)))[:5]
            valid_ids += f", with gaps; the nearest are {format_items(sorted(nearest_ids))}"
        raise TreevizError(f"The tree has no node {node_id}. {valid_ids}.")

    def find_feature(self, name: str) -> int:
        """Return the index of the feature called `name`, matched as a column name is."""
        header = Table(np.empty((len(self.features), 0)), tuple(feature.name for feature in self.features))
        return header.require_column(name)

    def apply(self, X: Any) -> IntArray:
        """Return the id of the leaf that each sample reaches.

        Parameters
        ----------
        X : dataframe, array-like, mapping of columns or path-like
            Samples with raw feature values.

        Returns
        -------
        ndarray of shape (n_samples,)
            Leaf ids.
        """
        return self.topology.ids.take(self.router.route_samples(self.encode_samples(X)))

    def predict_proba(self, X: Any) -> FloatArray | list[FloatArray]:
        """Predict the class probabilities of each sample.

        Parameters
        ----------
        X : dataframe, array-like, mapping of columns or path-like
            Samples with raw feature values.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list with one such array per target
            Probabilities, in the model's class order.
        """
        if not self.has_probabilities:
            raise TreevizError("A regression tree has no class probabilities. Use predict().")
        probabilities = self.predict_proba_encoded(self.encode_samples(X))
        return probabilities[0] if len(probabilities) == 1 else probabilities

    def estimate_class_frequencies(self) -> FloatArray:
        """Return the unweighted class counts of the training samples if they are known, or else the root's values."""
        statistics = self.annotations.reference_statistics
        values = statistics.values if statistics and statistics.is_training else None
        return (self.outputs.values if values is None else values)[0, self.output_slices[0]]

    def predict_proba_encoded(self, X: Array) -> list[FloatArray]:
        """Return each target's class probabilities for the encoded matrix `X`."""
        probabilities = self.outputs.values.take(self.router.route_samples(X), axis=0)
        return [probabilities[:, columns] for columns in self.output_slices]

    def predict_encoded(self, X: Array) -> Array:
        """Return class codes or numbers for the encoded matrix `X`, with one column per target."""
        return self._predict_node_values(self.router.route_samples(X))

    def predict_nodes(self, node_indices: IntArray) -> Array:
        """Return the class label or number that each node in `node_indices` predicts."""
        return decode_predictions(self.targets, self._predict_node_values(node_indices))

    def _predict_node_values(self, node_indices: IntArray) -> Array:
        if len(node_indices) <= self.n_nodes:
            return self.outputs.predict_values(node_indices, self.targets)
        # With more samples than nodes, one prediction per node is less work.
        return self.outputs.predict_values(np.arange(self.n_nodes), self.targets).take(node_indices, axis=0)

    def __repr__(self) -> str:
        task = "classification" if self.is_classifier else "regression"
        return f"<treeviz.Tree: {task}, {self.n_nodes:,} nodes, depth {self.depth}>"
