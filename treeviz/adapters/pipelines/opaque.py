"""Runs an opaque step, which is one that cannot be decoded, and exposes its outputs as derived features."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.adapters.binary_nodes import make_feature
from treeviz.adapters.pipelines.features import TransformedFeature
from treeviz.exceptions import TreevizError, get_first_line
from treeviz.schema.features import Feature
from treeviz.tabular.dataframes import is_implicit_zero, to_table
from treeviz.tabular.parsing.cells import Cells, is_missing
from treeviz.tabular.parsing.numbers import parse_numbers
from treeviz.tabular.parsing.numeric import resolve_decimal_separator
from treeviz.tabular.table import Table

# Computes the input of some step from a table of the pipeline's input columns.
InputTransform = Callable[[Table], Any]


def build_pipeline_input(
    features: Sequence[Feature], table: Table, training_dtypes: Mapping[str, Any] | None = None
) -> Any:
    """Convert a table to the type of input that a pipeline was fitted on.

    Parameters
    ----------
    features : sequence of Feature
        The pipeline's inputs.
    table : Table
        One column for each of `features`, in their order.
    training_dtypes : mapping of str to dtype, optional
        By feature key, the pandas dtype for a column that has none in `table`. It is used if the values allow it.

    Returns
    -------
    DataFrame, ndarray or sparse matrix
        A dataframe if the features have names or `table` has pandas dtypes. Otherwise a matrix, sparse if `table` is.
    """
    if features[0].key is None and not table.pandas_dtypes:
        columns = [_infer_column_values(table, position, feature) for position, feature in enumerate(features)]
        matrix = np.column_stack(columns)
        return _to_sparse(matrix) if table.is_sparse else matrix
    try:
        import pandas
    except ImportError:
        raise TreevizError("Running this pipeline's steps requires pandas. Install it: pip install pandas.") from None
    series_by_key: dict[Any, Any] = {}
    for position, feature in enumerate(features):
        training_dtype = (training_dtypes or {}).get(feature.key or "")
        key = position if feature.key is None else feature.key
        series_by_key[key] = _build_series(table, position, feature, training_dtype)
    return pandas.DataFrame(series_by_key)


def to_series(values: Any, dtype: Any) -> Any:
    """Convert `values` to a pandas Series of `dtype`. A value that a categorical dtype lacks becomes missing."""
    import pandas

    if isinstance(dtype, pandas.CategoricalDtype):
        return pandas.Series(pandas.Categorical.from_codes(dtype.categories.get_indexer(values), dtype=dtype))
    return pandas.Series(values, dtype=dtype)


def _build_series(table: Table, position: int, feature: Feature, training_dtype: Any) -> Any:
    import pandas

    dtype = table.pandas_dtypes.get(table.get_column_name(position))
    if dtype is not None:
        cells = table.cells[position]
        return to_series(cells if isinstance(cells, np.ndarray) else _replace_none(cells.tolist()), dtype)
    series = pandas.Series(_infer_column_values(table, position, feature))
    # Numbers are not cast to the training dtype, so that they keep their precision.
    is_plain_dtype = isinstance(training_dtype, np.dtype) and training_dtype.kind in "biufO"
    if training_dtype is not None and not is_plain_dtype:
        with suppress(TypeError, ValueError):
            return to_series(series, training_dtype)
    return series


def _replace_none(values: Sequence[Any]) -> list[Any]:
    return [np.nan if value is None else value for value in values]


def _to_sparse(matrix: Array) -> Any:
    from scipy import sparse

    coordinates = np.nonzero(~is_implicit_zero(matrix))
    # Adding 0 converts booleans to integers, and -0.0 to 0.0.
    return sparse.csr_matrix((matrix[coordinates] + 0, coordinates), shape=matrix.shape)


def _infer_column_values(table: Table, position: int, feature: Feature) -> Any:
    """Convert a column to the dtype that pandas would infer, because a step may distinguish 3 from 3.0."""
    cells = table.cells[position]
    if isinstance(cells, np.ndarray) and cells.dtype.kind not in "OUT":
        return cells
    values = cells.tolist()
    if not any(isinstance(value, str) for value in values):
        return np.array(_replace_none(values))
    numbers, is_invalid = parse_numbers(cells, resolve_decimal_separator(table, position), "", feature.name)
    if table.normalizes_text and not is_invalid.any():
        is_integer = all(value.strip("+- ").isdecimal() for value in values)
        return numbers.astype(np.int64) if is_integer else numbers
    return np.array([np.nan if table.normalizes_text and is_missing(value) else value for value in values], object)


def make_initial_transform(
    step: Any, features: Sequence[Feature], training_dtypes: Mapping[str, Any]
) -> InputTransform:
    """Create the transform that computes the input of a pipeline's first `step`.

    Vectorizers take a list of strings or mappings. For any other step, `features` and `training_dtypes` are passed
    to `build_pipeline_input`.
    """
    if type(step).__name__ == "DictVectorizer":
        return lambda table: build_pipeline_input(features, table).to_dict("records")
    if is_text_vectorizer(step):
        return lambda table: table.cells[0].tolist()
    return partial(build_pipeline_input, features, training_dtypes=training_dtypes)


def is_text_vectorizer(step: Any) -> bool:
    """Return whether `step` takes a list of documents, as CountVectorizer does."""
    return hasattr(step, "build_analyzer")


def compose_transform(step: Any, input_transform: InputTransform) -> InputTransform:
    """Create the transform that applies `step` to the result of `input_transform`."""

    def run_step(table: Table) -> Any:
        step_input = input_transform(table)
        try:
            with warnings.catch_warnings(action="ignore"):
                return step.transform(step_input)
        except Exception as error:
            raise TreevizError(
                f"The pipeline step {get_step_name(step)} failed on these samples ({get_first_line(error)}). "
                "Pass samples with the columns and dtypes of the training data."
            ) from error

    return run_step


def get_step_name(step: Any) -> str:
    """Return the name of the function of `step` if it has one and that is not a lambda, else its class name."""
    function_name: str = getattr(getattr(step, "func", None), "__name__", "<lambda>")
    return type(step).__name__ if function_name.startswith("<") else function_name


def build_output_features(
    step_name: str, output_names: Sequence[str], transform: InputTransform, absent_value: float = 0.0
) -> list[TransformedFeature]:
    """Create a derived feature for each output of an opaque step.

    Parameters
    ----------
    step_name : str
        The step's name, for footnotes and error messages.
    output_names : sequence of str
        The name of each output.
    transform : callable
        Computes the step's output from the pipeline's input.
    absent_value : float, default=0.0
        The value of an entry that a sparse output does not store.
    """

    @lru_cache(maxsize=1)
    def compute_outputs(table: Table) -> Any:
        outputs = transform(table)
        if hasattr(outputs, "tocsc"):
            return outputs.tocsc()
        return to_table(outputs if np.ndim(outputs) > 1 else np.c_[outputs])

    def compute_column(index: int, table: Table) -> Cells:
        outputs = compute_outputs(table)
        if isinstance(outputs, Table):
            return outputs.cells[index]
        stored_entries = slice(*outputs.indptr[index : index + 2])
        column = np.full(outputs.shape[0], absent_value)
        column[outputs.indices[stored_entries]] = outputs.data[stored_entries]
        return column

    features = (
        make_feature(index, name).replace_unchecked(
            pipeline_step=step_name, compute_values=partial(compute_column, index)
        )
        for index, name in enumerate(output_names)
    )
    return [TransformedFeature(feature, feature) for feature in features]
