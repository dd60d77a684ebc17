"""The explanation of a sample's prediction by a single tree."""

import io
import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from support.output_parsers import TEXT_FORMATS
from support.tables import PATIENT, make_patients, make_random_model

import treeviz


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 6, 7, 8, 9])
def test_contributions_sum_to_the_estimator_prediction(seed):
    model, X, _ = make_random_model(seed)
    is_regressor = seed % 2 == 1
    for sample in X[:15]:
        explanation = treeviz.explain(model, sample)
        expected = model.predict([sample])[0] if is_regressor else model.predict_proba([sample]).max()
        assert math.fsum([explanation.base, *explanation.contributions.values()]) == pytest.approx(expected, abs=1e-14)

        table = next(block for block in str(explanation).split("\n\n") if block.startswith("Contributions"))
        *printed_terms, printed_total = (float(line.split()[-1].strip("%")) for line in table.splitlines()[1:])
        assert sum(printed_terms) == pytest.approx(printed_total, abs=1e-9)


def test_sentence_states_the_prediction_and_its_conditions(drug_tree):
    sentence = treeviz.explain(drug_tree, PATIENT).sentence
    assert sentence == "The tree predicts drugB (100% of 18 rows), because Ratio ≤ 14.93, BP is HIGH and Age ≥ 52."


def test_tree_without_splits_has_no_steps():
    explanation = treeviz.explain(treeviz.fit({"x": [1, 2, 3], "y": ["a"] * 3}, "y"), {"x": 1})
    assert explanation.steps == ()
    assert explanation.sentence == "The tree predicts a (100% of 3 rows) for every row."


def test_missing_value_unseen_in_training_is_explained():
    model = DecisionTreeClassifier().fit([[1], [2], [3], [9]], [0, 0, 0, 1])
    explanation = treeviz.explain(model, [np.nan])
    assert explanation.leaf == model.apply([[np.nan]])[0]
    assert explanation.steps[0].text == "x0 is missing, treated as ≤ 6"


@pytest.mark.parametrize("render", TEXT_FORMATS)
def test_every_format_shows_the_values_of_the_highlighted_sample(render, drug_tree):
    output = render(drug_tree, row=PATIENT)
    assert "Age = 61 (" in output
    assert "BP is HIGH" in output
    assert "Age 61 " not in render(drug_tree)


def test_sample_needs_only_the_features_on_its_path(drug_tree):
    assert treeviz.explain(drug_tree, {"Ratio": 20}).prediction == "drugY"
    with pytest.raises(treeviz.TreevizError, match="no 'BP', which its path needs"):
        treeviz.explain(drug_tree, {"Ratio": 11})


def test_explain_table_gives_rules_that_cover_missing_values():
    table = make_patients()
    model = DecisionTreeClassifier(max_depth=2).fit(table[["Age", "Ratio"]], table.Drug)
    X = table[["Age", "Ratio"]].mask(table.index.to_series() % 9 == 0, axis=0)
    explanations = treeviz.explain_table(model, X).to_frame()
    assert explanations.leaf.tolist() == model.apply(X).tolist()
    assert explanations.prediction.tolist() == model.predict(X).tolist()
    assert explanations.rule[::9].str.contains("or missing").all()
    assert explanations.groupby("leaf").rule.nunique().max() == 1


def test_explain_rules_and_arithmetic_commands(run_command, working_directory):
    drugs = make_patients().Drug
    run_command("fit patients.csv --target Drug --max-depth 3 -o t.json")

    result = run_command("explain t.json --data patients.csv --row 0 --want drugB --fix Sex --format json -o w.svg")
    explanation = json.loads(result.stdout)
    assert explanation["changes"][0]["prediction"] == "drugB"
    assert (working_directory / "w.svg").read_text().count("data-node=") == len(explanation["steps"]) + 1

    explanations = pd.read_csv(io.StringIO(run_command("explain t.json --data patients.csv").stdout))
    assert explanations.prediction.tolist() == drugs.tolist()
    assert list(explanations)[-2:] == ["leaf", "rule"]

    run_command("rules t.json --test patients.csv --sort rows --ascending -o r.csv")
    rules = pd.read_csv(working_directory / "r.csv")
    assert rules.rows.tolist() == sorted(drugs.value_counts())
    assert rules.test_rows.tolist() == sorted(drugs.value_counts())

    assert "test: 200 rows" in run_command("draw t.json --test patients.csv").stdout
    assert "Its ids run from 0 to 6" in run_command("arithmetic t.json --node 99").stderr
