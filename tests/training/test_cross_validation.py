"""Stratified hold-out splits and folds."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from support.datasets import make_dataset

from treeviz.training.cross_validation import make_stratified_folds, split_train_test


@pytest.mark.parametrize("seed", range(10))
def test_splits_preserve_class_proportions(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(4, rng.integers(50, 300), p=[0.6, 0.3, 0.08, 0.02])
    dataset = make_dataset(np.zeros((len(y), 1)), y)
    test_size = rng.uniform(0.1, 0.5)

    train_indices, test_indices = split_train_test(dataset, test_size, seed)
    assert len(test_indices) == len(train_test_split(y, test_size=test_size)[1])
    assert sorted([*train_indices, *test_indices]) == list(range(len(y)))
    expected_counts = test_size * np.bincount(y, minlength=4)
    assert np.abs(np.bincount(y[test_indices], minlength=4) - expected_counts).max() < 2

    folds = make_stratified_folds(dataset, 5, seed)
    counts_by_fold = np.array([np.bincount(y[fold_indices], minlength=4) for _, fold_indices in folds])
    assert np.ptp(counts_by_fold, axis=0).max() <= 1
    assert counts_by_fold.sum() == len(y)
