"""The exports of third-party models, run in real engines and compared with the source library."""

from functools import cache
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    HistGradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.engines import run_javascript_module, run_python_export
from support.exports import assert_predictions_equal, predict_in_sql
from support.models import make_boundary_samples, make_customers, select_numeric_columns, to_categorical_dtypes

import treeviz

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown categ", "ignore:Constructing a Categorical")


def add_preprocessing(estimator, sparse_threshold=0.0):
    """Return a pipeline that imputes, scales, bins and one-hot encodes the customer table for `estimator`."""
    numeric_steps = make_pipeline(SimpleImputer(strategy="median"), make_union(StandardScaler(), KBinsDiscretizer(4)))
    transformer = make_column_transformer(
        (numeric_steps, ["income", "visits"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour", "size"]),
        remainder="passthrough",
        sparse_threshold=sparse_threshold,
    )
    return make_pipeline(transformer, estimator)


# Each entry has the estimator, its task, and the function that converts the customer table to its input.
ESTIMATORS = {
    "tree": (DecisionTreeClassifier(random_state=0), "multiclass", select_numeric_columns),
    "regression tree": (
        add_preprocessing(DecisionTreeRegressor(max_depth=7, random_state=0)),
        "regression",
        pd.DataFrame,
    ),
    "forest": (add_preprocessing(RandomForestClassifier(4, max_depth=5, random_state=0)), "multiclass", pd.DataFrame),
    "sparse xgboost": (
        add_preprocessing(xgboost.XGBClassifier(n_estimators=5, max_depth=4), sparse_threshold=1.0),
        "binary",
        pd.DataFrame,
    ),
    "lightgbm": (
        lightgbm.LGBMClassifier(n_estimators=3, min_data_per_group=5, verbose=-1),
        "multiclass",
        to_categorical_dtypes,
    ),
    "poisson": (HistGradientBoostingRegressor(loss="poisson", max_iter=3), "regression", to_categorical_dtypes),
    "votes": (add_preprocessing(AdaBoostClassifier(n_estimators=5, random_state=0)), "multiclass", pd.DataFrame),
    "median": (add_preprocessing(AdaBoostRegressor(n_estimators=5, random_state=0)), "regression", pd.DataFrame),
    "isolation": (IsolationForest(n_estimators=5, max_samples=32, random_state=0), "binary", select_numeric_columns),
}


class LibraryCase(NamedTuple):
    """A converted model, boundary samples, and the source library's outputs for them."""

    model: Any
    rows: pd.DataFrame
    predictions: np.ndarray
    probabilities: np.ndarray | None


@cache
def build_library_case(name):
    estimator, task, prepare_input = ESTIMATORS[name]
    X, y = make_customers(task)
    X = X[list(prepare_input(X))]
    if task == "multiclass":
        y = y.map({0: "low", 1: "it's mid", 2: "high"})
    estimator.fit(prepare_input(X), y)
    model = treeviz.load(estimator, X if name == "lightgbm" else None)
    rows = make_boundary_samples(model, X)
    if name in ("votes", "median"):
        # AdaBoost rejects NaN, and the pipeline does not impute this column.
        rows = rows.fillna({"mean rate": 0})
    probabilities = estimator.predict_proba(prepare_input(rows)) if hasattr(estimator, "predict_proba") else None
    return LibraryCase(model, rows, estimator.predict(prepare_input(rows)), probabilities)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_sql_matches_the_library(name, engine):
    model, rows, predictions, probabilities = build_library_case(name)
    query = treeviz.to_sql(model, "t", engine.dialect, probabilities=probabilities is not None, leaf=True)
    for keep_nan in (False, True):
        result = engine.create_table(rows, keep_nan).execute_query(query)
        assert list(result)[: rows.shape[1] + 2] == [*rows, "row_index", "prediction"]
        assert_predictions_equal(result.prediction, predictions)
        np.testing.assert_array_equal(result.filter(regex="^leaf"), model.apply(rows).reshape(len(rows), -1))
        if probabilities is not None:
            assert_predictions_equal(result.filter(like="probability"), probabilities)
    expression = treeviz.to_sql(model, dialect=engine.dialect, expression=True)
    assert_predictions_equal(
        engine.execute_query(f"SELECT row_index, {expression} AS result FROM t").result, predictions
    )


@pytest.mark.parametrize("name", ESTIMATORS)
def test_programs_match_the_library(name, node, tmp_path):
    model, rows, predictions, probabilities = build_library_case(name)
    python_source = treeviz.to_python(model)
    javascript_source = treeviz.to_javascript(model)
    assert_predictions_equal(run_python_export(python_source, rows), predictions)
    assert_predictions_equal(run_javascript_module(node, javascript_source, rows, tmp_path), predictions)
    if probabilities is not None:
        assert_predictions_equal(run_python_export(python_source, rows, "predict_proba"), probabilities)
        javascript_probabilities = run_javascript_module(node, javascript_source, rows, tmp_path, "predictProba")
        assert_predictions_equal(javascript_probabilities, probabilities)


def test_where_clause_selects_the_rows_of_each_leaf(engine):
    X, y = make_customers()
    tree = treeviz.load(add_preprocessing(DecisionTreeClassifier(max_leaf_nodes=12, random_state=0)).fit(X, y))
    rows = make_boundary_samples(tree, X)
    engine.create_table(rows)
    for leaf_id in tree.topology.ids[tree.topology.n_children == 0].tolist():
        selected_rows = engine.execute_query(treeviz.to_sql(tree, dialect=engine.dialect, where=leaf_id))
        assert selected_rows.row_index.tolist() == np.flatnonzero(tree.apply(rows) == leaf_id).tolist()


def test_sql_sums_over_a_thousand_trees(engine):
    X, y = make_customers()
    X = select_numeric_columns(X)
    estimator = xgboost.XGBRegressor(n_estimators=1100, max_depth=1, n_jobs=1).fit(X, y)
    np.testing.assert_allclose(predict_in_sql(engine, estimator, X), estimator.predict(X), atol=1e-5)


@pytest.mark.parametrize("export_model", [treeviz.to_sql, treeviz.to_python, treeviz.to_javascript])
def test_undecoded_pipeline_step_is_rejected(export_model):
    X, y = make_customers(with_missing=False)
    pipeline = make_pipeline(PCA(2), DecisionTreeClassifier(max_depth=1)).fit(select_numeric_columns(X), y)
    with pytest.raises(treeviz.TreevizError, match="the pipeline step PCA"):
        export_model(pipeline)
