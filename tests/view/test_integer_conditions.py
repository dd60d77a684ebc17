"""Conditions on integer features, checked by parsing the output and routing with scikit-learn."""

import json
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.output_parsers import extract_svg_texts, find_matching_rule_ids

import treeviz
from treeviz.view.edge_labels import format_decimal_edge_labels
from treeviz.view.number_format import format_feature_numbers, format_rounded_numbers

RANGES = {"flag": (0, 1), "grade": (1, 3), "offset": (-2, 2), "tenure": (0, 72), "income": (9_000, 90_000)}


def make_samples(seed, n_rows=300, missing_fraction=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.integers(low, high + 1, n_rows) for name, (low, high) in RANGES.items()}, dtype=float)
    X["ratio"] = rng.random(n_rows)
    return X.mask(rng.random(X.shape) < missing_fraction), rng.integers(0, 2, n_rows)


def fit_on_one_column(values, is_upper, name="x"):
    X = pd.DataFrame({name: np.repeat(values, 6)})
    y = np.repeat(is_upper, 6)
    return DecisionTreeClassifier(random_state=0).fit(X, y), X, y


def get_edge_conditions(tree, **options):
    """Return the condition of each line of the text format, by node id."""
    matches = re.findall(r"─ #(\d+) (.*?)(?:: | → )", treeviz.to_text(tree, depth="all", **options))
    return {int(node_id): condition for node_id, condition in matches}


def is_satisfied(condition, sample):
    return bool(find_matching_rule_ids(f"#0: IF {re.sub(r',(?=[0-9])', '', condition)} THEN ", sample))


@pytest.mark.parametrize("seed", range(6))
def test_rules_and_edges_route_known_and_highlighted_rows_as_the_model_does(seed):
    X, y = make_samples(seed, missing_fraction=0.05 * (seed % 2))
    model = DecisionTreeClassifier(max_depth=7, random_state=0).fit(X, y)
    tree = treeviz.load(model, X, y)
    rules, edges = treeviz.to_rules(tree), get_edge_conditions(tree)
    assert not re.search(r"(flag|grade|offset|tenure|income) [≤<>≥] -?\d+\.", rules + "".join(edges.values()))

    rng = np.random.default_rng(seed)
    other_rows = X.dropna().head(12) + rng.choice([-3, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 3], (12, X.shape[1]))
    cases = [(X.iloc[[index]], rules, edges) for index in range(100)]
    for _, row in other_rows.iterrows():
        cases.append((row.to_frame().T, treeviz.to_rules(tree, row=row), get_edge_conditions(tree, row=row)))
    parents = {child: parent for parent in range(model.tree_.node_count) for child in get_children(model, parent)}
    for frame, case_rules, case_edges in cases:
        sample, path = frame.iloc[0], model.decision_path(frame).indices.tolist()
        assert find_matching_rule_ids(case_rules, sample) == [path[-1]]
        for node, condition in case_edges.items():
            if parents[node] in path:
                assert is_satisfied(condition, sample) == (node in path), condition


def get_children(model, node):
    return [child for child in (model.tree_.children_left[node], model.tree_.children_right[node]) if child >= 0]


@pytest.mark.parametrize(
    ("values", "is_upper", "expected"),
    [
        (range(12), [0] * 6 + [1] * 6, ["x ≤ 5", "x ≥ 6"]),
        ([1, 2, 3], [0, 0, 1], ["x is 1 or 2", "x is 3"]),
        ([0, 1], [0, 1], ["x is 0", "x is 1"]),
        ([1, 2, 3, 4, 5], [0, 0, 0, 1, 1], ["x ≤ 3", "x is 4 or 5"]),
        ([-9, -1, 0, 9], [0, 0, 1, 1], ["x ≤ -1", "x ≥ 0"]),
        ([1990, 2010], [0, 1], ["x ≤ 2000", "x ≥ 2001"]),
        ([50_000, 55_000], [0, 1], ["x ≤ 52,500", "x ≥ 52,501"]),
        ([50_000.5, 55_000], [0, 1], ["x ≤ 52,500", "x > 52,500"]),
        ([0.5, 5, 6], [0, 0, 1], ["x ≤ 5.5", "x > 5.5"]),
    ],
)
def test_edges_are_worded_by_the_known_values(values, is_upper, expected, tmp_path):
    tree = treeviz.load(*fit_on_one_column(values, is_upper))
    assert list(get_edge_conditions(tree).values()) == expected
    treeviz.save(tree, tmp_path / "tree.json")
    assert list(get_edge_conditions(tmp_path / "tree.json").values()) == expected
    assert [f"x {label}" for label in extract_svg_texts(treeviz.to_svg(tree), "label").values()] == [
        condition.replace(" is", "") for condition in expected
    ]
    premises = re.findall(r"IF \(?(.*?)\)? THEN", treeviz.to_rules(tree))
    assert premises == [re.sub(r",(?=\d)", "", condition) for condition in expected]


def test_edge_lists_only_the_values_that_reach_it():
    tree = treeviz.load(*fit_on_one_column([1, 2, 3, 3], [0, 1, 2, 2]))
    assert list(get_edge_conditions(tree).values()) == ["x is 1 or 2", "x is 1", "x is 2", "x is 3"]


def test_step_has_the_value_and_then_the_condition():
    tree = treeviz.load(*fit_on_one_column(range(12), [0] * 4 + [1] * 8, "tenure"))
    assert treeviz.explain(tree, {"tenure": 1}).steps[0].text == "tenure = 1 (≤ 3)"
    explanation = treeviz.explain(tree, {"tenure": 3.25})
    assert explanation.steps[0].text == "tenure = 3.25 (≤ 3.5)"
    assert explanation.sentence.endswith("because tenure ≤ 3.5.")
    assert format_decimal_edge_labels(tree, np.arange(3)).tolist() == ["", "≤ 3.5", "> 3.5"]


@pytest.mark.parametrize("is_database", [False, True])
@pytest.mark.parametrize(
    ("test_value", "expected"),
    [(2, ["x is 1 or 2", "x is 3"]), (0, ["x ≤ 2", "x is 3"]), (2.25, ["x ≤ 2.5", "x > 2.5"])],
)
def test_test_rows_are_known_rows_in_either_order(test_value, expected, is_database):
    model, X, y = fit_on_one_column([1, 2, 3], [0, 0, 1])
    reference, test = {"X": X, "y": y}, pd.DataFrame({"x": [test_value], "y": [0]})
    connection = sqlite3.connect(":memory:")
    if is_database:
        X.assign(y=y).to_sql("train", connection, index=False)
        test.to_sql("test", connection, index=False)
        reference, test = {"X": connection, "y": "y", "table": "train"}, (connection, "test")
    named_tree = treeviz.load(model, X.iloc[:6], pd.Series(y[:6], name="y"))
    assert list(get_edge_conditions(treeviz.load(named_tree, **reference, test=test)).values()) == expected
    assert (
        list(get_edge_conditions(treeviz.load(treeviz.load(named_tree, test=test), **reference)).values()) == expected
    )
    connection.close()


def test_threshold_gains_digits_for_a_test_row():
    model, X, y = fit_on_one_column([0.1, 0.146912], [0, 1])
    assert get_edge_conditions(treeviz.load(model, X, y))[1] == "x < 0.1235"
    test = (pd.DataFrame({"x": [0.12348]}), [1])
    assert find_matching_rule_ids(treeviz.to_rules(model, X=X, y=y, test=test), {"x": 0.12348}) == [2]


def test_older_tree_file_does_not_take_its_samples_for_integers(tmp_path):
    model, X, y = fit_on_one_column([0.5, 2.25, 3], [0, 0, 1])
    document = json.loads(treeviz.to_json(model, X=X, y=y)) | {"version": 3}
    for key in ("is_integer", "integer_range", "original_name"):
        del document["columns"][0][key]
    (tmp_path / "tree.json").write_text(json.dumps(document))
    assert (
        get_edge_conditions(treeviz.load(tmp_path / "tree.json", test=(pd.DataFrame({"x": [3]}), [1])))[1]
        == "x ≤ 2.625"
    )


def test_tree_file_has_no_extreme_values_of_a_wide_range():
    document = json.loads(treeviz.to_json(treeviz.load(*fit_on_one_column([3, 5, 6, 97], [0, 0, 1, 1]))))
    assert (document["columns"][0]["is_integer"], document["columns"][0]["integer_range"]) == (True, [])


def test_candidate_splits_name_integers():
    X, y = make_samples(0)
    splits = {split.column: split.split for split in treeviz.arithmetic(treeviz.fit(X, y, max_depth=1)).candidates}
    assert splits["flag"] == "0"
    assert splits["grade"] in ("1", "1 or 2")
    assert re.fullmatch(r"≤ \d+", splits["tenure"])
    assert re.fullmatch(r"≤ [\d,]+", splits["income"])


def test_member_of_an_ensemble_names_integers():
    X, y = make_samples(0)
    model = GradientBoostingRegressor(n_estimators=2, max_depth=1).fit(X, X["grade"] // 3 + 0.01 * y)
    assert list(get_edge_conditions(treeviz.load(model, X, tree=1)).values()) == ["grade is 1 or 2", "grade is 3"]


def test_large_figures_are_abbreviated_except_in_rules():
    X, y = [[0], [0], [1], [1]], [1_234_567, 1_234_567, 9_876_543, 9_876_543]
    model = DecisionTreeRegressor().fit(X, y)
    assert "mean 5.556M · 4 rows · MSE 18.67T · gain 18.67T" in treeviz.to_text(model)
    assert "THEN 1,234,567 " in treeviz.to_rules(model)


def test_abbreviated_numbers_keep_four_significant_digits():
    rng = np.random.default_rng(0)
    values = np.append(rng.choice([-1, 1], 500) * 10 ** rng.uniform(3, 17, 500), [999_999.9, 999_999_999, 9.9999e14])
    for value, label in zip(values, format_rounded_numbers(values, abbreviate=True)):
        number = float(label.replace(",", "").replace("M", "e6").replace("B", "e9").replace("T", "e12"))
        assert number == pytest.approx(value, rel=5e-4)
        assert len(label) <= 7 or not 1e6 <= abs(value) < 9e14


def test_short_category_list_is_named_in_full():
    months = ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October"]
    months += ["November", "December"]
    table = pd.DataFrame({"month": months * 6, "y": ([0] * 6 + [1] * 6) * 6})
    assert "more" not in treeviz.to_text(treeviz.fit(table, "y", max_depth=1))


def test_grouped_thresholds_are_exact():
    rng = np.random.default_rng(0)
    values = rng.choice([-1, 1], 600) * 10 ** rng.uniform(-8, 20, 600)
    values[::2] = values[::2].round()
    for value, label in zip(values, format_feature_numbers(values + 0.0)):
        assert float(label.replace(",", "")) == value
        assert ("," in label) == (1e4 <= abs(value) < 1e16)
