"""Confidence intervals for the statistics of a leaf."""

import numpy as np

from treeviz._utils.arrays import Array, FloatArray

# The 97.5th percentile of the standard normal distribution.
_Z_95 = 1.959963984540054


def compute_wilson_interval(positive_counts: Array, sample_counts: Array) -> tuple[FloatArray, FloatArray]:
    """Return the bounds of the 95% Wilson interval of `positive_counts` in `sample_counts`, or NaN without samples."""
    n_samples = np.where(sample_counts > 0, sample_counts, np.nan)
    center = positive_counts + _Z_95**2 / 2
    radius = _Z_95 * np.sqrt(positive_counts * (n_samples - positive_counts) / n_samples + _Z_95**2 / 4)
    denominator = n_samples + _Z_95**2
    lower = np.where(positive_counts == 0, 0 * n_samples, (center - radius) / denominator)
    upper = np.where(positive_counts == n_samples, 1, (center + radius) / denominator)
    return lower, upper


def compute_mean_interval(means: Array, stds: Array, sample_counts: Array) -> tuple[FloatArray, FloatArray]:
    """Return the bounds of Student's 95% interval of `means`, or NaN where `sample_counts` is below 2.

    `stds` are the standard deviations of the samples, without Bessel's correction.
    """
    from scipy.special import stdtrit

    degrees_of_freedom = np.where(sample_counts > 1, sample_counts - 1, np.nan)
    radius = stdtrit(degrees_of_freedom, 0.975) * stds / np.sqrt(degrees_of_freedom)
    return means - radius, means + radius
