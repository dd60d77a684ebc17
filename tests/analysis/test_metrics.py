"""Scores and feature importances, compared with scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_diabetes, load_wine, make_classification
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz
from treeviz.analysis.importance import has_impurity_importances


def test_classification_scores_match_sklearn():
    X, y = make_classification(600, n_informative=5, n_classes=6, random_state=0)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X_train, y_train)
    baseline_model = DummyClassifier().fit(X_train, y_train)
    evaluation = treeviz.evaluate(model, X_test, y_test)
    for scores, estimator in ((evaluation, model), (evaluation.baseline, baseline_model)):
        predictions = estimator.predict(X_test)
        assert scores.accuracy == metrics.accuracy_score(y_test, predictions)
        np.testing.assert_array_equal(scores.confusion, metrics.confusion_matrix(y_test, predictions))
        expected = metrics.precision_recall_fscore_support(y_test, predictions, average=None, zero_division=0)[:3]
        actual = [list(by_class.values()) for by_class in (scores.precision, scores.recall, scores.f1)]
        np.testing.assert_allclose(actual, expected)
    np.testing.assert_allclose([evaluation.importance[f"x{index}"] for index in range(20)], model.feature_importances_)


def test_regression_scores_match_sklearn():
    X_train, X_test, y_train, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X_train, y_train)
    baseline_model = DummyRegressor().fit(X_train, y_train)
    evaluation = treeviz.evaluate(model, X_test, y_test)
    for scores, estimator in ((evaluation, model), (evaluation.baseline, baseline_model)):
        predictions = estimator.predict(X_test)
        assert scores.r2 == pytest.approx(metrics.r2_score(y_test, predictions))
        assert scores.rmse == pytest.approx(metrics.root_mean_squared_error(y_test, predictions))
        assert scores.mae == pytest.approx(metrics.mean_absolute_error(y_test, predictions))


def test_scores_on_the_training_set_are_labeled():
    X, y = load_wine(return_X_y=True)
    model = DecisionTreeClassifier(max_depth=2).fit(X, y)
    evaluation = treeviz.evaluate(model, X, y)
    assert evaluation.kind == "training"
    assert "On 178 training rows" in str(evaluation)
    assert treeviz.evaluate(model, X[::2], y[::2]).kind == "given"


def test_samples_passed_to_load_are_scored():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(max_depth=3).fit(X[:300], y[:300])
    evaluation = treeviz.evaluate(treeviz.load(model, X[:300], y[:300], test=(X[300:], y[300:])))
    assert evaluation.training.r2 == pytest.approx(model.score(X[:300], y[:300]))
    assert evaluation.r2 == pytest.approx(model.score(X[300:], y[300:]))
    reference_evaluation = treeviz.evaluate(treeviz.load(model, X[100:], y[100:]))
    assert reference_evaluation.kind == "given"
    assert reference_evaluation.r2 == pytest.approx(model.score(X[100:], y[100:]))


def test_model_without_samples_has_no_scores():
    tree = treeviz.load(DecisionTreeRegressor().fit(*load_diabetes(return_X_y=True)))
    with pytest.raises(treeviz.TreevizError, match="no stored scores"):
        treeviz.evaluate(tree)


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (DecisionTreeRegressor(max_depth=2), True),
        (RandomForestRegressor(n_estimators=2, max_depth=2), True),
        (HistGradientBoostingRegressor(max_iter=2), False),
    ],
)
def test_impurity_importances_are_distinguished_from_gains(estimator, expected):
    model = treeviz.load(estimator.fit(*load_diabetes(return_X_y=True)))
    assert has_impurity_importances(model) is expected
    assert has_impurity_importances(treeviz.load(treeviz.to_json(model))) is expected
