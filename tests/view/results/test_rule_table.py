"""The statistics in `rule_table`, and its output formats."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from support.tables import make_mixed_table

import treeviz

# A spreadsheet would run this name as a formula, and it contains Markdown's cell separator.
UNSAFE_NAME = "=a|b"


@pytest.fixture(scope="module")
def regression_table():
    return make_mixed_table(1).rename(columns={"size": UNSAFE_NAME})


@pytest.mark.parametrize("params", [{}, {"class_weight": "balanced"}])
def test_support_confidence_and_lift_match_pandas(params):
    table = make_mixed_table(0)
    tree = treeviz.fit(table, "y", max_depth=3, **params)
    for rule in treeviz.rule_table(tree):
        leaf_targets = table.y[tree.apply(table) == rule["leaf"]]
        confidence = (leaf_targets == rule["prediction"]).mean()
        assert rule["support"] == pytest.approx(len(leaf_targets) / 200)
        assert rule["confidence"] == pytest.approx(confidence)
        assert rule["lift"] == pytest.approx(confidence / (table.y == rule["prediction"]).mean())

    selected_rules = treeviz.rule_table(tree, only="yes", sort="lift")
    assert set(selected_rules["prediction"]) == {"yes"}
    assert selected_rules["lift"] == sorted(selected_rules["lift"], reverse=True)


def test_mean_and_standard_deviation_match_pandas_in_every_format(regression_table):
    tree = treeviz.fit(regression_table, "y", max_depth=3)
    records = treeviz.rule_table(tree)
    targets_by_leaf = regression_table.y.groupby(tree.apply(regression_table))
    expected = np.column_stack([targets_by_leaf.mean(), targets_by_leaf.std(ddof=0)])
    frames = (records.to_frame(), records.to_frame("polars").to_pandas(), pd.read_csv(io.StringIO(records.to_csv())))
    for frame in frames:
        np.testing.assert_allclose(frame.set_index("leaf")[["mean", "sd"]], expected, atol=1e-12)


def test_markdown_escapes_the_cell_separator(regression_table):
    markdown = treeviz.rule_table(treeviz.fit(regression_table, "y", max_depth=3)).to_markdown()
    assert {line.replace("\\|", "").count("|") for line in markdown.splitlines()} == {9}


def test_csv_escapes_spreadsheet_formulas(regression_table):
    csv_text = treeviz.rule_table(treeviz.fit(regression_table, "y", features=UNSAFE_NAME, max_depth=1)).to_csv()
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(csv_text)) for cell in row)
    assert f"'{UNSAFE_NAME}" in csv_text
