"""Exclusion of identifiers, row indices, free text and uninformative columns."""

import numpy as np
import pytest
from support.tables import make_patients
from support.tabular import PATIENTS_RULES, fit_csv, fit_frame, reload_tree

import treeviz


@pytest.fixture
def frame_with_unusable_columns():
    row_indices = np.arange(200)
    frame = make_patients().assign(
        customer_id=row_indices * 7 % 211,
        code=[f"K{index}" for index in row_indices],
        remark=[f"the patient felt number {index % 60} today" for index in row_indices],
        site="A",
        nothing=None,
        tags=[[1, 2]] * 200,
        CLIENTNUM=700_000_000 + row_indices * 7 % 211,
    )
    frame.insert(0, "Patient", row_indices + 1)
    return frame


def test_unusable_columns_are_excluded_with_reasons(frame_with_unusable_columns):
    tree = reload_tree(treeviz.fit(frame_with_unusable_columns, "Drug"))
    expected_reasons = {
        "Patient": "index",
        "customer_id": "identifier",
        "code": "identifier",
        "remark": "free text",
        "site": "constant",
        "nothing": "empty",
        "tags": "lists",
        "CLIENTNUM": "identifier",
    }
    assert tree.data_summary.left_out == expected_reasons
    for name in expected_reasons:
        assert repr(name) in " ".join(tree.notes)
    assert treeviz.to_rules(tree) == PATIENTS_RULES


def test_explicitly_selected_columns_are_not_excluded(frame_with_unusable_columns):
    tree = treeviz.fit(frame_with_unusable_columns, "Drug", features=["code"])
    assert [feature.name for feature in tree.features] == ["code"]
    tree = treeviz.fit(frame_with_unusable_columns, "Drug", categorical="remark")
    assert "remark" not in tree.data_summary.left_out


def test_row_names_of_small_table_are_excluded_unless_only_feature():
    columns = {"Day": [f"D{day}" for day in range(14)], "Wind": list("ws") * 7, "y": list("nyyyyny") * 2}
    assert fit_frame(columns).data_summary.left_out == {"Day": "identifier"}
    assert fit_frame(columns, ignore="Wind").n_leaves == 2


@pytest.mark.parametrize("name", ["Sıra", "번호", "Laufende Nummer", "№"])
@pytest.mark.parametrize("counter", [range(1, 11), range(10), [1, 2, 3, 4, 5, 7, 8, 9, 10, 11]])
def test_row_counter_is_excluded_under_any_name(name, counter):
    columns = {name: list(counter), "wind": list("wswswwswss"), "y": list("aaaaabbbbb")}
    assert treeviz.fit(columns, "y").data_summary.left_out == {name: "index"}
    assert fit_csv(dict(reversed(columns.items()))).data_summary.left_out == {name: "index"}
    assert fit_csv(columns, features=[name]).n_leaves == 2


@pytest.mark.parametrize(
    ("category_sizes", "is_identifier"),
    [([4] * 21, True), ([5] * 21, False), ([2] * 20, False), ([300] + [1] * 40, True), ([2] + [1] * 10, True)],
)
def test_column_of_small_categories_is_identifier(category_sizes, is_identifier):
    emails = np.repeat([f"user{index}@example.org" for index in range(len(category_sizes))], category_sizes)
    columns = {"email": emails, "age": np.arange(len(emails)) % 7, "y": np.arange(len(emails)) % 2}
    assert ("email" in treeviz.fit(columns, "y", max_depth=1).data_summary.left_out) == is_identifier
    assert treeviz.fit(columns, "y", max_depth=1, features=["email"]).features[0].name == "email"
