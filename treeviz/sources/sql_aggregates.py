"""Queries that aggregate a table by leaf, find the values adjacent to each threshold, and score a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.analysis.aggregates import LeafAggregates
from treeviz.analysis.binning import TARGET_BITS
from treeviz.analysis.metrics import (
    build_baseline_groups,
    compute_baseline_prediction,
    compute_classification_scores,
    compute_regression_scores,
    has_probability_metrics,
)
from treeviz.analysis.probability_metrics import add_probability_metrics, count_classes_by_group
from treeviz.exceptions import TreevizError
from treeviz.export.sql.dialects.base import INTERNAL_PREFIX, Dialect
from treeviz.export.sql.outputs import build_output_expressions
from treeviz.schema.features import Feature
from treeviz.sources.backends.base import QueryResult
from treeviz.sources.sql_rankings import add_ranking_metrics, query_class_ranking
from treeviz.sources.sql_scan import TableScan, build_quantization_expression, format_values_cte
from treeviz.tabular.category_counts import mark_frequent_categories
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.scores import Scores
from treeviz.tree.tree import Tree

# The feature index under which the boundary query reports the regression target.
_TARGET_INDEX = -1
# The number of branches at each level of the CASE expression that searches the thresholds.
_SEARCH_BRANCHING_FACTOR = 8
# A variance below this fraction of the mean square is rounding error, and the target is constant.
_MIN_RELATIVE_VARIANCE = 1e-13
_NO_LABELED_ROWS_MESSAGE = "No row of the table has a value for every target. Pass a table with labeled rows."


class BoundaryValues(NamedTuple):
    """A few values of each column that determine the same display thresholds and bins as the whole table.

    Attributes
    ----------
    feature_values : ndarray of shape (n_values, n_features)
        For each feature, the values adjacent to each threshold, and an example of a missing, unseen or fractional
        value if there is one.
    target_values : ndarray of float
        For regression, the extremes of the first target within each quantization step.
    target_counts : ndarray of int
        The number of rows that each entry of `target_values` represents.
    features : tuple of Feature
        The tree's features, with the frequent categories of the used ones marked.
    """

    feature_values: FloatArray
    target_values: FloatArray
    target_counts: IntArray
    features: tuple[Feature, ...]


def query_leaf_aggregates(
    scan: TableScan, tree: Tree, is_test: bool = False
) -> tuple[LeafAggregates, Sequence[str | None]]:
    """Group the rows of a table by leaf and class in one pass.

    Parameters
    ----------
    scan : TableScan
        The table.
    tree : Tree
        The tree that routes the rows.
    is_test : bool, default=False
        Accept classes that the model does not have, and drop the rows with a missing target.

    Returns
    -------
    aggregates : LeafAggregates
        One entry per group.
    class_labels : sequence of str or None
        For classification, each group's label of the first target, as the engine formats it. Otherwise empty.
    """
    class_labels: Sequence[str | None] = ()
    if scan.targets and not scan.targets[0].classes:
        aggregates = _query_regression_aggregates(scan, tree)
    else:
        from_item = scan.build_subquery({"leaf": scan.case_builder.compile_tree(tree).fill_leaves(str)})
        groups = scan.execute_aggregation(["leaf", *scan.target_aliases], [], from_item)
        leaves, *label_columns, counts = _transpose_groups(groups)
        y = None
        if label_columns:
            _, y = scan.encode_class_labels(label_columns, allow_unseen=is_test)
            class_labels = label_columns[0]
        aggregates = LeafAggregates(np.array(leaves), y, np.array(counts))
    if is_test:
        aggregates = _drop_unlabeled_groups(aggregates)
    return aggregates, class_labels


def _query_regression_aggregates(scan: TableScan, tree: Tree) -> LeafAggregates:
    template = scan.case_builder.compile_tree(tree)
    first_target, *other_targets = scan.target_aliases
    # Centering on the leaf's value avoids cancellation when the variance is small relative to the mean.
    centers = np.zeros(tree.n_nodes) if tree.outputs.is_additive else tree.outputs.values[:, 0]
    center = template.fill_leaves(lambda leaf: f"({scan.dialect.format_number(centers.item(leaf))})")
    from_item = scan.build_subquery({"leaf": template.fill_leaves(str), "residual": f"{first_target} - {center}"})

    # Rows with a missing target form separate groups.
    group_keys = ["leaf", *(f"CASE WHEN {alias} IS NULL THEN 1 ELSE 0 END" for alias in scan.target_aliases)]
    aggregates = ["AVG(residual)", "AVG(residual * residual)", "AVG(abs(residual))"]
    aggregates += [f"AVG({alias})" for alias in other_targets]
    columns = np.array(_transpose_groups(scan.execute_aggregation(group_keys, aggregates, from_item)), np.float64)
    leaves = columns[0].astype(np.intp)
    counts, mean_residuals, squared_errors, absolute_errors, *other_means = columns[len(group_keys) :]

    means = np.column_stack([centers[leaves] + mean_residuals, *other_means])
    variances = np.maximum(squared_errors - mean_residuals**2, 0)
    mean_absolute_error = float(np.average(absolute_errors, weights=counts))
    return LeafAggregates(leaves, means, counts.astype(np.intp), variances, mean_absolute_error)


def _transpose_groups(groups: QueryResult) -> list[tuple[Any, ...]]:
    if not groups:
        raise TreevizError("The table has no rows. Pass a table with at least one row.")
    return list(zip(*groups))


def _find_labeled_groups(y: FloatArray) -> IntArray:
    """Return the indices of the rows of `y` that have a value for every target. There must be at least one."""
    indices = np.flatnonzero(~np.isnan(y).any(axis=1))
    if not len(indices):
        raise TreevizError(_NO_LABELED_ROWS_MESSAGE)
    return indices


def _drop_unlabeled_groups(aggregates: LeafAggregates) -> LeafAggregates:
    leaves, y, counts, variances, mean_absolute_error = aggregates
    assert y is not None
    assert counts is not None
    labeled = _find_labeled_groups(y)
    if variances is not None:
        variances = variances[labeled]
    return LeafAggregates(leaves[labeled], y[labeled], counts[labeled], variances, mean_absolute_error)


def query_boundary_values(scan: TableScan, tree: Tree) -> BoundaryValues:
    """Find the values in the table of `scan` that are adjacent to the thresholds of `tree`, in one pass."""
    n_features = len(tree.features)
    value_expressions = {index: scan.build_feature_expression(index) for index in tree.used_features}
    bucket_expressions = {index: _build_bucket_expression(scan.dialect, tree, index) for index in tree.used_features}
    if scan.targets and scan.targets[0].classes is None:
        value_expressions[_TARGET_INDEX] = scan.target_aliases[0]
        magnitude = build_quantization_expression(scan.dialect, "abs(cell_value)", TARGET_BITS)
        bucket_expressions[_TARGET_INDEX] = f"sign(cell_value) * {magnitude}"
    if not value_expressions:
        return BoundaryValues(np.zeros((1, n_features)), np.zeros(0), np.zeros(0, np.intp), tree.features)

    buckets = _query_buckets(scan, value_expressions, bucket_expressions)
    feature_indices, _, counts, minimums, maximums, fractions = buckets
    # Three values represent each bucket.
    representatives = np.column_stack([minimums, maximums, np.where(np.isnan(fractions), maximums, fractions)])
    _, bucket_counts = np.unique(feature_indices, return_counts=True)
    n_values = representatives.shape[1] * bucket_counts.max()

    feature_values = np.zeros((n_values, n_features), order="F")
    features = list(tree.features)
    for index in tree.used_features:
        is_feature = feature_indices == index
        # A feature with fewer buckets repeats its values to fill its column.
        feature_values[:, index] = np.resize(representatives[is_feature], n_values)
        features[index] = mark_frequent_categories(features[index], minimums[is_feature], counts[is_feature])

    is_target = feature_indices == _TARGET_INDEX
    # The first representative of a bucket carries its whole count.
    target_counts = np.outer(counts[is_target], [1, 0, 0]).astype(np.intp).ravel()
    return BoundaryValues(feature_values, representatives[is_target].ravel(), target_counts, tuple(features))


def _query_buckets(
    scan: TableScan, value_expressions: dict[int, str], bucket_expressions: dict[int, str]
) -> FloatArray:
    """Unpivot the table to one ``cell_value`` per row and feature, and group by feature and bucket.

    Both mappings are keyed by feature index. The result has one column per group, and six rows: the feature index,
    the bucket, the row count, the minimum, the maximum, and a fractional value or NaN.
    """
    aliases = {index: f"value{position}" for position, index in enumerate(value_expressions)}
    subquery = scan.build_subquery({aliases[index]: expression for index, expression in value_expressions.items()})
    cte_name = f"{INTERNAL_PREFIX}features"
    cte = format_values_cte(cte_name, ["feature_index"], [[index] for index in aliases])
    value_clauses = " ".join(f"WHEN {index} THEN {alias}" for index, alias in aliases.items())
    unpivoted = scan.to_from_item(
        f"SELECT feature_index, CASE feature_index {value_clauses} END AS cell_value "
        f"FROM {subquery} CROSS JOIN {cte_name}"
    )

    bucket_clauses = " ".join(f"WHEN {index} THEN {expression}" for index, expression in bucket_expressions.items())
    bucket = f"CASE WHEN cell_value IS NOT NULL THEN CASE feature_index {bucket_clauses} END END"
    aggregates = [
        "MIN(cell_value)",
        "MAX(cell_value)",
        "MAX(CASE WHEN floor(cell_value) < cell_value THEN cell_value END)",
    ]
    return np.array(scan.execute_aggregation(["feature_index", bucket], aggregates, unpivoted, [cte]), np.float64).T


def _build_bucket_expression(dialect: Dialect, tree: Tree, feature_index: int) -> str:
    """Return the SQL for the category code of ``cell_value``, or for the number of thresholds that it exceeds."""
    if tree.features[feature_index].categories:
        return "cell_value"
    unique_thresholds = np.unique(tree.splits.threshold[tree.splits.feature == feature_index])
    thresholds = unique_thresholds[np.isfinite(unique_thresholds)].tolist()

    def build_search(start: int, stop: int) -> str:
        if start == stop:
            return str(start)
        n_steps = _SEARCH_BRANCHING_FACTOR
        pivots = sorted({start + (stop - start) * step // n_steps for step in range(n_steps)})
        range_starts = [start, *(pivot + 1 for pivot in pivots)]
        clauses = " ".join(
            f"WHEN cell_value <= {dialect.format_number(thresholds[pivot])} THEN {build_search(range_start, pivot)}"
            for range_start, pivot in zip(range_starts, pivots)
        )
        return f"CASE {clauses} ELSE {build_search(range_starts[-1], stop)} END"

    return build_search(0, len(thresholds))


def query_class_labels(scan: TableScan) -> tuple[Sequence[str | None], FloatArray]:
    """Return the distinct labels of the first target of `scan`, as the engine formats them, and their class codes."""
    *label_columns, _ = _transpose_groups(scan.execute_aggregation(scan.target_aliases, [], scan.build_subquery()))
    _, y = scan.encode_class_labels(label_columns, allow_unseen=True)
    labeled = _find_labeled_groups(y)
    return [label_columns[0][index] for index in labeled], y[labeled, 0]


def query_model_scores(scan: TableScan, model: TreeOrForest, kind: str) -> tuple[Scores, ...]:
    """Score `model` and its baseline on the labeled rows of `scan`. Return one `Scores` of this `kind` per target."""
    expressions = build_output_expressions(scan.dialect, scan.case_builder, model, as_codes=True)
    prediction_stage = {f"prediction{index}": prediction for index, prediction in enumerate(expressions.predictions)}
    if isinstance(model, Tree) and has_probability_metrics(model):
        # An ensemble can give every row its own probabilities, so further queries rank its rows.
        prediction_stage["leaf"] = scan.case_builder.compile_tree(model).fill_leaves(str)
    from_item = scan.build_subquery(expressions.score_stage, prediction_stage)
    if scan.targets[0].classes:
        return _query_classification_scores(scan, model, kind, from_item, list(prediction_stage))
    return _query_regression_scores(scan, model, kind, from_item, list(prediction_stage))


def _query_classification_scores(
    scan: TableScan, model: TreeOrForest, kind: str, from_item: str, prediction_aliases: Sequence[str]
) -> tuple[Scores, ...]:
    n_targets = len(scan.targets)
    groups = scan.execute_aggregation([*scan.target_aliases, *prediction_aliases], [], from_item)
    *key_columns, group_counts = _transpose_groups(groups)
    targets, y = scan.encode_class_labels(key_columns[:n_targets], allow_unseen=True)

    labeled = _find_labeled_groups(y)
    y = y[labeled]
    counts = np.array(group_counts)[labeled]
    baseline_classes = compute_baseline_prediction(model, y, counts)

    target_scores = []
    for target, y_true, predictions, baseline_class in zip(targets, y.T, key_columns[n_targets:], baseline_classes):
        scores = compute_classification_scores(kind, target, y_true, np.array(predictions)[labeled], counts)
        baseline = compute_classification_scores(kind, target, y_true, np.full(len(y_true), baseline_class), counts)
        if has_probability_metrics(model):
            if isinstance(model, Tree):
                leaves = np.array(key_columns[-1], np.intp)[labeled]
                leaf_groups = count_classes_by_group(model.outputs.values, leaves, y_true, target.n_values, counts)
                scores = add_probability_metrics(scores, leaf_groups)
            else:
                labels, class_codes = np.array(key_columns[0], object)[labeled], range(model.targets[0].n_values)
                rankings = [query_class_ranking(scan, model, code, labels.tolist(), y_true) for code in class_codes]
                scores = add_ranking_metrics(scores, rankings)
            class_counts = np.bincount(y_true.astype(np.intp), counts, target.n_values)
            baseline = add_probability_metrics(baseline, build_baseline_groups(model, class_counts))
        target_scores.append(replace(scores, baseline=baseline))
    return tuple(target_scores)


def _query_regression_scores(
    scan: TableScan, model: TreeOrForest, kind: str, from_item: str, prediction_aliases: Sequence[str]
) -> tuple[Scores, ...]:
    target_aliases = scan.target_aliases
    labeled_rows = f"{from_item} WHERE {' AND '.join(f'{alias} IS NOT NULL' for alias in target_aliases)}"
    # Only a manually specified tree takes its baseline from the target means, which cost one more pass.
    target_means = [0] * len(target_aliases)
    if not model.is_trained:
        _, *target_means = scan.execute_aggregation([], [f"AVG({alias})" for alias in target_aliases], labeled_rows)[0]
    baseline_values = compute_baseline_prediction(model, np.nan_to_num(np.array([target_means], np.float64)))

    aggregates = []
    for target_alias, prediction_alias, baseline_value in zip(target_aliases, prediction_aliases, baseline_values):
        error = f"({target_alias} - {prediction_alias})"
        baseline_error = f"({target_alias} - ({scan.dialect.format_number(baseline_value)}))"
        aggregates += [
            f"AVG({error} * {error})",
            f"AVG(abs({error}))",
            f"AVG({baseline_error} * {baseline_error})",
            f"AVG(abs({baseline_error}))",
            f"AVG({baseline_error})",
        ]
    n_samples, *averages = scan.execute_aggregation([], aggregates, labeled_rows)[0]
    if not n_samples:
        raise TreevizError(_NO_LABELED_ROWS_MESSAGE)

    target_scores = []
    for target, target_averages in zip(scan.targets, np.reshape(averages, (len(scan.targets), -1)).tolist()):
        mse, mae, baseline_mse, baseline_mae, baseline_bias = target_averages
        variance = baseline_mse - baseline_bias**2
        if not variance > _MIN_RELATIVE_VARIANCE * baseline_mse:
            variance = 0
        scores = compute_regression_scores(kind, target, n_samples, mse, mae, variance)
        baseline = compute_regression_scores(kind, target, n_samples, baseline_mse, baseline_mae, variance)
        target_scores.append(replace(scores, baseline=baseline))
    return tuple(target_scores)
