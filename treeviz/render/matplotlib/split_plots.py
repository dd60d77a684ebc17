"""Plots of a tree's leaf sizes, and of the gain of one split against its threshold."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.text import format_count
from treeviz.analysis.aggregates import compute_class_counts
from treeviz.render.matplotlib.canvas import (
    MAX_POINTS_WITH_MARKERS,
    PlotCanvas,
    make_marker_style,
    set_datetime_ticks,
    truncate_plot_label,
)
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tree.tree import Tree
from treeviz.view.node_labels import NodeLabels
from treeviz.view.number_format import join_nonempty_strings

_MAX_LEAF_BARS = 40
_BAR_HEIGHT = 0.72
_MAX_CURVE_POINTS = 4000


def draw_leaf_sizes(canvas: PlotCanvas, tree: Tree, colors: Sequence[str]) -> Axes:
    """Draw the sample count of the largest leaves as bars, stacked by class where the counts are known.

    Parameters
    ----------
    canvas : PlotCanvas
        The canvas to draw on.
    tree : Tree
        A tree with training sample counts, or else with statistics of reference samples.
    colors : sequence of str
        The tree's node palette.
    """
    has_training_counts = tree.training.n_node_samples is not None
    n_node_samples = _get_sample_counts(tree)
    leaves = np.flatnonzero(tree.topology.n_children == 0)
    leaves = leaves[np.argsort(-n_node_samples[leaves], kind="stable")[:_MAX_LEAF_BARS]]
    leaf_sizes = n_node_samples[leaves]
    labels = NodeLabels(tree, leaves)
    formatter = labels.formatter

    class_counts = _get_class_counts(tree, leaves)
    uses_weighted_fractions = False
    can_use_fractions = has_training_counts and class_counts is None and not tree.outputs.is_constrained
    if can_use_fractions and formatter.class_fractions is not None:
        # Sample weights make the class counts unrecoverable, so the bars are divided by the weighted fractions.
        class_counts = formatter.class_fractions * leaf_sizes[:, None]
        uses_weighted_fractions = True

    positions = range(len(leaves))
    ax = canvas.create_axes(7.4, 1.6 + 0.27 * len(leaves))
    if formatter.class_names is not None and class_counts is not None:
        _draw_stacked_bars(canvas, class_counts[:, tree.output_slices[0]], formatter.class_names, colors)
    else:
        bar_colors = [colors[index] for index in formatter.compute_color_indices(formatter.value_limits).tolist()]
        ax.barh(positions, leaf_sizes, height=_BAR_HEIGHT, color=bar_colors, linewidth=0)
    annotations = join_nonempty_strings(" · ", formatter.headings, labels.impurity_label)
    for position, size, annotation in zip(positions, leaf_sizes, annotations):
        canvas.draw_text(
            size, position, f" {annotation}", va="center", color=canvas.theme.muted, fontsize=8, clip_on=True
        )
    canvas.set_tick_labels(ax.yaxis, positions, labels.id_label.tolist())
    ax.set(ylim=(len(leaves) - 0.4, -0.6), xlim=(0, 1.75 * max(leaf_sizes[0], 1)))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    subtitle = format_count(tree.n_leaves, "leaf", "leaves")
    if len(leaves) < tree.n_leaves:
        subtitle = f"The {len(leaves)} largest of {subtitle}"
    if uses_weighted_fractions:
        subtitle += ". Each bar is parted by weighted shares."
    x_label = "rows" if has_training_counts else "given rows"
    return canvas.finalize_axes("Leaf sizes and purity", subtitle, x_label=x_label, y_label="leaf")


def _get_sample_counts(tree: Tree) -> IntArray:
    if tree.training.n_node_samples is not None:
        return tree.training.n_node_samples
    if statistics := tree.annotations.reference_statistics:
        return statistics.n_node_samples
    return np.zeros(tree.n_nodes, np.intp)


def _get_class_counts(tree: Tree, leaves: IntArray) -> Array | None:
    """Return a classifier's class counts at `leaves`, for the samples that `_get_sample_counts` counts, or None."""
    if tree.training.n_node_samples is not None:
        return compute_class_counts(tree, leaves)
    statistics = tree.annotations.reference_statistics
    return statistics.values[leaves] if statistics and statistics.values is not None else None


def _draw_stacked_bars(
    canvas: PlotCanvas, class_counts: Array, class_names: Sequence[str], colors: Sequence[str]
) -> None:
    # One collection per leaf, because one patch per class and leaf would take seconds.
    for position, (counts, segment_ends) in enumerate(zip(class_counts, class_counts.cumsum(axis=1))):
        is_present = counts > 0
        x_ranges = np.column_stack([segment_ends - counts, counts])[is_present].tolist()
        y_range = (position - _BAR_HEIGHT / 2, _BAR_HEIGHT)
        canvas.ax.broken_barh(x_ranges, y_range, facecolors=np.array(colors)[is_present].tolist(), linewidth=0)
    class_codes = np.flatnonzero(class_counts.any(axis=0)).tolist()
    canvas.draw_legend([(class_names[code], make_marker_style(colors[code], "s")) for code in class_codes])


def draw_gain_curve(
    canvas: PlotCanvas,
    tree: Tree,
    node_index: int,
    feature_index: int,
    curve: tuple[FloatArray, FloatArray],
    impurity_name: str,
    caveat: str,
) -> Axes:
    """Draw the gain of each candidate threshold of one feature at one node.

    Parameters
    ----------
    canvas : PlotCanvas
        The canvas to draw on.
    tree : Tree
        The tree that has the node.
    node_index, feature_index : int
        The node and the feature that `curve` describes.
    curve : tuple of ndarray
        The thresholds in ascending order, and their gains.
    impurity_name : str
        The criterion, for the label of the vertical axis.
    caveat : str
        Completes the sentence "The gains are ...", or is empty to omit it.
    """
    theme = canvas.theme
    feature = tree.features[feature_index]
    thresholds, gains = curve
    best_index = int(gains.argmax())
    best_threshold, best_gain = thresholds[best_index], gains[best_index]
    evenly_spaced_indices = np.linspace(0, len(gains) - 1, min(len(gains), _MAX_CURVE_POINTS)).astype(np.intp)
    indices = np.union1d(evenly_spaced_indices, [best_index])

    ax = canvas.create_axes()
    ax.plot(
        thresholds[indices],
        gains[indices],
        color=theme.scale_high,
        linewidth=1.6,
        linestyle="-",
        marker="o" if len(gains) <= MAX_POINTS_WITH_MARKERS else "",
        markersize=4,
    )
    ax.plot(best_threshold, best_gain, **make_marker_style(theme.foreground))

    time_kind = feature.input_format.time_kind
    threshold_label = format_datetime(best_threshold, time_kind) if time_kind else f"{best_threshold:.10g}"
    subtitle = f"Best gain {best_gain:.4g}, at {threshold_label}."
    split_threshold = tree.splits.threshold[node_index]
    if tree.splits.feature[node_index] == feature_index and np.isfinite(split_threshold):
        ax.axvline(split_threshold, color=theme.foreground, linewidth=1, linestyle="--")
        subtitle += " Dashed: the tree's threshold."
    if caveat:
        subtitle += f"\nThe gains are {caveat}."

    ax.set_ylim(bottom=0)
    set_datetime_ticks(ax.xaxis, feature)
    canvas.draw_grid("y")
    return canvas.finalize_axes(
        f"Gain against threshold at node #{tree.topology.ids[node_index]}",
        subtitle,
        x_label=truncate_plot_label(feature.name),
        y_label=f"gain in {impurity_name}",
    )
