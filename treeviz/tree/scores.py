"""The metrics of a model's predictions on one set of samples."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.schema.features import Label, Target

# The values of `Scores.kind`. GIVEN is for samples whose relation to the training data is unknown.
TRAINING, TEST, GIVEN, CROSS_VALIDATED = "training", "test", "given", "cross-validated"


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Unweighted metrics for one target. Classification metrics are None for regression, and vice versa.

    Attributes
    ----------
    kind : {"training", "test", "given", "cross-validated"}
        Which samples were scored.
    target : Target
        The target.
    rows : int
        The number of samples.
    confusion_entries : tuple of (int, int, int) or None
        The nonzero entries of the confusion matrix, as (actual class code, predicted class code, count).
    roc_auc_by_class, average_precision_by_class : tuple of float or None
        These metrics for each class against the rest. An entry is None if either side has no samples.
    log_loss, brier_score : float or None
        The losses of the predicted probabilities.
    r2, rmse, mae : float or None
        R², root mean squared error and mean absolute error.
    folds : tuple of float
        The accuracy or R² of each cross-validation fold.
    baseline : Scores or None
        The same metrics for a constant prediction, that of a tree with no split.
    """

    kind: str
    target: Target
    rows: int
    confusion_entries: tuple[tuple[int, int, int], ...] | None = None
    roc_auc_by_class: tuple[float | None, ...] = ()
    average_precision_by_class: tuple[float | None, ...] = ()
    log_loss: float | None = None
    brier_score: float | None = None
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    folds: tuple[float, ...] = ()
    baseline: "Scores | None" = None

    @cached_property
    def confusion(self) -> IntArray | None:
        """The confusion matrix, with one row per actual class and one column per predicted class."""
        if self.confusion_entries is None:
            return None
        matrix = np.zeros((self.target.n_values, self.target.n_values), np.intp)
        for actual, predicted, count in self.confusion_entries:
            matrix[actual, predicted] = count
        return matrix

    @property
    def accuracy(self) -> float | None:
        """The fraction of samples that are classified correctly."""
        return None if self.confusion is None else float(self.confusion.trace() / self.rows)

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that have samples."""
        if self.confusion is None:
            return None
        class_counts = self.confusion.sum(axis=1)
        return float(np.mean(self.confusion.diagonal()[class_counts > 0] / class_counts[class_counts > 0]))

    @property
    def roc_auc(self) -> float | None:
        """The area under the ROC curve of the positive class, or without one, its mean over the classes."""
        return self._select_class_metric(self.roc_auc_by_class)

    @property
    def average_precision(self) -> float | None:
        """The average precision of the positive class, or without one, its mean over the classes."""
        return self._select_class_metric(self.average_precision_by_class)

    @property
    def undefined_reason(self) -> str | None:
        """Why a classifier's `roc_auc` and `average_precision` are None."""
        if self.confusion is None or self.roc_auc is not None:
            return None
        if not self.roc_auc_by_class:
            return "no predicted probabilities were scored"
        class_counts = self.confusion.sum(axis=1)
        if np.count_nonzero(class_counts) == 1:
            return "all rows have the same class"
        code = self.target.positive_code
        return f"no row has the class {self.target.names[int(class_counts.argmin()) if code is None else code]!r}"

    @property
    def score(self) -> float:
        """Accuracy or R², as scikit-learn's `score` returns."""
        score = self.r2 if self.accuracy is None else self.accuracy
        return math.nan if score is None else score

    @property
    def precision(self) -> dict[Label, float] | None:
        """Precision by class label."""
        return None if self.confusion is None else self._divide_true_positives(self.confusion.sum(axis=0))

    @property
    def recall(self) -> dict[Label, float] | None:
        """Recall by class label."""
        return None if self.confusion is None else self._divide_true_positives(self.confusion.sum(axis=1))

    @property
    def f1(self) -> dict[Label, float] | None:
        """F1 score by class label."""
        if self.confusion is None:
            return None
        return self._divide_true_positives((self.confusion.sum(axis=0) + self.confusion.sum(axis=1)) / 2)

    def with_positive_code(self, positive_code: int | None) -> "Scores":
        """Return a copy whose ranking metrics, and those of its baseline, refer to the class `positive_code`."""
        baseline = self.baseline and self.baseline.with_positive_code(positive_code)
        return replace(self, target=replace(self.target, positive_code=positive_code), baseline=baseline)

    def _select_class_metric(self, metric_by_class: tuple[float | None, ...]) -> float | None:
        if metric_by_class and self.target.positive_code is not None:
            return metric_by_class[self.target.positive_code]
        values = [value for value in metric_by_class if value is not None]
        return float(np.mean(values)) if values and len(values) == len(metric_by_class) else None

    def _divide_true_positives(self, denominators: IntArray | FloatArray) -> dict[Label, float]:
        """Divide each class's true positives by its entry of `denominators`. A zero denominator gives 0."""
        assert self.confusion is not None
        ratios = self.confusion.diagonal() / np.where(denominators > 0, denominators, 1)
        return dict(zip(self.target.classes or (), ratios.tolist()))
