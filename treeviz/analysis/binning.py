"""Selects the bins of histograms.

The bins depend only on how many values share each floating-point exponent and leading mantissa bits, and on the
extremes of those *buckets*. A database can therefore return one row per bucket, with `counts`, and get the same bins
as the individual samples would.
"""

import math
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray, has_fractions
from treeviz.tree.diagnostics import BinSpec

MAX_BINS = 20
# A node with fewer than _SMALL_NODE_SIZE samples gets fewer bins.
_SMALL_NODE_SIZE, _SMALL_NODE_BINS = 40, 12
_N_TARGET_BINS = 16
# A value is an outlier if its distance from the threshold exceeds this multiple of the larger of the two sides' third
# quartiles, and also this multiple of the feature's resolution.
_OUTLIER_QUARTILE_FACTOR, _OUTLIER_RESOLUTION_FACTOR = 3, 8
# The mantissa bits that define a bucket. One bit gives two buckets per power of two.
DISTANCE_BITS, TARGET_BITS = 1, 4
_EXPONENT_BITS, _MANTISSA_BITS = 11, 52
_DISTANCE_SHIFT = _MANTISSA_BITS - DISTANCE_BITS
_N_DISTANCE_BUCKETS = 128
_ROUND_WIDTHS = np.array([1, 2, 3, 4, 5, 10])
_MAX_MAGNITUDE = 1e300


class ThresholdBins(NamedTuple):
    """Bins that extend outward from each node's threshold, on the left and right side.

    Attributes
    ----------
    bin_width : ndarray of shape (n_nodes,)
        The width on both sides.
    n_bins : ndarray of shape (n_nodes, 2)
        The number of bins on each side, including an overflow bin.
    is_open : ndarray of shape (n_nodes, 2)
        1 where the outermost bin is an overflow bin for outliers, and 0 elsewhere.
    """

    bin_width: FloatArray
    n_bins: IntArray
    is_open: IntArray


def round_up_bin_width(min_width: FloatArray) -> FloatArray:
    """Round `min_width` up to 1, 2, 3, 4 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(min_width))
    indices = np.searchsorted(_ROUND_WIDTHS, min_width / power * (1 - 1e-9)).clip(max=len(_ROUND_WIDTHS) - 1)
    bin_width: FloatArray = power * _ROUND_WIDTHS[indices]
    return bin_width


def compute_threshold_bins(
    distances: FloatArray, side_sizes: IntArray, resolution: FloatArray, counts: IntArray | None = None
) -> ThresholdBins:
    """Select the bins of several numeric splits, so that outliers do not determine the range.

    Parameters
    ----------
    distances : ndarray of shape (n_entries,)
        Each sample's absolute distance from its node's bin origin, or NaN. They are grouped by node and then by side.
    side_sizes : ndarray of shape (2 * n_nodes,)
        The number of entries on each side of each node.
    resolution : ndarray of shape (n_nodes,)
        The number of which the split feature's values are integer multiples, or 0.
    counts : ndarray of shape (n_entries,), optional
        The number of samples that each entry represents.

    Returns
    -------
    ThresholdBins
    """
    n_sides = len(side_sizes)
    max_distance = np.zeros(n_sides)
    nonempty_sides = np.flatnonzero(side_sizes)
    if len(nonempty_sides):
        side_starts = np.cumsum(side_sizes) - side_sizes
        max_distance[nonempty_sides] = np.fmax.reduceat(distances, side_starts[nonempty_sides])
    max_distance = np.nan_to_num(max_distance).clip(max=_MAX_MAGNITUDE)
    bucket_counts, bucket_limits = _count_distance_buckets(distances, side_sizes, max_distance, counts)
    n_node_samples = bucket_counts.reshape(len(resolution), -1).sum(axis=1)
    bucket_counts = bucket_counts[:, :-1]

    # Find the distance that covers all values but the outliers.
    cumulative_counts = bucket_counts.cumsum(axis=1)
    quartile_buckets = (cumulative_counts > 3 * (cumulative_counts[:, -1:] - 1) // 4).argmax(axis=1)
    third_quartile = bucket_limits[np.arange(n_sides), quartile_buckets].reshape(-1, 2).max(axis=1)
    outlier_limit = np.maximum(_OUTLIER_QUARTILE_FACTOR * third_quartile, _OUTLIER_RESOLUTION_FACTOR * resolution)
    is_inlier = (bucket_counts > 0) & (bucket_limits <= outlier_limit.repeat(2)[:, None])
    extent = np.minimum((bucket_limits * is_inlier).max(axis=1), max_distance).reshape(-1, 2)

    # For a discrete feature, the width is an integer multiple of the resolution.
    is_discrete = resolution > 0
    unit = np.where(is_discrete, resolution, 1)
    max_bins = np.where(n_node_samples < _SMALL_NODE_SIZE, _SMALL_NODE_BINS, MAX_BINS - 1)
    total_extent = extent.sum(axis=1)
    min_width = np.where(total_extent > 0, total_extent / max_bins / unit, 1)
    bin_width = round_up_bin_width(np.maximum(min_width, np.where(is_discrete, 1, 1 / _MAX_MAGNITUDE))) * unit
    n_bins = (extent / bin_width[:, None]).astype(np.intp) + 1
    is_open = (max_distance.reshape(-1, 2) >= n_bins * bin_width[:, None]).astype(np.intp)
    return ThresholdBins(bin_width, n_bins + is_open, is_open)


def _count_distance_buckets(
    distances: FloatArray, side_sizes: IntArray, max_distance: FloatArray, counts: IntArray | None
) -> tuple[IntArray, FloatArray]:
    """Return each side's sample count per bucket, with a last column for NaN, and the buckets' upper limits.

    A side's buckets ascend to the one that contains its `max_distance`. The first also holds all smaller distances.
    """
    n_sides, n_columns = len(side_sizes), _N_DISTANCE_BUCKETS + 1
    last_bucket = max_distance.view(np.int64) >> _DISTANCE_SHIFT
    keys = (distances.view(np.int64) >> _DISTANCE_SHIFT) - (last_bucket - _N_DISTANCE_BUCKETS + 1).repeat(side_sizes)
    np.clip(keys, 0, _N_DISTANCE_BUCKETS, out=keys)
    keys += (np.arange(n_sides) * n_columns).repeat(side_sizes)
    bucket_counts = np.bincount(keys, counts, n_sides * n_columns).astype(np.intp).reshape(n_sides, -1)
    next_buckets = (last_bucket[:, None] + np.arange(2 - _N_DISTANCE_BUCKETS, 2)).clip(0)
    return bucket_counts, (next_buckets << _DISTANCE_SHIFT).view(np.float64)


def compute_target_bins(y: FloatArray, counts: IntArray | None = None) -> tuple[BinSpec, int]:
    """Return the bins of the regression target `y`, each of whose values occurs `counts` times, and their number.

    All nodes of a tree share these bins, so that their histograms are comparable.
    """
    min_value, max_value = float(y.min()), float(y.max())
    # Number the buckets in ascending order of value. Adding 0.0 converts -0.0 to 0.0.
    buckets = (y + 0.0).view(np.int64) >> (_MANTISSA_BITS - TARGET_BITS)
    buckets = np.where(buckets < 0, -1 - buckets, buckets + 2 ** (_EXPONENT_BITS + TARGET_BITS))
    cumulative_counts = np.bincount(buckets, counts).cumsum()
    n_samples = cumulative_counts[-1]
    first_bucket, last_bucket = np.searchsorted(cumulative_counts, [n_samples // 20 + 1, n_samples - n_samples // 20])

    # Extend the range of the central 90% of the samples by its own length in both directions.
    low, high = float(y[buckets == first_bucket].min()), float(y[buckets == last_bucket].max())
    if high > low:
        low, high = max(min_value, 2 * low - high), min(max_value, 2 * high - low)
    else:
        low, high = min_value, max_value
    is_integer = not has_fractions(y)
    resolution = 1 if is_integer else abs(high) * 1e-12
    min_width = max((high - low) / (_N_TARGET_BINS - 1), resolution, 1 / _MAX_MAGNITUDE)
    bin_width = float(round_up_bin_width(np.array([min_width]))[0])
    start = math.floor(low / bin_width) * bin_width
    if is_integer:
        start -= 0.5
    n_bins = int((high - start) / bin_width) + 1
    return BinSpec(start, bin_width, min_value < start, max_value >= start + n_bins * bin_width, is_integer), n_bins
