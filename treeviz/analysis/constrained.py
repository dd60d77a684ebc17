"""Recovers the observed class counts of a tree whose values are clipped by monotonic constraints."""

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.tree.tree import Tree

_BISECTION_STEPS = 50


def recover_class_counts(tree: Tree) -> IntArray | None:
    """Return the class counts of each node of `tree`, or None if its statistics do not determine them.

    Impurity is computed before clipping, so it gives the size of a node's minority class. Which class that is follows
    from the root, which is never clipped, because the counts of two children add up to their parent's.
    """
    training, topology, values = tree.training, tree.topology, tree.outputs.values
    n_node_samples = training.n_node_samples
    if n_node_samples is None or training.impurity is None or training.weighted_n_node_samples is not None:
        return None
    if values.shape[1] != 2 or training.impurity_name not in ("gini", "entropy") or topology.n_children.max() > 2:
        return None
    minority_fractions = _invert_impurity(training.impurity, training.impurity_name)
    minority_counts = np.rint(minority_fractions * n_node_samples).astype(np.intp)
    # The two possible counts of the positive class in each node.
    candidate_counts = np.column_stack([minority_counts, n_node_samples - minority_counts])
    positive_counts = np.rint(values[:, 1] * n_node_samples).astype(np.intp)
    for level in topology.levels[1:]:
        left = np.arange(level.start, level.stop, 2)
        right = left + 1
        parent_counts = positive_counts[topology.parent[left]]
        left_counts = candidate_counts[left]
        right_counts = parent_counts[:, None] - left_counts
        is_valid = (right_counts[:, :, None] == candidate_counts[right, None, :]).any(axis=2)
        # Under a balanced parent both assignments add up. Clipping never reverses the order of two siblings.
        observed_order = np.sign(right_counts * n_node_samples[left, None] - left_counts * n_node_samples[right, None])
        value_order = np.sign(values[right, 1] - values[left, 1])
        is_valid &= ~is_valid.all(axis=1, keepdims=True) | (observed_order * value_order[:, None] >= 0)
        is_ambiguous = is_valid.all(axis=1) & (left_counts[:, 0] != left_counts[:, 1])
        if is_ambiguous.any() or not is_valid.any(axis=1).all():
            return None
        positive_counts[left] = np.where(is_valid[:, 0], left_counts[:, 0], left_counts[:, 1])
        positive_counts[right] = parent_counts - positive_counts[left]
    return np.column_stack([n_node_samples - positive_counts, positive_counts])


def _invert_impurity(impurity: FloatArray, impurity_name: str) -> FloatArray:
    """Return the minority fraction, in [0, 0.5], of two classes with the given `impurity`."""
    if impurity_name == "gini":
        fraction: FloatArray = (1 - np.sqrt(np.maximum(1 - 2 * impurity, 0))) / 2
        return fraction
    low, high = np.zeros(len(impurity)), np.full(len(impurity), 0.5)
    for _ in range(_BISECTION_STEPS):
        midpoint = (low + high) / 2
        is_below = -midpoint * np.log2(midpoint) - (1 - midpoint) * np.log2(1 - midpoint) < impurity
        low = np.where(is_below, midpoint, low)
        high = np.where(is_below, high, midpoint)
    return low
