"""XGBoost models and files, compared with XGBoost's own leaves and predictions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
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

FILES_DIRECTORY = Path(__file__).parents[1] / "files"


def fit_with_early_stopping(task):
    X, y = make_customers(task)
    params = {"max_depth": 4, "learning_rate": 0.9, "early_stopping_rounds": 2, "enable_categorical": True, "n_jobs": 1}
    model = make_estimator(xgboost, "XGB", task, **params)
    model.fit(to_categorical_dtypes(X), y, eval_set=make_eval_set(task, to_categorical_dtypes), verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    # XGBoost rejects a dataframe that has an unseen category.
    samples = to_categorical_dtypes(make_boundary_samples(treeviz.load(model, X), X, with_unseen=False))
    return model, X, y, samples


@pytest.mark.parametrize("task", TASKS)
def test_estimator_and_its_files_stop_at_the_best_iteration(task, tmp_path):
    model, X, _, samples = fit_with_early_stopping(task)
    model.save_model(tmp_path / "model.json")
    model.save_model(tmp_path / "model.ubj")
    for source in (model, tmp_path / "model.json", tmp_path / "model.ubj"):
        forest = treeviz.load(source, X)
        np.testing.assert_array_equal(forest.apply(samples), model.apply(samples))
        assert_same_predictions_as(forest, model, samples, 1e-5)
    assert_tree_file_round_trip(treeviz.load(model, X), samples)


@pytest.mark.parametrize("task", TASKS)
def test_booster_leaves_contributions_and_importances_cover_all_rounds(task):
    model, X, y, samples = fit_with_early_stopping(task)
    booster = model.get_booster()
    forest = treeviz.load(booster, X)
    matrix = xgboost.DMatrix(samples, enable_categorical=True)
    np.testing.assert_array_equal(forest.apply(samples), booster.predict(matrix, pred_leaf=True))
    np.testing.assert_array_equal(treeviz.load(booster, X, tree=4).apply(samples), forest.apply(samples)[:, 4])

    expected_contributions = booster.predict(matrix, pred_contribs=True, approx_contribs=True)
    if task == "multiclass":
        expected_contributions = expected_contributions[np.arange(len(samples)), forest.predict(samples)]
    explanations = treeviz.explain_table(forest, samples)
    contributions = np.transpose([*(explanations[f"contribution_{name}"] for name in X), explanations["base"]])
    np.testing.assert_allclose(contributions, expected_contributions, atol=1e-4)

    gains = booster.get_score(importance_type="total_gain")
    expected_importance = {name: gain / sum(gains.values()) for name, gain in gains.items()}
    assert treeviz.evaluate(forest, X, y).importance == pytest.approx(expected_importance, rel=1e-4)


@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("regression", {"objective": "count:poisson"}),
        ("regression", {"objective": "reg:gamma", "tree_method": "exact", "gamma": 0.1}),
        ("regression", {"objective": "reg:quantileerror", "quantile_alpha": np.array([0.2, 0.8])}),
        ("regression", {"booster": "dart", "rate_drop": 0.5}),
        ("regression", {"missing": 0}),
        ("multiclass", {"multi_strategy": "multi_output_tree"}),
        ("multiclass", {"num_parallel_tree": 2, "subsample": 0.5}),
        ("binary", {"base_score": 0.2}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*dart")
def test_predictions_match_with_non_default_parameters(task, params):
    X, y = make_customers(task)
    X = select_numeric_columns(X)
    model = make_estimator(xgboost, "XGB", task, n_estimators=6, n_jobs=1, **params).fit(X, y)
    forest = treeviz.load(model)
    assert_same_predictions_as(forest, model, make_boundary_samples(forest, X), 1e-5)
    assert treeviz.to_text(model, tree=5, X=X) == treeviz.to_text(forest[5], X=X)


def test_non_ascii_categories_that_an_old_version_truncated_are_read_from_the_samples():
    X = pd.DataFrame({"c": pd.Categorical(["grün", "b", "zèbré", "red"] * 20)})
    model = xgboost.XGBRegressor(n_estimators=1, enable_categorical=True).fit(X, [0, 1, 2, 3] * 20)
    document = json.loads(model.get_booster().save_raw("json")) | {"version": [3, 2, 0]}
    truncated_encoding = {
        "offsets": [0, 1, 5, 8, 13],
        "values": [98, 103, 114, -61, -68, 110, 114, 101, 100, 122, -61, -88, 98],
    }
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"] = [truncated_encoding]
    assert_same_predictions_as(treeviz.load(json.dumps(document), X), model, X, 1e-6)
    with pytest.raises(treeviz.TreevizError, match="corrupts the categories of 'c'"):
        treeviz.load(json.dumps(document))


def test_model_fitted_on_category_codes_reads_only_codes():
    X, y = make_customers()
    X_codes = X.assign(colour=pd.factorize(X.colour)[0] + 1, size=pd.factorize(X["size"])[0]).to_numpy(float)
    model = xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, feature_types=list("qcqqc")).fit(X_codes, y)
    X_codes[::3, 1] = 40
    np.testing.assert_array_equal(treeviz.load(model).apply(X_codes), model.apply(X_codes))
    with pytest.raises(treeviz.TreevizError, match="only by its codes"):
        treeviz.load(model).predict(X)


def test_leaves_match_for_sparse_and_dense_input():
    X, y = make_customers()
    X_sparse = sparse.csr_array(select_numeric_columns(X).fillna(0).to_numpy())
    model = xgboost.XGBClassifier(n_estimators=8).fit(X_sparse, y)
    for samples in (X_sparse, X_sparse.toarray()):
        np.testing.assert_array_equal(treeviz.load(model).apply(samples), model.apply(samples))


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("1.7", [29.9788, 11.1314, 21.7489, 39.9404, 31.1097, 12.0951]),
        ("2.1", [30.2227, 11.1859, 21.9230, 39.8380, 31.1674, 11.9529]),
    ],
)
def test_file_of_an_old_version_reads_pandas_codes(version, expected):
    """The files and the expected predictions come from XGBoost 1.7.6 and 2.1.4."""
    tiers = pd.Categorical([30, 10, 20, 40, 30, 10], categories=[40, 30, 20, 10])
    X = pd.DataFrame({"tier": tiers, "x": [0.0, 1, 2] * 2})
    path = FILES_DIRECTORY / f"xgboost-{version}.json"
    np.testing.assert_allclose(treeviz.load(path).predict(X), expected, atol=1e-4)
    np.testing.assert_allclose(treeviz.load(path, X).predict(X.astype({"tier": int})), expected, atol=1e-4)
