"""A pandas index survives `explain_table`."""

import pandas as pd
import pytest

import treeviz


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["d", "a", "a", "b"], name="customer"),
        pd.MultiIndex.from_tuples([("x", 2), ("x", 1), ("y", 2), ("y", 1)]),
    ],
)
def test_explained_frame_has_the_input_index(index):
    X = pd.DataFrame({"tenure": [3, 1, 4, 2]}, index=index)
    records = treeviz.explain_table(treeviz.fit(X, [3.5, 1.5, 4.5, 2.5], max_depth=None), X)
    pd.testing.assert_index_equal(records.to_frame().index, index)
    pd.testing.assert_index_equal(records.sort("prediction").to_frame().index, index[[2, 0, 3, 1]])
    assert records.to_frame("pyarrow").column_names == ["prediction", "leaf", "rule"]
