"""LightGBM models and files, compared with LightGBM's own leaves and predictions."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from support.models import (
    TASKS,
    assert_same_predictions_as,
    assert_tree_file_round_trip,
    make_boundary_samples,
    make_customers,
    make_estimator,
    make_eval_set,
    select_numeric_columns,
    to_categorical_dtypes,
)

import treeviz

LIGHTGBM_OPTIONS = {"verbose": -1, "n_jobs": 1}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.filterwarnings("ignore:.*eval_set", "ignore:Constructing a Categorical")
def test_estimator_booster_and_file_stop_at_the_best_iteration(task, tmp_path):
    X, y = make_customers(task)
    model = make_estimator(lightgbm, "LGBM", task, learning_rate=0.9, min_data_per_group=5, **LIGHTGBM_OPTIONS)
    callbacks = [lightgbm.early_stopping(2, verbose=False)]
    model.fit(to_categorical_dtypes(X), y, eval_set=make_eval_set(task, to_categorical_dtypes), callbacks=callbacks)
    assert model.best_iteration_ < 100
    model.booster_.save_model(tmp_path / "model.txt")
    samples = to_categorical_dtypes(make_boundary_samples(treeviz.load(model), X))
    for source in (model, model.booster_, tmp_path / "model.txt"):
        forest = treeviz.load(source)
        np.testing.assert_array_equal(forest.apply(samples), model.predict(samples, pred_leaf=True))
        assert_same_predictions_as(forest, model, samples)
    assert_tree_file_round_trip(forest, samples)
    # Thresholds are displayed without LightGBM's rounding residue, and features under the names in X.
    assert "00000" not in treeviz.to_text(model, tree=1).split("mean_rate")[0]
    assert "mean rate" in treeviz.to_rules(model, X=X)


@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("regression", {"objective": "poisson"}),
        ("regression", {"reg_sqrt": True}),
        ("regression", {"zero_as_missing": True}),
        ("regression", {"use_missing": False}),
        ("regression", {"min_child_samples": 1000}),
        ("binary", {"sigmoid": 0.4}),
        ("binary", {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1}),
        ("multiclass", {"objective": "multiclassova"}),
        ("multiclass", {"boosting_type": "dart"}),
    ],
)
def test_predictions_match_with_non_default_parameters(task, params):
    X, y = make_customers(task)
    X = select_numeric_columns(X)
    model = make_estimator(lightgbm, "LGBM", task, n_estimators=6, **LIGHTGBM_OPTIONS, **params).fit(X, y)
    forest = treeviz.load(model)
    assert_same_predictions_as(forest, model, make_boundary_samples(forest, X))


@pytest.mark.filterwarnings("ignore:Constructing a Categorical")
def test_ordered_categories_are_matched_with_and_without_the_dataframe():
    X, y = make_customers()
    dtypes = {"colour": "category", "size": pd.CategoricalDtype(["S", "M", "L"], ordered=True)}
    model = lightgbm.LGBMClassifier(n_estimators=20, **LIGHTGBM_OPTIONS).fit(X.astype(dtypes), y)
    for forest in (treeviz.load(model), treeviz.load(model, X.astype(dtypes))):
        assert X.columns.get_loc("size") in forest.used_features
        assert_same_predictions_as(forest, model, make_boundary_samples(forest, X, with_unseen=False).astype(dtypes))


@pytest.mark.parametrize("end_marker", ["\nparameters:", "\npandas_categorical:"])
def test_file_without_a_trailer_loads(end_marker, tmp_path):
    X = np.array([[0.0, 1], [1, 1], [2, 1]] * 30)
    model = lightgbm.LGBMRegressor(n_estimators=4, learning_rate=1, **LIGHTGBM_OPTIONS).fit(X, [30, 10, 20] * 30)
    path = tmp_path / "model.txt"
    path.write_text(model.booster_.model_to_string().partition(end_marker)[0])
    np.testing.assert_allclose(treeviz.load(path).predict(X), lightgbm.Booster(model_file=path).predict(X))
