"""Samples that stay in a database or in Spark. Only aggregates are fetched."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from treeviz.analysis.aggregates import attach_reference_aggregates, attach_test_aggregates, is_training_data
from treeviz.analysis.gains import RankedGroups
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.base import to_name_list
from treeviz.sources.backends.base import Backend
from treeviz.sources.base import AggregatedTree, ReferenceBinding, TestBinding, assign_target_names
from treeviz.sources.sql_aggregates import (
    query_boundary_values,
    query_class_labels,
    query_leaf_aggregates,
    query_model_scores,
)
from treeviz.sources.sql_histograms import query_node_histograms
from treeviz.sources.sql_rankings import query_class_ranking
from treeviz.sources.sql_scan import TableScan
from treeviz.tabular.inference.targets import drop_target_columns, find_target_names
from treeviz.tabular.table import Table
from treeviz.tree.diagnostics import NodeDiagnostics, make_precomputed_diagnostics
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.model import Model
from treeviz.tree.scores import GIVEN, TEST, TRAINING, Scores
from treeviz.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class SqlSource:
    """A `SampleSource` for a table in a database. Annotating a tree of any size takes four passes over it.

    Attributes
    ----------
    backend : Backend
        Runs the queries.
    y : str, list of str or None
        The names of the target columns.
    """

    backend: Backend
    y: Any

    @property
    def table(self) -> None:
        """None, since the samples are not fetched."""

    def get_header(self, model: Model) -> Table:
        """Return an empty table with the database's columns, less the targets unless `model` reads them."""
        header = self.backend.header
        return drop_target_columns(model.features, header, list(map(header.require_column, self._get_target_columns())))

    def name_targets(self, model: TreeOrForest) -> TreeOrForest:
        """Return `model` with the names of the target columns, unless it has its own."""
        return assign_target_names(model, self._get_target_columns())

    def bind_reference(self, model: TreeOrForest, header: Table) -> ReferenceBinding:
        """Prepare to query the columns in `header` for the trees of `model`."""
        if not isinstance(model, Tree):
            # A missing column is reported now, and not when a tree is first accessed.
            self._scan_table(model, header)
            model = replace(model, samples=None)
        return ReferenceBinding(model, partial(self._aggregate_samples, header))

    def _aggregate_samples(self, header: Table, tree: Tree) -> AggregatedTree:
        scan = self._scan_table(tree, header)
        aggregates, labels = query_leaf_aggregates(scan, tree)
        boundaries = query_boundary_values(scan, tree)

        def compute_diagnostics(pruned_tree: Tree, earlier: NodeDiagnostics | None) -> NodeDiagnostics:
            if earlier:
                return earlier
            histograms = query_node_histograms(scan, pruned_tree, aggregates, labels, boundaries)
            return make_precomputed_diagnostics(histograms, {})

        tree = tree.replace_unchecked(features=boundaries.features)
        return AggregatedTree(
            attach_reference_aggregates(tree, aggregates, boundaries.feature_values), compute_diagnostics
        )

    def bind_test(self, model: TreeOrForest) -> TestBinding:
        """Prepare to query the test statistics and scores of `model`."""
        source = self._require_targets(model)
        header = source.get_header(model)

        def annotate_tree(tree: Tree) -> Tree:
            scan = source._scan_table(tree, header)
            aggregates, _ = query_leaf_aggregates(scan, tree, is_test=True)
            return attach_test_aggregates(tree, aggregates, query_boundary_values(scan, tree).feature_values)

        return TestBinding(annotate_tree, partial(source.query_scores, kind=TEST))

    def compute_scores(self, model: TreeOrForest) -> tuple[Scores, ...]:
        """Score `model`, in one pass, or in two if the table may be its training set."""
        source = self._require_targets(model)
        all_scores = source.query_scores(model, GIVEN)
        if not isinstance(model, Tree):
            return all_scores
        counts = model.training.n_node_samples
        if counts is None or counts[0] != all_scores[0].rows:
            return all_scores
        aggregates, _ = query_leaf_aggregates(source._scan_table(model, source.get_header(model)), model, is_test=True)
        return _mark_as_training(all_scores) if is_training_data(model, aggregates) else all_scores

    def rank_by_ensemble(self, forest: Forest, class_code: int) -> RankedGroups:
        """Rank the rows by the probability that `forest` gives to `class_code`, in up to 1,000 quantiles."""
        source = self._require_targets(forest)
        scan = source._scan_table(forest, source.get_header(forest))
        return query_class_ranking(scan, forest, class_code, *query_class_labels(scan)).groups

    def query_scores(self, model: TreeOrForest, kind: str) -> tuple[Scores, ...]:
        """Score `model` in one pass, and label the scores with `kind`."""
        is_training = kind == TRAINING
        scan = self._scan_table(model, self.get_header(model))
        all_scores = query_model_scores(scan, model, GIVEN if is_training else kind)
        return _mark_as_training(all_scores) if is_training else all_scores

    def _scan_table(self, model: TreeOrForest, header: Table) -> TableScan:
        return TableScan(self.backend, model, header, self._get_target_columns())

    def _get_target_columns(self) -> list[str]:
        is_names = isinstance(self.y, str | list | tuple | None) and all(isinstance(name, str) for name in self.y or ())
        if not is_names:
            raise TreevizError(
                f"For samples in a database, y must be the name of a column; got a {type(self.y).__name__}. "
                "Add the target values to the table."
            )
        header = self.backend.header
        return [header.get_column_name(header.require_column(name)) for name in to_name_list(self.y)]

    def _require_targets(self, model: Model) -> "SqlSource":
        """Return a source whose `y` is set, by default to the target names of `model`."""
        y = find_target_names(model.model_targets, self.backend.header) if self.y is None else self.y
        if y is None:
            raise TreevizError(
                f"The table lacks the target {model.model_targets[0].name or 'y'!r}. "
                f"Name its column in {format_parameter('y', flag='--target')}."
            )
        return replace(self, y=y)


def _mark_as_training(all_scores: tuple[Scores, ...]) -> tuple[Scores, ...]:
    return tuple(
        replace(scores, kind=TRAINING, baseline=scores.baseline and replace(scores.baseline, kind=TRAINING))
        for scores in all_scores
    )
