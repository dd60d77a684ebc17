"""`treeviz predict` reads rows as fitting did, and writes all of them back."""

import csv
import gzip
import io

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from support.forms import make_orders, write_text_variant, write_workbook_variant

import treeviz
from treeviz.cli.main import main
from treeviz.tabular.readers import delimited


def run_predict(content, *options):
    result = CliRunner().invoke(main, ["predict", "t.json", "-", *options], input=content, catch_exceptions=False)
    assert not result.exit_code, result.stderr
    header = result.stdout.partition("\n")[0]
    return list(csv.reader(io.StringIO(result.stdout), delimiter=";" if ";" in header else ","))


@pytest.fixture(autouse=True, params=[10**9, 0])
def select_csv_reader(request, working_directory, monkeypatch):
    monkeypatch.setattr(delimited, "MIN_ARROW_CSV_BYTES", request.param)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_every_file_format_gives_the_same_predictions(seed):
    table, generator = make_orders(seed), np.random.default_rng(seed)
    treeviz.save(treeviz.fit(table, "y", max_depth=None), "t.json")
    rows = table.iloc[:, -2::-1]
    for content in (
        *(write_text_variant(rows, generator) for _ in range(4)),
        write_workbook_variant(rows, generator),
        rows.to_parquet(),
    ):
        assert [row[-1] for row in run_predict(content)[1:] if any(row)] == table.y.tolist()


def test_cells_are_preserved_and_formulas_are_escaped():
    treeviz.save(treeviz.fit({"x": [1, 2], "y": ["=low", "-1"]}, "y"), "t.json")
    plain_cells = ["-1", "+", "-", "+1.5", "-1e-3", "-5%", "007", "1.50", "a,b", 'a "b"', "a-b", ""]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-A1", "-1.2.3", "=a,b"]
    text = io.StringIO()
    csv.writer(text).writerows(
        [["=note", "x"], *([cell, 1] for cell in plain_cells), *([cell, 2] for cell in formulas)]
    )
    assert run_predict(gzip.compress(text.getvalue().encode())) == [
        ["'=note", "x", "prediction"],
        *([cell, "1", "'=low"] for cell in plain_cells),
        *(["'" + cell, "2", "-1"] for cell in formulas),
    ]


def test_row_order_and_column_names_are_preserved():
    treeviz.save(treeviz.fit({"c": list("aab"), "y": list("ppq")}, "y"), "t.json")
    assert run_predict(",c,n,n\n0,b,1,1\n,,,\n1,new,1,2\n2,,1,3\n") == [
        ["", "c", "n", "n", "prediction"],
        ["0", "b", "1", "1", "q"],
        [""] * 5,
        ["1", "new", "1", "2", "p"],
        ["2", "", "1", "3", "p"],
    ]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Name,Sex,Age,Room,Ticket\nAnn,f,,B12,PC17\nBob,m,40,14,3456\nCy,m,4,15,777\n", ""),
        ("Sex,Age\nf,30\n\nm,\nm,\n", ""),
        ("f,\nm,3\nm,40\n", "--names Sex,Age --no-header"),
        ("Sex,Age\nf,\nSex,Age\nm,3\nm,4\n", ""),
        ("f,22\nm,3\nm,4\n", "--names Sex,Age"),
    ],
)
def test_sparse_row_is_not_skipped_as_a_caption(content, options):
    treeviz.save(treeviz.fit({"Sex": list("fm"), "y": list("pq")}, "y"), "t.json")
    assert [row[-1] for row in run_predict(content, *options.split())[1:]] == ["p", "q", "q"]


def test_unseen_categories_are_counted(run_command, working_directory):
    treeviz.save(treeviz.fit({"Sex": ["female", "male"] * 5, "y": list("pq") * 5}, "y"), "t.json")
    (working_directory / "t.csv").write_text("Sex,Age\nM,1\nmale,2\nF,3\n")
    expected = "Feature 'Sex' has unseen categories in 2 rows: 'M', 'F'"
    for command in ("predict t.json t.csv", "explain t.json --data t.csv", "draw t.json --data t.csv"):
        assert run_command(command).stderr.count(expected) == 1
    with pytest.warns(treeviz.TreevizWarning, match=expected):
        treeviz.load("t.json", "t.csv")


def test_options_of_the_command_line_reach_the_saved_tree(run_command, working_directory):
    (working_directory / "t.csv").write_text(
        "7,0,low,01/02/2024,1,a\n8,5,high,01/03/2024,2,b\n9,0,mid,01/04/2024,1,a\n"
    )
    read_flags = "--names zone,dose,level,day,w,y --na dose=0 --na -1 --date-order dmy"
    result = run_command(
        f"fit t.csv --target y {read_flags} --categorical zone --ordinal level=low,mid,high --weight w -o t.json"
    )
    lines = ["Numbers: dose (2 missing)", "Categories: zone (3 values)", "Ordered categories: level", "Dates: day"]
    assert all(line in result.stderr for line in lines)
    assert [row[-1] for row in run_predict((working_directory / "t.csv").read_text(), "--no-header")] == [
        "prediction",
        *"aba",
    ]
    assert "on 200 rows and 2 columns" in run_command("fit patients.csv --target Drug --ignore Age --ignore Sex").stderr


def test_probabilities_and_leaves_equal_those_of_scikit_learn():
    X, y = load_wine(return_X_y=True, as_frame=True)
    estimator = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    treeviz.save(estimator, "t.json")
    header, *rows = run_predict(X.to_csv(index=False), "--probabilities", "--leaf")
    assert header[-5:] == ["prediction", "probability_0", "probability_1", "probability_2", "leaf"]
    values = np.array(rows, float)
    np.testing.assert_allclose(values[:, -4:-1], estimator.predict_proba(X))
    np.testing.assert_array_equal(values[:, -1], estimator.apply(X))


def test_ensemble_has_probabilities_and_no_single_leaf():
    X, y = load_wine(return_X_y=True, as_frame=True)
    estimator = GradientBoostingClassifier(n_estimators=3, random_state=0).fit(X, y)
    treeviz.save(estimator, "t.json")
    content = X.to_csv(index=False)
    values = np.array(run_predict(content, "--probabilities")[1:], float)
    np.testing.assert_allclose(values[:, -3:], estimator.predict_proba(X))
    result = CliRunner().invoke(main, ["predict", "t.json", "-", "--leaf"], input=content)
    assert "--leaf requires a single tree" in result.stderr


def test_regression_has_no_probabilities():
    treeviz.save(treeviz.fit("sklearn:diabetes", "target", max_depth=1), "t.json")
    result = CliRunner().invoke(main, ["predict", "t.json", "sklearn:diabetes", "--probabilities"])
    assert "no class probabilities" in result.stderr
