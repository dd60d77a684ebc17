"""The distinction between numeric columns, codes and numeric columns with invalid cells."""

import numpy as np
import pandas as pd
import pytest
from support.tabular import fit_frame, reload_tree

import treeviz


@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.parametrize("n_repeats", [3, 3000])
def test_large_integers_and_zero_padded_codes_stay_distinct(is_text, n_repeats):
    large_integers = [2**53, 2**53 + 1] * n_repeats
    labels = ["a", "b"] * n_repeats
    large_cells = list(map(str, large_integers)) if is_text else large_integers
    for cells in (large_cells, ["01", "1"] * n_repeats):
        tree = fit_frame({"x": cells, "y": labels})
        assert tree.predict({"x": cells[:2]}).tolist() == ["a", "b"]
    tree = fit_frame({"x": labels, "y": large_integers})
    assert tree.predict({"x": ["a", "b"]}).tolist() == large_integers[:2]


def test_integer_matches_zero_padded_category():
    tree = fit_frame({"zip": ["00501", "10001", "10001"], "y": list("abb")})
    assert tree.predict({"zip": [501]}).tolist() == ["a"]


def test_invalid_token_in_numeric_column_requires_na_parameter():
    cells = [f"{index / 7:.2f}" if index % 4 else "refused" for index in range(1, 400)]
    frame = pd.DataFrame({"x": cells, "y": np.arange(399) % 2})
    with pytest.raises(treeviz.TreevizError, match=r"'refused' on row 3 \(99 invalid cells in total\).*na='refused'"):
        treeviz.fit(frame, "y")
    tree = treeviz.fit(frame, "y", na="refused", max_depth=2)
    assert tree.data_summary.columns[0].missing == 99
    assert tree.apply({"x": ["Refused"]}) == tree.apply({"x": [np.nan]})


def test_few_integers_with_text_label_are_categorical_with_note():
    tree = fit_frame({"children": ["0", "1", "2", "3+"] * 3, "y": [0, 0, 1, 1] * 3})
    assert tree.features[0].categories == ("0", "1", "2", "3+")
    assert "'3+' on row 3" in tree.notes[0]


def test_numeric_na_value_is_stored_in_tree_file():
    columns = {"insulin": [0, 0, 50, 60, 200, 210], "births": [0] * 5 + [1], "y": list("bbaabb")}
    tree = reload_tree(fit_frame(columns, na={"insulin": 0}))
    assert "(insulin ≥ 131 or missing) THEN b" in treeviz.to_rules(tree)
    assert [column.missing for column in tree.data_summary.columns] == [2, 0]
    assert tree.predict(np.array([[0.0, 0], [1, 0]])).tolist() == ["b", "a"]
