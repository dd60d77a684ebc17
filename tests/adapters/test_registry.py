"""Adapter selection, and the errors for models that cannot be converted."""

import catboost
import lightgbm
import pytest
import xgboost
import ydf
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.models import CATBOOST_OPTIONS, TEXT_COLUMNS, make_customers, select_numeric_columns

import treeviz
from treeviz.exceptions import UnsupportedModelError, use_command_line_spelling

ydf.verbose(0)
X, y = make_customers(with_missing=False)
X_NUMERIC = select_numeric_columns(X)


def fit_linear_xgboost():
    return xgboost.XGBRegressor(booster="gblinear", n_estimators=2).fit(X_NUMERIC, y)


def fit_lightgbm_with_linear_leaves():
    return lightgbm.LGBMRegressor(n_estimators=2, linear_tree=True, verbose=-1).fit(X_NUMERIC, y)


def fit_catboost_with_target_statistics():
    return catboost.CatBoostClassifier(20, cat_features=TEXT_COLUMNS, **CATBOOST_OPTIONS).fit(X, y)


def fit_catboost_with_one_hot_splits():
    return catboost.CatBoostClassifier(20, cat_features=TEXT_COLUMNS, one_hot_max_size=9, **CATBOOST_OPTIONS).fit(X, y)


def fit_oblique_ydf():
    return ydf.RandomForestLearner(label="y", num_trees=2, split_axis="SPARSE_OBLIQUE").train(X_NUMERIC.assign(y=y))


@pytest.mark.parametrize(
    ("fit_model", "samples", "expected_message"),
    [
        (fit_linear_xgboost, X_NUMERIC, "gblinear"),
        (fit_lightgbm_with_linear_leaves, X_NUMERIC, "linear models in the leaves"),
        (fit_catboost_with_target_statistics, X, "target statistics"),
        (fit_catboost_with_one_hot_splits, X, "hashes"),
        (fit_oblique_ydf, X_NUMERIC, "oblique splits"),
    ],
)
def test_unsupported_model_raises_but_has_a_surrogate(fit_model, samples, expected_message):
    model = fit_model()
    with pytest.raises(treeviz.TreevizError, match=expected_message):
        treeviz.load(model)
    assert treeviz.surrogate(model, samples).n_nodes > 1


@pytest.mark.parametrize(
    "estimator_class",
    [
        DecisionTreeClassifier,
        RandomForestClassifier,
        xgboost.XGBRegressor,
        lightgbm.LGBMRegressor,
        catboost.CatBoostRegressor,
        treeviz.CartClassifier,
    ],
)
def test_unfitted_estimator_raises(estimator_class):
    with pytest.raises(treeviz.TreevizError, match=r"not fitted\. Call its fit"):
        treeviz.to_svg(estimator_class())


@pytest.mark.parametrize("model", [LinearRegression(), None])
def test_error_names_an_unknown_model_type(model):
    with pytest.raises(UnsupportedModelError, match=f"cannot convert a model of type {type(model).__name__}"):
        treeviz.to_svg(model)


def test_error_names_the_wrapped_estimator_of_a_meta_estimator():
    model = TransformedTargetRegressor(DecisionTreeRegressor(max_depth=1)).fit(X_NUMERIC, y)
    with pytest.raises(UnsupportedModelError, match=r"Pass model\.regressor_ .* treeviz\.surrogate\(model, X\)"):
        treeviz.load(model)
    with use_command_line_spelling(), pytest.raises(UnsupportedModelError, match="treeviz surrogate MODEL DATA"):
        treeviz.load(model)
    assert treeviz.load(model.regressor_).n_nodes == 3
