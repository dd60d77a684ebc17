"""The JSON documents have every field of their result class, under its documented name."""

import json
from dataclasses import asdict

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from support.tables import PATIENT

import treeviz
from treeviz.view.results.json_documents import write_arithmetic, write_explanation


def test_tree_explanation_document_has_every_field(drug_tree):
    explanation = treeviz.explain(drug_tree, PATIENT)
    assert explanation.changes
    assert json.dumps(write_explanation(explanation)) == json.dumps(asdict(explanation))


def test_forest_explanation_document_has_every_field():
    X = np.arange(20.0)[:, None]
    model = RandomForestClassifier(3, random_state=0).fit(X, np.arange(20) // 10)
    explanation = treeviz.explain(model, X[0])
    assert json.dumps(write_explanation(explanation)) == json.dumps(asdict(explanation))


def test_arithmetic_document_has_every_field(drug_tree):
    arithmetic = treeviz.arithmetic(drug_tree)
    assert arithmetic.candidates
    assert json.dumps(write_arithmetic(arithmetic)) == json.dumps(asdict(arithmetic))
