"""The statistics that node boxes display."""

import re

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.output_parsers import extract_svg_texts
from support.tables import make_patients

import treeviz


def render_node_texts(model, **options):
    """Return the text of each node box in the SVG, by node id."""
    return extract_svg_texts(treeviz.to_svg(model, **options))


def parse_statistic(node_text, name):
    return float(re.search(rf"{name} ([-\d.,e+]+)", node_text)[1].replace(",", ""))


@pytest.mark.parametrize(
    ("estimator_class", "criterion", "impurity_name"),
    [
        (DecisionTreeClassifier, "gini", "gini"),
        (DecisionTreeClassifier, "entropy", "entropy"),
        (DecisionTreeClassifier, "log_loss", "entropy"),
        (DecisionTreeRegressor, "squared_error", "MSE"),
        (DecisionTreeRegressor, "absolute_error", "MAE"),
        (DecisionTreeRegressor, "poisson", "Poisson"),
    ],
)
def test_impurity_sample_count_and_gain_match_the_estimator(estimator_class, criterion, impurity_name):
    model = estimator_class(criterion=criterion, max_depth=3, random_state=0).fit(*load_iris(return_X_y=True))
    source_tree = model.tree_
    node_texts = render_node_texts(model)
    assert sorted(node_texts) == list(range(source_tree.node_count))
    for node_id, text in node_texts.items():
        impurity = source_tree.impurity[node_id]
        assert parse_statistic(text, impurity_name) == pytest.approx(impurity, abs=6e-4)
        assert f" {source_tree.n_node_samples[node_id]} row" in text
        child_ids = [source_tree.children_left[node_id], source_tree.children_right[node_id]]
        if child_ids[0] >= 0:
            child_impurity = np.average(source_tree.impurity[child_ids], weights=source_tree.n_node_samples[child_ids])
            assert parse_statistic(text, "gain") == pytest.approx(impurity - child_impurity, abs=6e-4)


def test_fields_select_the_labels_of_a_node_box(drug_tree):
    assert render_node_texts(drug_tree, fields=["gain"])[0].split()[:2] == ["Ratio", "gain"]
    class_count = (make_patients().Drug == "drugA").sum()
    assert f"drugA {class_count}," in render_node_texts(drug_tree, fields="counts")[0]


@pytest.mark.parametrize("render", [treeviz.to_text, treeviz.to_dot, treeviz.to_mermaid])
def test_disabled_field_is_omitted_from_text_formats(drug_tree, render):
    assert "entropy" in render(drug_tree)
    assert "entropy" not in render(drug_tree, fields=["rows"])


def test_unknown_field_raises_with_a_suggestion(drug_tree):
    with pytest.raises(treeviz.TreevizError, match="Did you mean 'impurity'"):
        render_node_texts(drug_tree, fields=["impurty"])


def test_weighted_statistics_are_labeled_and_counts_are_unweighted():
    X = np.arange(100.0)[:, None] % 7
    y = np.arange(100) < 10
    model = DecisionTreeClassifier(class_weight="balanced", max_depth=1).fit(X, y)
    root_text = render_node_texts(model)[0]
    assert "100 rows · 50% " in root_text
    assert "(weighted)" in root_text
    assert "weighted gini 0.500" in root_text
    assert "False 90, True 10" in treeviz.to_text(model, X=X, y=y)
    assert "weighted False 50%, True 50%" in treeviz.to_text(model)


def test_leaf_without_reference_samples_shows_a_count_of_zero():
    model = DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    node_texts = render_node_texts(model, X=[[0]] * 6, y=["a", "a", "b"] * 2)
    assert "given: 0 rows" in node_texts[2]
    assert "given: 6 rows · 33% gini" in node_texts[1]


def test_probabilities_near_one_stay_distinct():
    y = np.zeros(2000, int)
    y[[0, 1000, 1001, 1002, 1003]] = 1
    node_texts = render_node_texts(DecisionTreeClassifier().fit(np.arange(2000)[:, None] // 1000, y), pos_label=0)
    assert "99.9%" in node_texts[1]
    assert "99.6%" in node_texts[2]


def test_absolute_error_leaf_shows_its_median_when_samples_are_supplied():
    X, y = [[0], [0], [0]], [1, 2, 100]
    model = DecisionTreeRegressor(criterion="absolute_error").fit(X, y)
    assert render_node_texts(model, X=X, y=y)[0].startswith("median 2 ")


def test_values_that_differ_only_in_low_order_digits_stay_distinct():
    model = DecisionTreeRegressor(min_impurity_decrease=0).fit([[0], [1]], [1e6 + 0.25, 1e6 + 0.5])
    node_texts = render_node_texts(model)
    assert "1,000,000.25" in node_texts[1]
    assert "1,000,000.5" in node_texts[2]


def test_many_classes_have_distinct_names_and_colors():
    class_names = [f"kind{number}" for number in range(35)]
    svg = treeviz.to_svg(DecisionTreeClassifier().fit(np.arange(35)[:, None], class_names), depth="all")
    headings = {text.split(":")[0] for text in extract_svg_texts(svg).values()}
    legend_colors = set(re.findall(r'width="11" height="11" rx="2" fill="(#\w+)"', svg))
    assert headings >= set(class_names)
    assert len(legend_colors) == 35
