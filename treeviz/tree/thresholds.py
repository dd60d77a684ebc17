"""Display thresholds: short decimals that route the known samples as the exact thresholds do.

A display threshold at or below the exact one is shown with `≤`, and one above it with `<`. The displayed number itself
then goes where the model sends it, and only values strictly between the two thresholds could appear misrouted.
"""

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.parallel import map_parallel
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY, truncate_timestamps
from treeviz.tree.decimals import find_shortest_decimals
from treeviz.tree.tree import Tree

# In seconds, from the finest to the coarsest.
_TIME_RESOLUTIONS = (0.001, 1, 60, 3600, SECONDS_PER_DAY)


def compute_display_thresholds(tree: Tree, X: Array, n_node_samples: IntArray) -> FloatArray:
    """Return a display threshold for each node.

    Parameters
    ----------
    tree : Tree
        The tree.
    X : ndarray of shape (n_samples, n_features)
        Encoded samples, all of which the result routes as the exact thresholds do.
    n_node_samples : ndarray of int
        The number of those samples that reach each node.
    """
    split_nodes = _sort_numeric_splits(tree)
    lower_bounds, upper_bounds = _find_adjacent_values(tree, X, split_nodes)
    rounded = _shorten_thresholds(tree, np.arange(tree.n_nodes), lower_bounds, upper_bounds, may_round=True)
    if not n_node_samples.all():
        nodes = _find_rounding_collisions(tree, split_nodes, rounded, lower_bounds, n_node_samples)
        rounded[nodes] = _shorten_thresholds(tree, nodes, lower_bounds[nodes], upper_bounds[nodes], may_round=False)
    return rounded


def refine_display_thresholds(tree: Tree, X: Array) -> FloatArray:
    """Return the display thresholds of `tree`, adjusted so that they also route the encoded samples `X`."""
    return _adjust_thresholds(
        tree, np.arange(tree.n_nodes), *_find_adjacent_values(tree, X, _sort_numeric_splits(tree))
    )


def _sort_numeric_splits(tree: Tree) -> IntArray:
    """Return the numeric splits by feature, then by threshold: searchsorted is several times faster for sorted keys."""
    splits = tree.splits
    split_nodes = np.flatnonzero(np.isfinite(splits.threshold))
    split_nodes = split_nodes[np.argsort(splits.threshold[split_nodes])]
    split_features = splits.feature[split_nodes].astype(np.min_scalar_type(len(tree.features)))
    return split_nodes[np.argsort(split_features, kind="stable")]


def _find_adjacent_values(tree: Tree, X: Array, split_nodes: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return, per node, the largest value in `X` up to its threshold and the smallest above it.

    `split_nodes` is sorted by feature. A side without a value is infinite.
    """
    splits = tree.splits
    lower_bounds = np.full(tree.n_nodes, -np.inf)
    upper_bounds = np.full(tree.n_nodes, np.inf)

    def search_feature(nodes: IntArray) -> None:
        # All samples count, and not only the node's, because a rule omits the looser of two bounds on a feature.
        values = np.concatenate([[-np.inf], X[:, splits.feature[nodes[0]]], [np.inf]])
        values[:-1].sort()
        values[np.searchsorted(values[:-1], np.nan) :] = np.inf
        upper_indices = np.searchsorted(values, splits.threshold[nodes], side="right")
        lower_bounds[nodes] = values[upper_indices - 1]
        upper_bounds[nodes] = values[upper_indices]

    if len(split_nodes):
        feature_starts = np.flatnonzero(np.diff(splits.feature[split_nodes])) + 1
        map_parallel(search_feature, np.split(split_nodes, feature_starts), len(X))
    return lower_bounds, upper_bounds


def _find_rounding_collisions(
    tree: Tree, split_nodes: IntArray, rounded: FloatArray, lower_bounds: FloatArray, n_node_samples: IntArray
) -> IntArray:
    """Return the splits whose `rounded` thresholds could make a node without samples read as an empty interval.

    `split_nodes` is sorted by feature, then by threshold. A group is the thresholds between two adjacent known values.
    """
    is_same_feature = np.diff(tree.splits.feature[split_nodes]) == 0
    is_same_group = is_same_feature & (lower_bounds[split_nodes[1:]] == lower_bounds[split_nodes[:-1]])
    groups = np.cumsum(np.append(0, ~is_same_group))[: len(split_nodes)]
    is_increasing = np.diff(tree.splits.threshold[split_nodes]) > 0
    is_collision = is_same_group & is_increasing & (np.diff(rounded[split_nodes]) <= 0)
    has_empty_child = np.isin(split_nodes, tree.topology.parent[n_node_samples == 0])
    colliding_groups = np.intersect1d(groups[1:][is_collision], groups[has_empty_child])
    colliding_nodes: IntArray = split_nodes[np.isin(groups, colliding_groups)]
    return colliding_nodes


def resolve_display_thresholds(tree: Tree, nodes: IntArray, sample: FloatArray | None = None) -> FloatArray:
    """Return the display thresholds of `nodes` in `tree`, adjusted so that they also route the encoded `sample`."""
    thresholds = tree.splits.threshold[nodes]
    values = np.full(len(nodes), np.nan) if sample is None else sample[tree.splits.feature[nodes]]
    lower_bounds = np.where(values <= thresholds, values, -np.inf)
    upper_bounds = np.where(values > thresholds, values, np.inf)
    return _adjust_thresholds(tree, nodes, lower_bounds, upper_bounds)


def _adjust_thresholds(tree: Tree, nodes: IntArray, lower_bounds: FloatArray, upper_bounds: FloatArray) -> FloatArray:
    """Return the display thresholds of `nodes`, with more digits where they lie outside their bounds."""
    if tree.annotations.display_threshold is None:
        return _shorten_thresholds(tree, nodes, lower_bounds, upper_bounds, may_round=False)

    display_thresholds = tree.annotations.display_threshold[nodes]
    misrouted = np.flatnonzero((display_thresholds < lower_bounds) | (display_thresholds > upper_bounds))
    if len(misrouted):
        # The earlier samples are no longer available. None lies between a threshold and its display threshold, so
        # any number between the threshold and the violated bound is safe.
        thresholds = tree.splits.threshold[nodes[misrouted]]
        values = np.where(display_thresholds < lower_bounds, lower_bounds, upper_bounds)[misrouted]
        low, high = np.sort([thresholds, values], axis=0)
        high = np.nextafter(high, np.where(high > thresholds, high, np.inf))
        display_thresholds[misrouted] = _shorten_thresholds(tree, nodes[misrouted], low, high, may_round=True)
    return display_thresholds


def _shorten_thresholds(
    tree: Tree, nodes: IntArray, lower_bounds: FloatArray, upper_bounds: FloatArray, may_round: bool
) -> FloatArray:
    """Apply `find_shortest_decimals` to the thresholds of `nodes`, or its counterpart for dates and times."""
    thresholds = tree.splits.threshold[nodes]
    shortened = find_shortest_decimals(thresholds, tree.splits.precision, lower_bounds, upper_bounds, may_round)
    for feature_index in tree.used_features:
        time_kind = tree.features[feature_index].input_format.time_kind
        if not time_kind:
            continue
        indices = np.flatnonzero((tree.splits.feature[nodes] == feature_index) & np.isfinite(thresholds))
        if may_round:
            shortened[indices] = _round_timestamps(
                thresholds[indices], time_kind, lower_bounds[indices], upper_bounds[indices]
            )
        else:
            shortened[indices] = truncate_timestamps(thresholds[indices], time_kind)
    return shortened


def _round_timestamps(
    timestamps: FloatArray, time_kind: str, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> FloatArray:
    """Round each of `timestamps` to the coarsest resolution that keeps it within its bounds."""
    rounded = truncate_timestamps(timestamps, time_kind).copy()
    if time_kind in ("month", "date"):
        return rounded
    for resolution in _TIME_RESOLUTIONS:
        for round_to_integer in (np.floor, np.ceil):
            candidates = round_to_integer(timestamps / resolution) * resolution
            is_valid = (candidates >= lower_bounds) & (candidates <= upper_bounds)
            rounded[is_valid] = candidates[is_valid]
    return rounded
