"""The report's tables of metrics, each metric with a line that explains it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from treeviz.tree.scores import Scores
from treeviz.view.number_format import format_percentage
from treeviz.view.report.formats import format_amount, format_rows
from treeviz.view.results.evaluation import format_accuracy, format_score
from treeviz.view.target_format import format_class_names

# By attribute of `Scores`: the name, the format and the explanation.
_METRICS: dict[str, tuple[str, Callable[[float], str], str]] = {
    "roc_auc": ("AUC", format_score, "The chance that a row of a class ranks above a row outside it; 1 is perfect."),
    "average_precision": (
        "Average precision",
        format_score,
        "The share of flagged rows that are right, averaged over all thresholds; 1 is perfect.",
    ),
    "accuracy": ("Accuracy", format_accuracy, "The share of rows that are predicted correctly."),
    "balanced_accuracy": ("Balanced accuracy", format_accuracy, "The share of each class that is found, averaged."),
    "brier_score": ("Brier score", format_score, "The mean squared error of the probabilities; 0 is perfect."),
    "log_loss": ("Log loss", format_score, "Like the Brier score, but a confident error counts far more."),
    "mae": ("Average error", format_amount, "The mean distance from the true value (MAE)."),
    "rmse": ("Root mean square error", format_amount, "Like the average error, but large errors count more (RMSE)."),
    "r2": ("R²", format_score, "The share of the variation that is explained; 1 is perfect."),
}


class MetricRow(NamedTuple):
    """A metric's `name`, its `explanation`, and its formatted `values`."""

    name: str
    explanation: str
    values: list[str]


class MetricTable(NamedTuple):
    """The `headings` of the value columns, and the `rows`."""

    headings: list[str]
    rows: list[MetricRow]


def build_metric_table(primary: Scores, other_scores: Sequence[Scores]) -> MetricTable:
    """Tabulate the `primary` scores beside their baseline and the `other_scores` of the same target."""
    columns = [primary, primary.baseline, *other_scores]
    headings = [format_rows(scores.rows, scores.kind) for scores in (primary, *other_scores)]
    headings.insert(1, "baseline")
    rows = []
    for attribute, (name, format_value, explanation) in _METRICS.items():
        values = [getattr(scores, attribute) for scores in columns]
        if values[0] is not None:
            rows.append(
                MetricRow(name, explanation, ["" if value is None else format_value(value) for value in values])
            )
    return MetricTable(headings, rows)


def build_class_table(scores: Scores) -> list[tuple[str, ...]]:
    """Return a header and the number of rows, recall and precision of each class in `scores`."""
    assert scores.confusion is not None
    confusion = scores.confusion
    rows: list[tuple[str, ...]] = [("Class", "rows", "recall", "precision")]
    counts = zip(confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0))
    for name, (n_correct, *totals) in zip(format_class_names(scores.target), counts):
        rows.append(
            (name, f"{totals[0]:,}", *(format_percentage(n_correct / total) if total else "" for total in totals))
        )
    return rows
