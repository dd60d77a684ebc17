"""Stratified splits of sample indices."""

import math
from numbers import Integral
from typing import TypeAlias

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.tabular.dataset import Dataset

# Quoted, because evaluating it would import numpy.random at start-up.
RandomStateLike: TypeAlias = "int | np.random.RandomState | None"
# Training indices and test indices.
IndexSplit = tuple[IntArray, IntArray]


def make_random_generator(random_state: RandomStateLike) -> "np.random.RandomState":
    """Return `random_state` if it is a generator, or else a generator that is seeded with it."""
    # Unlike that of `Generator`, the stream of `RandomState` is the same in every NumPy release.
    return random_state if isinstance(random_state, np.random.RandomState) else np.random.RandomState(random_state)


def make_stratified_folds(dataset: Dataset, n_folds: int, random_state: RandomStateLike) -> list[IndexSplit]:
    """Return the training and test indices of `n_folds` stratified folds of `dataset`, shuffled by `random_state`."""
    n_samples = len(dataset)
    if not 2 <= n_folds <= n_samples:
        raise TreevizError(
            f"Cross-validation with {max(n_folds, 2):,} folds requires at least as many samples; got {n_samples:,}. "
            f"Supply more samples, or reduce {format_parameter('cv')} (the minimum is 2)."
        )
    sample_folds = np.empty(n_samples, np.intp)
    sample_folds[_shuffle_within_classes(dataset, random_state)] = np.arange(n_samples) % n_folds
    return [(np.flatnonzero(sample_folds != fold), np.flatnonzero(sample_folds == fold)) for fold in range(n_folds)]


def split_train_test(
    dataset: Dataset, test_size: float, random_state: RandomStateLike, parameter_name: str = "test_size"
) -> IndexSplit:
    """Split sample indices into stratified training and test sets.

    Parameters
    ----------
    dataset : Dataset
        Encoded samples. Classification data is stratified by the first target.
    test_size : int or float
        Number of test samples, or their fraction of `dataset`, rounded up.
    random_state : int, RandomState or None
        Controls the shuffle.
    parameter_name : str, default="test_size"
        Name of the public parameter, for the error message.

    Returns
    -------
    train_indices, test_indices : ndarray of int
        Sorted, disjoint indices into `dataset`. If possible, every class has a training sample.

    Raises
    ------
    TreevizError
        If `test_size` leaves no training sample.
    """
    n_samples = len(dataset)
    # Round first: 0.07 * 100 is 7.000000000000001, whose ceiling is 8.
    n_test = int(test_size) if isinstance(test_size, Integral) else math.ceil(round(test_size * n_samples, 9))
    if n_test >= n_samples:
        raise TreevizError(
            f"{format_parameter(parameter_name, test_size)} selects {n_test:,} of {n_samples:,} samples and leaves "
            f"none for training. Set {format_parameter(parameter_name)} to select at most {n_samples - 1:,}."
        )

    indices = _shuffle_within_classes(dataset, random_state)
    class_counts = np.bincount(_get_class_codes(dataset))
    class_size = np.repeat(class_counts, class_counts)
    class_start = np.repeat(np.cumsum(class_counts) - class_counts, class_counts)
    rank_in_class = np.arange(n_samples) - class_start

    # Sorting by within-class quantile samples the classes proportionally. The last sample of each class gets
    # quantile 1, so it is selected only after all others.
    quantile = np.where(rank_in_class + 1 < class_size, (rank_in_class + 0.5) / class_size, 1)
    indices = indices[np.argsort(quantile, kind="stable")]
    return np.sort(indices[n_test:]), np.sort(indices[:n_test])


def _get_class_codes(dataset: Dataset) -> IntArray:
    """Return the classes of the first target. Regression samples all belong to class 0."""
    if dataset.is_classification:
        return dataset.y[:, 0].astype(np.intp)
    return np.zeros(len(dataset), np.intp)


def _shuffle_within_classes(dataset: Dataset, random_state: RandomStateLike) -> IntArray:
    """Return all sample indices, sorted by class and in random order within each class."""
    indices: IntArray = make_random_generator(random_state).permutation(len(dataset))
    return indices[np.argsort(_get_class_codes(dataset)[indices].astype(np.uint16), kind="stable")]
