"""Converts a library's float32 comparison to a threshold for which one float64 comparison gives the same result."""

from collections.abc import Callable

import numpy as np

from treeviz._utils.arrays import Array, FloatArray

_MAX_FLOAT32 = np.finfo(np.float32).max
# The least number that rounds to infinity in float32.
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103
_MAX_FLOAT64_RANK = np.array(np.finfo(np.float64).max).view(np.int64).item()


def convert_float32_threshold(threshold: FloatArray) -> FloatArray:
    """Return the greatest float64 `x` for which `float32(x) <= threshold`."""
    with np.errstate(over="ignore"):
        nearest = threshold.astype(np.float32)
        rounded_down = np.where(nearest > threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        midpoint = (rounded_down.astype(np.float64) + np.nextafter(rounded_down, np.float32(np.inf))) / 2
        midpoint = np.where(rounded_down == _MAX_FLOAT32, _FLOAT32_OVERFLOW, midpoint)
        # The midpoint itself rounds to whichever neighbor is even.
        return np.where(midpoint.astype(np.float32) == rounded_down, midpoint, np.nextafter(midpoint, -np.inf))


def convert_strict_float32_threshold(threshold: FloatArray) -> FloatArray:
    """Return the greatest float64 `x` for which `float32(x) < float32(threshold)`."""
    with np.errstate(over="ignore"):
        previous_float32 = np.nextafter(threshold.astype(np.float32), np.float32(-np.inf))
        return convert_float32_threshold(previous_float32.astype(np.float64))


def invert_monotonic_function(function: Callable[[FloatArray], FloatArray], limits: FloatArray) -> FloatArray:
    """Find, for each entry of `limits`, the greatest float64 `x` for which `function(x) <= limit`.

    Parameters
    ----------
    function : callable
        An elementwise, non-decreasing function.
    limits : ndarray of shape (n_limits,)
        Upper bounds on its value.

    Returns
    -------
    ndarray of shape (n_limits,)
        The exact solutions: -inf where no finite `x` satisfies the bound, and inf where all do.
    """
    low = np.full(len(limits), -_MAX_FLOAT64_RANK - 1)
    high = np.full(len(limits), _MAX_FLOAT64_RANK + 1)
    with np.errstate(all="ignore"):
        # Floats are ordered as their bit patterns are, so bisection on those ends after 64 steps.
        for _ in range(64):
            middle = ((low >> 1) + (high >> 1) + (low & high & 1)).clip(-_MAX_FLOAT64_RANK, _MAX_FLOAT64_RANK)
            is_within_limit = function(_ranks_to_floats(middle)) <= limits
            low = np.where(is_within_limit, middle, low)
            high = np.where(is_within_limit, high, middle)
    return np.where(low == _MAX_FLOAT64_RANK, np.inf, _ranks_to_floats(low))


def _ranks_to_floats(ranks: Array) -> FloatArray:
    """Convert `ranks` to floats. A float's rank has its sign, and the bit pattern of its magnitude."""
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
