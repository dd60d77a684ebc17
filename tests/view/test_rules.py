"""Printed rules route samples to the same leaves as the model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.output_parsers import TEXT_FORMATS, find_matching_rule_ids
from support.tables import make_mixed_table, make_random_model, make_threshold_samples

import treeviz


def to_named_sample(values):
    return {f"x{index}": value for index, value in enumerate(values)}


def assert_rules_select_leaves(rules, samples, expected_leaf_ids):
    """Check that each of `samples`, a dict by feature name, satisfies only the rule of its expected leaf."""
    matching_ids = [find_matching_rule_ids(rules, sample) for sample in samples]
    assert matching_ids == [[leaf_id] for leaf_id in expected_leaf_ids]


def round_to_shortest_decimal(value):
    """Return the number that a user would enter for the float32 `value`."""
    return float(str(value)) if abs(value) < 1e7 else float(value)


@pytest.mark.parametrize("seed", range(16))
def test_rules_route_every_supplied_sample_as_the_model_does(seed):
    model, X, _ = make_random_model(seed, n_samples=60)
    samples = np.vstack([X, make_threshold_samples(model, X)[seed % 5 :: 5]])
    rules = treeviz.to_rules(model, X=samples)
    assert_rules_select_leaves(rules, map(to_named_sample, samples), model.apply(samples))


@pytest.mark.parametrize("seed", [0, 3, 6, 9])
def test_rules_without_samples_are_exact_for_every_float32(seed):
    model, X, _ = make_random_model(seed, n_samples=60)
    samples = make_threshold_samples(model, X).astype(np.float32)
    samples = samples[~np.isnan(samples).any(axis=1)][::3]
    decimal_samples = [to_named_sample(map(round_to_shortest_decimal, sample)) for sample in samples]
    assert_rules_select_leaves(treeviz.to_rules(model), decimal_samples, model.apply(samples))


@pytest.mark.parametrize("seed", range(6))
def test_highlighted_sample_satisfies_its_rule_when_it_is_not_in_the_data(seed):
    model, X, _ = make_random_model(seed, n_samples=40)
    tree = treeviz.load(model, X)
    samples = make_threshold_samples(model, X)[::11]
    for sample, leaf_id in zip(samples, model.apply(samples)):
        rules = treeviz.to_rules(tree, row=sample)
        highlighted_ids = [line.split(":")[0] for line in rules.splitlines() if "◀ this row" in line]
        assert find_matching_rule_ids(rules, to_named_sample(sample)) == [leaf_id]
        assert highlighted_ids == [f"#{leaf_id}"]


@pytest.mark.parametrize("seed", range(6))
def test_rules_with_categories_and_missing_values_match_the_model(seed):
    table = make_mixed_table(seed, n_samples=100)
    tree = treeviz.fit(table, "y", engine="sklearn", max_depth=None)
    assert_rules_select_leaves(treeviz.to_rules(tree), table.to_dict("records"), tree.apply(table))


def test_rules_of_an_unpruned_diabetes_tree_match_the_model():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    samples = X[::9]
    assert_rules_select_leaves(treeviz.to_rules(model, X=X), samples.to_dict("records"), model.apply(samples))


def test_thresholds_use_the_shortest_decimal():
    X, y = load_iris(return_X_y=True)
    assert treeviz.to_rules(DecisionTreeClassifier(max_depth=1).fit(X[:, 2:3], y)).startswith("#1: IF x0 < 2.45 THEN")


def test_threshold_separates_very_small_values():
    rules = treeviz.to_rules(DecisionTreeClassifier().fit([[0.00001], [0.00003]], [0, 1]))
    assert_rules_select_leaves(rules, [{"x0": 0.00001}, {"x0": 0.00003}], [1, 2])


@pytest.mark.parametrize("has_samples", [False, True])
def test_rules_match_the_model_for_timestamps_one_second_apart(has_samples):
    X = 1.7e9 + np.arange(600.0)[:, None]
    model = DecisionTreeClassifier().fit(X, np.arange(600) // 150 % 2)
    rules = treeviz.to_rules(model, X=X if has_samples else None)
    assert_rules_select_leaves(rules, map(to_named_sample, X), model.apply(X))


def test_bounds_on_one_feature_are_merged():
    tree = treeviz.fit(pd.DataFrame({"Age": [20, 40, 51, 60], "y": list("abaa")}), "y", max_depth=2)
    assert "IF 31 ≤ Age ≤ 45 THEN b (100% of 1 row)" in treeviz.to_rules(tree)


@pytest.mark.parametrize("render", TEXT_FORMATS)
def test_split_on_missingness_prints_no_infinite_threshold(render):
    output = render(DecisionTreeClassifier().fit([[1], [2], [np.nan], [np.nan]], [0, 0, 1, 1]))
    assert "not missing" in output
    assert "inf" not in output.partition("<script>")[0]


def test_rules_cover_every_leaf_and_reject_a_depth_limit(drug_tree):
    assert len(treeviz.to_rules(drug_tree).splitlines()) == drug_tree.n_leaves
    with pytest.raises(treeviz.TreevizError, match="no parameter 'depth'"):
        treeviz.to_rules(drug_tree, depth=1)
