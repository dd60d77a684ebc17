"""Plots of feature importances and of predictive performance."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from treeviz._utils.arrays import FloatArray
from treeviz._utils.text import format_count
from treeviz.analysis.holdout import PruningCurve
from treeviz.render.matplotlib.canvas import MAX_POINTS_WITH_MARKERS, PlotCanvas, subsample_points, truncate_plot_label
from treeviz.scene.text import select_text_color
from treeviz.tree.scores import TRAINING, Scores
from treeviz.view.results.evaluation import Sweep, format_score_summary
from treeviz.view.target_format import format_class_names
from treeviz.view.theme import blend_colors

_MAX_IMPORTANCE_BARS = 25
# A confusion matrix with more classes has no counts in its cells.
_MAX_CLASSES_WITH_COUNTS = 20
_MAX_CLASS_TICKS = 50
_AXIS_WIDTH_IN_CHARACTERS = 70
# An axis that extends to more leaves is logarithmic.
_MAX_LEAVES_ON_LINEAR_AXIS = 30
_LOG_AXIS_TICKS = [mantissa * 10**exponent for exponent in range(8) for mantissa in (1, 2, 5)]


def draw_feature_importances(canvas: PlotCanvas, importances: Mapping[str, float], importance_type: str) -> Axes:
    """Draw a bar for each feature with a nonzero importance.

    Parameters
    ----------
    canvas : PlotCanvas
        The canvas to draw on.
    importances : mapping of str to float
        The normalized importance of each feature, in descending order.
    importance_type : str
        The quantity that the importances are fractions of, such as "gain".
    """
    names = [name for name, importance in importances.items() if importance]
    values = [importances[name] for name in names]
    n_unused = len(importances) - len(names)
    if len(names) > _MAX_IMPORTANCE_BARS:
        n_kept = _MAX_IMPORTANCE_BARS - 1
        names[n_kept:] = [f"{len(names) - n_kept:,} more"]
        values[n_kept:] = [sum(values[n_kept:])]

    positions = range(len(names))
    ax = canvas.create_axes(height=1.5 + 0.3 * len(names))
    ax.barh(positions, values, height=0.7, color=canvas.theme.scale_high, linewidth=0)
    for position, value in zip(positions, values):
        canvas.draw_text(value, position, f" {value:.3f}", va="center")
    canvas.set_tick_labels(ax.yaxis, positions, names)
    ax.set(ylim=(max(len(names), 1) - 0.4, -0.6), xlim=(0, 1.15 * max(values, default=1)))
    subtitle = f"{format_count(n_unused, 'column')} not used" if n_unused else ""
    return canvas.finalize_axes("Importance", subtitle, x_label=f"share of the {importance_type}")


def draw_confusion_matrix(canvas: PlotCanvas, scores: Scores) -> Axes:
    """Draw the confusion matrix of `scores` on `canvas`, colored by the fraction of each actual class."""
    theme = canvas.theme
    matrix = scores.confusion
    assert matrix is not None
    class_names = format_class_names(scores.target).tolist()
    n_classes = len(class_names)
    size_inches = min(3.4 + 0.3 * n_classes, 13)
    ax = canvas.create_axes(size_inches + 0.6, size_inches)

    fractions = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    colormap = LinearSegmentedColormap.from_list("", [theme.panel_fill, theme.scale_high])
    ax.imshow(fractions, colormap, vmin=0, vmax=1, aspect="auto", interpolation="nearest", origin="upper")
    if n_classes <= _MAX_CLASSES_WITH_COUNTS:
        for (actual_class, predicted_class), count in np.ndenumerate(matrix):
            fill = blend_colors(theme.panel_fill, theme.scale_high, fractions.item(actual_class, predicted_class))
            color = select_text_color(theme, fill) if count else theme.muted
            canvas.draw_text(predicted_class, actual_class, f"{count:,}", ha="center", va="center", color=color)

    tick_positions = range(0, n_classes, 1 + (n_classes - 1) // _MAX_CLASS_TICKS)
    tick_labels = [class_names[class_code] for class_code in tick_positions]
    n_required_characters = n_classes * max(len(truncate_plot_label(name)) + 1 for name in class_names)
    n_available_characters = 11 * size_inches - 16
    x_label_style: dict[str, Any] = {}
    if n_required_characters > n_available_characters:
        x_label_style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    canvas.set_tick_labels(ax.xaxis, tick_positions, tick_labels, **x_label_style)
    canvas.set_tick_labels(ax.yaxis, tick_positions, tick_labels)
    subtitle = (
        f"{format_score_summary(scores)}, {format_count(scores.rows, 'row')}\nShaded by the share of each actual class"
    )
    return canvas.finalize_axes("Confusion matrix", subtitle, x_label="predicted", y_label="actual")


def draw_predicted_vs_actual(canvas: PlotCanvas, y_true: FloatArray, y_pred: FloatArray, scores: Scores) -> Axes:
    """Draw a scatter plot of `y_pred` against `y_true` on `canvas`, with their `scores` in the subtitle."""
    theme = canvas.theme
    ax = canvas.create_axes(5.2, 5)
    indices, count_label = subsample_points(len(y_true))
    ax.scatter(y_true[indices], y_pred[indices], s=14, c=theme.scale_high, alpha=0.45, linewidths=0, marker="o")
    limits = [min(y_true.min(), y_pred.min()), max(y_true.max(), y_pred.max())]
    ax.plot(limits, limits, color=theme.muted, linewidth=1, linestyle="--", marker="")
    canvas.draw_grid("both")
    target_name = truncate_plot_label(scores.target.name or "")
    return canvas.finalize_axes(
        "Predicted against actual",
        f"{format_score_summary(scores)}, {count_label}",
        x_label=f"actual {target_name}",
        y_label=f"predicted {target_name}",
    )


def draw_sweep_curve(canvas: PlotCanvas, sweep: Sweep) -> Axes:
    """Draw the training and hold-out scores of `sweep` against the values of its parameter, on `canvas`."""
    # The values are evenly spaced, because they can span orders of magnitude and include None, which means no limit.
    points = sorted(sweep.points, key=lambda point: math.inf if point.value is None else point.value)
    best_point = sweep.best
    scores_by_kind = {TRAINING: [point.training for point in points], sweep.kind: [point.score for point in points]}
    _draw_score_curves(canvas, range(len(points)), scores_by_kind, "default", points.index(best_point))
    tick_labels = [_format_parameter_value(point.value) for point in points]
    tick_step = math.ceil(len(points) * (max(map(len, tick_labels)) + 1) / _AXIS_WIDTH_IN_CHARACTERS)
    canvas.ax.set_xticks(range(0, len(points), tick_step), tick_labels[::tick_step])
    canvas.ax.axhline(sweep.baseline, color=canvas.theme.muted, linewidth=1, linestyle=":")
    leaf_count = format_count(best_point.n_leaves, "leaf", "leaves")
    subtitle = f"Best at {sweep.parameter}={best_point.value}, with {leaf_count}. Dotted: baseline."
    return canvas.finalize_axes(f"Sweep of {sweep.parameter}", subtitle, x_label=sweep.parameter, y_label=sweep.measure)


def _format_parameter_value(value: float | None) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def draw_pruning_curve(canvas: PlotCanvas, curve: PruningCurve, n_leaves: int, metric_name: str) -> Axes:
    """Draw the scores along a cost-complexity pruning path against the number of leaves.

    Parameters
    ----------
    canvas : PlotCanvas
        The canvas to draw on.
    curve : PruningCurve
        The sizes and scores of the pruned trees, from the largest to the smallest.
    n_leaves : int
        The size of the current tree, which is marked.
    metric_name : str
        The label of the vertical axis.
    """
    scores_by_kind = {kind: scores[::-1].tolist() for kind, scores in curve.scores.items()}
    _draw_score_curves(canvas, curve.n_leaves[::-1].tolist(), scores_by_kind, "steps-post", n_leaves)
    _set_leaf_count_axis(canvas.ax, int(curve.n_leaves.min()), int(curve.n_leaves.max()))
    subtitle = f"Dashed: this tree, with {format_count(n_leaves, 'leaf', 'leaves')}."
    if (best_index := curve.best_step) is not None:
        subtitle += (
            f" Best on the test rows: {curve.n_leaves[best_index]:,}, at ccp_alpha={curve.ccp_alphas[best_index]:.3g}."
        )
    return canvas.finalize_axes("Cost-complexity pruning", subtitle, x_label="leaves", y_label=metric_name)


def _draw_score_curves(
    canvas: PlotCanvas,
    x_values: Sequence[int],
    scores_by_kind: Mapping[str, Sequence[float]],
    drawstyle: str,
    marked_x: int,
) -> None:
    """Draw each series of scores against `x_values`, with a vertical line at `marked_x`."""
    theme = canvas.theme
    ax = canvas.create_axes(7.2)
    legend_entries = []
    for kind, scores in scores_by_kind.items():
        style: dict[str, Any] = {
            "color": theme.scale_low if kind == TRAINING else theme.scale_high,
            "linewidth": 1.8,
            "linestyle": "-",
            "marker": "s" if kind == TRAINING else "o",
            "markersize": 4 if len(x_values) <= MAX_POINTS_WITH_MARKERS else 0,
            "markeredgewidth": 0,
        }
        ax.plot(x_values, scores, drawstyle=drawstyle, **style)
        legend_entries.append((kind, style))
    ax.axvline(marked_x, color=theme.foreground, linewidth=1, linestyle="--")
    canvas.draw_grid("y")
    canvas.draw_legend(legend_entries)


def _set_leaf_count_axis(ax: Axes, min_leaves: int, max_leaves: int) -> None:
    if max_leaves > _MAX_LEAVES_ON_LINEAR_AXIS:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set_xticks([tick for tick in _LOG_AXIS_TICKS if min_leaves <= tick <= max_leaves])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
