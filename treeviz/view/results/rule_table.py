"""The columns of `rule_table`: each leaf's rule, prediction and statistics."""

from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.analysis.aggregates import compute_class_counts, compute_target_moments
from treeviz.analysis.holdout import detect_holdout_degradation, has_too_few_test_samples, supports_holdout_test
from treeviz.analysis.intervals import compute_mean_interval, compute_wilson_interval
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree
from treeviz.view.formatters.base import OutputFormatter
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.results.records import to_python_values
from treeviz.view.rules import build_rules


def build_rule_table_columns(tree: Tree, leaf_indices: IntArray) -> dict[str, list[Any]]:
    """Return the table's columns by name, with one row for each leaf of `tree` in `leaf_indices`.

    Statistics are for the first target. One that the tree lacks has no column.
    """
    training, annotations = tree.training, tree.annotations
    formatter = make_output_formatter(tree, leaf_indices)
    prediction_name, predictions = formatter.get_prediction_column()
    columns: dict[str, Any] = {
        "leaf": tree.topology.ids[leaf_indices],
        "rule": [rule.condition_text for rule in build_rules(tree, leaf_indices, None)],
        prediction_name: predictions,
    }
    if training.cover is not None:
        columns[training.cover_name] = training.cover[leaf_indices]
    if training.n_node_samples is not None:
        columns["rows"] = training.n_node_samples[leaf_indices]
        columns["support"] = columns["rows"] / max(training.n_node_samples[0], 1)
    if formatter.class_fractions is not None:
        columns |= _build_confidence_columns(tree, leaf_indices, formatter.class_fractions)
    else:
        columns |= _build_dispersion_columns(tree, leaf_indices)

    if annotations.reference_statistics and not annotations.reference_statistics.is_training:
        columns |= _build_sample_columns(formatter, annotations.reference_statistics, is_test=False)
    if annotations.test_statistics:
        columns |= _build_sample_columns(formatter, annotations.test_statistics, is_test=True)
    if supports_holdout_test(tree):
        holds_up = ~detect_holdout_degradation(tree, leaf_indices)
        columns["holds_up"] = np.where(has_too_few_test_samples(tree, leaf_indices), np.array(None), holds_up)
    return {name: to_python_values(values) for name, values in columns.items()}


def _get_weighted_prefix(tree: Tree) -> str:
    return "" if tree.training.weighted_n_node_samples is None else "weighted_"


def _build_confidence_columns(tree: Tree, leaf_indices: IntArray, probabilities: FloatArray) -> dict[str, Array]:
    """Return the confidence and lift of the predicted class, from unweighted class counts if they are known."""
    root_and_leaves = np.append(0, leaf_indices)
    counts = compute_class_counts(tree, root_and_leaves)
    if counts is None:
        fractions = tree.outputs.values[root_and_leaves]
        prefix = "constrained_" if tree.outputs.is_constrained else _get_weighted_prefix(tree)
    else:
        fractions = counts / np.maximum(counts[:, tree.output_slices[0]].sum(axis=1, keepdims=True), 1)
        prefix = ""
    predicted_classes = tree.outputs.predict_values(leaf_indices, tree.targets)[:, 0]
    positions = np.arange(len(leaf_indices))
    confidence = fractions[1 + positions, predicted_classes]

    columns: dict[str, Array] = {}
    if tree.outputs.is_constrained:
        columns["constrained_probability"] = probabilities[positions, predicted_classes]
    columns[f"{prefix}confidence"] = confidence
    columns[f"{prefix}lift"] = _divide_or_nan(confidence, fractions[0, predicted_classes])
    if counts is not None and (positive_code := tree.positive_code) is not None:
        positive_counts, sample_counts = counts[1:, positive_code], counts[1:, tree.output_slices[0]].sum(axis=1)
        columns["positive_count"] = positive_counts
        columns["positive_rate"] = _divide_or_nan(positive_counts, sample_counts)
        columns["positive_lift"] = _divide_or_nan(columns["positive_rate"], fractions[0, positive_code])
        columns["ci_lower"], columns["ci_upper"] = compute_wilson_interval(positive_counts, sample_counts)
    return columns


def _build_dispersion_columns(tree: Tree, leaf_indices: IntArray) -> dict[str, Array]:
    """Return the impurity, with MSE as a standard deviation, the observed mean if constrained, and its interval."""
    training = tree.training
    prefix = _get_weighted_prefix(tree)
    columns = {}
    if training.impurity is not None and len(tree.targets) == 1:
        if training.impurity_name == "MSE":
            columns[f"{prefix}sd"] = np.sqrt(training.impurity[leaf_indices])
        else:
            columns[prefix + training.impurity_name.lower().replace(" ", "_")] = training.impurity[leaf_indices]
    statistics = tree.annotations.reference_statistics
    if tree.outputs.is_constrained and statistics and statistics.is_training and statistics.values is not None:
        columns["observed_mean"] = statistics.values[leaf_indices, 0]
    if (moments := compute_target_moments(tree, leaf_indices)) and training.n_node_samples is not None:
        columns["ci_lower"], columns["ci_upper"] = compute_mean_interval(
            *moments, training.n_node_samples[leaf_indices]
        )
    return columns


def _build_sample_columns(formatter: OutputFormatter, statistics: SampleStatistics, is_test: bool) -> dict[str, Array]:
    leaf_indices = formatter.node_indices
    target = formatter.tree.model_targets[0]
    prefix = "test" if is_test else "given"
    sample_counts = statistics.n_node_samples[leaf_indices]
    columns: dict[str, Array] = {f"{prefix}_rows": sample_counts}
    if statistics.values is None:
        return columns
    if target.classes is None:
        columns[f"{prefix}_mean"] = statistics.values[leaf_indices, 0]
        return columns

    class_counts = statistics.values[leaf_indices, : target.n_values]
    labeled_counts = class_counts.sum(axis=1)
    if formatter.predicts_targets:
        n_correct = class_counts[np.arange(len(leaf_indices)), formatter.select_compared_classes(class_counts)]
        totals = np.where(statistics.has_targets(leaf_indices), sample_counts if is_test else labeled_counts, 0)
        columns[f"{prefix}_confidence"] = _divide_or_nan(n_correct, totals)
        if formatter.positive_code is not None:
            columns[f"{prefix}_positive_rate"] = _divide_or_nan(class_counts[:, formatter.positive_code], totals)
    else:
        scored_class = formatter.scored_class_index
        for code in range(target.n_values) if scored_class is None else [scored_class]:
            columns[f"{prefix}_share_{target.names[code]}"] = _divide_or_nan(class_counts[:, code], labeled_counts)
    return columns


def _divide_or_nan(numerators: Array, denominators: Array) -> Array:
    quotients: Array = numerators / np.where(denominators > 0, denominators, np.nan)
    return quotients
