"""The search for the shortest decimal that can represent a threshold."""

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, round_significant

# "decimal" is float64 in which a threshold is a few ulps above a decimal, and zero is 1e-35, as in LightGBM.
PRECISIONS = ("float32", "float64", "decimal")
# If samples are available to check the result, a threshold may be rounded to this many significant digits.
_MIN_ROUNDED_DIGITS = 4


def find_shortest_decimals(
    thresholds: FloatArray, precision: str, lower_bounds: FloatArray, upper_bounds: FloatArray, may_round: bool
) -> FloatArray:
    """Return the decimal with the fewest significant digits that can replace each threshold.

    Every integer stays on its side of the threshold.

    Parameters
    ----------
    thresholds : ndarray of float
        The exact thresholds. Infinite ones are returned unchanged.
    precision : {"float32", "float64", "decimal"}
        The precision in which the model compares.
    lower_bounds, upper_bounds : ndarray of float
        Values that must still go to the first child and to the second child.
    may_round : bool
        Whether the result may be a number that the model distinguishes from the threshold.
    """
    decimals = thresholds.copy()
    integer_parts = np.floor(thresholds)
    lower_bounds = np.maximum(lower_bounds, integer_parts)
    upper_bounds = np.minimum(upper_bounds, integer_parts + 1)
    pending = np.flatnonzero(np.isfinite(thresholds))
    # Rounding to `first_n_digits` also finds an exact decimal with fewer digits. Only zero needs its own pass.
    first_n_digits = _MIN_ROUNDED_DIGITS - 1 if may_round else 6
    for n_digits in (0, *range(first_n_digits, 17)):
        if not len(pending):
            break
        pending_thresholds = thresholds[pending]
        candidates = round_significant(pending_thresholds, n_digits) if n_digits else np.zeros_like(pending_thresholds)
        is_valid = (candidates >= lower_bounds[pending]) & (candidates <= upper_bounds[pending])
        if not may_round or n_digits < _MIN_ROUNDED_DIGITS:
            is_valid &= _is_indistinguishable(candidates, pending_thresholds, precision)
        decimals[pending[is_valid]] = candidates[is_valid]
        pending = pending[~is_valid]
    # Adding zero turns -0.0 into 0.0.
    return decimals + 0.0


def _is_indistinguishable(candidates: FloatArray, thresholds: FloatArray, precision: str) -> BoolArray:
    """Return whether each candidate equals, in `precision`, the nearest value on its side of the threshold."""
    if precision == "decimal":
        tolerance = np.maximum(4 * np.spacing(np.abs(thresholds)), 1.1e-35)
        return np.asarray(np.abs(candidates - thresholds) <= tolerance)
    nearest_values = np.where(candidates <= thresholds, thresholds, np.nextafter(thresholds, np.inf))
    with np.errstate(over="ignore"):
        is_equal: BoolArray = candidates.astype(precision) == nearest_values.astype(precision)
    return is_equal
