"""The labels, missing-value tokens and order of categorical columns."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.tabular import fit_csv, fit_frame

import treeviz


def test_na_category_is_independent_of_other_columns():
    columns = {"region": ["EU", "NA"] * 3, "y": ["a", "b"] * 3}
    assert "region is NA" in treeviz.to_rules(treeviz.fit(columns, "y", max_depth=1))
    frame = pd.DataFrame({**columns, "size": ["1", "1", "1", "1", "NA", "NA"]})
    assert "region is NA" in treeviz.to_rules(treeviz.fit(frame, "y", max_depth=1))


@pytest.mark.parametrize(
    ("labels", "token", "is_class"),
    [
        (["Mild", "Severe"], "None", True),
        (["Mild", "Severe"], "unknown", True),
        (["Yes", "No"], "N/A", True),
        (["EU", "APAC"], "NA", True),
        (["male", "female"], "NA", False),
        (["male", "female"], "#N/A", False),
    ],
)
@pytest.mark.parametrize("numeric_column_has_token", [False, True])
def test_missing_token_is_inferred_per_column(labels, token, is_class, numeric_column_has_token):
    doses = [str(index * 13 % 97) for index in range(60)]
    if numeric_column_has_token:
        doses[5] = token
    tree = fit_csv({"dose": doses, "y": [*labels, token] * 20}, max_depth=1)
    assert (token in tree.targets[0].classes) == is_class
    assert tree.data_summary.rows_left_out == (0 if is_class else 20)
    assert tree.data_summary.columns[0].missing == (1 if numeric_column_has_token else 0)


def test_dataframe_categories_keep_their_types():
    frame = pd.DataFrame({"zone": pd.Categorical([0, 10, 20] * 4), "zip": ["00501", "10001"] * 6, "y": [0, 1, 0] * 4})
    features = treeviz.fit(frame, "y").features
    assert [feature.categories for feature in features] == [(0, 10, 20), ("00501", "10001")]


def test_category_order_is_preserved_from_every_source(tmp_path):
    order = ["low", "mid", "high"]
    sizes = ["low", "mid", "high", "high"] * 3
    y = [0, 1, 0, 0] * 3
    pandas_frame = pd.DataFrame({"size": pd.Categorical(sizes, order, ordered=True), "y": y})
    polars_frame = pl.DataFrame({"size": pl.Series(sizes, dtype=pl.Enum(order)), "y": y})
    parquet_path = tmp_path / "t.parquet"
    pandas_frame.to_parquet(parquet_path)
    sources = (pandas_frame, polars_frame, pa.Table.from_pandas(pandas_frame), parquet_path)
    trees = [treeviz.fit(data, "y") for data in sources]
    trees.append(fit_frame({"size": sizes, "y": y}, ordinal={"SIZE": ["Low", "mid", "high"]}))
    for tree in trees:
        assert tree.features[0].categories == tuple(order)
        assert tree.n_leaves == 3


def test_incomplete_category_order_is_rejected():
    columns = {"size": ["low", "mid", "high", "high"] * 3, "y": [0, 1, 0, 0] * 3}
    with pytest.raises(treeviz.TreevizError, match="order of 'size' omits 'high'"):
        fit_frame(columns, ordinal={"size": ["low", "mid"]})
