"""A feature or category name changes the output only where it is printed, and a caption matches its samples."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import treeviz

RESERVED_LABELS = ["data missing", "not missing", "x or missing", "anything", "unreachable", "R AND D", "2 more"]


def fit_tree_with_category(label):
    """Missing values are routed to the larger child, which has the category `label`."""
    return treeviz.fit(pd.DataFrame({"status": [label] * 30 + ["ok"] * 10}), ["a"] * 30 + ["b"] * 10, max_depth=1)


@pytest.mark.parametrize("label", RESERVED_LABELS)
def test_explanation_of_a_missing_value_does_not_depend_on_the_category(label):
    (step,) = treeviz.explain(fit_tree_with_category(label), {"status": None}).steps
    assert step.text.replace('"', "") == f"status is missing, treated as {label}"


def test_explorer_explanation_does_not_depend_on_the_category(open_page):
    page = open_page(treeviz.to_html(fit_tree_with_category("missing, presumed lost"), row={"status": None}))
    assert 'status is missing, treated as "missing, presumed lost"' in page.inner_text(".treeviz-sidebar")


@pytest.mark.parametrize("label", ["anything", "unreachable", "2 more"])
def test_category_that_equals_a_reserved_word_is_quoted(label):
    assert f'status is "{label}"' in treeviz.to_text(fit_tree_with_category(label))


def test_report_sentence_keeps_a_category_that_contains_and():
    report = treeviz.report(fit_tree_with_category("R AND D"))
    assert "R AND D" in report
    assert "R and D" not in report


@pytest.mark.parametrize("label", ["red", "anything else"])
def test_change_to_an_unseen_category_is_found_for_any_known_category(label):
    model = {"if": f"color == '{label}'", "then": "stop", "else": "go"}
    (change,) = treeviz.explain(model, {"color": label}, wanted="go").changes
    assert treeviz.load(model).predict(pd.DataFrame([change.values])).tolist() == ["go"]


@pytest.mark.parametrize("is_weighted", [False, True])
def test_predictions_plot_caption_is_training_only_for_the_training_targets(is_weighted):
    X = np.arange(40.0)[:, None]
    y = X[:, 0] ** 1.5
    weights = 1 + np.arange(40) % 3 if is_weighted else None

    def get_caption(model, targets):
        return treeviz.plot_predictions(model, X, targets).texts[0].get_text()

    treeviz_tree = treeviz.fit(X, y, max_depth=2, sample_weight=weights)
    sklearn_tree = DecisionTreeRegressor(max_depth=2).fit(X, y, sample_weight=weights)
    assert get_caption(treeviz_tree, y).startswith("Training")
    assert get_caption(treeviz_tree, y[::-1]).startswith("Given")
    assert get_caption(sklearn_tree, y[::-1]).startswith("Given")
