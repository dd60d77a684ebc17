"""The counterfactuals in `Explanation.changes`."""

import itertools

import numpy as np
import pandas as pd
import pytest
from support.tables import PATIENT, make_chain_tree, make_random_model

import treeviz

DATED_SAMPLE = {"day": "2024-01-15"}


@pytest.fixture(scope="module")
def date_regression_tree():
    days = pd.date_range("2024-01-01", periods=40)
    return treeviz.fit({"day": days, "y": np.arange(40) // 10 * 10.5}, "y", max_depth=2)


@pytest.mark.parametrize("seed", [2, 4, 6, 8, 12, 14])
def test_scikit_learn_confirms_every_counterfactual(seed):
    model, X, y = make_random_model(seed)
    tree = treeviz.load(model, X, y)
    n_checked = 0
    for sample, desired_class in zip(X[:12], itertools.cycle([None, 0, 3])):
        for change in treeviz.explain(tree, sample, wanted=desired_class, fixed="x2").changes:
            changed_sample = sample.copy()
            for name, value in change.values.items():
                changed_sample[int(name[1:])] = np.nan if value is None else value
            prediction = model.predict([changed_sample])[0]
            assert "x2" not in change.values
            assert model.apply([changed_sample])[0] == change.leaf
            assert prediction == change.prediction
            if desired_class is None:
                assert prediction != model.predict([sample])[0]
            else:
                assert prediction == desired_class
            n_checked += 1
    assert n_checked > 10


@pytest.mark.parametrize("seed", range(5))
def test_first_counterfactual_is_minimal_by_exhaustive_search(seed):
    generator = np.random.default_rng(seed)
    grid = pd.DataFrame(itertools.product(range(8), range(8), "abcd"), columns=["a", "b", "c"])
    tree = treeviz.fit(grid, np.digitize(grid.a + grid.b + generator.normal(0, 2, 256), [5, 10]), max_depth=5)
    predictions = tree.predict(grid)
    for sample_index in generator.choice(256, 12):
        sample = grid.iloc[sample_index]
        candidates = grid[predictions != predictions[sample_index]]
        new_values = treeviz.explain(tree, sample).changes[0].values
        assert len(new_values) == (candidates != sample).sum(axis=1).min()
        if list(new_values) in (["a"], ["b"]):
            (name,) = new_values
            differs_only_in_feature = (candidates.drop(columns=name) == sample.drop(name)).all(axis=1)
            min_distance = (candidates[differs_only_in_feature][name] - sample[name]).abs().min()
            assert abs(new_values[name] - sample[name]) == min_distance


def test_counterfactual_is_found_in_a_deep_tree():
    model, X = make_chain_tree(300)
    deepest_sample = X[np.argmax(model.decision_path(X).sum(axis=1))]
    assert treeviz.explain(model, deepest_sample).changes


@pytest.mark.parametrize(
    ("desired_outcome", "expected_day"),
    [(20, "2024-01-21"), (5, "2024-01-10"), ("> 21", "2024-01-31"), ((30, 40), "2024-01-31"), ("0..1", "2024-01-10")],
)
def test_regression_counterfactual_reaches_the_desired_range(date_regression_tree, desired_outcome, expected_day):
    explanation = treeviz.explain(date_regression_tree, DATED_SAMPLE, wanted=desired_outcome)
    assert explanation.changes[0].values == {"day": expected_day}


def test_regression_has_no_default_desired_outcome(date_regression_tree):
    assert treeviz.explain(date_regression_tree, DATED_SAMPLE).changes is None


@pytest.mark.parametrize(
    ("params", "expected_ending"),
    [
        ({"wanted": 99}, "No change gives ≥ 99, which no leaf predicts."),
        ({"wanted": 20, "fixed": "DAY"}, "No change gives ≥ 20 with day fixed."),
    ],
)
def test_unreachable_outcome_is_reported(date_regression_tree, params, expected_ending):
    assert str(treeviz.explain(date_regression_tree, DATED_SAMPLE, **params)).endswith(expected_ending)


def test_non_numeric_outcome_of_a_regression_raises(date_regression_tree):
    with pytest.raises(treeviz.TreevizError, match="wanted='high' is not valid for a regression tree"):
        treeviz.explain(date_regression_tree, DATED_SAMPLE, wanted="high")


@pytest.mark.parametrize(
    ("params", "message"), [({"wanted": "drugQ"}, "no class 'drugQ'"), ({"fixed": ["Agee"]}, "mean 'Age'")]
)
def test_unknown_class_or_fixed_feature_raises(drug_tree, params, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.explain(drug_tree, PATIENT, **params)
