"""Every format states the rate of the positive class, and pictures are shaded by it."""

import re

import numpy as np
import pytest
from scipy import stats
from support.output_parsers import extract_svg_texts
from support.tables import make_churn_table

import treeviz
from treeviz.view.theme import THEMES, parse_hex_color

TABLE = make_churn_table(2000)


@pytest.mark.parametrize(("target", "pos_label"), [("Churn", None), ("Churn", "No"), ("Plan", "two years")])
def test_every_format_states_each_leafs_positive_rate(target, pos_label):
    tree = treeviz.fit(TABLE, target, max_depth=2, pos_label=pos_label)
    label = pos_label or "Yes"
    rates = (TABLE[target] == label).groupby(tree.apply(TABLE)).mean()
    node_texts = extract_svg_texts(treeviz.to_svg(tree))
    assert all(f"% {label}" in text for text in node_texts.values())
    for leaf_id, rate in rates[rates > 0.02][rates < 0.98].items():
        assert f"{rate:.0%} {label}" in node_texts[leaf_id]
        assert node_texts[leaf_id].startswith(tree.predict(TABLE[tree.apply(TABLE) == leaf_id])[0])
        for render in (treeviz.to_text, treeviz.to_dot, treeviz.to_mermaid):
            assert f"{rate:.0%} {label}" in render(tree)
        assert re.search(rf"#{leaf_id}: .*\({rate:.0%} ({label} in|of)", treeviz.to_rules(tree))


def test_fill_darkens_with_the_rate_and_the_positive_class_has_the_accent():
    tree = treeviz.fit(TABLE, "Churn", max_depth=3)
    dot = treeviz.to_dot(tree)
    assert f'<font color="{THEMES["light"].class_colors[0]}">■</font> Yes' in dot
    fills = dict(re.findall(r'^(\d+) \[label=.*fillcolor="(#\w+)"', dot, re.MULTILINE))
    rules = treeviz.rule_table(tree).sort("positive_rate")
    brightness = [sum(parse_hex_color(fills.get(str(leaf_id), "#ffffff"))) for leaf_id in rules["leaf"]]
    assert brightness == sorted(brightness)
    assert len(set(brightness)) > 3


def test_numeric_classes_are_named_after_their_target():
    tree = treeviz.fit(TABLE.assign(Churn=(TABLE.Churn == "Yes").astype(int)), "Churn", max_depth=1)
    text = treeviz.to_text(tree)
    assert "% Churn = 1" in text
    assert "→ Churn = 0" in text
    assert "class" not in text


def test_regression_interval_equals_scipys():
    tree = treeviz.fit(TABLE[:60], "Charges", max_depth=2)
    rules = treeviz.rule_table(tree)
    for leaf_id, *bounds in zip(rules["leaf"], rules["ci_lower"], rules["ci_upper"]):
        values = TABLE.Charges[:60][tree.apply(TABLE[:60]) == leaf_id]
        expected = stats.ttest_1samp(values, 0).confidence_interval() if len(values) > 1 else [None, None]
        assert bounds == pytest.approx(list(expected))


@pytest.mark.parametrize("is_saved", [False, True])
def test_counterfactuals_keep_combinations_that_occur(is_saved):
    y = np.where((TABLE.Security == "Without") & (TABLE.Internet == "Fiber") | (TABLE.Tenure < 3), "Yes", "No")
    tree = treeviz.fit(TABLE.drop(columns=["Churn", "Charges"]), y, max_depth=4)
    model = treeviz.to_json(tree) if is_saved else tree
    row = {"Internet": "Fiber", "Security": "Without", "Tenure": 30, "Plan": "monthly"}
    changes = [change.values for change in treeviz.explain(model, row).changes]
    assert sorted(changes, key=str) == [{"Internet": "DSL"}, {"Security": "With"}]
