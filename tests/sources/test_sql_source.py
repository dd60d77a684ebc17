"""Statistics, histograms and scores computed in a database equal those of the same rows in memory."""

import duckdb
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.models import make_customers, select_numeric_columns

import treeviz
from treeviz.sources.backends.base import Backend


def make_customer_table(task, *, is_training):
    """Return customers with dates and outliers. New data also has an unseen category and missing targets."""
    X, y = make_customers(task, seed=0 if is_training else 1)
    X["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta((y * 30 + X.index % 45).round(), "D")).dt.date
    X.loc[:3, "income"] = 1e9
    X.loc[4:9, "size"] = "L" if is_training else "XL"
    y = y - 8 if task == "regression" else y.map({0: "low", 1: "it's mid", 2: "high"})
    if not is_training:
        y = y.where(np.arange(len(y)) % 50 > 0)
    return X.assign(outcome=y)


def get_comparable_histograms(tree):
    """Return the histograms of `tree` with lists in place of arrays, so that ``==`` compares them."""
    histograms = tree.annotations.diagnostics.get_histograms()
    histograms_by_id = {
        node_id: histogram._replace(counts=histogram.counts.tolist()) for node_id, histogram in histograms.by_id.items()
    }
    return histograms._replace(by_id=histograms_by_id)


def assert_same_rendering(actual, expected):
    assert get_comparable_histograms(actual) == get_comparable_histograms(expected)
    assert treeviz.to_svg(actual, depth="all", charts=True) == treeviz.to_svg(expected, depth="all", charts=True)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_rendering_and_scores_match_rows_in_memory(task, engine):
    unpruned_tree = treeviz.fit(make_customer_table(task, is_training=True), "outcome", max_depth=6)
    tree = treeviz.prune(unpruned_tree, ccp_alpha=0.002)
    assert {tree.features[index].name for index in tree.used_features} >= {"income", "colour", "day", "mean rate"}

    rows = make_customer_table(task, is_training=False)
    database_rows = engine.create_table(rows, keep_nan=True).rows
    actual = treeviz.load(tree, database_rows, "outcome", test=(database_rows, "outcome"))
    expected = treeviz.load(tree, rows, "outcome", test=(rows, "outcome"))
    assert_same_rendering(actual, expected)
    assert str(treeviz.evaluate(actual)) == str(treeviz.evaluate(expected))


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(max_depth=3), DecisionTreeRegressor(criterion="absolute_error", max_depth=3)]
)
def test_training_rows_are_recognized(estimator, engine):
    X, y = make_customers("multiclass", with_missing=False)
    X = select_numeric_columns(X)
    estimator.fit(X.to_numpy(), y)
    database_rows = engine.create_table(X.assign(outcome=y)).rows
    tree = treeviz.load(estimator, database_rows, "outcome", feature_names=list(X))
    assert tree.annotations.reference_statistics.is_training
    assert_same_rendering(tree, treeviz.load(estimator, X, y))
    assert str(treeviz.evaluate(tree, database_rows)) == str(treeviz.evaluate(tree, X, y))


def test_boosted_pipeline_matches_rows_in_memory(engine):
    X, y = make_customers(with_missing=False)
    transformer = make_column_transformer(
        (KBinsDiscretizer(4), ["income"]),
        (StandardScaler(), ["income", "visits"]),
        (OneHotEncoder(), ["colour"]),
        sparse_threshold=0,
    )
    pipeline = make_pipeline(transformer, xgboost.XGBClassifier(n_estimators=4)).fit(X, y)
    database_rows = engine.create_table(X.assign(outcome=y)).rows
    forest = treeviz.load(pipeline, database_rows, "outcome", test=database_rows)
    assert_same_rendering(forest[1], treeviz.load(pipeline, X, y, tree=1, test=(X, y)))
    assert treeviz.evaluate(forest).accuracy == pipeline.score(X, y)


@pytest.mark.parametrize("seed", range(6))
def test_bins_match_for_extreme_distributions(seed):
    generator = np.random.default_rng(seed)
    columns = [
        2.0 ** generator.integers(-40, 40, 300),
        1e9 + generator.random(300),
        generator.standard_cauchy(300),
        np.nextafter(2.0 ** generator.integers(5, size=300), 0),
        -generator.poisson(2, 300),
        generator.random(300) * 1e-30,
    ]
    X = pd.DataFrame(
        {f"c{index}": np.where(generator.random(300) < 0.1, np.nan, values) for index, values in enumerate(columns)}
    )
    rows = X.assign(y=generator.permutation(columns[seed]), y2=generator.random(300))
    tree = treeviz.fit(rows[:200], ["y", "y2"], max_depth=7, task="regression")
    with duckdb.connect() as connection:
        actual = treeviz.load(tree, connection.from_df(rows), ["y", "y2"])
    assert_same_rendering(actual, treeviz.load(tree, rows, ["y", "y2"]))


@pytest.mark.parametrize(
    ("fit_params", "expected_query_count"), [({"ccp_alpha": 1}, 1), ({"max_depth": 2}, 4), ({"max_depth": 12}, 4)]
)
def test_query_count_and_result_size_are_bounded(fit_params, expected_query_count, monkeypatch):
    X, y = make_customers(n_samples=20_000)
    # The round trip through a tree file discards the training samples.
    tree = treeviz.load(treeviz.to_json(treeviz.fit(X[:2000], y[:2000], **fit_params)))
    result_sizes = []
    execute_query = Backend.execute_query

    def record_result_size(backend, query):
        result = execute_query(backend, query)
        result_sizes.append(len(result))
        return result

    monkeypatch.setattr(Backend, "execute_query", record_result_size)
    with duckdb.connect() as connection:
        actual = treeviz.load(tree, connection.from_df(X.assign(outcome=y)), "outcome")
        assert connection.sql("SELECT * FROM duckdb_views() WHERE NOT internal").fetchall() == []
    assert len(result_sizes) == expected_query_count
    assert max(result_sizes) <= 50 * tree.n_nodes
    assert_same_rendering(actual, treeviz.load(tree, X, y))


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"], indirect=True)
@pytest.mark.parametrize("table_name", ["features", "leaves", "nodes", "paths"])
def test_common_table_expressions_do_not_shadow_the_table(table_name, engine):
    X, y = make_customers()
    tree = treeviz.load(treeviz.to_json(treeviz.fit(X[:200], y[:200], max_depth=2)))
    connection = engine.create_table(X.assign(outcome=y)).connection
    connection.execute(f"ALTER TABLE t RENAME TO {table_name}")
    assert_same_rendering(treeviz.load(tree, connection, "outcome", table=table_name), treeviz.load(tree, X, y))


def test_invalid_table_raises_a_specific_error(engine):
    X, y = make_customers()
    tree = treeviz.fit(X, y, max_depth=3)
    labeled_rows = X.assign(outcome=y)
    invalid_tables = [
        (labeled_rows.rename(columns={"income": "incom"}), "has no column 'income'.*Did you mean 'incom'"),
        (X, "no column 'outcome'"),
        (X.assign(outcome=7), "'7' is not one of the model's classes"),
        (labeled_rows.assign(income="much"), "could not read the table.*much"),
        (labeled_rows[:0], "no rows"),
    ]
    for rows, message in invalid_tables:
        database_rows = engine.create_table(rows).rows
        with pytest.raises(treeviz.TreevizError, match=message):
            treeviz.load(tree, database_rows, "outcome")


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_ensemble_ranks_rows_as_in_memory(task, engine):
    X, y = make_customers(task, with_missing=False)
    X = select_numeric_columns(X)
    forest = treeviz.load(GradientBoostingClassifier(n_estimators=4, random_state=0).fit(X, y), pos_label=1)
    database_rows = engine.create_table(X.assign(outcome=y)).rows
    actual, expected = treeviz.evaluate(forest, database_rows, "outcome"), treeviz.evaluate(forest, X, y)
    for name in ("roc_auc", "average_precision", "log_loss", "brier_score"):
        assert getattr(actual, name) == pytest.approx(getattr(expected, name), rel=1e-9)
        assert getattr(actual.baseline, name) == pytest.approx(getattr(expected.baseline, name), rel=1e-9)
    gains, expected_gains = treeviz.compute_gains(forest, database_rows, "outcome"), treeviz.compute_gains(forest, X, y)
    for name, values in expected_gains.columns.items():
        assert gains[name] == pytest.approx(values)
