"""Operations on raw cells: missing-value tests, factorization and sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz.exceptions import TreevizError
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.tokens import DEFAULT_NA_VALUES

# The raw values of one column.
Cells = Array | ArrowStringColumn
_SAMPLE_SIZE = 200
_MIN_SAMPLE_SIZE = _SAMPLE_SIZE // 10


def is_blank(cell: Any) -> bool:
    """Return whether `cell` is None, NaN, NaT, pandas.NA or an empty string."""
    # pandas.NA has no truth value, so it cannot be compared with itself.
    if cell is None or type(cell).__name__ == "NAType":
        return True
    return bool(cell != cell) or (isinstance(cell, str) and not cell)


def is_missing(cell: Any) -> bool:
    """Return whether `cell` is blank or is one of DEFAULT_NA_VALUES."""
    if isinstance(cell, str):
        return cell.strip().casefold() in DEFAULT_NA_VALUES
    return is_blank(cell)


def is_nested(cell: Any) -> bool:
    """Return whether `cell` is a container and not a scalar."""
    return isinstance(cell, list | dict | set | np.ndarray)


def to_cell_array(values: Any) -> Array:
    """Convert `values` to an array without coercing numbers to strings or rounding large integers."""
    if not isinstance(values, list | tuple):
        return np.asarray(values)
    cells = np.array(values, dtype=object)
    cell_types = set(map(type, cells.ravel().tolist()))
    if cell_types in ({int}, {float}, {bool}) or _are_exact_as_floats(cells, cell_types):
        return np.array(values)
    return cells


def _are_exact_as_floats(cells: Array, cell_types: set[type]) -> bool:
    return cell_types <= {int, float} and not (np.abs(cells.astype(np.float64)) >= 2**53).any()


def factorize_cells(cells: Cells, subject: str = "A column") -> tuple[list[Any], IntArray]:
    """Return the unique values of `cells`, and each cell's index into them.

    `subject` identifies the column in the TreevizError for unhashable cells.
    """
    if isinstance(cells, ArrowStringColumn):
        return cells.factorization
    if cells.dtype.kind not in "OUST":
        unique_values, inverse = np.unique(cells, return_inverse=True)
        return list(unique_values), inverse
    values = cells.tolist()
    try:
        index_by_value = {value: index for index, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise TreevizError(
            f"{subject} contains lists or other unhashable values. Each cell must be one number or string."
        ) from None
    return list(index_by_value), np.fromiter(map(index_by_value.__getitem__, values), np.intp, len(values))


def sample_cells(cells: Cells) -> list[Any]:
    """Return a deterministic, evenly spaced sample of the non-missing `cells`."""
    if not isinstance(cells, ArrowStringColumn):
        return _compute_sample(cells)
    if cells.cached_sample is None:
        cells.cached_sample = _compute_sample(cells)
    return cells.cached_sample


def _compute_sample(cells: Cells) -> list[Any]:
    # With an odd step, the sample includes both kinds of row in a table whose rows alternate.
    step = (len(cells) // _SAMPLE_SIZE) | 1
    row_indices = np.arange(0, len(cells), step)
    sample = cells.take(row_indices).tolist()
    if isinstance(cells, ArrowStringColumn):
        sample = [cell for cell in sample if cell and cell.strip().casefold() not in DEFAULT_NA_VALUES]
    else:
        sample = [cell for cell in sample if is_nested(cell) or not is_missing(cell)]
    is_mostly_missing = len(sample) < _MIN_SAMPLE_SIZE and len(row_indices) < len(cells)
    if is_mostly_missing and not any(map(is_nested, sample)):
        unique_values, _ = factorize_cells(cells)
        return [value for value in unique_values if not is_missing(value)][:_SAMPLE_SIZE]
    return sample


def parse_unique_cells(
    cells: Cells, parse_cell: Callable[[Any], float | None], column_name: str
) -> tuple[FloatArray, BoolArray]:
    """Parse a column with one call per unique value.

    Parameters
    ----------
    cells : Cells
        The column.
    parse_cell : callable
        Returns a cell's number, or None if the cell is invalid.
    column_name : str
        For error messages.

    Returns
    -------
    values : ndarray of float
        Each cell's number, with NaN for an invalid cell.
    is_invalid : ndarray of bool
        Where `parse_cell` returned None.
    """
    unique_values, inverse = factorize_cells(cells, f"Column {column_name!r}")
    numbers = list(map(parse_cell, unique_values))
    is_invalid = np.array([number is None for number in numbers], bool)
    return np.array(numbers, np.float64)[inverse], is_invalid[inverse]
