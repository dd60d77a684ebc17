"""Parquet files, and the limit on their decoded size."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.tabular import fit_bytes

import treeviz
from treeviz.options.read import ReadOptions
from treeviz.tabular.readers.dispatch import read_table


def write_parquet(columns, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, compression="zstd", **options)
    return buffer.getvalue()


@pytest.mark.parametrize("store_schema", [False, True])
def test_repeated_long_labels_exceed_size_limit(store_schema):
    codes = np.arange(20_000, dtype=np.int32) % 2
    labels = pa.DictionaryArray.from_arrays(codes, ["x" * 100_000, "z" * 100_000])
    with pytest.raises(treeviz.TreevizError, match="expands past 8 MB"):
        fit_bytes(write_parquet({"a": labels, "y": codes}, store_schema=store_schema))


def test_millions_of_run_length_encoded_rows_exceed_size_limit():
    zeros = np.zeros(2_000_000, np.int8)
    with pytest.raises(treeviz.TreevizError, match="expands past"):
        fit_bytes(write_parquet({"a": zeros, "y": zeros}))


def test_batched_read_keeps_rows_and_category_order():
    sizes = pd.Categorical(["low", "high", "mid"] * 3000, ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "note": [f"{index:0200}" for index in range(9000)], "y": [0, 1, 0] * 3000})
    table = read_table(io.BytesIO(frame.to_parquet(row_group_size=4000)), ReadOptions())
    assert table.declared_categories == {"size": ("low", "mid", "high")}
    assert [cells.tolist() for cells in table.cells] == [frame[name].tolist() for name in frame]
