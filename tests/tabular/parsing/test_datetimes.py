"""Dates and times are split in chronological order, and their thresholds are displayed as dates and times."""

import datetime
import io
import operator
import re

import numpy as np
import pandas as pd
import pytest
from support.tabular import fit_csv, reload_tree

import treeviz

OPERATORS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}
# The leaf id, an optional lower bound with its operator, and an operator with its bound.
RULE_PATTERN = re.compile(r"#(\d+): IF (?:(.*) (.) )?t (.) (.*) THEN")


def fit_split_condition(cells, **params):
    """Fit a tree that separates the last of `cells` from the others, and return the condition for the others."""
    X = pd.DataFrame({"t": cells})
    y = ["a"] * (len(cells) - 1) + ["b"]
    tree = reload_tree(treeviz.fit(X, y, **params))
    assert tree.predict(X).tolist() == y
    return re.search("IF (.*) THEN a", treeviz.to_rules(tree))[1]


def fit_birth_years(years):
    columns = {"born": [f"{year}-03-20" for year in years], "y": [year < 1955 for year in years]}
    return reload_tree(fit_csv(columns))


@pytest.mark.parametrize(
    ("cells", "expected_condition"),
    [
        (["2024-01-30", "2024-01-31", "2024-02-01"], "t ≤ 2024-01-31"),
        (["13/01/2024", "02/02/2024", "03/02/2024"], "t ≤ 2024-02-02"),
        (["1/13/24", "2/2/24", "2/3/24"], "t ≤ 2024-02-02"),
        (["98-01-31", "99-02-01", "99-02-02"], "t ≤ 1999-02-01"),
        (["2023-Q3", "2023Q4", "2024 Q1"], "t ≤ 2023-11"),
        (["01JAN2020:10:00:00", "01JAN2020:11:00:00"], "t < 2020-01-01 11:00"),
        (["Dec 2023", "Jan 2024", "Feb 2024"], "t ≤ 2024-01"),
        ([datetime.date(1600, 1, 1), datetime.date(1600, 1, 2)], "t ≤ 1600-01-01"),
        (["2024-01-01 22:10", "2024-01-02T03:07:11"], "t ≤ 2024-01-02 00:00"),
        (["2024-01-01 10:00:01", "2024-01-01 10:00:02"], "t < 2024-01-01 10:00:02"),
        (["2024-01-01T12:00+05:00", "2024-01-01T08:00Z"], "t < 2024-01-01 08:00 UTC"),
        (pd.to_datetime(["2024-01-01 08:30", "2024-01-01 09:20"]).tz_localize("CET"), "t < 2024-01-01 08:00 UTC"),
        (["9:15 AM", "11:45 AM", "12:30 PM"], "t ≤ 12:00"),
        ([datetime.time(8, 30), datetime.time(9, 10)], "t < 09:00"),
        (pd.to_timedelta([20, 30], "h"), "t ≤ 1 day 00:00"),
        (["1.2.10", "1.3.10", "1.2.11"], "t is not 1.2.11"),
    ],
)
def test_threshold_is_formatted_as_datetime(cells, expected_condition):
    assert fit_split_condition(cells) == expected_condition


def test_ambiguous_date_order_requires_parameter():
    cells = ["01/03/2024", "02/01/2024"]
    with pytest.raises(treeviz.TreevizError, match=r"01/03/2024 could be day first or month first.*date_order='dmy'"):
        fit_split_condition(cells)
    assert fit_split_condition(cells, date_order="dmy") == "t > 2024-01-31"
    assert fit_split_condition(cells, date_order="mdy") == "t ≤ 2024-01-17"


def test_inconsistent_date_order_is_rejected():
    with pytest.raises(treeviz.TreevizError, match="contains dates or times, but has '01/13/2024' on line 4"):
        treeviz.fit(io.StringIO("t,y\n13/01/2024,a\n14/01/2024,a\n01/13/2024,b\n"), "y")


def test_prediction_uses_fitted_date_order():
    tree = treeviz.fit({"t": ["20/01/2024", "20/02/2024"], "y": ["a", "b"]}, "y")
    assert tree.predict({"t": ["01/03/2024", "03/01/2024"]}).tolist() == ["b", "a"]
    assert tree.predict({"t": ["01/25/2024", "03/25/2024"]}).tolist() == ["a", "b"]
    with pytest.raises(treeviz.TreevizError, match="'03/25/2024' on row 1"):
        tree.predict({"t": ["01/03/2024", "03/25/2024"]})


def test_date_feature_ignores_time_of_day():
    tree = treeviz.fit({"t": ["20/01/2024", "20/02/2024"], "y": ["a", "b"]}, "y")
    explanation = treeviz.explain(tree, {"t": pd.Timestamp("2024-02-04 23:00")})
    assert explanation.steps[0].text == "t = 2024-02-04 (≤ 2024-02-04)"


@pytest.mark.parametrize(
    ("cell", "message"), [("01/03/2024", "day first or month first"), (20240301, "must contain dates")]
)
def test_tree_fitted_on_iso_dates_rejects_ambiguous_input(cell, message):
    tree = treeviz.fit({"t": ["2024-01-20", "2024-02-20"], "y": ["a", "b"]}, "y")
    with pytest.raises(treeviz.TreevizError, match=message):
        tree.predict({"t": [cell]})


def test_two_digit_years_at_both_ends_of_century_are_rejected():
    with pytest.raises(treeviz.TreevizError, match="either century"):
        fit_split_condition(["12/31/45", "12/31/55"])


def test_two_digit_year_uses_century_of_training_dates():
    tree = fit_birth_years(range(1925, 1990))
    assert tree.predict({"born": ["3/20/45", "3/25/38", "3/25/88"]}).tolist() == ["True", "True", "False"]
    with pytest.raises(treeviz.TreevizError, match="'3/20/05' could be 1905 or 2005"):
        tree.predict({"born": ["3/20/05"]})
    with pytest.raises(treeviz.TreevizError, match="could be 1915 or 2015"):
        fit_birth_years(range(1910, 2020)).predict({"born": ["3/20/15"]})


def test_two_digit_year_uses_century_of_full_years_in_column():
    tree = fit_csv({"born": ["3/20/1931", "3/20/45", "3/20/1962", "3/20/1980"], "y": list("aabb")})
    assert tree.n_leaves == 2


@pytest.mark.parametrize("engine", ["cart", "sklearn"])
@pytest.mark.parametrize("time_unit", ["D", "h", "s", "ms"])
def test_printed_rules_reproduce_leaf_assignment(time_unit, engine):
    rng = np.random.default_rng(0)
    timestamps = pd.Series(pd.Timestamp("1969-12-25") + pd.to_timedelta(rng.integers(0, 3000, 80), time_unit))
    X = timestamps.to_frame("t")
    tree = treeviz.fit(X, rng.integers(0, 3, 80), max_depth=None, engine=engine)
    assert tree.n_leaves > 9

    # With a sum, overlapping rules also give a wrong leaf id.
    rule_leaf_ids = np.zeros(len(X), int)
    for leaf_id, lower_bound, lower_symbol, symbol, bound in RULE_PATTERN.findall(treeviz.to_rules(tree)):
        is_match = OPERATORS[symbol](timestamps, pd.Timestamp(bound))
        if lower_bound:
            is_match &= OPERATORS[lower_symbol](pd.Timestamp(lower_bound), timestamps)
        rule_leaf_ids[is_match] += int(leaf_id)
    np.testing.assert_array_equal(rule_leaf_ids, tree.apply(X))
