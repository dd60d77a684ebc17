"""Types and array operations shared by the threshold search and the categorical search."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray, concatenate_ranges, round_significant
from treeviz._utils.parallel import N_THREADS
from treeviz.training.cart.criterion import Criterion
from treeviz.training.cart.level import Level

ResultT = TypeVar("ResultT")
# Features are processed in blocks of about this many values: enough to amortize Python overhead, and few enough to
# fit in the CPU cache.
_BLOCK_SIZE = 200_000
# The score of an invalid split. Any score up to MIN_VALID_SCORE means the same.
NO_SPLIT = -1.0
MIN_VALID_SCORE = NO_SPLIT / 2
_INVALID_SPLIT_PENALTY = np.int8(4 * NO_SPLIT)


@dataclass(frozen=True, eq=False)
class Frontier:
    """The nodes to split next, and the constraints on their children.

    Attributes
    ----------
    level : Level
        The nodes and their samples.
    criterion : Criterion
        The impurity measure.
    value, impurity : ndarray of float
        The result of `Criterion.compute_node_statistics` for these nodes. Every impurity is positive.
    min_samples_leaf : int
        The minimum number of samples in a child.
    min_weight_leaf : float
        The minimum total weight of a child.
    """

    level: Level
    criterion: Criterion
    value: FloatArray
    impurity: FloatArray
    min_samples_leaf: int
    min_weight_leaf: float

    @cached_property
    def threshold_scorer(self) -> Callable[[IntArray, BoolArray | None], FloatArray]:
        """The criterion's threshold scorer, with invalid splits masked.

        It takes orderings, and optionally a mask of the positions whose feature value equals the next one.
        """
        level = self.level
        score_orderings = self.criterion.make_threshold_scorer(level, self.value, self.impurity)
        min_samples = np.full(len(level), self.min_samples_leaf)
        small_child_positions = np.append(
            concatenate_ranges(level.node_starts, min_samples - 1),
            concatenate_ranges(level.node_starts + level.node_sizes - min_samples, min_samples),
        )
        min_fraction = level.broadcast_to_samples(self.min_weight_fraction) if self.min_weight_leaf else None
        needs_fractions = level.is_weighted or min_fraction is not None

        # This closure must not refer to `self`: the reference cycle would keep every level's arrays alive.
        def score_valid_splits(orderings: IntArray, is_tied: BoolArray | None) -> FloatArray:
            child_fractions = level.compute_child_fractions(orderings) if needs_fractions else None
            scores = score_orderings(orderings, child_fractions)
            # Adding a penalty is several times faster than assigning through a mask.
            if is_tied is not None:
                scores += is_tied.view(np.int8) * _INVALID_SPLIT_PENALTY
            if min_fraction is not None and child_fractions is not None:
                is_underweight = np.minimum(*child_fractions) < min_fraction
                scores += is_underweight.view(np.int8) * _INVALID_SPLIT_PENALTY
            scores[:, small_child_positions] = NO_SPLIT
            return scores

        return score_valid_splits

    @cached_property
    def min_weight_fraction(self) -> FloatArray:
        """`min_weight_leaf` as a fraction of each node's weight, with a tolerance so that equality is valid."""
        return self.min_weight_leaf * (1 - 1e-12) / self.level.node_weight


class SplitBatch(NamedTuple):
    """One split for each node of a frontier.

    Attributes
    ----------
    child_position : ndarray of shape (n_positions,)
        The child that receives the sample at each position of the level.
    boundary_values : ndarray of shape (n_nodes, 2)
        The feature values directly below and above each threshold. They are infinite for a categorical split.
    missing_child : ndarray of shape (n_nodes,)
        The child that receives missing values, or -1 if the node has none.
    categories : ndarray of shape (n_entries, 3)
        The node index, child position and code of each category that occurs in a categorical split.
    """

    child_position: IntArray
    boundary_values: FloatArray
    missing_child: IntArray
    categories: IntArray = np.empty((0, 3), np.intp)


def map_feature_blocks(
    function: Callable[[slice], ResultT], n_features: int, n_samples: int, executor: Executor
) -> Iterator[ResultT]:
    """Apply `function` to consecutive slices of `n_features` features, each of which has `n_samples` values.

    Several blocks run on `executor`. The calls are only guaranteed to be complete once the result is consumed.
    """
    n_block_features = max(1, round(_BLOCK_SIZE / n_samples))
    blocks = [slice(start, start + n_block_features) for start in range(0, n_features, n_block_features)]
    if len(blocks) > 1 and N_THREADS > 1:
        return executor.map(function, blocks)
    return map(function, blocks)


def partition_orderings(orderings: Array, child_by_sample: Array, n_branches: int) -> list[Array]:
    """Stably partition each ordering by child position.

    Parameters
    ----------
    orderings : ndarray of shape (n_orderings, n_positions)
        Permutations of the same sample indices.
    child_by_sample : ndarray of shape (n_samples,)
        The child position of each sample. The value `n_branches` drops the sample.
    n_branches : int
        The number of child positions.

    Returns
    -------
    list of ndarray
        Arrays whose concatenation along axis 1 is the partitioned orderings.
    """
    orderings = np.ascontiguousarray(orderings)
    child_positions = child_by_sample.take(orderings)
    if n_branches <= 3:
        return [
            orderings.take((child_positions.ravel() == child).nonzero()[0], mode="wrap").reshape(len(orderings), -1)
            for child in range(n_branches)
        ]
    n_retained = np.count_nonzero(child_positions[0] < n_branches)
    retained_positions = child_positions.argsort(axis=1, kind="stable")[:, :n_retained]
    return [np.take_along_axis(orderings, retained_positions, axis=1)]


def compute_midpoints(boundary_values: FloatArray) -> FloatArray:
    """Return a threshold between each pair of `boundary_values`, or infinity if the upper one is missing."""
    lower, upper = boundary_values.T
    midpoints: FloatArray = lower / 2 + upper / 2
    # The midpoint of two adjacent floats can round up to the upper one.
    midpoints = np.where(midpoints < upper, midpoints, np.where(lower < upper, lower, np.inf))
    # The midpoint of two short decimals should be a short decimal: 2.45, not 2.4499999999999997.
    decimal_indices = np.flatnonzero(np.isfinite(midpoints))
    for boundary in (lower, upper):
        values = boundary[decimal_indices]
        decimal_indices = decimal_indices[round_significant(values, 12) == values]
    unrounded, lower_bounds = midpoints[decimal_indices], lower[decimal_indices]
    midpoints[decimal_indices] = np.where(unrounded > lower_bounds, round_significant(unrounded, 14), lower_bounds)
    return midpoints
