"""The coordinates of the report's line charts: the cumulative gains, and the pruning curve."""

from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz._utils.text import format_count
from treeviz.analysis.gains import Ranking, compute_cumulative_fractions
from treeviz.analysis.holdout import compute_unpruned_tree_curve
from treeviz.tree.scores import TEST, TRAINING
from treeviz.tree.tree import Tree
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.number_format import format_percentage
from treeviz.view.report.formats import format_rows
from treeviz.view.results.evaluation import format_metric

_MAX_GAINS_POINTS = 100
# The caption of the gains chart quotes the point that selects about this fraction of the rows.
_QUOTED_FRACTION = 0.2


class LineSeries(NamedTuple):
    """A line through `points`, with its legend `label`. It `is_primary` unless it is only there for comparison."""

    label: str
    points: list[tuple[float, float]]
    is_primary: bool


class LineChart(NamedTuple):
    """A chart whose coordinates run from 0 to 1, rightward and upward.

    Attributes
    ----------
    series : list of LineSeries
        The lines.
    x_label, y_label : str
        The names of the axes.
    x_ticks, y_ticks : list of tuple
        The coordinate and label of each tick.
    marked_x : float or None
        The coordinate of a vertical line that the caption explains.
    caption : str
        The text below the chart.
    """

    series: list[LineSeries]
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    marked_x: float | None
    caption: str


def _compute_gains_points(ranking: Ranking) -> FloatArray:
    groups = ranking.groups.merge_into_quantiles(_MAX_GAINS_POINTS)
    return np.column_stack(
        [compute_cumulative_fractions(groups.sample_counts), compute_cumulative_fractions(groups.positive_counts)]
    )


def select_gains_point(ranking: Ranking) -> tuple[float, float] | None:
    """Return a fraction of the top rows of `ranking` and the positive rows' fraction in it, or None if it has none."""
    points = _compute_gains_points(ranking)[:-1]
    if not len(points) or np.isnan(points).any():
        return None
    fraction, recall = points[np.abs(points[:, 0] - _QUOTED_FRACTION).argmin()].tolist()
    return fraction, recall


def build_gains_chart(ranking: Ranking, outcome: str) -> LineChart | None:
    """Return the cumulative gains of `ranking` for the class named `outcome`, or None if it ranks all rows equal."""
    point = select_gains_point(ranking)
    if point is None:
        return None
    fraction, recall = map(format_percentage, point)
    rows = format_rows(int(ranking.groups.sample_counts.sum()), ranking.kind)
    points = [(0.0, 0.0), *((x, y) for x, y in _compute_gains_points(ranking).round(4).tolist())]
    ticks = [(tick / 100, f"{tick}%") for tick in range(0, 101, 25)]
    return LineChart(
        series=[LineSeries("this model", points, True), LineSeries("a random choice", [(0, 0), (1, 1)], False)],
        x_label="rows selected, highest probability first",
        y_label=f"rows with {outcome} found",
        x_ticks=ticks,
        y_ticks=ticks,
        marked_x=round(point[0], 4),
        caption=f"Of {rows}, the {fraction} that rank highest hold {recall} of those with {outcome}.",
    )


def build_pruning_chart(tree: Tree) -> LineChart | None:
    """Return the pruning curve of the unpruned version of `tree`, or None if it has no scores or only one size."""
    if not make_output_formatter(tree).supports_pruning_curve:
        return None
    curve = compute_unpruned_tree_curve(tree)
    scores_by_series = {name: scores[::-1] for name, scores in curve.scores.items()}
    leaf_counts = curve.n_leaves[::-1]
    if not scores_by_series or len(leaf_counts) < 2:
        return None
    score_ticks = _select_score_ticks(np.concatenate(list(scores_by_series.values())))
    leaf_count_ticks = _select_leaf_count_ticks(leaf_counts[-1])

    def to_x_coordinates(n_leaves: Any) -> Any:
        return (np.log(n_leaves) / np.log(leaf_counts[-1])).round(4).tolist()

    def to_y_coordinates(scores: FloatArray) -> Any:
        return ((scores - score_ticks[0]) / (score_ticks[-1] - score_ticks[0])).round(4).tolist()

    target = tree.targets[0]
    caption = f"The upright line is this tree, with {format_count(tree.n_leaves, 'leaf', 'leaves')}."
    if (best_step := curve.best_step) is not None:
        best_size = format_count(curve.n_leaves[best_step], "leaf", "leaves")
        best_score = format_metric(target, curve.scores[TEST][best_step])
        caption += f" The best test {target.metric_name}, {best_score}, is at {best_size}."
    tick_template = "{:.0%}" if tree.is_classifier else "{:.2f}"
    return LineChart(
        series=[
            LineSeries(
                f"{kind} rows",
                list(zip(to_x_coordinates(leaf_counts), to_y_coordinates(scores))),
                is_primary=kind != TRAINING or len(scores_by_series) == 1,
            )
            for kind, scores in scores_by_series.items()
        ],
        x_label="leaves",
        y_label=target.metric_name,
        x_ticks=list(zip(to_x_coordinates(leaf_count_ticks), (f"{count:,}" for count in leaf_count_ticks))),
        y_ticks=list(zip(to_y_coordinates(score_ticks), (tick_template.format(score + 0.0) for score in score_ticks))),
        marked_x=to_x_coordinates(np.array(tree.n_leaves)),
        caption=caption,
    )


def _select_score_ticks(scores: FloatArray) -> FloatArray:
    """Return at least two evenly spaced round values that enclose `scores`."""
    low, high = scores.min(), scores.max()
    round_steps = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
    step = next((step for step in round_steps if high - low <= 5 * step), np.ceil((high - low) / 5))
    ticks: FloatArray = np.arange(np.floor(low / step), np.floor(high / step - 1e-9) + 2) * step
    return ticks if len(ticks) > 1 else np.array([low - step, low])


def _select_leaf_count_ticks(max_leaf_count: int) -> list[int]:
    """Return the ticks of a logarithmic axis from 1 to `max_leaf_count`."""
    mantissas = (1, 2, 5) if max_leaf_count < 2000 else (1,)
    ticks = (mantissa * 10**exponent for exponent in range(8) for mantissa in mantissas)
    return [tick for tick in ticks if tick <= max_leaf_count]
