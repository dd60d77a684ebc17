"""Encoding of raw cells as the numbers that a tree compares.

Numbers are unchanged, datetimes become seconds, a category becomes its index in `Feature.categories`, and a missing
value becomes NaN.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion
from treeviz.schema.features import Feature, InputFormat
from treeviz.tabular.category_encoding import UNSEEN_CODE, encode_categories
from treeviz.tabular.column_matching import ensure_derived_columns, match_columns
from treeviz.tabular.dataframes import is_implicit_zero
from treeviz.tabular.messages import format_data_parameter
from treeviz.tabular.parsing.cells import factorize_cells, is_blank, parse_unique_cells
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.parsing.numeric import describe_invalid_values, parse_numeric_column
from treeviz.tabular.parsing.tokens import BOOLEAN_TOKENS
from treeviz.tabular.table import Table

# A shorter column that had missing values in training may be empty by chance.
_MIN_ROWS_FOR_EMPTY_COLUMN = 100


def encode_features(features: Sequence[Feature], required_indices: Iterable[int], table: Table) -> Array:
    """Encode `table` as a matrix with one column for each of `features`.

    Only the features at `required_indices` must be in `table`. The other columns of the result are unspecified.
    """
    required_indices = list(required_indices)
    table = ensure_derived_columns(features, required_indices, table)
    column_indices = match_columns(features, table)
    if isinstance(table.cells, np.ndarray) and _is_already_encoded(features, column_indices, table, table.cells):
        return table.cells.T
    if table.declared_categories and any(feature.input_format.truncates_codes for feature in features):
        table = _recode_misassigned_categories(features, column_indices, table)
        column_indices = match_columns(features, table)

    X = np.zeros((len(table), len(features)), order="F")
    for feature_index in required_indices:
        feature = features[feature_index]
        column_index = column_indices[feature_index]
        if column_index is None:
            unmatched_names = [name for index, name in enumerate(table.names or ()) if index not in column_indices]
            remedy = format_suggestion(feature.name, unmatched_names, table.missing_column_hint or "Add the column.")
            raise TreevizError(f"The data has no column {feature.name!r}, which the model splits on. {remedy}")
        X[:, feature_index] = encode_column(feature, table, column_index)
        # Testing the first row avoids a pass over most columns.
        if table.source and len(table) > 1 and np.isnan(X[0, feature_index]) and np.isnan(X[:, feature_index]).all():
            _reject_empty_column(feature, table, column_index)
    return X


def _is_already_encoded(
    features: Sequence[Feature], column_indices: list[int | None], table: Table, matrix: Array
) -> bool:
    """Return whether encoding would leave `matrix`, the cells of `table`, unchanged."""
    if matrix.dtype.kind != "f" or table.na_values or column_indices != list(range(table.n_columns)):
        return False
    if any(feature.categories is not None for feature in features):
        return False
    # Thousands of features can share one InputFormat, so each object is tested once.
    formats_by_id = {id(feature.input_format): feature.input_format for feature in features}
    return all(_preserves_floats(input_format, table) for input_format in formats_by_id.values())


def _preserves_floats(input_format: InputFormat, table: Table) -> bool:
    """Return whether `encode_numbers` returns a float column of `table` unchanged."""
    if table.is_sparse and (input_format.sparse_zeros_are_missing or input_format.needs_dense):
        return False
    return not (
        input_format.na_values
        or input_format.unit
        or input_format.time_kind
        or input_format.needs_float64
        or input_format.zero_tolerance
    )


def _reject_empty_column(feature: Feature, table: Table, column_index: int) -> None:
    """Raise TreevizError for a blank column of a file, which usually means a failed export or a stale formula."""
    if feature.has_missing and len(table) < _MIN_ROWS_FOR_EMPTY_COLUMN:
        return
    unique_values, _ = factorize_cells(table.cells[column_index])
    if all(map(is_blank, unique_values)):
        raise TreevizError(
            f"Column {feature.name!r} of {table.source} is empty in all {len(table):,} rows, and the model splits on "
            "it. Fill in the column, or write NA in a cell to confirm that its values are missing."
        )


def _recode_misassigned_categories(
    features: Sequence[Feature], column_indices: Sequence[int | None], table: Table
) -> Table:
    """Reproduce LightGBM, which applies its category lists, in order, to the categorical columns of a dataframe.

    If those are not the columns that the adapter inferred, the result is a table of the codes that LightGBM reads.
    """
    labeled_indices = [index for index, feature in enumerate(features) if feature.input_format.arrays_hold_codes]
    matched_indices = [column_index for column_index in column_indices if column_index is not None]
    if len(matched_indices) < len(column_indices):
        return table
    categorical_indices = [
        feature_index
        for feature_index, column_index in enumerate(matched_indices)
        if table.get_column_name(column_index) in table.declared_categories
    ]
    if len(categorical_indices) != len(labeled_indices) or categorical_indices == labeled_indices:
        return table

    columns = [table.cells[column_index] for column_index in matched_indices]
    for feature_index, labeled_index in zip(categorical_indices, labeled_indices):
        labeled_feature = features[labeled_index]
        if labeled_feature.source_codes is not None:
            data_parameter = format_data_parameter()
            raise TreevizError(
                f"The categorical columns of {data_parameter} differ from those of the tree file, which omits labels "
                f"of {labeled_feature.name!r}. Load the LightGBM model with the training data as {data_parameter}."
            )
        codes = encode_categories(
            table, matched_indices[feature_index], labeled_feature.categories or (), labeled_feature.input_format
        )
        columns[feature_index] = np.where(codes == UNSEEN_CODE, np.nan, codes)
    return Table([np.asarray(cells, np.float64) for cells in columns])


def encode_column(feature: Feature, table: Table, column_index: int) -> Array:
    """Encode the column of `table` at `column_index` as the values of `feature`."""
    if feature.categories is None:
        return encode_numbers(table, column_index, feature.name, feature.input_format)
    if feature.bin_edges is not None:
        return _encode_bins(feature, table, column_index)
    if (raw_codes := _read_raw_codes(feature, table, column_index)) is not None:
        return _match_raw_codes(feature, raw_codes)

    codes = encode_categories(table, column_index, feature.categories, feature.input_format)
    has_integer_labels = len(feature.categories) > 0 and type(feature.categories[0]) is int
    if feature.input_format.keeps_na_tokens and has_integer_labels and not (codes >= 0).any():
        _reject_unencoded_labels(feature, table, column_index, codes == UNSEEN_CODE)
    return codes


def _reject_unencoded_labels(feature: Feature, table: Table, column_index: int, is_unseen: BoolArray) -> None:
    """Raise TreevizError if the first unseen cell of an integer-coded feature is not a number."""
    if not is_unseen.any():
        return
    cell = table.cells[column_index][int(np.argmax(is_unseen))]
    if parse_number(cell) is None:
        raise TreevizError(
            f"The model represents feature {feature.name!r} only by its codes, but the column contains {cell!r}. "
            "Apply the encoding that was used in training."
        )


def _encode_bins(feature: Feature, table: Table, column_index: int) -> FloatArray:
    """Encode a binned feature from numbers, or from the label of a bin if `table` has one row."""
    if len(table) == 1:
        codes = encode_categories(table, column_index, feature.categories or (), InputFormat())
        if codes[0] >= 0:
            return codes
    values = encode_numbers(table, column_index, feature.name, feature.input_format)
    return np.where(np.isnan(values), np.nan, np.searchsorted(feature.bin_edges or (), values, side="right"))


def _read_raw_codes(feature: Feature, table: Table, column_index: int) -> FloatArray | None:
    """Return the cells as category codes if the source library reads them as such, and None if they are labels."""
    input_format = feature.input_format
    if not (input_format.truncates_codes or input_format.floors_codes):
        return None
    if input_format.arrays_hold_codes and not _is_numeric_array(table, column_index):
        return None
    pandas_dtype = table.pandas_dtypes.get(table.get_column_name(column_index))
    if input_format.floors_codes and pandas_dtype is not None and pandas_dtype.name == "category":
        # XGBoost before 3.1 stores no category labels, and reads `cat.codes`.
        pandas_codes = pandas_dtype.categories.get_indexer(table.cells[column_index].tolist())
        raw_codes: FloatArray = np.where(pandas_codes < 0, np.nan, pandas_codes)
        return raw_codes
    values, is_invalid = parse_numeric_column(table, column_index, input_format)
    if is_invalid.any():
        return None
    if input_format.sparse_zeros_are_missing and table.is_sparse:
        return np.where(is_implicit_zero(values), np.nan, values)
    # The addition converts integers to floats, and -0.0 to 0.0.
    return values + 0.0


def _match_raw_codes(feature: Feature, raw_codes: FloatArray) -> FloatArray:
    """Convert the source library's `raw_codes` to indices into `feature.categories`."""
    integer_codes = np.floor(raw_codes) if feature.input_format.floors_codes else np.trunc(raw_codes)
    if feature.source_codes is not None:
        code_by_source = {float(source): code for code, source in enumerate(feature.source_codes) if source >= 0}
        unique_codes, inverse = np.unique(integer_codes, return_inverse=True)
        codes = np.array([code_by_source.get(source, UNSEEN_CODE) for source in unique_codes.tolist()], np.float64)
        return np.where(np.isnan(raw_codes), np.nan, codes[inverse])
    is_known = (integer_codes >= 0) & (integer_codes < len(feature.categories or ()))
    return np.where(is_known | np.isnan(raw_codes), integer_codes, UNSEEN_CODE)


def _is_numeric_array(table: Table, column_index: int) -> bool:
    """Return whether the column is part of a numeric array, and not of a dataframe or a file."""
    return table.names is None and not table.pandas_dtypes and table.cells[column_index].dtype.kind in "biuf"


def encode_numbers(table: Table, column_index: int, name: str, input_format: InputFormat) -> Array:
    """Encode the column of `table` at `column_index` as numbers or seconds, according to `input_format`.

    An invalid cell raises a TreevizError that refers to the column as `name`.
    """
    cells = table.cells[column_index]
    if input_format.needs_float64 and cells.dtype == np.float32:
        raise TreevizError(
            f"Column {name!r} is float32, which the pipeline's scaler rounds differently from float64. "
            f"Load the pipeline with these rows as {format_data_parameter()}."
        )
    if input_format.needs_dense and table.is_sparse:
        raise TreevizError(
            f"Column {name!r} is in a sparse matrix, whose absent entries XGBoost reads as missing after this "
            f"pipeline. Load the pipeline with sparse rows as {format_data_parameter()}."
        )
    if input_format.keeps_na_tokens and not input_format.time_kind and cells.dtype.kind in "Mm":
        # scikit-learn converts datetime64 and timedelta64 to their integer ticks.
        return np.asarray(cells).astype(np.int64)

    values, is_invalid = parse_numeric_column(table, column_index, input_format)
    if input_format.rounds_integer_arrays and _is_numeric_array(table, column_index) and values.dtype.kind != "f":
        values = values.astype(np.float32)
    if not input_format.time_kind and cells.dtype.kind in "OUT" and is_invalid.any():
        # A numeric feature also accepts "true" and "false".
        row_indices = np.flatnonzero(is_invalid)
        values[row_indices], is_invalid[row_indices] = parse_unique_cells(
            cells.take(row_indices), lambda cell: BOOLEAN_TOKENS.get(str(cell).lower()), name
        )
    if is_invalid.any():
        invalid_values = describe_invalid_values(table, cells, is_invalid)
        raise TreevizError(_format_invalid_message(name, input_format, invalid_values, is_file=bool(table.source)))

    if input_format.fill_value is not None:
        values_with_sentinels, _ = parse_numeric_column(table, column_index, replace(input_format, na_values=()))
        values = np.where(np.isnan(values_with_sentinels), input_format.fill_value, values)
    if input_format.sparse_zeros_are_missing and table.is_sparse:
        values = np.where(is_implicit_zero(values), np.nan, values)
    if input_format.zero_tolerance:
        values = np.where(np.abs(values) <= input_format.zero_tolerance, np.nan, values)
    return values


def _format_invalid_message(name: str, input_format: InputFormat, invalid_values: str, is_file: bool) -> str:
    if input_format.time_kind:
        expected = "dates or times"
    elif input_format.unit == "%":
        expected = "percentages or fractions, such as 12% or 0.12"
    else:
        expected = "numbers"
    remedy = "Correct the value, or leave the cell blank if it is missing"
    if is_file:
        remedy += f", or list it in {format_parameter('na')}"
        if input_format.date_order:
            remedy += f", or set {format_parameter('date_order')}"
    return f"Column {name!r} must contain {expected}, but has {invalid_values}. {remedy}."
