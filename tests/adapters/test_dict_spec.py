"""Manually specified trees."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import treeviz

ANIMAL_TREE = {
    "if": "num_legs ≥ 3",
    "then": {"if": "num_eyes >= 3", "then": "spider", "else": "dog"},
    "else": "penguin",
}
DOG = {"num_legs": 4, "num_eyes": 2}


def test_dict_file_and_json_text_give_the_same_tree(tmp_path):
    path = tmp_path / "tree.json"
    path.write_text(json.dumps(ANIMAL_TREE))
    for source in (ANIMAL_TREE, path, json.dumps(ANIMAL_TREE), treeviz.to_json(ANIMAL_TREE)):
        explanation = treeviz.explain(source, DOG)
        assert explanation.prediction == "dog"
        assert explanation.probabilities is None
        assert explanation.rows is None
        assert explanation.contributions is None
        assert treeviz.to_rules(source).splitlines()[1] == "#3: IF num_legs ≥ 3 AND num_eyes < 3 THEN dog"


@pytest.mark.parametrize("render_tree", [treeviz.to_svg, treeviz.to_text, treeviz.to_dot, treeviz.to_mermaid])
def test_output_shows_no_training_statistics(render_tree):
    output = render_tree(ANIMAL_TREE, row=DOG).replace("all rows", "")
    assert "dog" in output
    for statistic_text in ("%", " rows", "gini", "mean"):
        assert statistic_text not in output


def test_remaining_formats_render():
    assert treeviz.to_png(ANIMAL_TREE, row=DOG)
    assert treeviz.to_pdf(ANIMAL_TREE)
    assert treeviz.to_html(ANIMAL_TREE)
    assert list(treeviz.rule_table(ANIMAL_TREE).columns) == ["leaf", "rule", "prediction"]


@pytest.mark.parametrize(
    "function", [treeviz.arithmetic, treeviz.plot_importance, partial(treeviz.prune, merge_leaves=True)]
)
def test_function_that_needs_training_statistics_raises(function):
    with pytest.raises(treeviz.TreevizError):
        function(ANIMAL_TREE)


def make_random_spec(rng, depth):
    """Return a subtree whose conditions are also valid Python expressions."""
    if depth == 0 or rng.random() < 0.1:
        return round(rng.uniform(0, 10), 6)
    comparison = f"{rng.choice(['a', 'b'])} {rng.choice(['<', '<=', '>', '>='])} {rng.integers(-3, 4) / 10}"
    condition = rng.choice([comparison, comparison, "c == 'x'", "c != 'y'", "c in ['x', 'y']", "c not in ['y', 'z']"])
    return {"if": str(condition), "then": make_random_spec(rng, depth - 1), "else": make_random_spec(rng, depth - 1)}


def evaluate_spec(node, sample):
    while isinstance(node, dict):
        node = node["then"] if eval(node["if"], sample) else node["else"]
    return node


@pytest.mark.parametrize("seed", range(10))
def test_predictions_match_python_evaluation_of_the_conditions(seed):
    rng = np.random.default_rng(seed)
    spec = {"if": "a > 0", "then": make_random_spec(rng, 4), "else": make_random_spec(rng, 4)}
    numbers = [*np.arange(-3, 4) / 10, np.nextafter(0.1, 1), np.nextafter(0.1, 0), np.nan]
    X = pd.DataFrame({"a": rng.choice(numbers, 300), "b": rng.choice(numbers, 300), "c": rng.choice(list("xyzw"), 300)})
    expected = [evaluate_spec(spec, sample) for sample in X.to_dict("records")]
    assert treeviz.load(spec).predict(X).tolist() == expected


def test_cases_dates_and_missing_values_are_routed():
    spec = {
        "target": "decision",
        "column": "plan",
        "cases": {
            "gold": "accept",
            "basic": {"if": "joined < 2024-01-01", "then": "accept", "else": "review", "missing": "then"},
        },
        "else": {
            "if": "income is missing",
            "then": "ask",
            "else": {"if": "member is true", "then": "accept", "else": "refuse"},
        },
    }
    X = {
        "plan": ["gold", "basic", "basic", "basic", "new", None, None],
        "joined": [None, "2023-12-31", "2024-01-01", None, None, None, None],
        "income": [1, 1, 1, 1, None, 5, 5],
        "member": [False] * 6 + [True],
    }
    assert " ".join(treeviz.load(spec).predict(X)) == "accept accept review accept ask refuse accept"
    assert "IF plan is none of gold, basic AND income is missing THEN ask" in treeviz.to_rules(spec)


@pytest.mark.parametrize(
    ("condition", "feature_name", "true_value", "false_value"),
    [
        ("c is red or missing", "c", None, "blue"),
        ("c > 5 or missing", "c", None, 1),
        ("c is null", "c", None, 1),
        ("c is true", "c", 1, 0),
        ("days in hospital > 3", "days in hospital", 4, 3),
        ('c is "<=50K"', "c", "<=50K", ">50K"),
    ],
)
def test_condition_selects_the_expected_branch(condition, feature_name, true_value, false_value):
    tree = treeviz.load({"if": condition, "then": 1, "else": 0})
    assert tree.predict({feature_name: [true_value, false_value]}).tolist() == [1, 0]


def test_counterfactual_uses_an_inclusive_threshold_exactly():
    explanation = treeviz.explain({"if": "gpa >= 3.5", "then": "in", "else": "out"}, {"gpa": 3})
    assert explanation.changes[0].values == {"gpa": 3.5}


def test_samples_add_counts_and_scores():
    animals = {"num_legs": [2, 4, 8, 4], "num_eyes": [2, 2, 8, 2], "y": ["penguin", "dog", "spider", "spider"]}
    samples = pd.concat([pd.DataFrame(animals)] * 5)
    tree = treeviz.load(ANIMAL_TREE, samples, "y")
    assert "→ dog · given: 10 rows · 50% dog" in treeviz.to_text(tree)
    assert treeviz.to_png(tree)
    evaluation = treeviz.evaluate(tree, samples)
    assert evaluation.accuracy == 0.75
    assert evaluation.baseline.accuracy == 0.5


def test_command_line_accepts_an_unlisted_category(run_command, working_directory):
    (working_directory / "tree.json").write_text('{"if": "colour is red or pink", "then": 9.25, "else": 0}')
    assert "This row: 0 (leaf #2)" in run_command("explain tree.json --set colour=blue").stdout
    assert "colour blue → red: 9.25" in run_command("explain tree.json --set colour=blue --want 5").stdout


def make_cyclic_spec():
    node = {"if": "a > 1", "then": 1}
    node["else"] = node
    return node


@pytest.mark.parametrize(
    ("spec", "expected_message"),
    [
        ({"if": "a > 1", "then": 1}, "lacks 'else'"),
        ({"if": "a > 1", "then": 1, "els": 2}, "mean 'else'"),
        ({"if": "a > 1", "then": [1], "else": 2}, "A leaf must be"),
        ({"if": "a > 1", "then": {"if": "a is x", "then": 1, "else": 2}, "else": 2}, "as a number and as a category"),
        ({"if": "a > 1", "then": 1, "else": 2, "missing": "left"}, "sends missing values to 'left'"),
        (make_cyclic_spec(), "contains itself"),
    ],
)
def test_invalid_structure_raises(spec, expected_message):
    with pytest.raises(treeviz.TreevizError, match=expected_message):
        treeviz.load(spec)


@pytest.mark.parametrize(
    ("condition", "expected_message"),
    [
        ("a > b", "must end in one number"),
        ("a > 1 and b > 2", "its own node"),
        ("a is x and b is y", "its own node"),
        ("a is x and b > 2", "its own node"),
        ("tall", "Cannot parse the condition"),
        ("a => 1", "Cannot parse the condition"),
        ("a is >= 1", "Cannot parse the condition"),
        ("a is over 18", "Cannot parse the condition"),
        ("a in 1..5", "Cannot parse the condition"),
        ("a is red and big", "Cannot parse the condition"),
        ("a == 2024-01-31", "Cannot parse the condition"),
    ],
)
def test_invalid_condition_raises(condition, expected_message):
    with pytest.raises(treeviz.TreevizError, match=expected_message):
        treeviz.load({"if": condition, "then": 1, "else": 2})
