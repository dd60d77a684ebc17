"""Selection of the target, inference of the task, and class labels."""

import numpy as np
import pandas as pd
import pytest
from support.tables import make_patients
from support.tabular import PATIENTS_RULES

import treeviz


def test_target_values_give_same_tree_as_target_name():
    frame = make_patients()
    assert treeviz.to_rules(treeviz.fit(frame, frame.Drug)) == PATIENTS_RULES
    assert treeviz.to_rules(treeviz.fit(frame.drop(columns="Drug"), frame.Drug.tolist())) == PATIENTS_RULES


@pytest.mark.parametrize(
    ("y", "params", "is_classifier"),
    [
        ([0, 1, 2] * 4, {}, True),
        ([0.5, 1, 2] * 4, {}, False),
        (list(range(12)), {}, False),
        ([0, 1, 2] * 4, {"task": "regression"}, False),
        ([0, 1, 2] * 4, {"criterion": "absolute_error"}, False),
    ],
)
def test_task_is_inferred_from_target_and_parameters(y, params, is_classifier):
    assert treeviz.fit(np.arange(12)[:, None], y, **params).is_classifier == is_classifier


@pytest.mark.parametrize(
    "labels",
    [pd.Series(np.arange(30) // 2).astype("category"), ["01234", "02139", "00501"] * 10, ["none", "1", "2"] * 10],
    ids=["categorical integers", "zero-padded codes", "none among digits"],
)
def test_in_memory_labels_are_predicted_unchanged(labels):
    X = np.arange(30)[:, None]
    assert treeviz.fit(X, labels, max_depth=None).predict(X).tolist() == list(labels)


def test_na_in_target_column_of_file_is_missing(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("mass,colour,sex\n1,a,f\n2,b,m\nNA,a,NA\n3,b,NA\n")
    assert treeviz.fit(path, "sex", features=["colour"]).targets[0].classes == ("f", "m")
