"""A brute-force split search, as an independent oracle for the learner."""

from itertools import combinations

import numpy as np
import pandas as pd


def compute_impurity(criterion, y, sample_weight):
    """Return the impurity of the targets `y`, weighted by `sample_weight`, under the named `criterion`."""
    weight_fractions = sample_weight / sample_weight.sum()
    if criterion == "squared_error":
        return weight_fractions @ (y - weight_fractions @ y) ** 2
    if criterion == "absolute_error":
        return (np.abs(y[:, None] - y) @ weight_fractions).min()
    class_fractions = np.bincount(y, weight_fractions)
    class_fractions = class_fractions[class_fractions > 0]
    if criterion == "gini":
        return 1 - class_fractions @ class_fractions
    return -class_fractions @ np.log2(class_fractions)


def compute_gain(criterion, y, sample_weight, child_by_sample):
    """Return the impurity decrease from partitioning `y` and `sample_weight` by the labels in `child_by_sample`."""
    child_masks = (child_by_sample == child for child in np.unique(child_by_sample))
    child_impurity_sum = sum(
        sample_weight[mask].sum() * compute_impurity(criterion, y[mask], sample_weight[mask]) for mask in child_masks
    )
    return compute_impurity(criterion, y, sample_weight) - child_impurity_sum / sample_weight.sum()


def iter_partitions(column, multiway=False):
    """Yield the child of each sample, for every split of `column`. `multiway` gives each category its own child."""
    is_missing = column.isna().to_numpy()
    is_ordered = getattr(column.dtype, "ordered", False)
    if is_ordered or pd.api.types.is_float_dtype(column):
        values = np.where(is_missing, np.nan, column.cat.codes if is_ordered else column)
        for threshold in np.unique(values[~is_missing]):
            yield values > threshold
            yield (values > threshold) | is_missing
        return
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    if multiway:
        yield codes
        return
    for subset_size in range(1, codes.max() + 1):
        for subset in combinations(range(1, codes.max() + 1), subset_size):
            yield np.isin(codes, subset)


def find_best_split_by_feature(criterion, X, y, sample_weight, min_samples_leaf=1, multiway=False):
    """Map each feature of the dataframe `X` that has a valid split to its best gain and each sample's child."""
    best_splits = {}
    for name, column in X.items():
        for child_by_sample in iter_partitions(column, multiway):
            _, child_sizes = np.unique(child_by_sample, return_counts=True)
            if len(child_sizes) < 2 or child_sizes.min() < min_samples_leaf:
                continue
            gain = compute_gain(criterion, y, sample_weight, child_by_sample)
            if name not in best_splits or gain > best_splits[name][0] + 1e-11:
                best_splits[name] = (gain, child_by_sample)
    return best_splits


def get_sample_masks_by_node(tree, X):
    """Return a mask of shape (n_nodes, n_samples) of the samples in `X` that reach each node of `tree`."""
    index_by_id = {node_id: index for index, node_id in enumerate(tree.topology.ids.tolist())}
    leaf_indicators = np.zeros((tree.n_nodes, len(X)), int)
    leaf_indicators[[index_by_id[leaf_id] for leaf_id in tree.apply(X)], np.arange(len(X))] = 1
    return tree.topology.compute_subtree_sums(leaf_indicators).astype(bool)
