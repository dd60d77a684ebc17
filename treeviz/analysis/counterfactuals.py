"""Searches for the smallest changes to a sample that route it to a leaf with a desired outcome.

Counterfactuals are ranked by the number of changed features, and then by the sum of the changes, each of which is
normalized by its feature's typical range.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray
from treeviz.analysis.cooccurrence import ConflictCounter
from treeviz.schema.features import Feature
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY, to_epoch_seconds, truncate_timestamps
from treeviz.tree.conditions import Bound, CategorySet, Condition, Interval, intersect_conditions
from treeviz.tree.path_conditions import build_branch_conditions
from treeviz.tree.tree import Tree

# The resolutions, in seconds, to which a timestamp is rounded, from coarse to fine.
_TIMESTAMP_STEPS = (60, 1, 1e-3, 1e-6)
# A number is rounded to at most this many successively finer powers of ten.
_N_DECIMAL_STEPS = 18


class Counterfactual(NamedTuple):
    """A change to a sample.

    Attributes
    ----------
    leaf : int
        The index of the leaf that the changed sample reaches.
    edits : dict of int to (float, Condition)
        By feature index, the new encoded value and the condition that it satisfies.
    is_plausible : bool
        False if a new category never occurs in the data with another of the changed sample's categories.
    """

    leaf: int
    edits: dict[int, tuple[float, Condition]]
    is_plausible: bool


class _FeatureScale(NamedTuple):
    """The distribution of a numeric feature, according to its histogram nearest the root."""

    value_range: float
    is_integer: bool


class _SearchState(NamedTuple):
    """A heap entry: a node, and the cheapest change that reaches it. The first three fields are its sort key."""

    n_changes: int
    distance: float
    sequence_number: int
    node: int
    # By feature index.
    path_conditions: dict[int, Condition]
    new_values: dict[int, float]


def search_counterfactuals(
    tree: Tree,
    sample: FloatArray,
    absent_features: Collection[int],
    is_desired: BoolArray,
    fixed_features: Collection[int],
) -> Iterator[Counterfactual]:
    """Generate one counterfactual for each reachable leaf with a desired outcome, from the smallest change up.

    This is a best-first search. Conditions only narrow along a path, so a node's cost is a lower bound for its leaves.

    Parameters
    ----------
    tree : Tree
        The model.
    sample : ndarray of float
        The encoded sample.
    absent_features : collection of int
        The features that the sample does not specify. A path that reads one must assign it.
    is_desired : ndarray of shape (n_nodes,)
        Whether each node has a desired outcome. Only leaves are considered.
    fixed_features : collection of int
        The features that must not change.

    Yields
    ------
    Counterfactual
    """
    topology = tree.topology
    features = [feature.replace_unchecked(has_missing=True) for feature in tree.features]
    is_desired_leaf = is_desired & (topology.n_children == 0)
    has_desired_leaf = topology.compute_subtree_sums(is_desired_leaf.astype(np.intp)) > 0
    if not has_desired_leaf[0]:
        return
    scales = _get_feature_scales(tree)
    diagnostics = tree.annotations.diagnostics
    conflict_counter = ConflictCounter(diagnostics.get_exclusive_pairs() if diagnostics else (), features)
    count_conflicts = partial(conflict_counter.count_conflicts, sample.tolist())
    sequence_numbers = count()
    heap = [_SearchState(n_changes=0, distance=0.0, sequence_number=0, node=0, path_conditions={}, new_values={})]
    while heap:
        *_, node, path_conditions, new_values = heapq.heappop(heap)
        if is_desired_leaf[node]:
            new_values = _resolve_conflicts(new_values, path_conditions, features, count_conflicts)
            edits = {index: (value, path_conditions[index]) for index, value in new_values.items()}
            yield Counterfactual(node, edits, is_plausible=not count_conflicts(new_values))
            continue
        feature_index = tree.splits.feature.item(node)
        value = sample.item(feature_index)
        children = np.arange(topology.first_child[node], topology.first_child[node + 1])
        children = children[has_desired_leaf[children]]
        branch_conditions = build_branch_conditions(tree, features, children, sample)
        for child, branch_condition in zip(children.tolist(), branch_conditions):
            condition = intersect_conditions(path_conditions.get(feature_index), branch_condition)
            child_values = new_values
            if feature_index in absent_features or not _satisfies_condition(value, condition):
                if feature_index in fixed_features:
                    continue
                scale = scales.get(feature_index)
                new_value = _find_nearest_value(value, condition, features[feature_index], scale, tree.is_trained)
                if new_value is None:
                    continue
                child_values = {**new_values, feature_index: new_value}
            distance = sum(
                _compute_distance(sample.item(index), changed_value, features[index], scales.get(index))
                for index, changed_value in child_values.items()
            )
            child_conditions = {**path_conditions, feature_index: condition}
            heapq.heappush(
                heap,
                _SearchState(
                    len(child_values), distance, next(sequence_numbers), child, child_conditions, child_values
                ),
            )


def _resolve_conflicts(
    new_values: dict[int, float],
    conditions: dict[int, Condition],
    features: Sequence[Feature],
    count_conflicts: Callable[[dict[int, float]], int],
) -> dict[int, float]:
    """Replace each category in `new_values` by one that also satisfies its condition, if that has fewer conflicts."""
    for index in new_values:
        if not count_conflicts(new_values):
            break
        codes = range(len(features[index].categories or ()))
        alternatives = [{**new_values, index: code} for code in codes if _satisfies_condition(code, conditions[index])]
        new_values = min([new_values, *alternatives], key=count_conflicts)
    return new_values


def _get_feature_scales(tree: Tree) -> dict[int, _FeatureScale]:
    diagnostics = tree.annotations.diagnostics
    histograms = diagnostics.get_histograms().by_id if diagnostics else {}
    # Only the top nodes have histograms, and at least about half of those nodes are splits.
    top_node_ids = tree.topology.ids[: 2 * len(histograms)].tolist()
    scales: dict[int, _FeatureScale] = {}
    for node_id, feature_index in zip(top_node_ids, tree.splits.feature.tolist()):
        histogram = histograms.get(node_id)
        if histogram and histogram.bin_spec and feature_index >= 0:
            value_range = histogram.bin_spec.bin_width * len(histogram.child_positions)
            scales.setdefault(feature_index, _FeatureScale(value_range, histogram.bin_spec.is_integer))
    return scales


def _compute_distance(old_value: float, new_value: float, feature: Feature, scale: _FeatureScale | None) -> float:
    is_nominal = feature.categories is not None and not feature.is_ordered
    if is_nominal or math.isnan(old_value + new_value) or math.isinf(old_value):
        return 1.0
    difference = abs(new_value - old_value)
    if feature.categories is not None:
        return difference / len(feature.categories)
    if scale:
        return difference / scale.value_range
    # Without a histogram, use the relative change.
    return difference / (abs(new_value) + abs(old_value))


def _satisfies_condition(value: float, condition: Condition) -> bool:
    if math.isnan(value):
        return condition.has_missing_clause
    if isinstance(condition, CategorySet):
        return (int(value) in condition.codes) != condition.negated
    low, high = condition.low, condition.high
    return condition.includes_numbers and (not low or value > low.exact) and (not high or value <= high.exact)


def _find_nearest_value(
    value: float, condition: Condition, feature: Feature, scale: _FeatureScale | None, is_trained: bool
) -> float | None:
    """Return the replacement for `value` that satisfies `condition`, or None. NaN is the last resort."""
    new_value: float | None = None
    if isinstance(condition, CategorySet):
        new_value = _find_nearest_category(value, condition, feature)
    elif condition.includes_numbers:
        new_value = _find_nearest_number(value, condition, feature.input_format.time_kind, scale, is_trained)
    if new_value is None and condition.has_missing_clause:
        return math.nan
    return new_value


def _find_nearest_category(value: float, condition: CategorySet, feature: Feature) -> float | None:
    codes = condition.codes
    if condition.negated:
        codes = frozenset(range(len(feature.categories or ()))) - codes
    if not codes:
        return UNSEEN_CODE if condition.negated and feature.has_unseen else None
    if feature.is_ordered and value >= 0:
        return min(codes, key=lambda code: (abs(code - value), code))
    return min(codes)


def _find_nearest_number(
    value: float, interval: Interval, time_kind: str | None, scale: _FeatureScale | None, is_trained: bool
) -> float | None:
    """Return the first value beyond the nearer bound of `interval`, at the apparent precision of the data."""
    low, high = interval.low, interval.high
    bound = high if high and (not low or value > high.exact) else low
    if bound is None:
        return 0.0
    is_increase = bound is low
    if time_kind:
        return _find_nearest_timestamp(interval, bound, is_increase, time_kind)

    n_decimals = _infer_decimal_count(bound.text, value, scale, is_trained)
    displayed_bound = Decimal(bound.text)
    for exponent in range(n_decimals, n_decimals + _N_DECIMAL_STEPS):
        for candidate in _iter_nearby_multiples(displayed_bound, Decimal(10) ** -exponent, is_increase):
            # The displayed bound itself is valid only on the side to which the displayed condition assigns it.
            agrees_with_display = candidate != float(displayed_bound) or bound.is_display_greater == is_increase
            if agrees_with_display and _satisfies_condition(candidate, interval):
                return candidate
    adjacent_float = math.nextafter(bound.exact, math.inf) if is_increase else bound.exact
    return adjacent_float if _satisfies_condition(adjacent_float, interval) else None


def _find_nearest_timestamp(interval: Interval, bound: Bound, is_increase: bool, time_kind: str) -> float | None:
    if time_kind == "month":
        month = np.array([bound.exact // SECONDS_PER_DAY]).astype("M8[D]").astype("M8[M]")
        timestamp = float(to_epoch_seconds(month + np.timedelta64(int(is_increase), "M"))[0])
        return timestamp if _satisfies_condition(timestamp, interval) else None
    steps = (SECONDS_PER_DAY,) if time_kind == "date" else _TIMESTAMP_STEPS
    for step in steps:
        for candidate in _iter_nearby_multiples(Decimal(bound.exact), Decimal(str(step)), is_increase):
            if not _satisfies_condition(candidate, interval):
                continue
            if truncate_timestamps(np.array([candidate]), time_kind) == candidate:
                return candidate
    return None


def _iter_nearby_multiples(bound: Decimal, step: Decimal, is_increase: bool) -> Iterator[float]:
    """Yield the last multiple of `step` up to `bound`, and then the next ones in the direction of the change."""
    multiple = math.floor(bound / step)
    for offset in (0, 1, 2) if is_increase else (0, -1):
        yield float((multiple + offset) * step)


def _infer_decimal_count(bound_text: str, value: float, scale: _FeatureScale | None, is_trained: bool) -> int:
    """Estimate the number of decimal places in a feature's values."""
    if scale:
        if scale.is_integer:
            return 0
        return max(_count_decimals(bound_text), math.ceil(2 - math.log10(scale.value_range)))
    # Without a histogram, a learned threshold such as 6.5 implies integers, unless `value` has a fractional part.
    has_fraction = value % 1 > 0
    if is_trained and bound_text.endswith(".5") and not has_fraction:
        return 0
    return _count_decimals(bound_text)


def _count_decimals(text: str) -> int:
    return max(0, -int(Decimal(text).normalize().as_tuple().exponent))
