"""Samples that are in memory."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, IntArray
from treeviz.adapters.sklearn_tree import has_index_classes, name_class_indices
from treeviz.analysis.aggregates import LeafAggregates, attach_reference_samples, attach_test_samples, is_training_data
from treeviz.analysis.gains import RankedGroups, rank_encoded_samples
from treeviz.analysis.metrics import compute_predictions, score_predictions
from treeviz.exceptions import TreevizError
from treeviz.schema.features import Target, to_label
from treeviz.sources.base import AggregatedTree, ReferenceBinding, TestBinding, assign_target_names
from treeviz.tabular.category_counts import count_categories
from treeviz.tabular.column_matching import ensure_derived_columns, match_columns
from treeviz.tabular.dataset import Dataset, encode_dataset
from treeviz.tabular.encoding import encode_column, encode_features
from treeviz.tabular.inference.targets import drop_target_columns, encode_targets, resolve_target_columns
from treeviz.tabular.integer_features import mark_integer_features
from treeviz.tabular.parsing.cells import Cells, factorize_cells, is_blank
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.table import Table
from treeviz.tabular.unseen_categories import warn_unseen_categories
from treeviz.training.diagnostics import MAX_RETAINED_CELLS, build_node_diagnostics
from treeviz.tree.diagnostics import EncodedSamples, NodeDiagnostics
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.model import Model
from treeviz.tree.scores import GIVEN, TEST, TRAINING, Scores
from treeviz.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class ArraySource:
    """A `SampleSource` for a file, dataframe or array. Histograms of a small table are computed on first use.

    Attributes
    ----------
    table : Table
        The samples, possibly with their target columns.
    y : array-like, str, list of str or None
        The targets, or the names of the target columns.
    """

    table: Table
    y: Any

    def get_header(self, model: Model) -> Table:
        """Return the table without the target columns, unless `model` reads them."""
        if self.y is None:
            return self.table
        _, target_indices = resolve_target_columns(self.table, self.y)
        return drop_target_columns(model.features, self.table, target_indices)

    def name_targets(self, model: TreeOrForest) -> TreeOrForest:
        """Return `model` with the target names and class labels that it lacks and `y` supplies."""
        if self.y is None:
            return model
        target_table, _ = resolve_target_columns(self.table, self.y)
        if isinstance(model, Tree) and all(map(has_index_classes, model.targets)):
            labeled_targets = list(map(self._label_class_indices, model.targets, target_table.cells))
            model = model.with_model_targets((*labeled_targets, *model.targets[len(labeled_targets) :]))
        return assign_target_names(model, target_table.names)

    def _label_class_indices(self, target: Target, cells: Cells) -> Target:
        """Replace the class indices of a tree taken out of a forest by the sorted labels in `cells`."""
        labels = [to_label(value) for value in factorize_cells(cells)[0] if not is_blank(value)]
        if self.table.normalizes_text:
            numbers: list[Any] = list(map(parse_number, labels))
            labels = labels if None in numbers else numbers
        if len(labels) != target.n_values or len(set(map(type, labels))) != 1:
            return target
        class_names = None if target == name_class_indices(target) else target.class_names
        return replace(target, classes=tuple(np.sort(np.array(labels)).tolist()), class_names=class_names)

    def bind_reference(self, model: TreeOrForest, header: Table) -> ReferenceBinding:
        """Encode the samples in `header` for `model`, and count their categories."""
        is_small = len(header) * len(model.features) <= MAX_RETAINED_CELLS
        samples = self.encode_samples(model, header, includes_unused_features=is_small)
        features = count_categories(model.features, samples.X, samples.known_features)
        # A tree's used features are marked with its statistics. The others appear in candidate splits.
        marked_features = set(model.used_features) if isinstance(model, Tree) else set()
        features = mark_integer_features(features, samples.X, set(samples.known_features) - marked_features)
        if isinstance(model, Tree):
            return ReferenceBinding(model.replace_unchecked(features=features), partial(_aggregate_samples, samples))
        if not samples.X.flags.owndata:
            # An ensemble reads the matrix later, and the user may change their own array in the meantime.
            samples = samples._replace(X=samples.X.copy(order="K"))
        return ReferenceBinding(
            replace(model, features=features, samples=samples), partial(_aggregate_samples, samples)
        )

    def bind_test(self, model: TreeOrForest) -> TestBinding:
        """Encode the samples and their targets for `model`."""
        dataset = self.encode_labeled_samples(model)
        X = dataset.X.copy(order="K") if isinstance(model, Forest) else dataset.X

        def compute_test_scores(scored_model: TreeOrForest) -> tuple[Scores, ...]:
            return score_predictions(TEST, dataset.targets, [compute_predictions(scored_model, X, dataset.y)])

        return TestBinding(lambda tree: attach_test_samples(tree, X, dataset.y), compute_test_scores)

    def compute_scores(self, model: TreeOrForest) -> tuple[Scores, ...]:
        """Score `model` on the samples."""
        return score_dataset(model, self.encode_labeled_samples(model))

    def rank_by_ensemble(self, forest: Forest, class_code: int) -> RankedGroups:
        """Rank the samples that have a target by the probability that `forest` gives to `class_code`."""
        dataset = self.encode_labeled_samples(forest)
        return rank_encoded_samples(forest, dataset.X, dataset.y[:, 0], class_code)

    def encode_labeled_samples(self, model: Model) -> Dataset:
        """Encode the samples that have a target for `model`. A class that it lacks gets a new code."""
        return encode_dataset(model.features, model.used_features, model.model_targets, self.table, self.y)

    def encode_samples(self, model: Model, header: Table, includes_unused_features: bool) -> EncodedSamples:
        """Encode the table `header` and the targets for `model`.

        With `includes_unused_features`, features that no split reads are encoded too, if they are present and valid.
        They serve only as candidate splits.
        """
        y = (
            None
            if self.y is None
            else encode_targets(model.model_targets, resolve_target_columns(self.table, self.y)[0])
        )
        features, used_features = model.features, model.used_features
        table = ensure_derived_columns(features, used_features, header)
        X: Array = encode_features(features, used_features, table)
        if model.is_trained:
            warn_unseen_categories(features, used_features, table, X)
        # A view of the user's array already holds every feature.
        known_features = set(used_features) if X.flags.owndata else set(range(len(features)))
        for index, column_index in enumerate(match_columns(features, table) if includes_unused_features else ()):
            if index not in known_features and column_index is not None and features[index].categories != ():
                with suppress(TreevizError):
                    X[:, index] = encode_column(features[index], table, column_index)
                    known_features.add(index)
        return EncodedSamples(X, y, features, tuple(sorted(known_features)))


def _aggregate_samples(samples: EncodedSamples, tree: Tree) -> AggregatedTree:
    leaves = tree.router.route_samples(samples.X)

    def compute_diagnostics(pruned_tree: Tree, earlier: NodeDiagnostics | None) -> NodeDiagnostics:
        # Diagnostics from a tree file lack the samples, so they are recomputed if the targets are known.
        if earlier and (samples.y is None or earlier.samples):
            return earlier
        tree_samples = samples._replace(features=pruned_tree.features, multiway=is_multiway(pruned_tree))
        return build_node_diagnostics(pruned_tree, tree_samples, None if pruned_tree.unpruned else leaves)

    return AggregatedTree(attach_reference_samples(tree, samples.X, samples.y, leaves), compute_diagnostics)


def score_dataset(model: TreeOrForest, dataset: Dataset) -> tuple[Scores, ...]:
    """Score `model` on `dataset`, and detect whether that is its training set."""
    predictions = compute_predictions(model, dataset.X, dataset.y)
    is_training = isinstance(model, Tree) and is_training_dataset(model, dataset, predictions.leaves)
    return score_predictions(TRAINING if is_training else GIVEN, dataset.targets, [predictions])


def is_training_dataset(tree: Tree, dataset: Dataset, leaves: IntArray | None = None) -> bool:
    """Return whether `dataset` reproduces the statistics of `tree`. `leaves` avoids routing it again."""
    counts = tree.training.n_node_samples
    if counts is None or counts[0] != len(dataset) or dataset.targets != tree.targets:
        return False
    if leaves is None:
        leaves = tree.router.route_samples(dataset.X)
    return is_training_data(tree, LeafAggregates(leaves, dataset.y))


def is_multiway(tree: Tree) -> bool:
    """Return whether a split of `tree` has more than two children."""
    return bool(tree.topology.n_children.max() > 2)
