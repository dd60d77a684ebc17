"""The representation of a tree ensemble, whatever its source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Protocol, overload

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.immutable import ImmutableMixin
from treeviz._utils.parallel import suspend_gc
from treeviz.exceptions import CorruptFileError, TreevizError
from treeviz.schema.features import Feature, Target, get_output_slices
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.diagnostics import EncodedSamples
from treeviz.tree.flat_ensemble import FlatEnsemble
from treeviz.tree.membership import EnsembleMembership, EnsembleSummary
from treeviz.tree.metadata import Metadata
from treeviz.tree.model import Model
from treeviz.tree.outputs import DecisionThreshold, select_classes
from treeviz.tree.tree import Tree


class TreeAnnotator(Protocol):
    """Adds the statistics of reference samples to one tree of an ensemble."""

    def __call__(self, tree: Tree, /) -> Tree:
        """Return `tree` with the statistics attached."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Forest(ImmutableMixin, Model, Sequence[Tree]):
    """An immutable tree ensemble, as returned by `load`. It is a sequence of `Tree`.

    A tree is converted when it is first accessed, so drawing one tree of a thousand converts only that one.

    Attributes
    ----------
    features : tuple of Feature
        The model's inputs.
    targets : tuple of Target
        What the model predicts.
    aggregation : Aggregation
        How the trees' values combine.
    n_trees : int
        The number of trees.
    build_trees : callable
        Converts the trees at the given indices.
    metadata : Metadata
        Settings, footnotes and scores.
    annotators : tuple of TreeAnnotator
        Applied in order to each tree that is accessed.
    samples : EncodedSamples or None
        The reference samples, if they are in memory.
    has_remote_samples : bool
        Whether the samples are in a database. Iteration then skips `annotators`, since each would run queries.
    saved_summary : EnsembleSummary or None
        The summary from a tree file, which holds no samples from which to compute it.
    tree_cache : dict of int to Tree
        The trees converted so far.
    """

    __module__ = "treeviz"

    features: tuple[Feature, ...]
    targets: tuple[Target, ...]
    aggregation: Aggregation
    n_trees: int
    build_trees: Callable[[Sequence[int]], list[Tree]]
    metadata: Metadata = field(default_factory=Metadata)
    annotators: tuple[TreeAnnotator, ...] = ()
    samples: EncodedSamples | None = None
    has_remote_samples: bool = False
    saved_summary: EnsembleSummary | None = None
    tree_cache: dict[int, Tree] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.n_trees < 1:
            raise TreevizError("The model has no trees. Train it for at least one round.")
        self.aggregation.validate_parameters(self.n_trees, self.targets)

    def __len__(self) -> int:
        return self.n_trees

    @overload
    def __getitem__(self, index: int) -> Tree: ...
    @overload
    def __getitem__(self, index: slice) -> list[Tree]: ...
    def __getitem__(self, index: int | slice) -> Tree | list[Tree]:
        indices = range(self.n_trees)[index]
        if isinstance(indices, int):
            return self._annotate_tree(self.get_unannotated_trees([indices])[0])
        return list(map(self._annotate_tree, self.get_unannotated_trees(indices)))

    def __iter__(self) -> Iterator[Tree]:
        return iter(self.trees) if self.has_remote_samples else map(self._annotate_tree, self.trees)

    def _annotate_tree(self, tree: Tree) -> Tree:
        for annotate in self.annotators:
            tree = annotate(tree)
        return tree

    def get_tree(self, index: Any) -> Tree:
        """Return the tree at the user-supplied `index`, or raise TreevizError."""
        is_integer = isinstance(index, Integral) and not isinstance(index, bool)
        if not is_integer or not -len(self) <= int(index) < len(self):
            raise TreevizError(f"There is no tree {index!r}. The model's tree indices run from 0 to {len(self) - 1:,}.")
        return self[int(index)]

    def replace_unchecked(self, **changes: Any) -> "Forest":
        """Return a copy with the field values in `changes`. It shares `tree_cache`."""
        return replace(self, **changes)

    def with_model_targets(self, targets: tuple[Target, ...]) -> "Forest":
        """Return a copy whose targets and classes have the names in `targets`."""
        return replace(self, targets=targets)

    def with_annotators(self, annotators: tuple[TreeAnnotator, ...]) -> "Forest":
        """Return a copy with other `annotators`. It shares the cached unannotated trees, which they do not affect."""
        forest = replace(self, annotators=annotators)
        if "trees" in vars(self):
            vars(forest)["trees"] = self.trees
        return forest

    @suspend_gc()
    def get_unannotated_trees(self, indices: Sequence[int]) -> list[Tree]:
        """Return the trees at `indices`, with only the model's own statistics."""
        self.build_missing_trees(indices)
        return [self._attach_membership(index) for index in indices]

    def build_missing_trees(self, indices: Sequence[int]) -> None:
        """Convert those trees at `indices` that are not in `tree_cache`."""
        if missing_indices := [index for index in indices if index not in self.tree_cache]:
            self.tree_cache.update(zip(missing_indices, self.build_trees(missing_indices)))

    def _attach_membership(self, index: int) -> Tree:
        """Return the cached tree at `index`, with the ensemble's current feature and class names."""
        tree, aggregation = self.tree_cache[index], self.aggregation
        n_scores = len(aggregation.base_score)
        if tree.outputs.values.shape[1] != (1 if aggregation.n_consecutive_trees else n_scores):
            raise CorruptFileError(
                f"Tree {index} and its model differ in their number of outputs. Save the model again."
            )
        features = list(self.features)
        for feature_index in tree.used_features:
            if tree.features[feature_index].has_missing and not features[feature_index].has_missing:
                features[feature_index] = features[feature_index].replace_unchecked(has_missing=True)
        membership = EnsembleMembership(
            index, self.n_trees, aggregation.method, self.targets, n_scores, aggregation.get_output_index(index)
        )
        metadata = replace(
            tree.metadata,
            membership=membership,
            settings=self.metadata.settings,
            footnotes=self.metadata.footnotes,
            threshold=self.metadata.threshold,
        )
        return tree.replace_unchecked(features=tuple(features), metadata=metadata).with_model_targets(self.targets)

    @cached_property
    def trees(self) -> list[Tree]:
        """All trees, with only the model's own statistics."""
        return self.get_unannotated_trees(range(self.n_trees))

    @cached_property
    def flat_ensemble(self) -> FlatEnsemble:
        """All trees' arrays, concatenated for batch prediction."""
        return FlatEnsemble(self.trees, self.aggregation)

    @cached_property
    def used_features(self) -> list[int]:
        """Sorted indices of the features that some split reads."""
        return sorted(set().union(*(tree.used_features for tree in self.trees)))

    @property
    def n_nodes(self) -> int:
        """The number of nodes in all trees."""
        return sum(tree.n_nodes for tree in self.trees)

    @property
    def model_targets(self) -> tuple[Target, ...]:
        """The same as `targets`."""
        return self.targets

    @property
    def is_trained(self) -> bool:
        """True, since an ensemble cannot be specified manually."""
        return True

    @property
    def has_decision_threshold(self) -> bool:
        """Whether one score decides between two classes."""
        return self.is_classifier and len(self.aggregation.base_score) < sum(target.n_values for target in self.targets)

    @property
    def has_probabilities(self) -> bool:
        """Whether `predict_proba` is available."""
        return self.is_classifier and not (self.has_decision_threshold and self.aggregation.link == "identity")

    def apply(self, X: Any) -> IntArray:
        """Return the id of the leaf that each sample reaches in each tree.

        Parameters
        ----------
        X : dataframe, array-like, mapping of columns or path-like
            Samples with raw feature values.

        Returns
        -------
        ndarray of shape (n_samples, n_trees)
            Leaf ids.
        """
        ensemble = self.flat_ensemble
        blocks = ensemble.iter_blocks(self.encode_samples(X))
        return np.vstack([ensemble.ids[ensemble.route_samples(block)].T for block in blocks])

    def predict_score(self, X: Any) -> FloatArray:
        """Return the aggregated tree values of each sample, before the link function.

        Parameters
        ----------
        X : dataframe, array-like, mapping of columns or path-like
            Samples with raw feature values.

        Returns
        -------
        ndarray of shape (n_samples, n_scores)
            Raw scores.
        """
        return self.flat_ensemble.predict_scores(self.encode_samples(X))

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
            raise TreevizError("The model has no class probabilities. Use predict() or predict_score().")
        probabilities = self.predict_proba_encoded(self.encode_samples(X))
        return probabilities[0] if len(probabilities) == 1 else probabilities

    def estimate_class_frequencies(self) -> FloatArray:
        """Return the first target's class probabilities for the roots of the trees."""
        root_scores = self.flat_ensemble.aggregate_leaves(self.flat_ensemble.roots[:, None])
        frequencies: FloatArray = self.scores_to_probabilities(root_scores)[0][0]
        return frequencies

    def predict_proba_encoded(self, X: Array) -> list[FloatArray]:
        """Return each target's class probabilities for the encoded matrix `X`."""
        return self.scores_to_probabilities(self.flat_ensemble.predict_scores(X))

    def predict_encoded(self, X: Array) -> Array:
        """Return class codes or numbers for the encoded matrix `X`, with one column per target."""
        return self.scores_to_predictions(self.flat_ensemble.predict_scores(X))

    def scores_to_predictions(self, scores: FloatArray) -> Array:
        """Convert raw `scores` to class codes or numbers, with one column per target."""
        aggregation = self.aggregation
        if not self.is_classifier:
            return aggregation.apply_link(scores)
        if self.has_decision_threshold:
            return (scores > aggregation.decision_threshold).astype(np.intp)
        if aggregation.min_probability is not None:
            threshold = DecisionThreshold(aggregation.positive_class, aggregation.min_probability)
            return select_classes(aggregation.apply_link(scores), self.targets, threshold)
        return select_classes(scores, self.targets)

    def scores_to_probabilities(self, scores: FloatArray) -> list[FloatArray]:
        """Convert raw `scores` to one array of class probabilities per target."""
        probabilities = self.aggregation.apply_link(scores).clip(0, 1)
        if self.has_decision_threshold:
            return [np.column_stack([1 - positive, positive]) for positive in probabilities.T]
        return [probabilities[:, columns] for columns in get_output_slices(self.targets)]

    def __repr__(self) -> str:
        task = "classification" if self.is_classifier else "regression"
        return f"<treeviz.Forest: {task}, {len(self):,} trees>"


# For code that handles the two cases differently. Other code takes a `Model`.
TreeOrForest = Tree | Forest
