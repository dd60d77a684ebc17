"""The comparison of a converted model with its source model."""

from dataclasses import replace

import catboost
import numpy as np
import pytest
import ydf
from lightgbm import LGBMRegressor
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.models import CATBOOST_OPTIONS, make_customers, make_weighted_regression, select_numeric_columns
from xgboost import XGBRegressor

import treeviz
from treeviz.adapters.verification import comparison
from treeviz.tree.ensemble import Forest

ydf.verbose(0)
X, y = make_customers("regression", with_missing=False)
X = select_numeric_columns(X)
CATBOOST_PARAMS = {"iterations": 5, "depth": 4, **CATBOOST_OPTIONS}
ENSEMBLES = [
    ensemble.RandomForestRegressor(5, max_depth=3),
    ensemble.GradientBoostingRegressor(n_estimators=5),
    ensemble.HistGradientBoostingRegressor(max_iter=5),
    ensemble.AdaBoostRegressor(n_estimators=5),
    ensemble.BaggingRegressor(n_estimators=5, max_features=2),
    XGBRegressor(n_estimators=5, n_jobs=1),
    LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1),
    make_pipeline(StandardScaler(), XGBRegressor(n_estimators=5, n_jobs=1)),
]


def get_class_name(model):
    return type(model).__name__


class ClippedForest(ensemble.RandomForestRegressor):
    def predict(self, X):
        return super().predict(X).clip(max=8)


class SmoothedTree(DecisionTreeClassifier):
    def predict_proba(self, X):
        return 0.8 * super().predict_proba(X) + 0.1


class DelegatingTree(DecisionTreeRegressor):
    def predict(self, X):
        return super().predict(X)


@pytest.mark.parametrize("samples", [None, X], ids=["generated", "given"])
@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("estimator", [ClippedForest(3, max_depth=3), SmoothedTree(max_depth=3)])
def test_subclass_that_changes_predictions_is_rejected(estimator, in_pipeline, samples):
    model = make_pipeline(StandardScaler(), estimator) if in_pipeline else estimator
    model.fit(X, np.where(y > 8, 10, 0))
    origin = "generated" if samples is None else "given"
    with pytest.raises(treeviz.TreevizError, match=rf"this {type(model).__name__}: for the {origin} sample {{income="):
        treeviz.load(model, samples)


def add_prediction_offset(model):
    """Change the class of `model` to a subclass whose predictions differ from those of its trees."""
    base_class = type(model)
    model.__class__ = type("Offset", (base_class,), {"predict": lambda self, X: base_class.predict(self, X) + 1})
    return model


@pytest.mark.parametrize(
    "fit_model",
    [
        lambda X, y: catboost.CatBoost(CATBOOST_PARAMS | {"loss_function": "MultiClass"}).fit(
            X, np.digitize(y, [1.5, 2.5])
        ),
        lambda X, y: catboost.CatBoostRegressor(loss_function="Poisson", **CATBOOST_PARAMS).fit(X, y),
        lambda X, y: ydf.CartLearner(label="y", task=ydf.Task.REGRESSION).train(X.assign(y=y)),
    ],
    ids=["CatBoost", "CatBoostRegressor", "YDF"],
)
def test_catboost_or_ydf_subclass_that_changes_predictions_is_rejected(fit_model):
    X, y, _ = make_weighted_regression()
    model = fit_model(X, y)
    assert len(treeviz.load(model).predict(X)) == len(X)
    with pytest.raises(treeviz.TreevizError, match="cannot reproduce this Offset"):
        treeviz.load(add_prediction_offset(model))


def test_subclass_that_keeps_predictions_loads():
    model = DelegatingTree(max_depth=3).fit(X, y)
    np.testing.assert_array_equal(treeviz.load(model).predict(X), model.predict(X))


@pytest.mark.parametrize("samples", [None, X], ids=["generated", "given"])
@pytest.mark.parametrize("model", [DecisionTreeRegressor(max_depth=3), *ENSEMBLES], ids=get_class_name)
def test_adapter_fault_is_detected(model, samples, monkeypatch):
    def shift_thresholds(tree):
        return replace(tree, splits=replace(tree.splits, threshold=tree.splits.threshold * 1.2))

    def verify_wrong_conversion(model, converted, table):
        def build_shifted_trees(indices):
            return list(map(shift_thresholds, converted.build_trees(indices)))

        if isinstance(converted, Forest):
            return verify_conversion(model, replace(converted, build_trees=build_shifted_trees), table)
        return verify_conversion(model, shift_thresholds(converted), table)

    verify_conversion = comparison.verify_conversion
    monkeypatch.setattr(comparison, "verify_conversion", verify_wrong_conversion)
    model.fit(X, y)
    with pytest.raises(treeviz.TreevizError, match="cannot reproduce"):
        treeviz.load(model, samples).predict(X)
    if model in ENSEMBLES and samples is None:
        with pytest.raises(treeviz.TreevizError, match="in tree 2"):
            treeviz.load(model, samples)[2]


@pytest.mark.parametrize("model", ENSEMBLES, ids=get_class_name)
def test_one_tree_of_an_ensemble_is_converted_alone(model, monkeypatch):
    constructed_trees = []
    validate_tree = treeviz.Tree.__post_init__

    def record_construction(tree):
        validate_tree(tree)
        constructed_trees.append(tree)

    monkeypatch.setattr(treeviz.Tree, "__post_init__", record_construction)
    forest = treeviz.load(model.fit(X, y))
    forest[3]
    count_after_one_tree = len(constructed_trees)
    assert len(forest.trees) == 5
    assert 0 < count_after_one_tree <= len(constructed_trees) / 3


@pytest.mark.parametrize("model", ENSEMBLES, ids=get_class_name)
def test_refitting_after_load_leaves_the_loaded_model_unchanged(model):
    expected = model.fit(X, y).predict(X)
    forest = treeviz.load(model)
    model.fit(X, -y)
    np.testing.assert_allclose(forest.predict(X), expected, rtol=1e-5)


@pytest.mark.parametrize(
    "wrap_model", [lambda model: model, FrozenEstimator, lambda model: make_pipeline(FrozenEstimator(model))]
)
def test_large_random_forest_is_left_unchanged(wrap_model):
    model = ensemble.RandomForestRegressor(60, max_depth=2).fit(X, y)
    expected = model.predict(X)
    np.testing.assert_allclose(treeviz.load(wrap_model(model)).predict(X), expected)
    assert len(model.estimators_) == 60
