"""The impurity and gain calculations of `arithmetic`, and its ranking of candidate splits."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.tables import make_mixed_table, make_tennis_table

import treeviz


def compute_stump_gain(stump):
    """Return the impurity decrease of a fitted scikit-learn tree of depth 1."""
    tree = stump.tree_
    return tree.impurity[0] - tree.impurity[1:] @ tree.n_node_samples[1:] / tree.n_node_samples[0]


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_play_tennis_matches_the_published_values(is_reloaded):
    """The expected values are from Quinlan (1986) and Mitchell (1997)."""
    table = make_tennis_table()
    tree = treeviz.fit(table, "play", criterion="entropy", multiway=True)
    if is_reloaded:
        tree = treeviz.load(treeviz.to_json(tree))

    root = treeviz.arithmetic(tree)
    values = (root.impurity, root.impurity_after, root.gain, root.split_information, root.gain_ratio)
    assert values == pytest.approx((0.940, 0.694, 0.247, 1.577, 0.156), abs=5e-4)
    gains = [(candidate.column, round(candidate.gain, 3)) for candidate in root.candidates]
    assert gains == [("Outlook", 0.247), ("Humidity", 0.152), ("Wind", 0.048), ("Temperature", 0.029)]
    assert "Info(D) = −5/14 × log2(5/14) − 9/14 × log2(9/14) = 0.9403" in str(root)
    assert treeviz.arithmetic(tree, criterion="gini").impurity == pytest.approx(0.459, abs=5e-4)

    sunny_node = treeviz.arithmetic(tree, treeviz.explain(tree, table.iloc[0]).path[1])
    assert [round(candidate.gain, 2) for candidate in sunny_node.candidates] == [0.97, 0.57, 0.02]
    assert any(candidate.split == "withheld" for candidate in sunny_node.candidates) == is_reloaded
    assert ("pass X and y" in str(sunny_node)) == is_reloaded


@pytest.mark.parametrize("params", [{}, {"criterion": "entropy", "multiway": True}, {"class_weight": "balanced"}])
def test_every_printed_formula_evaluates_to_its_printed_result(params):
    tree = treeviz.fit(make_mixed_table(0), "y", max_depth=3, **params)
    n_formulas = 0
    for node_id in tree.topology.ids[:12]:
        for line in treeviz.arithmetic(tree, node_id).lines:
            match = re.fullmatch(r"  \S+ = (.*) = (\S+)", line)
            if match and "…" not in line:
                expression = match[1].replace("−", "-").replace("×", "*").replace("²", "**2")
                assert eval(expression, {"log2": np.log2}) == pytest.approx(float(match[2]), abs=3e-3)
                n_formulas += 1
    assert n_formulas > 40


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
def test_candidate_gains_match_scikit_learn_stumps(criterion):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 4)).round(2).astype(np.float32)
    y = X[:, 0] + X[:, 1] + generator.normal(size=200)
    estimator_class = DecisionTreeRegressor
    if criterion in ("gini", "entropy"):
        estimator_class = DecisionTreeClassifier
        y = np.digitize(y, [-1, 1])
    model = estimator_class(criterion=criterion, max_depth=3, random_state=0).fit(X, y)
    reloaded_tree = treeviz.load(treeviz.to_json(model, X=X, y=y))

    for node_id in np.flatnonzero(model.tree_.children_left > 0):
        is_in_node = model.decision_path(X)[:, node_id].toarray().ravel() > 0
        expected_gains = {}
        for index in range(4):
            stump = estimator_class(criterion=criterion, max_depth=1).fit(X[is_in_node][:, [index]], y[is_in_node])
            expected_gains[f"x{index}"] = compute_stump_gain(stump)
        for calculation in (treeviz.arithmetic(model, node_id, X, y), treeviz.arithmetic(reloaded_tree, node_id)):
            gains = {candidate.column: candidate.gain for candidate in calculation.candidates}
            assert gains == pytest.approx(expected_gains)
            assert calculation.candidates[0].is_chosen


@pytest.mark.parametrize("seed", range(4))
def test_chosen_split_ranks_first_with_min_samples_leaf_and_sample_weights(seed):
    table = make_mixed_table(seed)
    table = table.assign(level=pd.cut(table["size"], 4).cat.rename_categories(list("wxyz")))
    fitted_tree = treeviz.fit(table, "y", max_depth=4, min_samples_leaf=9, sample_weight=np.arange(200) % 5)
    topology = fitted_tree.topology
    for tree in (fitted_tree, treeviz.load(treeviz.to_json(fitted_tree))):
        for node_id in topology.ids[topology.n_children > 0]:
            candidates = treeviz.arithmetic(tree, node_id).candidates
            assert candidates[0].is_chosen
            assert len(candidates) > 1
            assert len({candidate.column for candidate in candidates}) == len(candidates)


def test_formulas_need_no_samples_but_the_ranking_does():
    model = DecisionTreeRegressor(max_depth=1).fit([[0], [0], [1], [1]], [1, 3, 10, 14])
    calculation = treeviz.arithmetic(model)
    assert "MSE(D) = Σ (y − 7.0000)² / 4 = 110.00 / 4 = 27.5000" in str(calculation)
    assert "To rank the candidate splits, pass X and y" in str(calculation)
    assert calculation.gain == 25
    assert calculation.candidates == ()
    assert treeviz.arithmetic(model, 1).gain is None


def test_chosen_split_is_not_ranked_among_candidates_from_other_samples():
    table = make_mixed_table(0)
    calculation = treeviz.arithmetic(treeviz.fit(table[:100], "y", max_depth=2), 0, table[100:])
    assert len(calculation.candidates) == 5
    assert not any(candidate.is_chosen for candidate in calculation.candidates)
    assert "not the training rows" in str(calculation)
