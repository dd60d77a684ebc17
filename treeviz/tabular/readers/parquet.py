"""Reading of Parquet files.

Run-length and dictionary encodings let a few bytes expand to gigabytes, so the decoded size is bounded.
"""

from dataclasses import replace
from typing import Any

from treeviz.exceptions import CorruptFileError, TreevizError, get_first_line
from treeviz.tabular.dataframes import to_table, validate_dense_size
from treeviz.tabular.table import Table

# A file may decode to this many bytes, or to this many times its size.
_ALWAYS_ALLOWED_BYTES = 8_000_000
_MAX_EXPANSION_RATIO = 2000
_MIN_BYTES_PER_VALUE = 8
# From this file size the limit exceeds usual memory, and reading in one call is faster.
_MIN_UNBATCHED_FILE_SIZE = 8_000_000
# From this file size, batches grow with the file, since many small batches would slow down ordinary files.
_MIN_SCALED_BATCH_FILE_SIZE = 100_000


def read_parquet(content: bytes, source: str) -> Table:
    """Read the `content` of the Parquet file `source`."""
    from pyarrow import ArrowException, BufferReader, parquet

    try:
        file = parquet.ParquetFile(BufferReader(content))
        validate_dense_size(file.metadata.num_rows, file.metadata.num_columns, source)
        is_large = len(content) >= _MIN_UNBATCHED_FILE_SIZE
        arrow_table = file.read() if is_large else _read_with_size_limit(file, len(content), source)
        return replace(to_table(arrow_table), source=source)
    except (ArrowException, OSError, UnicodeError) as error:
        raise CorruptFileError(
            f"{source} is truncated or corrupt ({get_first_line(error)}). Obtain the complete file."
        ) from None


def _read_with_size_limit(file: Any, file_size: int, source: str) -> Any:
    """Return the Arrow table in `file`, or raise TreevizError as soon as its decoded size exceeds the limit."""
    import pyarrow

    metadata = file.metadata
    size_limit = max(_ALWAYS_ALLOWED_BYTES, _MAX_EXPANSION_RATIO * file_size)
    chunks = [
        metadata.row_group(group_index).column(column_index)
        for group_index in range(metadata.num_row_groups)
        for column_index in range(metadata.num_columns)
    ]
    _validate_decoded_size(_MIN_BYTES_PER_VALUE * sum(chunk.num_values for chunk in chunks), size_limit, source)
    _validate_decoded_size(sum(chunk.total_uncompressed_size for chunk in chunks), size_limit, source)
    # No value is larger than its column chunk, which bounds the size of a row.
    max_cell_sizes: dict[str, int] = {}
    for chunk in chunks:
        if chunk.physical_type.endswith("BYTE_ARRAY"):
            values_per_row = max(1, chunk.num_values // max(1, metadata.num_rows))
            cell_size = chunk.total_uncompressed_size * values_per_row
            max_cell_sizes[chunk.path_in_schema] = max(cell_size, max_cell_sizes.get(chunk.path_in_schema, 0))
    if not max_cell_sizes:
        return file.read()

    batch_size = max(1, 4 * size_limit // max(1, sum(max_cell_sizes.values())))
    if file_size >= _MIN_SCALED_BATCH_FILE_SIZE:
        batch_size = max(batch_size, file_size // 50)
    batches = []
    decoded_size = 0
    for batch in file.iter_batches(batch_size):
        decoded_size += sum(map(_compute_decoded_size, batch.columns))
        _validate_decoded_size(decoded_size, size_limit, source)
        batches.append(batch)
    return pyarrow.Table.from_batches(batches, file.schema_arrow)


def _compute_decoded_size(column: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(column.type) and not types.is_primitive(column.type.value_type):
        return int(compute.sum(compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def _validate_decoded_size(decoded_size: int, size_limit: int, source: str) -> None:
    if decoded_size > size_limit:
        raise TreevizError(
            f"{source} expands past {size_limit // 10**6:,} MB, the limit for a Parquet file of its size. "
            "If you trust it, load it with pandas or Polars and pass the dataframe."
        )
