"""scikit-learn's ensembles, compared with their own predictions and their members' leaves."""

import pickle

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.models import (
    TASKS,
    assert_same_predictions_as,
    assert_tree_file_round_trip,
    make_boundary_samples,
    make_customers,
    make_estimator,
    select_numeric_columns,
    to_categorical_dtypes,
)

import treeviz

EARLY_STOPPING_PARAMS = {"n_iter_no_change": 2, "learning_rate": 0.7}
PARAMS_BY_CLASS_PREFIX = {
    "RandomForest": {"n_estimators": 6},
    "ExtraTrees": {"n_estimators": 6, "max_depth": 6},
    "GradientBoosting": {"n_estimators": 40, **EARLY_STOPPING_PARAMS},
    "HistGradientBoosting": {"max_iter": 40, "early_stopping": True, **EARLY_STOPPING_PARAMS},
    "AdaBoost": {"n_estimators": 9},
    "Bagging": {"n_estimators": 6, "max_features": 2, "max_samples": 0.3},
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("class_prefix", PARAMS_BY_CLASS_PREFIX)
def test_predictions_leaves_and_importances_match(class_prefix, task):
    accepts_missing = class_prefix not in ("GradientBoosting", "AdaBoost")
    X, y = make_customers(task, with_missing=accepts_missing)
    X = select_numeric_columns(X)
    if task != "regression":
        y = y.map({0: "low", 1: "mid", 2: "high"})
    model = make_estimator(ensemble, class_prefix, task, random_state=0, **PARAMS_BY_CLASS_PREFIX[class_prefix])
    forest = treeviz.load(model.fit(X, y))
    samples = make_boundary_samples(forest, X, with_missing=accepts_missing)
    assert_same_predictions_as(forest, model, samples)
    assert_tree_file_round_trip(forest, samples)
    if class_prefix == "HistGradientBoosting":
        assert model.n_iter_ < model.max_iter
        assert len(forest) == model.n_iter_ * model.n_trees_per_iteration_
        return
    members = np.ravel(model.estimators_) if class_prefix == "GradientBoosting" else model.estimators_
    feature_subsets = getattr(model, "estimators_features_", [slice(None)] * len(members))
    expected_leaves = [member.apply(samples.to_numpy()[:, subset]) for member, subset in zip(members, feature_subsets)]
    np.testing.assert_array_equal(forest.apply(samples), np.transpose(expected_leaves))
    if hasattr(model, "feature_importances_"):
        importance = treeviz.evaluate(forest, X, y).importance
        np.testing.assert_allclose([importance[name] for name in X], model.feature_importances_, atol=1e-9)


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (ensemble.GradientBoostingClassifier(n_estimators=5, loss="exponential"), "binary"),
        (ensemble.GradientBoostingClassifier(n_estimators=5, init="zero", subsample=0.5), "multiclass"),
        (ensemble.GradientBoostingRegressor(n_estimators=5, loss="quantile"), "regression"),
        (ensemble.HistGradientBoostingRegressor(max_iter=5, loss="poisson"), "regression"),
        (ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=5), "multiclass"),
        (ensemble.BaggingClassifier(n_estimators=9, max_samples=4), "multiclass"),
        (ensemble.BaggingRegressor(DecisionTreeRegressor(max_depth=3), bootstrap_features=True), "regression"),
        (ensemble.IsolationForest(n_estimators=20, contamination=10 / 399), "binary"),
        (ensemble.IsolationForest(n_estimators=20, max_features=2), "binary"),
    ],
)
@pytest.mark.filterwarnings("ignore:Using the fractional value")
def test_predictions_match_with_non_default_losses_and_sampling(model, task):
    X, y = make_customers(task, with_missing=False)
    X = select_numeric_columns(X)
    forest = treeviz.load(model.set_params(random_state=0).fit(X, y))
    samples = make_boundary_samples(forest, X, with_missing=False)
    assert_same_predictions_as(forest, model, samples)
    assert_tree_file_round_trip(forest, samples)


@pytest.mark.parametrize("task", TASKS)
def test_predictions_match_with_native_categorical_features(task):
    X, y = make_customers(task)
    models = [make_estimator(ensemble, "HistGradientBoosting", task, max_iter=8, min_samples_leaf=5)]
    if "categorical_features" in ensemble.ExtraTreesRegressor().get_params():
        params = {"n_estimators": 4, "max_depth": 5, "categorical_features": "from_dtype"}
        models.append(make_estimator(ensemble, "ExtraTrees", task, **params))
    for model in models:
        forest = treeviz.load(model.set_params(random_state=0).fit(to_categorical_dtypes(X), y))
        assert_same_predictions_as(forest, model, to_categorical_dtypes(make_boundary_samples(forest, X)))
        assert "colour is " in treeviz.to_rules(forest)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_predictions_match_with_multiple_targets(task):
    X, y = make_customers(task)
    X = select_numeric_columns(X)
    model = make_estimator(ensemble, "RandomForest", task, n_estimators=4, random_state=0)
    model.fit(X, np.column_stack([y, y > y.median()]))
    np.testing.assert_allclose(treeviz.load(model).predict(X), model.predict(X))
    assert treeviz.explain(model, X.iloc[0]).prediction == pytest.approx(tuple(model.predict(X[:1])[0]))


def test_forest_is_a_sequence_that_converts_trees_lazily():
    X, y = make_customers()
    X = select_numeric_columns(X)
    forest = treeviz.load(ensemble.RandomForestClassifier(7, max_depth=2).fit(X, y))
    assert len(forest) == 7
    assert forest[-1].metadata.membership.index == 6
    assert len(forest[2:4]) == 2
    assert sorted(forest.tree_cache) == [2, 3, 6]
    assert [tree.metadata.membership.index for tree in forest] == list(range(7))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(forest)).predict_proba(X), forest.predict_proba(X))
    assert forest.predict(X[:0]).shape == (0,)
    for invalid_index in (7, "a", True):
        with pytest.raises(treeviz.TreevizError, match="indices run from 0 to 6"):
            treeviz.to_svg(forest, tree=invalid_index)


@pytest.mark.parametrize(
    ("model", "expected_message"),
    [
        (ensemble.BaggingClassifier(KNeighborsClassifier(), 2), "KNeighborsClassifier members"),
        (ensemble.GradientBoostingRegressor(init=LinearRegression(), n_estimators=2), "init=LinearRegression"),
        (ensemble.RandomTreesEmbedding(2), "an embedding instead of predictions"),
        (ensemble.VotingClassifier([("a", DecisionTreeClassifier())]), "a model of type VotingClassifier"),
    ],
)
def test_unsupported_ensemble_raises_and_suggests_a_surrogate(model, expected_message):
    X, y = make_customers(with_missing=False)
    model.fit(select_numeric_columns(X), y)
    with pytest.raises(treeviz.TreevizError, match=f"{expected_message}.*surrogate"):
        treeviz.load(model)
