"""Observed statistics of trees whose values are clipped by monotonic constraints."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz
from treeviz.analysis.aggregates import compute_class_counts


def fit_monotonic_classifier(seed, criterion="gini", sample_weight=None):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(301, 3))
    y = np.where(X[:, 0] + 2 * np.sin(3 * X[:, 1]) + rng.normal(size=301) > 0, "good", "bad")
    model = DecisionTreeClassifier(criterion=criterion, max_depth=4, monotonic_cst=[1, 0, 0], random_state=0)
    return model.fit(X, y, sample_weight=sample_weight), X, y


def count_classes(model, X, y):
    """Return the class counts of `y` in each node of the scikit-learn `model`."""
    return model.decision_path(X).T @ (y[:, None] == model.classes_).astype(int)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_recovered_counts_equal_the_training_counts(criterion):
    n_recovered = 0
    for seed in range(30):
        model, X, y = fit_monotonic_classifier(seed, criterion)
        tree = treeviz.load(model)
        class_counts = compute_class_counts(tree, np.arange(tree.n_nodes))
        if class_counts is not None:
            n_recovered += 1
            np.testing.assert_array_equal(class_counts, count_classes(model, X, y)[tree.topology.ids])
    assert n_recovered >= 25


@pytest.mark.parametrize("format_name", ["text", "rules", "svg", "dot", "mermaid", "html"])
def test_formats_label_clipped_values_and_show_observed_counts(format_name):
    model, X, y = fit_monotonic_classifier(0)
    class_counts = count_classes(model, X, y)
    is_clipped = ~np.isclose(class_counts[:, 1] / class_counts.sum(axis=1), model.tree_.value[:, 0, 1])
    is_impure_leaf = (model.tree_.children_left < 0) & class_counts.all(axis=1)
    n_bad, n_good = class_counts[is_clipped & is_impure_leaf][0]
    options = {} if format_name == "rules" else {"depth": "all"}
    output = getattr(treeviz, f"to_{format_name}")(model, **options)
    assert f"observed bad {n_bad}, good {n_good}" in output
    assert "constrained" in output
    assert "% of " not in treeviz.to_rules(model)


def test_rule_table_separates_observed_and_constrained_probabilities():
    model, X, y = fit_monotonic_classifier(0)
    columns = treeviz.rule_table(model).columns
    for leaf_id, prediction, confidence, probability in zip(
        columns["leaf"], columns["prediction"], columns["confidence"], columns["constrained_probability"]
    ):
        assert confidence == pytest.approx(np.mean(y[model.apply(X) == leaf_id] == prediction))
        assert probability == model.tree_.value[leaf_id].max()


def test_weighted_tree_shows_no_observed_counts():
    model, _, _ = fit_monotonic_classifier(0, sample_weight=np.linspace(1, 2, 301))
    rules = treeviz.to_rules(model)
    assert "constrained" in rules
    assert "observed" not in rules
    assert "% of " not in rules
    assert "confidence" not in treeviz.rule_table(model).columns


def test_regression_tree_shows_observed_means():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] + 3 * np.sin(3 * X[:, 1])
    tree = treeviz.fit(X, y, max_depth=4, monotonic_cst=[1, 0])
    columns = treeviz.rule_table(tree).columns
    expected_means = [y[tree.apply(X) == leaf_id].mean() for leaf_id in columns["leaf"]]
    np.testing.assert_allclose(columns["observed_mean"], expected_means)
    assert not np.allclose(columns["observed_mean"], columns["prediction"])
    text = treeviz.to_text(tree)
    assert "constrained value" in text
    assert "observed mean" in text
    assert "constrained value" in treeviz.to_rules(DecisionTreeRegressor(monotonic_cst=[1, 0]).fit(X, y))
