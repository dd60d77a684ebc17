"""Array type aliases, and array operations that NumPy lacks or performs slowly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]

# 1e22 is the largest power of ten that float64 represents exactly.
_EXACT_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])


def concatenate_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Concatenate ``arange(start, start + length)`` for each pair of `starts` and `lengths`."""
    indices: IntArray = (starts - lengths.cumsum() + lengths).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


def round_significant(values: FloatArray, n_digits: int | Array) -> FloatArray:
    """Round `values` to `n_digits` significant digits, which is one number or one per value."""
    exponents = np.floor(np.log10(np.abs(values) + (values == 0)))
    n_decimals = (n_digits - 1 - exponents).astype(np.intp)
    scale = _EXACT_POWERS_OF_TEN.take(np.abs(n_decimals), mode="clip")
    with np.errstate(over="ignore", under="ignore"):
        rounded: FloatArray = np.where(
            n_decimals >= 0, np.rint(values * scale) / scale, np.rint(values / scale) * scale
        )
    # Without an exact scale, only string formatting rounds correctly.
    for index in np.flatnonzero(np.abs(n_decimals) >= len(_EXACT_POWERS_OF_TEN)).tolist():
        precision = int(np.broadcast_to(n_digits, len(values))[index])
        rounded[index] = float(f"{values[index]:.{precision}g}")
    return rounded


def take_cells(matrix: Array, row_indices: IntArray, column_indices: IntArray) -> Array:
    """Return ``matrix[row_indices, column_indices]``, in a third of the time if `matrix` is contiguous."""
    if matrix.flags.c_contiguous:
        return np.asarray(np.take(matrix, row_indices * matrix.shape[1] + column_indices))
    if matrix.flags.f_contiguous:
        return np.asarray(np.take(matrix.T, column_indices * len(matrix) + row_indices))
    return np.asarray(matrix[row_indices, column_indices])


def has_fractions(values: Array) -> bool:
    """Return whether any of `values` has a fractional part."""
    return values.dtype.kind == "f" and bool((np.floor(values) < values).any())


def find_unique_rows(matrix: Array) -> tuple[Array, IntArray]:
    """Return the distinct rows of `matrix`, and the index of each original row among them.

    This is faster than ``np.unique(matrix, axis=0, return_inverse=True)``, and sorts by the last column first.
    """
    order = np.lexsort(matrix.T)
    sorted_rows = matrix.take(order, axis=0)
    is_first_occurrence = np.concatenate([[True], (sorted_rows[1:] != sorted_rows[:-1]).any(axis=1)])
    inverse = np.empty(len(matrix), np.intp)
    inverse[order] = np.cumsum(is_first_occurrence) - 1
    return sorted_rows[is_first_occurrence], inverse


def find_unique_with_inverse(values: Array) -> tuple[Array, IntArray]:
    """Return ``np.unique(values, return_inverse=True)``, without sorting if `values` are small nonnegative integers."""
    if values.dtype.kind == "i" and values.size and values.min() >= 0 and values.max() < 8 * values.size:
        is_present = np.zeros(values.max() + 1, bool)
        is_present[values] = True
        return np.flatnonzero(is_present), (np.cumsum(is_present) - 1).take(values)
    unique_values, inverse = np.unique(values, return_inverse=True)
    return unique_values, inverse.reshape(values.shape)
