"""Plots of how well predicted probabilities rank and describe the positive class."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from treeviz._utils.arrays import FloatArray
from treeviz._utils.text import format_count
from treeviz.analysis.gains import Ranking, compute_cumulative_fractions
from treeviz.analysis.intervals import compute_wilson_interval
from treeviz.render.matplotlib.canvas import MAX_POINTS_WITH_MARKERS, PlotCanvas, truncate_plot_label
from treeviz.view.results.evaluation import format_score

# More groups than this are merged into deciles.
_MAX_CALIBRATION_POINTS = 20


def draw_roc_curve(canvas: PlotCanvas, ranking: Ranking) -> Axes:
    """Draw the true positive rate against the false positive rate at each threshold of `ranking`, on `canvas`."""
    groups = ranking.groups.merge_ties()
    negative_counts = groups.sample_counts - groups.positive_counts
    _draw_curve(
        canvas, compute_cumulative_fractions(negative_counts), compute_cumulative_fractions(groups.positive_counts)
    )
    assert ranking.roc_auc is not None
    return canvas.finalize_axes(
        f"ROC curve of {truncate_plot_label(ranking.class_name)}",
        f"AUC {format_score(ranking.roc_auc)} on {_describe_samples(ranking)}. Dotted: baseline.",
        x_label="false positive rate",
        y_label="true positive rate",
    )


def draw_cumulative_gains(canvas: PlotCanvas, ranking: Ranking) -> Axes:
    """Draw the recall of the positive class against the fraction of `ranking` that is selected, on `canvas`."""
    groups = ranking.groups.merge_ties()
    _draw_curve(
        canvas, compute_cumulative_fractions(groups.sample_counts), compute_cumulative_fractions(groups.positive_counts)
    )
    class_name = truncate_plot_label(ranking.class_name)
    return canvas.finalize_axes(
        f"Cumulative gains of {class_name}",
        f"On {_describe_samples(ranking)}. Dotted: baseline.",
        x_label="rows selected, highest probability first",
        y_label=f"{class_name} rows found",
    )


def draw_calibration(canvas: PlotCanvas, ranking: Ranking) -> Axes:
    """Draw the observed rate of the positive class against its predicted probability in `ranking`, on `canvas`."""
    groups = ranking.groups.merge_ties()
    if len(groups.scores) > _MAX_CALIBRATION_POINTS:
        groups = groups.merge_into_quantiles(10)
    ax, color = _create_unit_axes(canvas), canvas.theme.scale_high
    ax.vlines(groups.scores, *compute_wilson_interval(groups.positive_counts, groups.sample_counts), color, alpha=0.45)
    ax.plot(groups.scores, groups.positive_counts / groups.sample_counts, "o", color=color, markersize=5)
    return canvas.finalize_axes(
        f"Calibration of {truncate_plot_label(ranking.class_name)}",
        f"On {_describe_samples(ranking)}, with 95% intervals. Dotted: perfect calibration.",
        x_label="predicted probability",
        y_label="observed rate",
    )


def _describe_samples(ranking: Ranking) -> str:
    return format_count(int(ranking.groups.sample_counts.sum()), f"{ranking.kind} row")


def _draw_curve(canvas: PlotCanvas, x: FloatArray, y: FloatArray) -> None:
    """Draw a line from the origin through the points (`x`, `y`)."""
    marker = "o" if len(x) <= MAX_POINTS_WITH_MARKERS else ""
    ax = _create_unit_axes(canvas)
    ax.plot(np.append(0, x), np.append(0, y), color=canvas.theme.scale_high, linewidth=1.8, marker=marker, markersize=4)


def _create_unit_axes(canvas: PlotCanvas) -> Axes:
    """Create axes that run from 0% to 100%, with a dotted diagonal."""
    ax = canvas.create_axes(5.6, 5)
    ax.plot([0, 1], [0, 1], color=canvas.theme.muted, linewidth=1, linestyle=":")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    canvas.draw_grid("both")
    return ax
