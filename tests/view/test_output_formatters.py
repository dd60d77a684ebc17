"""The labels, bars, colors and chart marks of each kind of node output."""

import numpy as np
import pytest
import xgboost
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz
from treeviz.view.formatters.selection import make_output_formatter

X = np.array([[0.0], [0.0], [1.0], [1.0]])


def format_all_nodes(model, **options):
    tree = treeviz.load(model, **options)
    return make_output_formatter(tree, np.arange(tree.n_nodes))


def test_class_probabilities_have_a_stacked_bar_and_class_colors():
    formatter = format_all_nodes(DecisionTreeClassifier().fit(X, ["a", "a", "b", "b"], sample_weight=[1, 2, 0.5, 0.5]))
    assert formatter.headings.tolist() == ["a", "a", "b"]
    assert formatter.distribution_labels.tolist() == ["25% b (weighted)", "0% b (weighted)", "100% b (weighted)"]
    assert formatter.class_names == ["a", "b"]
    assert formatter.class_fractions.tolist() == [[0.75, 0.25], [1, 0], [0, 1]]
    assert formatter.gauge_levels is None
    assert formatter.compute_color_indices(formatter.color_limits).tolist() == [0, 0, 1]
    assert formatter.get_chart_mark(1) is None


def test_regression_values_have_a_gauge_and_chart_marks():
    formatter = format_all_nodes(DecisionTreeRegressor().fit(X, [1, 3, 10, 14]))
    assert formatter.headings.tolist() == ["mean 7", "mean 2", "mean 12"]
    assert formatter.class_names is None
    assert formatter.class_fractions is None
    assert formatter.gauge_levels.tolist() == [0.5, 0, 1]
    assert formatter.compute_color_indices(formatter.color_limits).tolist() == [4, 0, 8]
    assert formatter.get_chart_mark(2) == 12


def test_additive_scores_are_signed_and_have_symmetric_color_limits():
    model = xgboost.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0, base_score=0)
    formatter = format_all_nodes(model.fit(X, [-1, -1, 3, 3]), tree=0)
    assert formatter.distribution_labels.tolist() == ["average +1", "-1", "+3"]
    assert formatter.value_limits == (-1, 3)
    assert formatter.color_limits == (-3, 3)
    assert formatter.get_chart_mark(2) is None
    assert not formatter.supports_pruning_curve


@pytest.mark.parametrize(
    ("leaf_values", "expected_headings"), [(("a", "b"), ["a", "b"]), ((1.234567, 2.0), ["1.234567", "2"])]
)
def test_user_defined_outputs_are_exact_and_have_no_statistics(leaf_values, expected_headings):
    formatter = format_all_nodes({"if": "x <= 1", "then": leaf_values[0], "else": leaf_values[1]})
    assert formatter.headings[1:].tolist() == expected_headings
    assert formatter.distribution_labels.tolist() == ["", "", ""]
    assert formatter.class_fractions is None
    assert formatter.gauge_levels is None
