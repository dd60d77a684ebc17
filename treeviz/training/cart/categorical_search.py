"""Search over the partitions of a nominal feature's categories. A missing value counts as one more category.

A *pair* is one feature in one node. A *group* is the samples of one category in a pair. The search sums the
statistics of each group once, and evaluates every candidate child by adding up those of its groups.
"""

from concurrent.futures import Executor
from functools import cache

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray, find_unique_with_inverse
from treeviz.training.cart.criterion import TIE_TOLERANCE, compute_group_sums
from treeviz.training.cart.search import NO_SPLIT, Frontier, SplitBatch, map_feature_blocks

# With up to this many categories in a node, every subset is evaluated.
MAX_EXHAUSTIVE_CATEGORIES = 10
# The same limit, if sorting the categories also finds the optimum.
_MAX_EXHAUSTIVE_SORTABLE_CATEGORIES = 4
# The approximate size limit of a temporary array of candidate statistics.
_MAX_BATCH_ELEMENTS = 2_000_000
# The last axis of a statistics array holds the criterion's statistics, the weight fraction and the sample count.
_CRITERION_STATISTICS, _WEIGHT_FRACTION, _SAMPLE_COUNT = slice(-2), -2, -1


class SubsetSearch:
    """Finds the best partition of each feature's categories in each node.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The encoded samples.
    feature_indices : list of int
        The features to search.
    max_branches : int or None
        If set, a split has one child per category, and at most this many. If None, splits are binary.
    executor : Executor
        Processes blocks of features in parallel.
    """

    def __init__(self, X: Array, feature_indices: list[int], max_branches: int | None, executor: Executor) -> None:
        self.feature_indices: IntArray = np.array(feature_indices)
        self._max_branches = max_branches
        self._executor = executor
        # Category codes are shifted by 1, so that 0 is a missing value.
        self._codes = np.array([np.nan_to_num(X[:, feature] + 1).astype(np.int32) for feature in feature_indices])
        self._n_codes = self._codes.max(axis=1) + 1

    def compute_scores(self, frontier: Frontier) -> FloatArray:
        """Return the best score of each feature (rows) in each node of `frontier` (columns)."""
        sample_indices = frontier.level.sample_indices

        def score_block(block: slice) -> FloatArray:
            codes = self._codes[block].take(sample_indices, axis=1)
            return self._search_partitions(frontier, codes, int(self._n_codes[block].max()))[0]

        block_scores = map_feature_blocks(score_block, len(self.feature_indices), len(sample_indices), self._executor)
        return np.vstack(list(block_scores))

    def build_splits(self, frontier: Frontier, row_indices: IntArray) -> SplitBatch:
        """Split each node of `frontier` on one feature. `row_indices` identifies it as a row of `compute_scores`."""
        level = frontier.level
        n_codes = int(self._n_codes.max())
        codes = self._codes[level.broadcast_to_samples(row_indices), level.sample_indices]
        _, group_keys, group_children = self._search_partitions(frontier, codes[None], n_codes)
        child_position = group_children.take(find_unique_with_inverse(level.node_indices * n_codes + codes)[1])

        group_nodes, group_codes = np.divmod(group_keys, n_codes)
        is_missing = group_codes == 0
        missing_child = np.full(len(level), -1)
        missing_child[group_nodes[is_missing]] = group_children[is_missing]
        categories = np.column_stack([group_nodes, group_children, group_codes - 1])[~is_missing]
        return SplitBatch(child_position, np.full((len(level), 2), np.inf), missing_child, categories)

    def _search_partitions(
        self, frontier: Frontier, codes: Array, n_codes: int
    ) -> tuple[FloatArray, IntArray, IntArray]:
        """Find the best partition of each pair, given `codes` of shape (n_features, n_positions).

        Returns the scores, of shape (n_features, n_nodes), and the key and child position of each group.
        """
        n_nodes = len(frontier.level)
        group_keys, statistics = _aggregate_groups(frontier, codes, n_codes)
        group_counts = np.bincount(group_keys // n_codes)
        first_groups = np.cumsum(group_counts) - group_counts
        scores = np.full(len(codes) * n_nodes, NO_SPLIT)
        group_children = np.zeros(len(group_keys), np.intp)
        find_partitions = _score_multiway_splits if self._max_branches else _find_best_subsets

        # Pairs with the same number of groups form one rectangular array, which is processed in batches.
        is_splittable = (group_counts > 1) & (group_counts <= (self._max_branches or len(group_keys)))
        for n_groups in np.unique(group_counts[is_splittable]).tolist():
            pairs = np.flatnonzero(group_counts == n_groups)
            max_candidates = max(2 ** min(n_groups, MAX_EXHAUSTIVE_CATEGORIES), 16 * n_groups)
            batch_size = max(1, _MAX_BATCH_ELEMENTS // (statistics.shape[1] * max_candidates))
            for start in range(0, len(pairs), batch_size):
                batch = pairs[start : start + batch_size]
                groups = first_groups[batch, None] + np.arange(n_groups)
                scores[batch], group_children[groups] = find_partitions(frontier, batch % n_nodes, statistics[groups])
        return scores.reshape(len(codes), -1), group_keys, group_children


def _aggregate_groups(frontier: Frontier, codes: Array, n_codes: int) -> tuple[IntArray, FloatArray]:
    """Return the sorted keys and the statistics of the nonempty groups.

    A group's key is ``(feature * n_nodes + node) * n_codes + code``, where ``feature`` is a row of `codes`.
    """
    level = frontier.level
    n_nodes = len(level)
    n_pairs = len(codes) * n_nodes
    groups = codes + level.node_indices * n_codes
    groups[1:] += np.arange(n_nodes, n_pairs, n_nodes)[:, None] * n_codes
    if 4 * n_pairs * n_codes > groups.size:
        # Most categories are absent from most nodes, so number only the groups that occur.
        group_keys, groups = find_unique_with_inverse(groups)
    else:
        group_keys = np.arange(n_pairs * n_codes)
    n_groups = len(group_keys)

    sample_counts = np.bincount(groups.ravel(), minlength=n_groups)
    if level.is_weighted:
        weight_fractions = compute_group_sums(groups, level.weight_fractions, n_groups)
    else:
        weight_fractions = sample_counts / level.node_sizes[group_keys // n_codes % n_nodes]
    criterion_statistics = frontier.criterion.compute_group_statistics(level, frontier.value, groups, n_groups)
    statistics = np.column_stack([criterion_statistics, weight_fractions, sample_counts])
    is_nonempty = sample_counts > 0
    return group_keys[is_nonempty], statistics[is_nonempty]


def _score_candidates(
    frontier: Frontier, nodes: IntArray, child_statistics: FloatArray, group_statistics: FloatArray
) -> FloatArray:
    """Score candidate splits, given `child_statistics` of shape (n_children, n_pairs, n_candidates, n_statistics)."""
    compute_proxy = frontier.criterion.compute_proxy_improvement
    node_statistics = group_statistics.sum(axis=1, keepdims=True)
    child_proxies = compute_proxy(child_statistics[..., _CRITERION_STATISTICS], child_statistics[..., _WEIGHT_FRACTION])
    node_proxy = compute_proxy(node_statistics[..., _CRITERION_STATISTICS], node_statistics[..., _WEIGHT_FRACTION])
    gain = child_proxies.sum(axis=0) - node_proxy
    is_valid_child = child_statistics[..., _SAMPLE_COUNT] >= frontier.min_samples_leaf
    is_valid_child &= child_statistics[..., _WEIGHT_FRACTION] >= frontier.min_weight_fraction[nodes, None]
    return np.where(is_valid_child.all(axis=0), gain / frontier.impurity[nodes, None], NO_SPLIT)


def _score_multiway_splits(frontier: Frontier, nodes: IntArray, statistics: FloatArray) -> tuple[FloatArray, Array]:
    """Return the same as `_find_best_subsets`, for the split that has one child per group."""
    scores = _score_candidates(frontier, nodes, statistics.swapaxes(0, 1)[:, :, None], statistics)
    return scores[:, 0], np.arange(statistics.shape[1])


def _find_best_subsets(frontier: Frontier, nodes: IntArray, statistics: FloatArray) -> tuple[FloatArray, Array]:
    """Return the score of each pair's best binary split, and the child position of each of its groups.

    `statistics` has shape (n_pairs, n_groups, n_statistics), and `nodes` holds the node of each pair.
    """
    criterion = frontier.criterion
    n_pairs, n_groups, n_statistics = statistics.shape
    pairs = np.arange(n_pairs)
    # A minimum child size can exclude every prefix of the optimal order and still allow some other subset.
    has_size_limit = frontier.min_samples_leaf != 1 or frontier.min_weight_leaf
    is_sorting_exact = criterion.has_optimal_category_order and not has_size_limit
    if n_groups <= (_MAX_EXHAUSTIVE_SORTABLE_CATEGORIES if is_sorting_exact else MAX_EXHAUSTIVE_CATEGORIES):
        subsets = _enumerate_subsets(n_groups)
        child_statistics = np.stack([~subsets, subsets])[:, None].astype(np.float64) @ statistics
        scores = _score_candidates(frontier, nodes, child_statistics, statistics)
        best_candidates = _find_first_maximum(scores)
        return scores[pairs, best_candidates], subsets[best_candidates]

    # Evaluate every prefix of the groups, in the order of each sort key.
    sort_keys = criterion.compute_sort_keys(statistics[..., _CRITERION_STATISTICS], statistics[..., _WEIGHT_FRACTION])
    group_orders = sort_keys.swapaxes(1, 2).argsort(axis=2, kind="stable")
    sorted_statistics = statistics[pairs[:, None, None], group_orders]
    prefix_sums = sorted_statistics.cumsum(axis=2)[:, :, :-1]
    suffix_sums = sorted_statistics[:, :, ::-1].cumsum(axis=2)[:, :, -2::-1]
    child_statistics = np.stack([prefix_sums, suffix_sums]).reshape(2, n_pairs, -1, n_statistics)
    scores = _score_candidates(frontier, nodes, child_statistics, statistics)
    best_candidates = _find_first_maximum(scores)
    best_keys, last_prefix_ranks = np.divmod(best_candidates, n_groups - 1)
    is_in_suffix = group_orders[pairs, best_keys].argsort(axis=1) > last_prefix_ranks[:, None]
    # As in the exhaustive search, the first group is in the left child.
    return scores[pairs, best_candidates], is_in_suffix != is_in_suffix[:, :1]


def _find_first_maximum(scores: FloatArray) -> IntArray:
    indices: IntArray = (scores >= scores.max(axis=1, keepdims=True) - TIE_TOLERANCE).argmax(axis=1)
    return indices


@cache
def _enumerate_subsets(n_groups: int) -> BoolArray:
    """Return a mask of the right child's groups for each binary partition. The first group is always left."""
    is_right: BoolArray = (np.arange(2, 2**n_groups, 2)[:, None] >> np.arange(n_groups)) & 1 == 1
    return is_right
