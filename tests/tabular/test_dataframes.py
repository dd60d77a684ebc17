"""Dataframes, mappings, sparse matrices and masked arrays as training data."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support.tables import make_mixed_table

import treeviz


def test_every_frame_type_gives_same_tree():
    frame = make_mixed_table(0)
    expected_rules = treeviz.to_rules(treeviz.fit(frame, "y", max_depth=5))
    for data in (frame.convert_dtypes(), pl.from_pandas(frame), pa.Table.from_pandas(frame), frame.to_dict("list")):
        assert treeviz.to_rules(treeviz.fit(data, "y", max_depth=5)) == expected_rules


def test_sparse_matrix_is_accepted():
    X = sparse.random(60, 5, density=0.4, random_state=0, format="csr")
    y = X[:, 2].toarray().ravel() > 0.3
    assert treeviz.fit(X, y).predict(X.tocoo()).tolist() == y.tolist()
    assert treeviz.fit(X, y, ignore=[0]).predict(X).tolist() == y.tolist()


def test_oversized_sparse_matrix_is_rejected():
    with pytest.raises(treeviz.TreevizError, match="the limit is 1,000,000,000 cells"):
        treeviz.fit(sparse.csr_matrix((100_000, 100_000)), np.zeros(100_000))


def test_masked_value_is_missing():
    X = np.ma.masked_equal([[1], [2], [3]], 2)
    assert "x0 is missing" in treeviz.to_rules(treeviz.fit(X, [0, 1, 0]))


def test_duplicate_column_names_stay_distinct():
    frame = pd.DataFrame([[1, 5, 0], [1, 6, 1], [2, 5, 0]], columns=["a", "a", "y"])
    assert treeviz.fit(frame, "y").predict(frame).tolist() == [0, 1, 0]
