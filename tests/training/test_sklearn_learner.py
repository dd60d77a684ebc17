"""Fitting with engine="sklearn"."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.tables import make_mixed_table

import treeviz


def fit_with_sklearn(X, y, **params):
    return treeviz.fit(X, y, engine="sklearn", **params)


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": None},
        {"criterion": "entropy", "max_leaf_nodes": 5},
        {"min_samples_leaf": 0.1, "min_samples_split": 30},
        {"min_weight_fraction_leaf": 0.1, "class_weight": "balanced"},
        {"class_weight": {0: 9, 2: 0.5}, "max_depth": 3},
        {"splitter": "random", "max_features": "sqrt", "random_state": 4, "max_depth": 4},
        {"ccp_alpha": 0.03},
        {"min_impurity_decrease": 0.02},
    ],
    ids=str,
)
def test_parameters_match_sklearn(params):
    X, y = load_wine(return_X_y=True)
    model = DecisionTreeClassifier(**{"random_state": 0, **params}).fit(X, y)
    tree = fit_with_sklearn(X, y, **params)
    leaf_ids = tree.apply(X)
    if "ccp_alpha" in params:
        # scikit-learn renumbers the nodes that remain after pruning, in the same order. treeviz keeps their ids.
        leaf_ids = np.searchsorted(np.sort(tree.topology.ids), leaf_ids)
    np.testing.assert_array_equal(leaf_ids, model.apply(X))
    np.testing.assert_allclose(tree.predict_proba(X), model.predict_proba(X))


def test_weighted_monotonic_tree_matches_sklearn():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    sample_weight = np.random.default_rng(0).random(len(y))
    signs = [-1 if name == "bmi" else 0 for name in X.columns]
    model = DecisionTreeRegressor(max_depth=4, monotonic_cst=signs, random_state=0)
    model.fit(X, y, sample_weight=sample_weight)
    tree = fit_with_sklearn(X, y, max_depth=4, monotonic_cst={"bmi": -1}, sample_weight=sample_weight)
    np.testing.assert_allclose(tree.predict(X), model.predict(X))


def test_multi_target_tree_matches_sklearn():
    table, _ = load_diabetes(return_X_y=True, as_frame=True)
    target_names = ["bmi", "bp"]
    X = table.drop(columns=target_names)
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, table[target_names])
    np.testing.assert_allclose(fit_with_sklearn(table, target_names, max_depth=3).predict(table), model.predict(X))


@pytest.mark.parametrize("seed", range(6))
def test_categories_and_missing_values_are_routed_as_in_training(seed):
    table = make_mixed_table(seed)
    tree = fit_with_sklearn(table, "y", max_depth=None)
    is_leaf = tree.topology.n_children == 0
    expected_counts = dict(zip(tree.topology.ids[is_leaf], tree.training.n_node_samples[is_leaf]))
    assert pd.Series(tree.apply(table)).value_counts().to_dict() == expected_counts


def test_one_hot_splits_are_expressed_in_the_original_feature():
    table = pd.DataFrame({"color": list("abcde") + ["red"] * 5, "y": [0] * 5 + [1] * 5})
    rules = treeviz.to_rules(fit_with_sklearn(table, "y", max_depth=1))
    assert "IF color is red THEN 1" in rules
    assert "IF color is not red THEN 0" in rules
