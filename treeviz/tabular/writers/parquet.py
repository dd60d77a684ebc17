"""Writing of a table as a Parquet file."""

from collections.abc import Sequence
from io import BytesIO

import pyarrow
from pyarrow import parquet

from treeviz._utils.arrays import Array


def render_parquet(names: Sequence[str], columns: Sequence[Array]) -> bytes:
    """Return a Parquet file of `columns`, which are object arrays, under unique `names`."""
    buffer = BytesIO()
    parquet.write_table(pyarrow.table(list(map(_convert_to_arrow, columns)), names=list(names)), buffer)
    return buffer.getvalue()


def _convert_to_arrow(column: Array) -> pyarrow.Array:
    try:
        return pyarrow.array(column.tolist())
    except (pyarrow.ArrowException, OverflowError):
        # A Parquet column has one type, and class labels may mix numbers with text.
        return pyarrow.array([None if value is None else str(value) for value in column], pyarrow.string())
