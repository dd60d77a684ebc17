"""The weights, notes and data summary of a training dataset."""

import numpy as np
import pandas as pd
import pytest
from support.tables import make_mixed_table, make_patients

import treeviz

WEIGHTS = np.arange(200) % 7 + 1


def test_excluded_columns_and_rows_are_reported():
    frame = make_patients().assign(Name=[f"p{index}" for index in range(200)])
    frame.loc[:4, "Drug"] = None
    notes = " ".join(treeviz.fit(frame, "Drug").notes)
    assert "Excluded 'Name'" in notes
    assert "Excluded 5 of 200 rows" in notes


def test_weight_column_equals_sample_weight_and_is_not_feature():
    frame = make_patients()
    expected_tree = treeviz.fit(frame, "Drug", sample_weight=WEIGHTS, max_depth=2)
    tree = treeviz.fit(frame.assign(n=WEIGHTS), "Drug", weight="n", max_depth=2)
    assert treeviz.to_rules(tree) == treeviz.to_rules(expected_tree)
    assert len(tree.features) == 4


def test_negative_weight_is_located():
    with pytest.raises(treeviz.TreevizError, match="weight on row 0 is -1"):
        treeviz.fit(make_patients().assign(n=WEIGHTS - 2), "Drug", weight="n")


def test_data_summary_describes_table():
    frame = make_mixed_table(0).assign(day=pd.date_range("2020-01-01", periods=200))
    frame.loc[:2, "y"] = None
    summary = treeviz.fit(frame, "y", max_depth=1).data_summary
    assert summary.rows == 200
    assert summary.rows_left_out == 3
    assert summary.task == "classification"
    assert [column.type for column in summary.columns] == [
        "number",
        "number",
        "category",
        "category",
        "boolean",
        "date",
    ]
    assert [column.missing for column in summary.columns] == frame.drop(columns="y").isna().sum().tolist()
    assert "Dates: day" in str(summary)
