"""The positive class, its rates and intervals, and the metrics of probabilities agree with scikit-learn and SciPy."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import treeviz
from treeviz.cli.main import main

METRIC_NAMES = ("roc_auc", "average_precision", "log_loss", "brier_score", "balanced_accuracy")


def make_samples(seed=0, n_classes=2):
    """Return imbalanced training and test samples. Class 0 is the most frequent."""
    weights = [0.7, *[0.3 / (n_classes - 1)] * (n_classes - 1)]
    X, y = make_classification(600, 6, n_informative=4, n_classes=n_classes, weights=weights, random_state=seed)
    X = pd.DataFrame(X).add_prefix("x")
    return X[:400], y[:400], X[400:], y[400:]


def get_metrics(scores):
    return [getattr(scores, name) for name in METRIC_NAMES]


def compute_expected_metrics(model, X, y, positive_codes):
    probabilities = model.predict_proba(X)
    one_hot = np.eye(probabilities.shape[1])[y]
    brier_scores = [metrics.brier_score_loss(*columns) for columns in zip(one_hot.T, probabilities.T)]
    return pytest.approx(
        [
            np.mean([metrics.roc_auc_score(y == code, probabilities[:, code]) for code in positive_codes]),
            np.mean([metrics.average_precision_score(y == code, probabilities[:, code]) for code in positive_codes]),
            metrics.log_loss(y, probabilities),
            brier_scores[1] if len(brier_scores) == 2 else sum(brier_scores),
            metrics.balanced_accuracy_score(y, model.predict(X)),
        ]
    )


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(max_depth=3, random_state=0),
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(4, max_depth=3, random_state=0),
        GradientBoostingClassifier(n_estimators=5, random_state=0),
    ],
)
@pytest.mark.parametrize(
    ("n_classes", "pos_label", "positive_codes"), [(2, None, [1]), (2, 0, [0]), (3, None, [0, 1, 2]), (3, 2, [2])]
)
def test_metrics_equal_those_of_scikit_learn(estimator, n_classes, pos_label, positive_codes):
    X, y, X_test, y_test = make_samples(n_classes, n_classes)
    evaluation = treeviz.evaluate(estimator.fit(X, y), X_test, y_test, pos_label=pos_label)
    assert get_metrics(evaluation) == compute_expected_metrics(estimator, X_test, y_test, positive_codes)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_stored_metrics_follow_saving_pruning_and_pos_label(class_weight):
    X, y, X_test, y_test = make_samples()
    tree = treeviz.fit(X, y, max_depth=4, class_weight=class_weight, test=(X_test, y_test))
    expected_baseline = compute_expected_metrics(DummyClassifier().fit(X, y), X_test, y_test, [1])
    for model in (tree, treeviz.load(treeviz.to_json(tree)), treeviz.prune(tree, ccp_alpha=0.02)):
        evaluation = treeviz.evaluate(model)
        assert get_metrics(evaluation.training) == compute_expected_metrics(model, X, y, [1])
        assert get_metrics(evaluation.test) == compute_expected_metrics(model, X_test, y_test, [1])
        assert get_metrics(evaluation.baseline) == expected_baseline
    assert get_metrics(treeviz.evaluate(tree, pos_label=0)) == compute_expected_metrics(tree, X_test, y_test, [0])


def test_cross_validated_baseline_has_no_skill():
    X, y, *_ = make_samples()
    evaluation = treeviz.evaluate(treeviz.fit(X, y, max_depth=3, cv=7))
    assert evaluation.cv.roc_auc > 0.7
    assert evaluation.cv.baseline.roc_auc == pytest.approx(0.5, abs=0.02)


def test_metrics_of_a_tree_in_a_database():
    X, y, X_test, y_test = make_samples()
    tree = treeviz.fit(X, y, max_depth=3)
    evaluation = treeviz.evaluate(tree, duckdb.connect().from_df(X_test.assign(label=y_test)), "label")
    assert get_metrics(evaluation) == compute_expected_metrics(tree, X_test, y_test, [1])


def test_undefined_metric_is_none_with_a_reason():
    X, y, X_test, y_test = make_samples()
    evaluation = treeviz.evaluate(treeviz.fit(X, y, max_depth=2), X_test[y_test == 0], y_test[y_test == 0])
    assert evaluation.roc_auc is None
    assert evaluation.average_precision is None
    assert "undefined: all rows have the same class" in str(evaluation)


@pytest.mark.parametrize(
    ("frequent_label", "rare_label", "expected"),
    [(1, 0, 1), (1, -1, 1), (True, False, True), ("Yes", "No", "Yes"), ("good", "bad", "bad"), ("a", "b", "b")],
)
def test_default_positive_class(frequent_label, rare_label, expected):
    X, codes, *_ = make_samples()
    y = np.array([frequent_label, rare_label])[codes]
    tree = treeviz.fit(X, y, max_depth=1, class_weight="balanced")
    assert tree.pos_label == expected
    assert treeviz.load(treeviz.to_json(tree)).pos_label == expected
    assert treeviz.load(GradientBoostingClassifier(n_estimators=2).fit(X, y)).pos_label == expected


def test_pos_label_is_stored_and_validated():
    assert treeviz.fit("sklearn:iris", "target", max_depth=1).pos_label is None
    tree = treeviz.fit("sklearn:iris", "target", max_depth=1, pos_label="virginica")
    assert treeviz.load(treeviz.to_json(tree)).pos_label == "virginica"
    with pytest.raises(treeviz.TreevizError, match=r"pos_label='rose' is not a class.*setosa.*versicolor.*virginica"):
        treeviz.load(tree, pos_label="rose")
    with pytest.raises(treeviz.TreevizError, match="regression target has no classes"):
        treeviz.fit("sklearn:diabetes", "target", pos_label=1)


def test_pos_label_on_the_command_line(working_directory):
    runner = CliRunner()
    runner.invoke(main, "fit sklearn:iris --target target --max-depth 2 --pos-label virginica -o tree.json")
    assert "ROC AUC (virginica)" in runner.invoke(main, "evaluate tree.json").stdout
    assert "ROC AUC (setosa)" in runner.invoke(main, "evaluate tree.json --pos-label setosa").stdout
    rules = runner.invoke(main, "rules tree.json --pos-label setosa --sort positive_rate --format csv").stdout
    assert rules.splitlines()[1].split(",")[2] == "setosa"


@pytest.mark.parametrize("seed", range(3))
def test_leaf_rates_and_intervals_equal_those_of_scipy(seed):
    X, y, *_ = make_samples(seed)
    estimator = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y)
    leaves = estimator.apply(X)
    for record in treeviz.rule_table(estimator):
        leaf_y = y[leaves == record["leaf"]]
        interval = binomtest(leaf_y.sum(), len(leaf_y)).proportion_ci(method="wilson")
        names = ("positive_count", "positive_rate", "positive_lift", "ci_lower", "ci_upper")
        expected = [leaf_y.sum(), leaf_y.mean(), leaf_y.mean() / y.mean(), interval.low, interval.high]
        assert [record[name] for name in names] == pytest.approx(expected)
