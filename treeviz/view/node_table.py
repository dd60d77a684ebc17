"""The columns of the indented layout, which has one row per node."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz._utils.language import (
    format_integer,
    translate,
)
from treeviz.analysis.aggregates import compute_split_gains, compute_target_moments
from treeviz.analysis.intervals import compute_mean_interval, compute_wilson_interval
from treeviz.tree.outputs import CLASS_FRACTION, CONTRIBUTION, MEAN
from treeviz.tree.statistics import SampleStatistics
from treeviz.view.condition_format import sanitize_label
from treeviz.view.formatters.base import compute_value_range
from treeviz.view.number_format import (
    StringArray,
    format_number_column,
    format_percentages,
    format_unique_values,
    join_nonempty_strings,
    make_empty_strings,
    select_strings,
)
from treeviz.view.statistic_names import format_statistic_name
from treeviz.view.target_format import format_class_names, format_target_names
from treeviz.view.tree_view import TreeView

WARNING_MARK = "†"


class ValueBars(NamedTuple):
    """The bars of a column, as fractions of its width.

    Attributes
    ----------
    origin : float
        Where the bars start.
    ends : ndarray of shape (n_nodes,)
        Where each one ends.
    reference : float or None
        The position of a dashed line, at the root's value.
    intervals : ndarray of shape (n_nodes, 2) or None
        The 95% intervals, or NaN.
    """

    origin: float
    ends: FloatArray
    reference: float | None = None
    intervals: FloatArray | None = None


class TableColumn(NamedTuple):
    """One column, with an entry for each visible node.

    Attributes
    ----------
    name : {"prediction", "rows", "value", "counts", "given", "test", "impurity", "gain", "id"}
        What it holds.
    heading : str
        Its title.
    texts : ndarray of str
        Its cells.
    bars : ValueBars, ndarray of shape (n_nodes, n_classes) or None
        The bars after the cells, or the class fractions of stacked bars.
    """

    name: str
    heading: str
    texts: StringArray
    bars: ValueBars | FloatArray | None = None


def build_table_columns(view: TreeView) -> list[TableColumn]:
    """Return the columns that follow the conditions of `view`, without those that are empty."""
    tree, fields, formatter = view.source_tree, view.enabled_fields, view.formatter
    has_values = "mix" in fields and formatter.has_internal_values
    columns = []
    if tree.is_classifier or not has_values or len(tree.targets) > 1:
        # Without a positive class, each node's figure is that of its own prediction.
        is_named = view.is_drawn_as_leaf | (has_values and formatter.positive_code is None)
        columns.append(TableColumn("prediction", translate("Predicts"), np.where(is_named, formatter.value_labels, "")))
    if "rows" in fields and tree.training.n_node_samples is not None:
        counts = tree.training.n_node_samples[view.node_indices]
        bars = ValueBars(0, counts / max(counts[0], 1))
        columns.append(TableColumn("rows", translate("Rows"), format_unique_values(format_integer, counts), bars))
    if has_values:
        columns.append(_build_class_column(view) if tree.is_classifier else _build_number_column(view))
    if "counts" in fields:
        columns.append(TableColumn("counts", "", view.node_labels.class_counts_label))
    reference, test = tree.annotations.reference_statistics, tree.annotations.test_statistics
    if "rows" in fields and reference and not reference.is_training:
        columns.append(TableColumn("given", translate("Given"), _format_sample_cells(view, reference)))
    if "test" in fields and test:
        cells = _format_sample_cells(view, test) + select_strings(view.holdout_warnings != "", f" {WARNING_MARK}")
        is_undecided = view.node_labels.holdout_note != ""
        cells[is_undecided] = [translate("{rows}, too few").format(rows=cell) for cell in cells[is_undecided]]
        columns.append(TableColumn("test", translate("Test"), cells))
    columns += _build_impurity_columns(view)
    columns.append(TableColumn("id", translate("id"), view.id_labels))
    return [column for column in columns if column.texts.astype(bool).any()]


def format_condition_labels(view: TreeView) -> StringArray:
    """Return the condition of the edge into each node of `view`."""
    labels: StringArray = view.edge_labels.prefixes + view.edge_labels.labels
    labels[view.node_indices == 0] = translate("All rows")
    return labels


def build_table_footnotes(view: TreeView, columns: list[TableColumn]) -> list[str]:
    """Return the footnotes that explain the `columns` of `view`."""
    sentences = [translate("Bold rows are leaves.")]
    for column in columns:
        if isinstance(column.bars, ValueBars) and column.bars.reference is not None:
            sentences.append(translate("The dashed line is the figure for all rows."))
            if column.bars.intervals is not None:
                sentences.append(translate("Whiskers are 95% intervals."))
    if view.holdout_warnings.any():
        sentences.append(translate("{mark} does not hold up.").format(mark=WARNING_MARK))
    return [" ".join(sentences)]


def _qualify_heading(view: TreeView, heading: str) -> str:
    if view.source_tree.outputs.is_constrained:
        return translate("{heading} (constrained)").format(heading=heading)
    return translate("{heading} (weighted)").format(heading=heading) if view.formatter.weighted_prefix else heading


def _has_plain_values(view: TreeView) -> bool:
    """Return whether the node values are the unweighted fractions or means of a known number of samples."""
    training = view.source_tree.training
    is_counted = training.n_node_samples is not None and training.weighted_n_node_samples is None
    return is_counted and view.source_tree.outputs.statistic in (CLASS_FRACTION, MEAN)


def _build_class_column(view: TreeView) -> TableColumn:
    tree, formatter = view.source_tree, view.formatter
    rates, code = formatter.color_values, formatter.positive_code
    if code is None:
        heading = _qualify_heading(view, translate("Share"))
        return TableColumn("value", heading, format_percentages(rates), formatter.class_fractions)
    intervals = None
    if _has_plain_values(view) and tree.training.n_node_samples is not None:
        counts = tree.training.n_node_samples[view.node_indices]
        intervals = np.column_stack(compute_wilson_interval(np.rint(rates * counts), counts))
    max_rate = float(np.nanmax([*rates, *([] if intervals is None else intervals[view.is_drawn_as_leaf, 1])]))
    # A rare class gets the whole width too.
    scale = 1 if max_rate > 0.5 else max_rate or 1
    overall_rate = tree.outputs.values.item(0, code)
    bars = ValueBars(0, rates / scale, min(overall_rate / scale, 1), None if intervals is None else intervals / scale)
    heading = translate("Rate of {name}").format(name=(formatter.class_names or [])[code])
    return TableColumn("value", _qualify_heading(view, heading), format_percentages(rates), bars)


def _build_number_column(view: TreeView) -> TableColumn:
    tree, formatter = view.source_tree, view.formatter
    values, overall_value = formatter.node_values[:, 0], tree.outputs.values.item(0, 0)
    is_contribution = tree.outputs.statistic == CONTRIBUTION
    origin = 0 if is_contribution else overall_value
    low, high = min(values.min(), origin), max(values.max(), origin)
    intervals = None
    moments = compute_target_moments(tree, view.node_indices) if _has_plain_values(view) else None
    if moments and tree.training.n_node_samples is not None:
        intervals = np.column_stack(compute_mean_interval(*moments, tree.training.n_node_samples[view.node_indices]))
        # The interval of a tiny leaf is clipped, so that it does not flatten all bars.
        low, high = low - (high - low) / 8, high + (high - low) / 8
    span = high - low or 1
    bars = ValueBars(
        origin=(origin - low) / span,
        ends=(values - low) / span,
        reference=None if is_contribution else (origin - low) / span,
        intervals=None if intervals is None else (intervals - low) / span,
    )
    heading = format_target_names(tree)[0]
    if formatter.predicts_targets:
        templates = {"mean": translate("Mean {name}"), "median": translate("Median {name}")}
        heading = _qualify_heading(view, templates.get(tree.outputs.statistic, "{name}").format(name=heading))
    return TableColumn("value", heading, format_number_column(values, compute_value_range(tree), is_contribution), bars)


def _format_sample_cells(view: TreeView, statistics: SampleStatistics) -> StringArray:
    """Return each node's figure for the samples of `statistics` and their number: "12% of 40"."""
    tree, node_indices = view.source_tree, view.node_indices
    counts = statistics.n_node_samples[node_indices]
    cells = format_unique_values(lambda count: translate("n = {count}").format(count=format_integer(count)), counts)
    if statistics.values is None or len(tree.model_targets) > 1:
        return cells
    values = statistics.values[node_indices]
    figures = make_empty_strings(len(counts))
    is_known = statistics.has_targets(node_indices) & np.isfinite(values[:, 0])
    if tree.model_targets[0].classes:
        totals = counts if statistics is tree.annotations.test_statistics else values.sum(axis=1)
        is_known &= totals > 0
        class_codes = view.formatter.select_displayed_classes(values)
        figures[is_known] = format_percentages(values[is_known, class_codes[is_known]] / totals[is_known])
        if not view.formatter.predicts_targets or not view.formatter.has_internal_values:
            # No other column names the class.
            class_names = np.array(format_class_names(tree.model_targets[0]), object)
            figures[is_known] += " " + class_names[class_codes[is_known]]
    else:
        figures[is_known] = view.formatter.format_sample_means(values[is_known, 0])
    return format_unique_values(sanitize_label, join_nonempty_strings(" · ", figures, cells))


def _build_impurity_columns(view: TreeView) -> list[TableColumn]:
    tree, formatter, training = view.source_tree, view.formatter, view.source_tree.training

    def format_figures(values: FloatArray) -> StringArray:
        return format_unique_values(str.strip, formatter.format_impurities(values, ""))

    columns = []
    if "impurity" in view.enabled_fields and training.impurity is not None:
        impurities = training.impurity[view.node_indices]
        # Rounding error would make a pure node look impure.
        cells = format_figures(np.where(impurities > 1e-12 * training.impurity[0], impurities, 0))
        columns.append(TableColumn("impurity", format_statistic_name(training.impurity_name), cells))
    elif "impurity" in view.enabled_fields and training.cover is not None:
        cells = format_figures(training.cover[view.node_indices])
        columns.append(TableColumn("impurity", format_statistic_name(training.cover_name), cells))
    # A tree that has impurities shows its gains only on request.
    if "gain" in view.enabled_fields and (view.options.fields is not None or training.impurity is None):
        split_positions = np.flatnonzero(~view.is_drawn_as_leaf)
        gains = compute_split_gains(tree, view.node_indices[split_positions])
        if gains is not None:
            cells = make_empty_strings(len(view))
            cells[split_positions] = format_figures(gains)
            columns.append(TableColumn("gain", format_statistic_name(training.gain_name), cells))
    return columns
