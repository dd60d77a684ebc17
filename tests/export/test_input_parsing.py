"""Exports and the HTML viewer parse unusual inputs as the source library does, and reject invalid ones."""

import subprocess
from functools import cache

import duckdb
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from support.engines import run_javascript_module, run_javascript_script, run_python_export
from support.exports import (
    assert_predictions_equal,
    assert_programs_predict,
    assert_sql_predicts,
    make_single_column_frame,
    predict_in_sql,
)

import treeviz

pytestmark = pytest.mark.filterwarnings("ignore:.*(unseen|unknown|not seen|training)")

TIMESTAMPS = pd.to_datetime(["2024-01-01", "2024-02-01 08:30:00", "2024-02-01 08:30:00.250"], format="ISO8601")
AGE_TREE = {"if": "age <= 30", "then": "a", "else": "b"}


# Each fit_* function returns a fitted estimator and the rows on which to compare it with its exports.
def fit_encoder(categories, other_values=(), dtype=None, imputer=None):
    """Fit a pipeline that predicts a different value for each of `categories`."""
    steps = [OneHotEncoder(handle_unknown="ignore", sparse_output=False), DecisionTreeRegressor(random_state=0)]
    if imputer:
        steps.insert(0, imputer)
    pipeline = make_pipeline(*steps).fit(make_single_column_frame(categories, dtype), np.arange(len(categories)) ** 2.0)
    return pipeline, make_single_column_frame([*categories, *other_values], dtype)


def fit_xgboost_sentinel(sentinel, dtype):
    X = make_single_column_frame([sentinel, 1, 2, 3] * 10, dtype)
    y = [10, 10, 20, 30] if sentinel > 0 else [30, 10, 20, 30]
    return xgboost.XGBRegressor(n_estimators=2, missing=sentinel, n_jobs=1).fit(X, y * 10), X[:4]


def fit_category_codes(library):
    X = make_single_column_frame([0.0, 1, 2, 3] * 20)
    y = [9, 0, 7, 1] * 20
    if library == "xgboost":
        estimator = xgboost.XGBRegressor(n_estimators=3, feature_types=["c"], enable_categorical=True, n_jobs=1)
        estimator.fit(X, y)
    else:
        params = {"verbose": -1, "min_data_per_group": 1, "min_data_in_leaf": 1, "num_threads": 1}
        estimator = lightgbm.train(params, lightgbm.Dataset(X, y, categorical_feature=["key"]), 3)
    return estimator, make_single_column_frame([-1.5, -1, -0.5, 0, 0.9, 1.5, 2.7, 3.2, 4, 1e6, np.nan])


def fit_zero_as_missing():
    estimator = lightgbm.LGBMRegressor(n_estimators=2, zero_as_missing=True, min_child_samples=1, verbose=-1, n_jobs=1)
    estimator.fit(make_single_column_frame([-1.0, 0, 1, 2] * 10), [0, 9, 3, 9] * 10)
    return estimator, make_single_column_frame([-1, -1e-30, -1e-36, 0, 1e-36, 1e-30, 1, 2, np.nan])


def fit_probability_threshold(pos_label):
    generator = np.random.default_rng(0)
    X = make_single_column_frame(generator.random(40))
    y = generator.choice(["a", "b"], 40)
    # Four pure trees give probabilities that equal the threshold.
    forest = RandomForestClassifier(4, random_state=0)
    return FixedThresholdClassifier(forest, threshold=0.25, pos_label=pos_label).fit(X, y), X


CASE_BUILDERS = {
    "dates": lambda: fit_encoder(pd.date_range("2024-01-01", periods=3), [pd.Timestamp("2024-01-01 12:00")]),
    "timestamps": lambda: fit_encoder(TIMESTAMPS, [pd.Timestamp("2024-02-01")]),
    "large integers": lambda: fit_encoder([2**53, 2**53 + 1, 2**53 + 2, -(2**62) - 1, 7], [2**53 + 3, -(2**62)]),
    "None with imputer": lambda: fit_encoder(
        ["a", "a", "b", None], ["", "NA", "c"], object, SimpleImputer(strategy="most_frequent")
    ),
    "None and its text": lambda: fit_encoder(
        ["a", "None", "<None>", None], ["none"], object, SimpleImputer(strategy="most_frequent")
    ),
    "empty text": lambda: fit_encoder(["a", "b", np.nan], ["", " "], object),
    "boolean text": lambda: fit_encoder(["Yes", "No"], ["true", "1", "false", "0", "yes"]),
    "numeric text": lambda: fit_encoder(["1", "2", "3"], ["1.0", "2.0", "3.0"]),
    "literal spaces": lambda: fit_encoder(["a b", "a  b", "a\u00a0b"], ["a   b", "a b "]),
    "float32 sentinel": lambda: fit_xgboost_sentinel(-999.9, "float32"),
    "float64 sentinel": lambda: fit_xgboost_sentinel(-999.9, "float64"),
    "integer sentinel": lambda: fit_xgboost_sentinel(99999999, "float32"),
    "infinite sentinel": lambda: fit_xgboost_sentinel(np.inf, "float64"),
    "floored codes": lambda: fit_category_codes("xgboost"),
    "truncated codes": lambda: fit_category_codes("lightgbm"),
    "zero as missing": fit_zero_as_missing,
    "threshold on first class": lambda: fit_probability_threshold("a"),
    "threshold on second class": lambda: fit_probability_threshold("b"),
}


@cache
def build_library_case(name):
    """Return a converted model, test rows, and the source library's predictions for them."""
    estimator, rows = CASE_BUILDERS[name]()
    return treeviz.load(estimator), rows, estimator.predict(rows)


@pytest.mark.parametrize("name", CASE_BUILDERS)
def test_sql_matches_the_library(name, engine):
    assert_sql_predicts(engine, *build_library_case(name))


@pytest.mark.parametrize("name", CASE_BUILDERS)
def test_programs_match_the_library(name, node):
    assert_programs_predict(node, *build_library_case(name))


@pytest.mark.parametrize("categories", [["a", "b", np.nan], ["a", "b", np.nan, None], [1, 2, np.nan, None]])
def test_python_distinguishes_none_from_nan(categories):
    pipeline, rows = fit_encoder(categories, [None], object)
    assert_predictions_equal(run_python_export(treeviz.to_python(pipeline), rows), pipeline.predict(rows))


def test_timestamp_categories_with_a_time_zone(node):
    pipeline, rows = fit_encoder(TIMESTAMPS.tz_localize("Europe/Paris"))
    expected = pipeline.predict(rows)
    assert_programs_predict(node, pipeline, rows, expected)
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET timezone = 'Asia/Tokyo'").register("t", rows)
        assert_predictions_equal(connection.sql(treeviz.to_sql(pipeline)).df().prediction, expected)


def test_csv_columns_with_the_types_that_an_engine_infers(engine, node, tmp_path):
    """An engine imports numbers with NA tokens or thousands separators as text, and Yes or No as booleans."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "member": generator.choice(["Yes", "No"], 200),
            "spent": [f"{amount:,}" for amount in generator.integers(3000, size=200)],
        }
    )
    X.loc[::7, "spent"] = generator.choice(["NA", "?", ""], 29)
    path = tmp_path / "rows.csv"
    X.assign(y=generator.random(200)).to_csv(path, index=False)
    tree = treeviz.fit(path, "y", max_depth=8)
    assert tree.used_features == [0, 1]

    rows = X.assign(member=X.member == "Yes")
    expected = tree.predict(path)
    assert_predictions_equal(predict_in_sql(engine, tree, rows), expected)
    assert_predictions_equal(tree.predict(rows), expected)
    assert_predictions_equal(run_python_export(treeviz.to_python(tree), rows), expected)
    assert_predictions_equal(run_javascript_module(node, treeviz.to_javascript(tree), rows, tmp_path), expected)


@pytest.mark.parametrize(
    ("columns", "message"), [({"years": [1.0]}, "age"), ({"age": ["old"]}, "old")], ids=["absent", "unparseable"]
)
def test_absent_or_unparseable_column_is_an_error(columns, message, engine):
    tree = treeviz.load(AGE_TREE)
    rows = pd.DataFrame(columns)
    with pytest.raises(Exception, match=message):
        predict_in_sql(engine, tree, rows)
    with pytest.raises((KeyError, ValueError), match=message):
        run_python_export(treeviz.to_python(tree), rows)


def test_rename_selects_the_input_column(engine):
    rows = pd.DataFrame({"years": ["9", "100"]})
    assert predict_in_sql(engine, treeviz.load(AGE_TREE), rows, rename={"age": "years"}).tolist() == ["a", "b"]


@cache
def fit_formatted_number_tree(number_format):
    """Fit a tree that splits the numbers 0 to 49, written with `number_format`, at 25."""
    X = {"key": [number_format.format(value) for value in range(50)]}
    return treeviz.fit(X, np.arange(50) // 25, features="key")


# The format of the training values, and a value that is ambiguous in such a column.
AMBIGUOUS_PERCENTAGES = [("{}", "40%"), ("{}%", "40")]


@pytest.mark.parametrize(("number_format", "ambiguous_value"), AMBIGUOUS_PERCENTAGES)
def test_sql_rejects_ambiguous_percentages(number_format, ambiguous_value, engine):
    tree = fit_formatted_number_tree(number_format)
    valid_rows = make_single_column_frame([number_format.format(10), number_format.format(40)])
    assert_sql_predicts(engine, tree, valid_rows, [0, 1])
    with pytest.raises(Exception, match=ambiguous_value):
        predict_in_sql(engine, tree, make_single_column_frame([ambiguous_value]))


@pytest.mark.parametrize(("number_format", "ambiguous_value"), AMBIGUOUS_PERCENTAGES)
def test_programs_reject_ambiguous_percentages(number_format, ambiguous_value, node):
    tree = fit_formatted_number_tree(number_format)
    valid_rows = make_single_column_frame([number_format.format(10), number_format.format(40)])
    assert_programs_predict(node, tree, valid_rows, [0, 1])

    ambiguous_rows = make_single_column_frame([ambiguous_value])
    with pytest.raises(ValueError, match=ambiguous_value):
        run_python_export(treeviz.to_python(tree), ambiguous_rows)
    with pytest.raises(subprocess.CalledProcessError) as error:
        run_javascript_script(node, treeviz.to_javascript(tree), ambiguous_rows)
    assert f'Cannot read "{ambiguous_value}"' in error.value.stderr.decode()


# Enters each text as the value of the first feature, and returns the id of the last node on its path.
ROUTE_IN_VIEWER_SCRIPT = """async (texts) => {
    const state = document.querySelector('.treeviz-figure').explorerState, nodeIds = [];
    for (const text of texts) {
        state.formValues = {0: text};
        await state.computeDecisionPath();
        nodeIds.push(state.tree.nodeId[state.decisionPath.at(-1)]);
    }
    return nodeIds;
}"""


@pytest.mark.parametrize("name", ["float32 sentinel", "infinite sentinel", "zero as missing"])
def test_viewer_routes_sentinels_as_missing(name, open_page):
    forest, rows, _ = build_library_case(name)
    texts = ["" if np.isnan(value) else repr(value) for value in rows.key.tolist()]
    page = open_page(treeviz.to_html(forest[0]))
    assert page.evaluate(ROUTE_IN_VIEWER_SCRIPT, texts) == forest[0].apply(rows).tolist()


def test_viewer_does_not_route_a_percentage_in_a_column_of_counts(open_page):
    tree = fit_formatted_number_tree("{}")
    expected = [tree.topology.ids[0], tree.apply({"key": [40]})[0]]
    assert open_page(treeviz.to_html(tree)).evaluate(ROUTE_IN_VIEWER_SCRIPT, ["40%", "40"]) == expected
