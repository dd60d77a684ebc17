"""Exported SQL does not depend on collations, session settings, parser limits or the table's other columns."""

import sqlite3
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from support.exports import assert_sql_predicts

import treeviz

# Collations that ignore letter case or trailing spaces. The postgresql fixture creates its one.
INSENSITIVE_COLLATIONS = {
    "duckdb": "COLLATE NOCASE",
    "sqlite": "COLLATE RTRIM",
    "postgresql": "COLLATE blind",
    "spark": "COLLATE UTF8_LCASE",
}


def test_column_collation_is_ignored(engine):
    X = pd.DataFrame({"color": ["red", "RED", "red ", "blue"]})
    tree = treeviz.load(make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(X, [0, 1, 2, 3]))
    engine.create_table(X, collation=INSENSITIVE_COLLATIONS[engine.dialect])
    assert len(engine.execute_query("SELECT * FROM t WHERE color = 'red'")) > 1

    assert engine.execute_query(treeviz.to_sql(tree, dialect=engine.dialect)).prediction.tolist() == [0, 1, 2, 3]
    leaf_id = int(tree.apply(X)[0])
    assert len(engine.execute_query(treeviz.to_sql(tree, dialect=engine.dialect, where=leaf_id))) == 1


@pytest.mark.parametrize("engine", ["duckdb", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True)
@pytest.mark.parametrize("time_zone", [None, "UTC"])
def test_session_time_zone_is_ignored(engine, time_zone):
    X = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=48, freq="h")})
    y = np.arange(48) // 6
    tree = treeviz.fit(X.assign(at=X["at"].dt.tz_localize(time_zone)), y, max_depth=None, features="at")
    query = treeviz.to_sql(tree, "converted", engine.dialect)
    engine.create_table(X).connection.execute("SET timezone = 'Asia/Tokyo'")
    for expression in ('"at"', "\"at\" AT TIME ZONE 'UTC'", "(\"at\" AT TIME ZONE 'UTC')::text"):
        result = engine.execute_query(f'WITH converted AS (SELECT row_index, {expression} AS "at" FROM t) {query}')
        assert result.prediction.tolist() == y.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_postgresql_keeps_char_padding(engine):
    rows = pd.DataFrame({"code": ["a  ", "bb "] * 3})
    engine.create_table(rows).connection.execute("ALTER TABLE t ALTER code TYPE char(3)")
    query = treeviz.to_sql(treeviz.fit(rows, [0, 1] * 3), dialect="postgresql")
    assert engine.execute_query(query).prediction.tolist() == [0, 1] * 3


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_postgresql_rejects_ambiguous_dates(engine):
    rows = pd.DataFrame({"day": ["01/02/2024", "02/01/2024"] * 3})
    query = treeviz.to_sql(treeviz.fit(rows, [0, 1] * 3, date_order="dmy"), dialect="postgresql")
    engine.create_table(rows)
    with pytest.raises(Exception, match="not ISO"):
        engine.execute_query(query)


def test_deeply_nested_expression_fits_the_parser_stack(engine, tmp_path):
    generator = np.random.default_rng(0)
    rows = pd.DataFrame({f"c{index}": generator.choice(["Köln Süd", "Bonn"], 6000) for index in range(10)})
    y = (rows == "Bonn") @ (2.0 ** np.arange(10))
    rows.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    tree = treeviz.fit(tmp_path / "rows.csv", "y", max_depth=None if engine.dialect == "sqlite" else 3)
    rows = rows[:20].map(lambda text: text.upper().replace(" ", "\u00a0 "))
    assert_sql_predicts(engine, tree, rows, tree.predict(rows))


@cache
def fit_multiclass_forest(feature_name):
    """Return a forest with one feature called `feature_name`, and one row of each class."""
    rows = pd.DataFrame({feature_name: [0.0, 1, 2] * 10})
    return RandomForestClassifier(3, random_state=0).fit(rows, ["a", "b", "c"] * 10), rows[:3]


@pytest.mark.parametrize("feature_name", ["s", "t", "c", "_score0"])
def test_table_columns_do_not_shadow_intermediate_columns(feature_name, engine):
    forest, rows = fit_multiclass_forest(feature_name)
    table = rows.assign(**{name: -1.0 for name in ("s", "_score0", "_leaf0", "_row", "_0_s") if name != feature_name})
    assert_sql_predicts(engine, forest, table, forest.predict(rows))
    result = engine.execute_query(treeviz.to_sql(forest, dialect=engine.dialect, leaf=True))
    pd.testing.assert_frame_equal(result[list(table)], table)
    np.testing.assert_array_equal(result.filter(regex="^leaf"), forest.apply(rows))


@pytest.mark.parametrize("feature_name", ["x", "prediction"])
def test_table_columns_do_not_shadow_output_columns(feature_name, engine):
    forest, rows = fit_multiclass_forest(feature_name)
    engine.create_table(pd.DataFrame({"prediction": ["old"] * 3, "probability_a": -1}).assign(**rows))
    query = treeviz.to_sql(forest, dialect=engine.dialect, probabilities=True)
    if engine.dialect == "sqlite":
        with pytest.raises(sqlite3.OperationalError, match="ambiguous column name: prediction"):
            engine.execute_query(query)
    elif engine.dialect == "postgresql":
        assert engine.execute_query(query).prediction.iloc[:, -1].tolist() == ["a", "b", "c"]
        with pytest.raises(Exception, match='"prediction" is ambiguous'):
            engine.execute_query(f"SELECT row_index, prediction FROM ({query}) AS result")
    else:
        result = engine.execute_query(query)
        assert result.prediction.tolist() == ["a", "b", "c"]
        np.testing.assert_allclose(result.probability_a, forest.predict_proba(rows)[:, 0])


def test_duckdb_table_with_only_an_output_column():
    forest, rows = fit_multiclass_forest("prediction")
    with duckdb.connect() as connection:
        assert connection.register("t", rows).sql(treeviz.to_sql(forest)).fetchall() == [("a",), ("b",), ("c",)]
