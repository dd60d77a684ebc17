"""`feature_names` as a mapping changes what is displayed, and not what the model reads."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from support.output_parsers import TEXT_FORMATS

import treeviz

NAMES = {"tnr": "Months with us"}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"tnr": rng.integers(0, 70, 200), "fee": rng.random(200), "age": rng.random(200)})
    return X.assign(y=((X["tnr"] > 30) & (X["fee"] > 0.3)).astype(int))


@pytest.mark.parametrize("render", TEXT_FORMATS)
def test_every_format_shows_the_mapped_name(table, render):
    output = render(treeviz.fit(table, "y", max_depth=2), feature_names=NAMES, row=table.iloc[0])
    assert "Months with us" in output
    assert "fee" in output


@pytest.mark.parametrize("source", ["fit", "dataframe", "array"])
def test_model_reads_its_original_columns(table, source, tmp_path):
    X, y = table.drop(columns="y"), table["y"]
    if source == "fit":
        tree = treeviz.fit(table, "y", max_depth=2, feature_names=NAMES)
    else:
        model = DecisionTreeClassifier().fit(X if source == "dataframe" else X.to_numpy(), y)
        tree = treeviz.load(model, X, y, feature_names=NAMES)
    treeviz.save(tree, tmp_path / "tree.json")
    for loaded in (tree, treeviz.load(tmp_path / "tree.json")):
        assert [feature.name for feature in loaded.features] == ["Months with us", "fee", "age"]
        for samples in (X, X[["age", "fee", "tnr"]], X.to_numpy(), X.rename(columns=NAMES)):
            assert loaded.predict(samples).tolist() == y.tolist()
    connection = sqlite3.connect(":memory:")
    X.to_sql("customers", connection, index=False)
    rows = connection.execute(treeviz.to_sql(tree, dialect="sqlite", table="customers")).fetchall()
    connection.close()
    assert [row[X.shape[1]] for row in rows] == y.tolist()
    program = {}
    exec(treeviz.to_python(tree), program)
    assert [program["predict"](row) for row in X.to_dict("records")] == y.tolist()


def test_model_without_names_still_reads_a_dataframe_by_position(table):
    X, y = table.drop(columns="y"), table["y"]
    tree = treeviz.load(DecisionTreeClassifier().fit(X.to_numpy(), y), feature_names={"x0": "Months"})
    assert tree.predict(X).tolist() == y.tolist()


def test_summary_of_a_saved_ensemble_has_the_mapped_name(table, tmp_path):
    X, y = table.drop(columns="y"), table["y"]
    treeviz.save(RandomForestClassifier(3, random_state=0).fit(X, y), tmp_path / "forest.json", X=X, y=y)
    text = treeviz.to_text(tmp_path / "forest.json", feature_names=NAMES)
    assert "Months with us" in text
    assert "tnr" not in text


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"tnrr": "a"}, "'tnrr', which is not a feature.*'tnr'"),
        ({"tnr": "a", "fee": "a"}, "repeats 'a'"),
        ({"tnr": "fee", "fee": "tnr"}, "another feature's column"),
        ({"tnr": None}, "non-empty string"),
        (["a", "b", "c"], "must be a mapping"),
    ],
)
def test_invalid_mapping_is_rejected(table, names, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.fit(table, "y", max_depth=1, feature_names=names)


def test_command_line_maps_names_and_sets_values_by_either(table, run_command):
    table.to_csv("data.csv", index=False)
    run_command("fit data.csv --target y --feature-names tnr=Months -o tree.json")
    output = run_command(
        "draw tree.json --feature-names fee=Price --data data.csv --row 0 --set tnr=50 --set Price=0.9"
    )
    assert "Months = 50 (≥ " in output.stdout
    assert "Price = 0.9 (" in output.stdout
