"""Conditions on a feature whose known values are integers: "≥ 6" instead of "> 5.5", and "1 or 2"."""

import math

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.schema.features import MAX_DISPLAYED_INTEGER, Feature
from treeviz.tree.conditions import Bound, Condition, Interval
from treeviz.tree.tree import Tree

# An interval with more integers is written as a comparison.
MAX_LISTED_INTEGERS = 2


def admit_value(feature: Feature, value: float) -> Feature:
    """Return `feature` without those of `is_integer` and `integer_range` that the encoded `value` contradicts."""
    if not feature.is_integer or math.isnan(value):
        return feature
    if not value.is_integer():
        return feature.replace_unchecked(is_integer=False, integer_range=())
    if feature.integer_range and not feature.integer_range[0] <= value <= feature.integer_range[1]:
        return feature.replace_unchecked(integer_range=())
    return feature


def round_bounds(interval: Interval, feature: Feature) -> Interval:
    """Return `interval` with the text of its first and last integer, if `feature` is integer and it has any."""
    if not feature.is_integer:
        return interval
    first, last = _find_integer_limits(interval)
    if first > last:
        return interval
    low, high = interval.low, interval.high
    if low and abs(low.exact) < MAX_DISPLAYED_INTEGER:
        low = Bound(low.exact, str(first), is_display_greater=True)
    if high and abs(high.exact) < MAX_DISPLAYED_INTEGER:
        high = Bound(high.exact, str(last), is_display_greater=False)
    return Interval(low, high, *interval[2:])


def list_integers(condition: Condition, feature: Feature) -> range:
    """Return the values of `feature` that satisfy `condition`, if they are few enough to list, and otherwise none."""
    # With a fill value, a number outside the list can take the branch for missing values.
    if not feature.is_integer or feature.input_format.fill_value is not None:
        return range(0)
    if not isinstance(condition, Interval) or not (condition.low or condition.high):
        return range(0)
    first, last = _find_integer_limits(condition)
    if feature.integer_range:
        first, last = max(first, feature.integer_range[0]), min(last, feature.integer_range[1])
    return range(int(first), int(last) + 1) if 0 <= last - first < MAX_LISTED_INTEGERS else range(0)


def _find_integer_limits(interval: Interval) -> tuple[float, float]:
    first = math.floor(interval.low.exact) + 1 if interval.low else -math.inf
    last = math.floor(interval.high.exact) if interval.high else math.inf
    return first, last


def find_reachable_ranges(tree: Tree, split_indices: IntArray, ranges: IntArray) -> FloatArray:
    """Narrow the integer ranges of some splits' features to the values that the splits' ancestors let through.

    Parameters
    ----------
    tree : Tree
        A tree in which every node has training samples.
    split_indices : ndarray of int
        The nodes that split.
    ranges : ndarray of shape (n_splits, 2)
        The `integer_range` of each split's feature.
    """
    parent, splits = tree.topology.parent, tree.splits
    limits = ranges.astype(np.float64)
    # A feature with two values is split at most once on a path.
    positions = np.flatnonzero(ranges[:, 1] - ranges[:, 0] > 1)
    nodes = split_indices[positions]
    features = splits.feature[nodes]
    while len(positions):
        has_parent = nodes > 0
        positions, nodes, features = positions[has_parent], nodes[has_parent], features[has_parent]
        parents = parent[nodes]
        matches = np.flatnonzero(splits.feature[parents] == features)
        floors = np.floor(splits.threshold[parents[matches]])
        is_upper = nodes[matches] != tree.topology.first_child[parents[matches]]
        rows = positions[matches]
        limits[rows, 0] = np.maximum(limits[rows, 0], np.where(is_upper, floors + 1, -np.inf))
        limits[rows, 1] = np.minimum(limits[rows, 1], np.where(is_upper, np.inf, floors))
        nodes = parents
    return limits
