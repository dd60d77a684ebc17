"""Conversion of dataframes, arrays, mappings and single rows to Tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, IntArray
from treeviz.exceptions import TreevizError, format_parameter, get_first_line
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import Cells, to_cell_array
from treeviz.tabular.table import Table, make_single_cell, rename_columns

# The limit for inputs that are much smaller stored than expanded: sparse matrices and Parquet files.
MAX_DENSE_CELLS = 1_000_000_000
# From this many rows, strings are faster to process in Arrow than as Python objects.
_MIN_ARROW_ROWS = 5000


def to_table(data: Any) -> Table:
    """Convert `data`, a dataframe, a dense or sparse matrix, a mapping of columns or a list of rows, to a Table."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "toarray"):
        validate_dense_size(data.shape[0], data.shape[-1], "The sparse matrix")
        return replace(to_table(_convert_to_dense(data)), is_sparse=True)
    if isinstance(data, Mapping):
        return _convert_mapping(data)
    if hasattr(data, "collect_schema") or hasattr(data, "columns"):
        return _convert_pandas_frame(data) if _is_pandas_frame(data) else _convert_dataframe(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for row in data for name in row)
        return _convert_mapping({name: [row.get(name, np.nan) for row in data] for name in names})
    return _convert_array(data)


def to_single_row_table(row: Any) -> Table:
    """Convert `row`, a mapping, a Series, a named tuple, a sequence or a table of one row, to a Table."""
    if hasattr(row, "_asdict"):
        # A named tuple renames the fields that are not valid identifiers to _0, _1 and so on.
        has_renamed_fields = any(name.startswith("_") for name in row._fields)
        row = tuple(row) if has_renamed_fields else row._asdict()
    elif isinstance(row, np.void):
        row = dict(zip(row.dtype.names or (), row.item()))
    elif hasattr(row, "toarray"):
        return replace(to_single_row_table(_convert_to_dense(row)), is_sparse=True)
    elif hasattr(row, "to_list") and not hasattr(row, "items"):
        row = row.to_list()

    if hasattr(row, "items") and not hasattr(row, "columns"):
        return _convert_named_row(row)
    if isinstance(row, list | tuple | np.ndarray) and to_cell_array(row).ndim == 1:
        row = to_cell_array(row)[None]
    elif np.isscalar(row):
        raise TreevizError(
            f"{format_parameter('row', row)} is a scalar; expected the values of a row, such as X.iloc[0] or "
            "{'Age': 30}."
        )
    table = to_table(row)
    if len(table) != 1:
        raise TreevizError(
            f"{format_parameter('row')} must be one row; got {len(table):,}. "
            "Select one, such as X.iloc[0], or use explain_table()."
        )
    return table


def get_pandas_index(data: Any) -> Any:
    """Return the index of `data` if it is a pandas DataFrame, and otherwise None."""
    return data.index if _is_pandas_frame(data) else None


def take_rows(table: Table, row_indices: IntArray) -> Table:
    """Return the rows of `table` at `row_indices`."""
    if isinstance(table.cells, np.ndarray):
        return replace(table, cells=table.cells[:, row_indices])
    columns = []
    for cells in table.cells:
        selection = cells.take(row_indices)
        if table.pandas_dtypes and isinstance(cells, ArrowStringColumn):
            # In a pandas column that was converted to Arrow, null represents NaN.
            selection = np.array([np.nan if cell is None else cell for cell in selection.tolist()], object)
        columns.append(selection)
    return replace(table, cells=columns, decimal=table.dominant_decimal)


def validate_dense_size(n_rows: int, n_columns: int, subject: str) -> None:
    """Raise TreevizError about `subject` if `n_rows` times `n_columns` exceeds MAX_DENSE_CELLS."""
    if n_rows * n_columns > MAX_DENSE_CELLS:
        raise TreevizError(
            f"{subject} has {n_rows:,} rows and {n_columns:,} columns; the limit is {MAX_DENSE_CELLS:,} cells. "
            "Use fewer rows or columns."
        )


def is_implicit_zero(values: Array) -> BoolArray:
    """Return which `values` of a table with `is_sparse` were not stored in the sparse matrix."""
    is_implicit: BoolArray = (values == 0) & ~np.signbit(values)
    return is_implicit


def _convert_to_dense(sparse_matrix: Any) -> Array:
    """Return `sparse_matrix` as an array in which an explicitly stored zero is -0.0.

    That compares equal to zero, but remains distinguishable: XGBoost treats only the absent entries as missing.
    """
    dense: Array = sparse_matrix.toarray()
    if sparse_matrix.nnz > np.count_nonzero(dense):
        if dense.dtype.kind != "f":
            dense = dense.astype(np.float64)
        entries = sparse_matrix.tocoo()
        coordinates = (entries.row, entries.col)[-dense.ndim :]
        dense[coordinates] = np.where(dense[coordinates] == 0, -0.0, dense[coordinates])
    return dense


def _convert_mapping(data: Mapping[Any, Any]) -> Table:
    columns = [to_cell_array(values) for values in data.values()]
    if all(column.ndim == 0 for column in columns):
        return to_single_row_table(data)
    if len({column.shape for column in columns}) > 1 or any(column.ndim != 1 for column in columns):
        raise TreevizError("The columns differ in length. Each must be one-dimensional, with one value per row.")
    return rename_columns(Table(columns, is_unordered=True), list(map(str, data)))


def _convert_array(data: Any) -> Table:
    array = to_cell_array(data)
    is_masked = hasattr(data, "mask") and hasattr(data, "filled")
    if is_masked:
        dtype = np.float64 if array.dtype.kind in "biuf" else object
        array = np.where(data.mask, np.nan, array.astype(dtype))
    if array.dtype.names:
        return _convert_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim == 1 and len(array) and all(isinstance(cell, str) for cell in array):
        # Documents for a text vectorizer.
        return Table([array])
    if array.ndim != 2:
        raise TreevizError(
            f"Expected rows and columns; got a {type(data).__name__} of shape {array.shape}. "
            "Pass a dataframe, a 2-D array or a list of rows of equal length."
        )
    return Table(array.T)


def _convert_named_row(row: Any) -> Table:
    """Convert a mapping or a pandas Series of scalars."""
    items = list(row.items())
    if getattr(row, "dtype", None) == np.float32:
        columns = [np.array([value], np.float32) for _, value in items]
    else:
        columns = [make_single_cell(value) for _, value in items]
    table = Table(columns, is_unordered=isinstance(row, Mapping))
    return _apply_column_labels(table, [label for label, _ in items])


def _apply_column_labels(table: Table, labels: Sequence[object]) -> Table:
    # pandas labels the columns 0, 1, 2 in a frame that was created without names.
    if labels and list(labels) == list(range(len(labels))):
        return table
    return rename_columns(table, list(map(str, labels)))


def _is_pandas_frame(data: Any) -> bool:
    return hasattr(data, "set_axis")


def _convert_pandas_frame(frame: Any) -> Table:
    if len(set(frame.dtypes)) == 1 and frame.dtypes.iloc[0] in (np.float64, np.float32):
        # A frame of floats is already a matrix, and splitting it into columns would cost more than prediction.
        table = _apply_column_labels(Table(frame.to_numpy().T), list(frame.columns))
    else:
        table = _convert_dataframe(frame)
    original_names = table.original_names
    if frame.columns.nlevels > 1:
        # XGBoost names a column of a MultiIndex by its levels, joined with spaces.
        original_names = tuple(" ".join(map(str, levels)) for levels in frame.columns) or original_names
    pandas_dtypes = dict(zip(table.get_column_names(), frame.dtypes.tolist()))
    return replace(table, pandas_dtypes=pandas_dtypes, original_names=original_names)


def _convert_dataframe(data: Any) -> Table:
    """Convert any dataframe that narwhals supports."""
    import narwhals

    # narwhals rejects the duplicate names that pandas and Arrow allow, so their columns are numbered first.
    labels = None
    if _is_pandas_frame(data):
        labels = list(data.columns)
        data = data.set_axis([f"x{index}" for index in range(len(labels))], axis=1)
    elif hasattr(data, "rename_columns"):
        labels = list(data.column_names)
        data = data.rename_columns([f"x{index}" for index in range(len(labels))])
    try:
        frame = narwhals.from_native(data)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        columns = [frame.get_column(name) for name in frame.columns]
    except (TypeError, ValueError) as error:
        raise TreevizError(f"Cannot read this {type(data).__name__} as a table: {get_first_line(error)}") from None

    declared_categories = _get_declared_categories(columns)
    table = Table(list(map(_convert_series, columns)), declared_categories=declared_categories)
    return _apply_column_labels(table, frame.columns if labels is None else labels)


def _get_declared_categories(columns: Sequence[Any]) -> dict[str, tuple[Any, ...] | None]:
    """Return `Table.declared_categories` for narwhals series, under the default column names."""
    import narwhals

    declared_categories: dict[str, tuple[Any, ...] | None] = {}
    for index, series in enumerate(columns):
        if isinstance(series.dtype, narwhals.Enum):
            declared_categories[f"x{index}"] = tuple(series.dtype.categories)
        elif series.dtype == narwhals.Categorical:
            native_series = series.to_native()
            ordered_categories = None
            if series.implementation.is_pyarrow() and native_series.type.ordered:
                ordered_categories = tuple(native_series.combine_chunks().dictionary.to_pylist())
            declared_categories[f"x{index}"] = ordered_categories
    return declared_categories


def _convert_series(series: Any) -> Cells:
    """Convert a narwhals series."""
    import narwhals

    dtype = series.dtype
    # NumPy would convert integers with nulls to floats, which rounds large ones.
    if dtype.is_nested() or (dtype.is_integer() and series.null_count() and (series.abs() >= 2**53).any()):
        return np.fromiter(series.to_list(), object, len(series))
    if series.implementation.is_pandas() and (native_series := series.to_native()).dtype == object:
        # Arrow has one null, but scikit-learn distinguishes None from NaN.
        objects: Array = native_series.to_numpy()
        if len(objects) < _MIN_ARROW_ROWS or type(None) in set(map(type, objects)):
            return objects

    has_time_zone = getattr(dtype, "time_zone", None)
    is_long_text = len(series) >= _MIN_ARROW_ROWS and dtype in (narwhals.String, narwhals.Categorical, narwhals.Enum)
    if has_time_zone or is_long_text:
        import pyarrow

        try:
            arrow_column = pyarrow.chunked_array([series.to_arrow()])
        except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError):
            # An object column that mixes strings with other types.
            return np.asarray(series.to_numpy())
        if has_time_zone:
            # datetime64 has no time zone, so the timestamps are stored as UTC strings.
            timestamps = arrow_column.cast(pyarrow.timestamp("us", "UTC"), safe=False)
            return ArrowStringColumn(timestamps.cast("large_string"))
        if "string" in str(arrow_column.type):
            return ArrowStringColumn(arrow_column.cast("large_string"))
    cells = np.asarray(series.to_numpy())
    return cells if cells.ndim == 1 else np.fromiter(series.to_list(), object, len(series))
