"""Nodes that no input can reach are labelled as such, and no format prints an empty interval."""

import itertools
import re

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost

import treeviz

INTERVAL_PATTERN = re.compile(r"(-?[\d.]+) ([<≤]) \w+ ([<≤]) (-?[\d.]+)")


def assert_no_empty_interval(text):
    for low, low_operator, high_operator, high in INTERVAL_PATTERN.findall(text):
        is_single_point = low_operator == high_operator == "≤" and low == high
        if not is_single_point:
            assert float(low) < float(high), text


@pytest.fixture(scope="module")
def oblivious_tree():
    X = pd.DataFrame({"age": [10, 20, 30, 40]})
    model = catboost.CatBoostRegressor(
        iterations=1,
        depth=2,
        random_strength=0,
        bootstrap_type="No",
        l2_leaf_reg=0,
        verbose=0,
        allow_writing_files=False,
    )
    return treeviz.load(model.fit(X, X.age), tree=0)


def test_rules_mark_the_unreachable_catboost_leaf(oblivious_tree):
    rules = treeviz.rule_table(oblivious_tree)["rule"]
    assert sorted(rules) == ["15 < age ≤ 25", "FALSE", "age > 25", "age ≤ 15"]
    assert "#1: IF FALSE THEN score +0 (unreachable)" in treeviz.to_rules(oblivious_tree).splitlines()


@pytest.mark.parametrize("render", [treeviz.to_text, treeviz.to_svg, treeviz.to_dot, treeviz.to_mermaid])
def test_edge_to_the_unreachable_leaf_has_no_comparison(oblivious_tree, render):
    assert render(oblivious_tree).count("unreachable") == 1


def test_explorer_rules_have_no_empty_interval(oblivious_tree, open_page):
    page = open_page(treeviz.to_html(oblivious_tree))
    rules = page.evaluate(
        """() => {
            const { tree } = document.querySelector(".treeviz-figure").explorerState;
            return [3, 4, 5, 6].map((node) => tree.getRuleClauses(node).join(" AND "));
        }"""
    )
    assert sorted(rules) == ["15 < age ≤ 25", "FALSE", "age > 25", "age ≤ 15"]


@pytest.mark.parametrize("seed", range(20))
def test_rule_is_false_exactly_when_no_input_reaches_the_leaf(seed):
    generator = np.random.default_rng(seed)
    leaf_values = itertools.count()

    def make_subtree(depth):
        if not depth:
            return float(next(leaf_values))
        comparison = f"a {generator.choice(['<', '<=', '>', '>='])} {generator.integers(3)}"
        condition = str(generator.choice([comparison, comparison, "c == 'x'", "c in ['x', 'y']"]))
        return {"if": condition, "then": make_subtree(depth - 1), "else": make_subtree(depth - 1)}

    tree = treeviz.load(make_subtree(4))
    inputs = itertools.product([*np.arange(-1, 3, 0.5), np.nan], ["x", "y", "z", None])
    reached_leaves = set(tree.apply(pd.DataFrame(inputs, columns=["a", "c"])).tolist())
    table = treeviz.rule_table(tree)
    assert {row["leaf"] for row in table if row["rule"] != "FALSE"} == reached_leaves
    assert_no_empty_interval(treeviz.to_rules(tree))


def test_rounded_thresholds_do_not_collapse_an_interval_without_samples():
    inner_split = {"if": "x <= 5.50001", "then": "low", "else": "middle"}
    tree = treeviz.load({"if": "x <= 5.50002", "then": inner_split, "else": "high"}, pd.DataFrame({"x": [1.0, 9.0]}))
    assert "5.50001 < x ≤ 5.50002" in treeviz.rule_table(tree)["rule"]


def test_xgboost_leaf_that_only_missing_values_reach_has_that_rule():
    x = np.repeat([0, 1, 2, np.nan], 20)
    model = xgboost.XGBRegressor(n_estimators=1, max_depth=3, reg_lambda=0)
    model.fit(pd.DataFrame({"x": x}), np.repeat([0.0, 10, 30, 1], 20))
    rules = treeviz.rule_table(treeviz.load(model, tree=0))["rule"]
    assert "x is missing" in rules
    assert_no_empty_interval("\n".join(rules))
