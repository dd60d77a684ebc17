"""Numbers with separators, signs, units and percent signs."""

import numpy as np
import pytest
from support.tabular import fit_csv, fit_frame, reload_tree

import treeviz

LOW_HIGH_LABELS = ["low"] * 25 + ["high"] * 25


@pytest.mark.parametrize(
    ("cells", "expected_threshold"),
    [
        (["950", "1,200", "12,000"], "6600"),
        (["9", "1 200", "1'300"], "1250"),
        (["9", "1,200", "1,00,000"], "50600"),
        (["-$5", "($2.50)", "$1,000.50"], "499"),
        (["5%", "10 %", "15%"], "0.125"),
        (["12,50-", "EUR 3,00", "EUR 9,00"], "6"),
        (["($1)", "$-", "$4"], "2"),
        (["−7", "−5", "−1"], "-3"),
        ([f"{weight} kg" for weight in range(12)], "10"),
    ],
)
def test_formatted_numbers_are_parsed(cells, expected_threshold):
    y = ["a"] * (len(cells) - 1) + ["b"]
    tree = reload_tree(fit_frame({"x": cells, "y": y}))
    assert f"x ≤ {expected_threshold} " in treeviz.to_rules(tree)
    assert tree.predict({"x": cells}).tolist() == y


def test_percentages_and_fractions_are_interchangeable():
    percentage_tree = fit_frame({"x": ["10%", "150%"], "y": ["a", "b"]})
    assert percentage_tree.predict({"x": ["70%", 0.9]}).tolist() == ["a", "b"]
    fraction_tree = fit_frame({"x": [0.1, 1.5], "y": ["a", "b"]})
    assert fraction_tree.predict({"x": ["70%"]}).tolist() == ["a"]
    with pytest.raises(treeviz.TreevizError, match="must contain percentages or fractions"):
        percentage_tree.predict({"x": [70]})


def test_percentage_at_prediction_requires_fraction_scale():
    fraction_tree = reload_tree(treeviz.fit({"discount": np.arange(50) / 100, "y": LOW_HIGH_LABELS}, "y"))
    assert fraction_tree.predict({"discount": ["10%", "40%"]}).tolist() == ["low", "high"]
    integer_tree = treeviz.fit({"discount": np.arange(50), "y": LOW_HIGH_LABELS}, "y")
    with pytest.raises(treeviz.TreevizError, match=r"'40%', which could be 40 or 0\.4"):
        integer_tree.predict({"discount": ["40%"]})


def test_percentage_among_training_numbers_requires_fraction_scale():
    fractions = [str(index / 100) for index in range(49)]
    assert fit_csv({"discount": [*fractions, "49%"], "y": LOW_HIGH_LABELS}).n_leaves == 2
    with pytest.raises(treeviz.TreevizError, match="'49%' on line 51"):
        fit_csv({"discount": [*map(str, range(49)), "49%"], "y": LOW_HIGH_LABELS})


def test_different_unit_at_prediction_is_rejected():
    tree = fit_frame({"x": [f"{weight} kg" for weight in range(12)], "y": [0] * 6 + [1] * 6})
    with pytest.raises(treeviz.TreevizError, match="'11 lb'"):
        tree.predict({"x": ["11 lb"]})


@pytest.mark.parametrize(("template", "edge_label"), [("${}", "≤ $19"), ("{} kg", "≤ 19 kg"), ("-€{}", "≥ -€19")])
def test_unit_appears_in_edges_and_explanations_but_not_rules(template, edge_label):
    columns = {"x": [template.format(value) for value in range(40)], "y": ["low"] * 20 + ["high"] * 20}
    tree = treeviz.fit(columns, "y")
    assert edge_label in treeviz.to_text(tree)
    assert edge_label in treeviz.report(tree).replace("&gt;", ">")
    cell = template.format(3)
    assert treeviz.explain(tree, {"x": cell}).steps[0].text == f"x = {cell} ({edge_label})"
    assert "19 THEN low" in treeviz.to_rules(tree)
