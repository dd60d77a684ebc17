"""The results of `evaluate` and `sweep`, and their score tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz._utils.text import format_count
from treeviz.schema.features import Target
from treeviz.tree.scores import CROSS_VALIDATED, GIVEN, TEST, TRAINING, Scores
from treeviz.view.condition_format import format_text_table, sanitize_label
from treeviz.view.number_format import format_rounded_numbers
from treeviz.view.target_format import format_class_names

_MAX_CONFUSION_MATRIX_CLASSES = 20
_MAX_IMPORTANCE_ROWS = 15
_BASELINE_LABEL = "baseline"
# The attributes of `Evaluation` that are those of its primary scores.
_DELEGATED_ATTRIBUTES = frozenset(
    {"accuracy", "precision", "recall", "f1", "confusion", "r2", "rmse", "mae", "score", "baseline", "kind"}
    | {"balanced_accuracy", "roc_auc", "average_precision", "log_loss", "brier_score", "undefined_reason"}
)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The scores and feature importances of a model, as returned by `evaluate`.

    The attributes from `kind` onward are those of `primary_scores`. A metric of the other task is None.

    Attributes
    ----------
    scores : tuple of Scores
        The scores of each target on each set of samples.
    importance : dict of str to float, or None
        Importances by feature name, in descending order. None if the model has no impurities.
    kind : {"test", "given", "cross-validated", "training"}
        The samples on which the metrics were computed.
    score : float
        Accuracy for classification, and R² for regression.
    accuracy : float or None
        The fraction of correct predictions.
    balanced_accuracy, log_loss, brier_score : float or None
        As in scikit-learn.
    roc_auc, average_precision : float or None
        As in scikit-learn, for the positive class against the rest. Without one, the mean over the classes.
    undefined_reason : str or None
        Why those two are None for a classifier.
    precision, recall, f1 : dict or None
        These metrics by class label.
    confusion : ndarray of shape (n_classes, n_classes) or None
        Sample counts, with a row per true class and a column per predicted class.
    r2, rmse, mae : float or None
        The coefficient of determination, root mean squared error and mean absolute error.
    baseline : Scores
        The same metrics for the constant prediction of a tree's root.
    """

    __module__ = "treeviz"

    scores: tuple[Scores, ...]
    importance: dict[str, float] | None

    @property
    def training(self) -> Scores | None:
        """The first target's scores on the training samples, if they are known."""
        return self._find_scores(TRAINING)

    @property
    def test(self) -> Scores | None:
        """The first target's scores on the test samples, if they are known."""
        return self._find_scores(TEST)

    @property
    def cv(self) -> Scores | None:
        """The first target's cross-validated scores, if they are known."""
        return self._find_scores(CROSS_VALIDATED)

    @property
    def primary_scores(self) -> Scores:
        """The first target's scores on the first available of test, given, cross-validated and training samples."""
        return self.test or self._find_scores(GIVEN) or self.cv or self.scores[0]

    def __getattr__(self, name: str) -> Any:
        if name in _DELEGATED_ATTRIBUTES:
            return getattr(self.primary_scores, name)
        raise AttributeError(name)

    def __repr__(self) -> str:
        blocks = []
        primary_kind = self.primary_scores.kind
        for target in dict.fromkeys(scores.target for scores in self.scores):
            target_scores = [scores for scores in self.scores if scores.target == target]
            blocks.append(format_text_table(_build_score_table(target_scores)))
            blocks += _format_class_tables(next(scores for scores in target_scores if scores.kind == primary_kind))

        rows = [(sanitize_label(name), f"{value:.3f}") for name, value in (self.importance or {}).items() if value]
        if len(rows) > _MAX_IMPORTANCE_ROWS:
            n_listed = _MAX_IMPORTANCE_ROWS - 1
            rows[n_listed:] = [(f"{len(rows) - n_listed:,} more", "")]
        if rows:
            blocks.append(format_text_table([("Column", "importance"), *rows]))
        return "\n\n".join(blocks)

    def _find_scores(self, kind: str) -> Scores | None:
        return next((scores for scores in self.scores if scores.kind == kind), None)


@dataclass(frozen=True, repr=False)
class Sweep:
    """The scores of trees fitted with several values of one parameter, as returned by `sweep`.

    Attributes
    ----------
    parameter : str
        The name of the parameter.
    points : tuple
        For each value, a named tuple of `value`, `n_leaves`, `depth`, `training` (the training score) and `score`
        (the hold-out score).
    baseline : float
        The hold-out score of the constant prediction of a tree's root.
    measure : {"accuracy", "R²"}
        The name of the metric.
    kind : {"cross-validated", "test"}
        The samples on which the hold-out scores were computed.
    """

    __module__ = "treeviz"

    parameter: str
    points: tuple[Any, ...]
    baseline: float
    measure: str
    kind: str

    @property
    def best(self) -> Any:
        """The entry of `points` with the highest hold-out score. Among ties, the one with the fewest leaves."""
        return max(self.points, key=lambda point: (round(point.score, 12), -point.n_leaves))

    def __repr__(self) -> str:
        rows = [
            (self.parameter, "leaves", "depth", f"training {self.measure}", f"{self.kind} {self.measure}", ""),
            (_BASELINE_LABEL, "1", "0", "", format_score(self.baseline), ""),
        ]
        for point in self.points:
            size_cells = (f"{point.n_leaves:,}", f"{point.depth:,}")
            score_cells = (format_score(point.training), format_score(point.score))
            rows.append((str(point.value), *size_cells, *score_cells, "◀ best" if point is self.best else ""))
        return format_text_table(rows)


def format_score_summary(scores: Scores) -> str:
    """Summarize `scores` in one line, such as "Training accuracy 0.950 (baseline: 0.455)"."""
    assert scores.baseline
    return (
        f"{scores.kind.capitalize()} {scores.target.metric_name} {format_score(scores.score)} "
        f"({_BASELINE_LABEL}: {format_score(scores.baseline.score)})"
    )


def format_score(score: float) -> str:
    """Format `score` with three decimals. Only a perfect score is printed as 1.000."""
    if score < 1 - 1e-12:
        score = min(score, 0.999)
    return f"{score:.3f}".replace("-0.000", "0.000")


def format_accuracy(accuracy: float) -> str:
    """Format `accuracy` as a percentage, at the precision of `format_score`."""
    return f"{accuracy if accuracy > 1 - 1e-12 else min(accuracy, 0.999):.1%}"


def format_metric(target: Target, score: float) -> str:
    """Format the accuracy or R² `score` of `target` for a page."""
    return format_score(score) if target.classes is None else format_accuracy(score)


def _build_score_table(target_scores: Sequence[Scores]) -> list[tuple[str, ...]]:
    """Return a header and a row for each of one target's `target_scores`, with the baseline beside each metric."""
    target = target_scores[0].target
    errors_by_row = [_get_errors(scores) for scores in target_scores]
    error_names = [name for name in errors_by_row[0] if all(name in errors for errors in errors_by_row)]
    metric_headings = _build_metric_headings([target.metric_name, *error_names])
    rows = [(sanitize_label(target.name or "Scores"), "rows", *metric_headings, "")]
    for scores, errors in zip(target_scores, errors_by_row):
        assert scores.baseline
        cells = [format_score(scores.score), format_score(scores.baseline.score)]
        for name in error_names:
            cells += format_rounded_numbers(np.array([errors[name], _get_errors(scores.baseline)[name]])).tolist()
        fold_summary = ""
        if scores.folds:
            fold_summary = f"{len(scores.folds)} folds: mean {np.mean(scores.folds):.3f}, SD {np.std(scores.folds):.3f}"
        rows.append((scores.kind, f"{scores.rows:,}", *cells, fold_summary))
    return rows


def _get_errors(scores: Scores) -> dict[str, float]:
    errors = {"RMSE": scores.rmse, "MAE": scores.mae}
    return {name: error for name, error in errors.items() if error is not None}


def _build_metric_headings(metric_names: Sequence[str]) -> list[str]:
    return [heading for name in metric_names for heading in (name, _BASELINE_LABEL)]


def _build_class_metrics_table(scores: Scores) -> list[tuple[str, ...]]:
    """Return a header and each class's precision, recall and F1 in the classification `scores`, beside the baseline."""
    baseline = scores.baseline
    assert baseline
    assert scores.confusion is not None
    metrics = (scores.precision, baseline.precision, scores.recall, baseline.recall, scores.f1, baseline.f1)
    metric_columns = [(values_by_class or {}).values() for values_by_class in metrics]
    title = f"On {format_count(scores.rows, f'{scores.kind} row')}"
    rows = [(title, "rows", *_build_metric_headings(["precision", "recall", "F1"]))]
    class_counts = scores.confusion.sum(axis=1)
    for class_name, count, *values in zip(format_class_names(scores.target), class_counts, *metric_columns):
        rows.append((class_name, f"{count:,}", *map(format_score, values)))
    return rows


def _format_probability_metrics(scores: Scores) -> str:
    """Tabulate the metrics that accuracy hides when the classes are imbalanced."""
    code = scores.target.positive_code
    subject = "mean over classes" if code is None else format_class_names(scores.target)[code]
    labels_by_attribute = {
        "roc_auc": f"ROC AUC ({subject})",
        "average_precision": f"average precision ({subject})",
        "log_loss": "log loss",
        "brier_score": "Brier score",
        "balanced_accuracy": "balanced accuracy",
    }
    rows: list[tuple[str, ...]] = [(f"On {format_count(scores.rows, f'{scores.kind} row')}", "model", _BASELINE_LABEL)]
    for attribute, label in labels_by_attribute.items():
        values = getattr(scores, attribute), getattr(scores.baseline, attribute)
        if None not in values:
            rows.append((label, *map(format_score, values)))
    table = format_text_table(rows)
    reason = scores.undefined_reason
    return f"{table}\nROC AUC and average precision are undefined: {sanitize_label(reason)}." if reason else table


def _format_class_tables(scores: Scores) -> list[str]:
    if scores.confusion is None:
        return []
    tables = [_format_probability_metrics(scores), format_text_table(_build_class_metrics_table(scores))]
    class_names = format_class_names(scores.target).tolist()
    if len(class_names) <= _MAX_CONFUSION_MATRIX_CLASSES:
        rows = [("actual \\ predicted", *class_names)]
        for class_name, counts in zip(class_names, scores.confusion.tolist()):
            rows.append((class_name, *(f"{count:,}" for count in counts)))
        tables.append("Confusion matrix\n" + format_text_table(rows))
    return tables
