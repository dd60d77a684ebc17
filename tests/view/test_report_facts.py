"""The report's figures agree with pandas."""

import html

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from support.report_facts import ReportFacts
from support.tables import make_churn_table

import treeviz


@pytest.mark.parametrize("target", ["Churn", "Plan", "Charges"])
@pytest.mark.parametrize(("n_rows", "max_depth"), [(1200, "auto"), (1200, 6), (40, 2), (40, "auto")])
def test_every_sentence_agrees_with_pandas(target, n_rows, max_depth):
    table = make_churn_table(n_rows)
    training, test = table[: n_rows * 3 // 4], table[n_rows * 3 // 4 :]
    tree = treeviz.fit(training, target, max_depth=max_depth, test=test)
    facts = ReportFacts(tree, training, training[target], test, test[target])
    assert facts.check_report(treeviz.report(tree)) >= 6


@pytest.mark.parametrize("fit", [treeviz.fit, lambda X, y, **params: DecisionTreeClassifier(**params).fit(X, y)])
def test_tree_with_class_weights_is_judged_by_cost(fit):
    table = make_churn_table(3000)
    X, y = table[["Tenure", "Charges"]], table.Churn
    model = fit(X[:2000], y[:2000], max_depth=3, class_weight={"Yes": 8, "No": 1})
    is_positive, is_wrong = y[2000:] == "Yes", model.predict(X[2000:]) != y[2000:]
    assert is_wrong.mean() > is_positive.mean()
    page = treeviz.report(model, test=(X[2000:], y[2000:]))
    assert "A missed row costs 8, and a false alarm 1." in page
    assert f"its errors cost {(is_wrong * np.where(is_positive, 8, 1)).sum():,}." in page
    assert f"best single answer cost {min(8 * is_positive.sum(), (~is_positive).sum()):,}." in page
    assert "no better" not in page


def test_ensemble_report_opens_with_its_gains():
    table = make_churn_table(1500)
    X, y = table[["Tenure", "Charges"]], table.Churn
    model = GradientBoostingClassifier(n_estimators=30, random_state=0).fit(X[:1000], y[:1000])
    page = html.unescape(treeviz.report(model, test=(X[1000:], y[1000:])))
    is_positive = pd.Series(y[1000:].to_numpy() == "Yes")
    assert f"<b>{is_positive.mean():.0%}</b> of 500 test rows have" in page
    assert "How many it finds" in page


def test_segment_link_selects_its_leaf(open_page):
    page = open_page(treeviz.report(treeviz.fit(make_churn_table(1200), "Churn")))
    link = page.locator(".segments a").first
    node_id = link.inner_text().removeprefix("#")
    link.click()
    page.wait_for_selector(f'[data-node="{node_id}"][aria-selected="true"]')
