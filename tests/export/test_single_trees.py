"""The exports of trees with extreme topologies, special characters and varied column types."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from support.engines import run_javascript_module, run_python_export
from support.exports import assert_predictions_equal, predict_in_sql

import treeviz

# Each needs quoting or escaping in at least one export language.
SPECIAL_STRINGS = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "line\nbreak",
    "select",
    "a`b",
    "100%",
    "{x}",
    "--",
    "*/ <\u2028/script>",
    "?",
]


# Each builder returns a tree, rows as an engine would store them, and the expected predictions.
def build_degenerate_case(directory):
    X = pd.DataFrame({"x": np.arange(2001.0)})
    estimator = DecisionTreeClassifier().fit(X, X.x % 2 > 0)
    assert estimator.get_depth() == 2000
    rows = pd.concat([X, X + 0.5, X[:1] * np.nan], ignore_index=True)
    return treeviz.load(estimator), rows, estimator.predict(rows)


def build_balanced_case(directory):
    X = pd.DataFrame({"x": np.arange(2.0**11)})
    return treeviz.fit(X, X.x.rename("y"), max_depth=None, features="x"), X, X.x.to_numpy()


def build_special_characters_case(directory):
    generator = np.random.default_rng(0)
    categories = [*SPECIAL_STRINGS, "${env:HOME}", "a", "A", "a ", "NA"]
    X = pd.DataFrame({name: generator.choice(categories, 600) for name in [*SPECIAL_STRINGS[:8], "__proto__"]})
    tree = treeviz.fit(X, generator.choice(SPECIAL_STRINGS, 600), max_depth=6, multiway=False)
    assert len(tree.used_features) == 9
    variants = [X[:50].map(str.upper), X[:50] + " ", X[:50].where(generator.random((50, 9)) < 0.5)]
    rows = pd.concat([X, *variants], ignore_index=True)
    return tree, rows, tree.predict(rows)


def build_formatted_text_case(directory):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "town": generator.choice(["Köln", "Москва", "New York", "Aa", "aa", "none", ""], 300),
            "price": [f"${price:,.2f}" for price in generator.uniform(1, 5000, 300)],
            "discount": [f"{percent}%" for percent in generator.integers(99, size=300)],
            "age": generator.choice([-9, 20, 30, 40], 300),
        }
    )
    path = directory / "formatted.csv"
    X.assign(y=generator.random(300)).to_csv(path, index=False)
    tree = treeviz.fit(path, "y", max_depth=9, na={"age": -9})
    town_spellings = ["KÖLN", "москва ", " new york", "AA", "aa ", "N/A", "None", "köln.", "Bonn"]
    rows = pd.concat([X, X.assign(town=generator.choice(town_spellings, 300))], ignore_index=True)
    return tree, rows, tree.predict(rows)


def build_column_types_case(directory):
    generator = np.random.default_rng(0)
    timestamps = pd.Timestamp("2023-12-20") + pd.to_timedelta(generator.integers(90 * 86400, size=300), "s")
    X = pd.DataFrame(
        {
            "at": timestamps,
            "day": generator.permutation(timestamps.date),
            "flag": generator.random(300) < 0.5,
            "code": generator.choice([3, 10, 25], 300),
            "single": generator.random(300).astype(np.float32),
        }
    )
    X.loc[::9, ["at", "day"]] = None
    tree = treeviz.fit(X, generator.random(300), max_depth=9, categorical="code")
    assert len(tree.used_features) == 5
    return tree, X, tree.predict(X)


CASE_BUILDERS = {
    "degenerate": build_degenerate_case,
    "balanced": build_balanced_case,
    "special characters": build_special_characters_case,
    "formatted text": build_formatted_text_case,
    "column types": build_column_types_case,
}


@cache
def build_tree_case(name, directory):
    return CASE_BUILDERS[name](directory)


@pytest.fixture(params=CASE_BUILDERS)
def tree_case(request, tmp_path_factory):
    return build_tree_case(request.param, tmp_path_factory.getbasetemp())


def test_sql_matches_the_tree(tree_case, engine):
    tree, rows, expected = tree_case
    assert_predictions_equal(predict_in_sql(engine, tree, rows), expected)


def test_programs_match_the_tree(tree_case, node, tmp_path):
    tree, rows, expected = tree_case
    javascript_source = treeviz.to_javascript(tree)
    assert_predictions_equal(run_python_export(treeviz.to_python(tree), rows), expected)
    assert_predictions_equal(run_javascript_module(node, javascript_source, rows, tmp_path), expected)
    assert "</" not in javascript_source


def test_command_line_writes_every_export(run_command, working_directory):
    run_command(
        "fit patients.csv --target Drug -o tree.json -o m.sql -o m.py -o m.js --dialect sqlite --table a.b --leaf"
    )
    assert (working_directory / "m.sql").read_text("utf-8") == treeviz.to_sql("tree.json", "a.b", "sqlite", leaf=True)
    assert (working_directory / "m.js").read_text("utf-8") == treeviz.to_javascript("tree.json")
    rows = pd.read_csv("patients.csv")
    python_source = (working_directory / "m.py").read_text("utf-8")
    assert run_python_export(python_source, rows) == treeviz.load("tree.json").predict(rows).tolist()
