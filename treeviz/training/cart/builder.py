"""The breadth-first tree builder."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from numbers import Integral

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray, find_unique_with_inverse
from treeviz._utils.parallel import N_THREADS
from treeviz.options.training import TreeParams
from treeviz.tabular.dataset import Dataset
from treeviz.training import progress
from treeviz.training.cart.absolute_error import AbsoluteError
from treeviz.training.cart.assembly import LevelNodes, assemble_tree
from treeviz.training.cart.best_first import BestFirstFilter, select_best_first_splits
from treeviz.training.cart.categorical_search import SubsetSearch
from treeviz.training.cart.classification import Entropy, Gini
from treeviz.training.cart.criterion import TIE_TOLERANCE, Criterion
from treeviz.training.cart.level import Level
from treeviz.training.cart.search import Frontier, partition_orderings
from treeviz.training.cart.split_selection import SplitSearch, SplitSelector
from treeviz.training.cart.squared_error import SquaredError
from treeviz.training.cart.threshold_search import ThresholdSearch
from treeviz.training.weights import compute_sample_weights
from treeviz.tree.tree import Tree


def grow_cart_tree(dataset: Dataset, params: TreeParams) -> Tree:
    """Grow a tree on `dataset` until the stopping criteria in `params` apply, without pruning it."""
    sample_weight = compute_sample_weights(dataset, params.class_weight)
    # As in scikit-learn, a fractional limit also counts the samples with zero weight.
    min_samples_leaf = resolve_sample_count(params.min_samples_leaf, len(dataset))
    min_samples_split = resolve_sample_count(params.min_samples_split, len(dataset))
    if sample_weight is not None and not sample_weight.all():
        dataset = dataset.take(np.flatnonzero(sample_weight))
        sample_weight = sample_weight[sample_weight > 0]
    with ThreadPoolExecutor(N_THREADS) as executor:
        builder = _LevelBuilder(dataset, sample_weight, params, executor, min_samples_leaf, min_samples_split)
        tree = assemble_tree(builder.grow_levels(), dataset, builder.criterion)
    return select_best_first_splits(tree, params.max_leaf_nodes) if params.max_leaf_nodes else tree


class _LevelBuilder:
    """The state for growing one tree. The two sample limits are counts, and override those of `params`."""

    def __init__(
        self,
        dataset: Dataset,
        sample_weight: FloatArray | None,
        params: TreeParams,
        executor: Executor,
        min_samples_leaf: int,
        min_samples_split: int,
    ) -> None:
        n_samples = len(dataset)
        self.criterion = build_criterion(dataset, params.criterion)
        self._params = params
        self._n_samples = n_samples
        self._n_targets = len(dataset.targets)
        self._root = Level(np.arange(n_samples), np.array([n_samples]), sample_weight, n_samples)
        self._min_samples_leaf = min_samples_leaf
        self._min_samples_split = max(min_samples_split, 2 * min_samples_leaf)
        self._min_weight_leaf = params.min_weight_fraction_leaf * self._root.node_weight[0]
        self._best_first_filter = BestFirstFilter(None if params.multiway else params.max_leaf_nodes)

        max_branches = (params.max_leaf_nodes or n_samples) if params.multiway else None
        searches = build_split_searches(dataset, max_branches, executor)
        self._threshold_search = searches[0] if isinstance(searches[0], ThresholdSearch) else None
        self._selector = SplitSelector(
            searches,
            use_gain_ratio=params.criterion == "gain_ratio",
            max_features=_resolve_max_features(params.max_features, len(dataset.features)),
            random_state=params.random_state,
        )

    def grow_levels(self) -> list[LevelNodes]:
        """Return the nodes at each depth, starting at the root."""
        level = self._root
        nodes = self._build_level_nodes(level, np.zeros(1, np.intp), np.zeros(1, np.intp))
        nodes_by_depth = [nodes]
        is_splittable = self._find_splittable_nodes(nodes, depth=0)
        # For each node of `level`, the index of its parent in the previous frontier.
        frontier_parents = np.zeros(1, np.intp)

        while is_splittable.any():
            # Find the best split of each node that may have one.
            frontier_nodes = np.flatnonzero(is_splittable)
            level = level.select_nodes(is_splittable)
            n_frontier_samples = len(level.sample_indices)
            impurity = nodes.impurity[frontier_nodes]
            # The frontier is not bound to a name, so its scorer's arrays are freed before the partition.
            feature, score, splits = self._selector.select_splits(
                Frontier(
                    level,
                    self.criterion,
                    nodes.value[frontier_nodes],
                    impurity,
                    self._min_samples_leaf,
                    self._min_weight_leaf,
                ),
                frontier_parents[is_splittable],
            )

            # Accept the splits whose gain is sufficient.
            gain = (score + TIE_TOLERANCE) * impurity / self._n_targets
            decrease = gain * level.node_weight / self._root.node_weight[0]
            is_split = (feature >= 0) & (gain >= self._params.min_gain)
            is_split &= decrease >= self._params.min_impurity_decrease
            is_split &= self._best_first_filter.select_expandable_nodes(
                frontier_nodes, np.where(is_split, decrease, -1)
            )
            if not is_split.any():
                break
            nodes.record_splits(frontier_nodes, is_split, feature, splits)

            # Children are ordered by child position and then by parent, so that one stable partition moves the whole
            # level. The out-of-range child position `n_branches` drops a sample.
            n_branches = int(splits.child_position.max()) + 1
            child_position = np.where(level.broadcast_to_samples(is_split), splits.child_position, n_branches)
            child_position = child_position.astype(np.min_scalar_type(n_branches))
            child_by_sample = level.scatter_by_sample(child_position)
            sample_indices = np.hstack(partition_orderings(level.sample_indices[None], child_by_sample, n_branches))[0]
            node_child_position, frontier_parents, child_sizes = _enumerate_children(level, child_position, n_branches)
            level = level.regroup_samples(sample_indices, child_sizes)
            depth = len(nodes_by_depth)
            nodes = self._build_level_nodes(level, frontier_nodes[frontier_parents], node_child_position)
            nodes_by_depth.append(nodes)
            self._best_first_filter.propagate_to_children(frontier_parents)

            # Partition the presorted features in the same way, without the samples that have reached a leaf.
            is_splittable = self._find_splittable_nodes(nodes, depth)
            if self._threshold_search and is_splittable.any():
                child_by_sample[sample_indices.compress(level.broadcast_to_samples(~is_splittable))] = n_branches
                self._threshold_search.start_partition(child_by_sample, n_branches, n_frontier_samples)
            progress.report_progress(self._estimate_progress(depth, int(level.node_sizes[is_splittable].sum())))
        return nodes_by_depth

    def _build_level_nodes(self, level: Level, parent: IntArray, child_position: IntArray) -> LevelNodes:
        value, impurity = self.criterion.compute_node_statistics(level)
        return LevelNodes(parent, child_position, level.node_sizes, level.node_weight, value, impurity)

    def _find_splittable_nodes(self, nodes: LevelNodes, depth: int) -> BoolArray:
        has_enough_samples = nodes.n_node_samples >= self._min_samples_split
        has_enough_weight = nodes.node_weight >= 2 * self._min_weight_leaf * (1 - TIE_TOLERANCE)
        is_splittable: BoolArray = has_enough_samples & has_enough_weight & (nodes.impurity > 0)
        return is_splittable & (depth != self._params.max_depth)

    def _estimate_progress(self, depth: int, n_remaining_samples: int) -> float:
        max_depth = self._params.max_depth
        expected_depth = max_depth if isinstance(max_depth, int) else 2 * math.log2(self._n_samples)
        return max(min(depth / expected_depth, 0.95), 1 - n_remaining_samples / self._n_samples)


def _enumerate_children(level: Level, child_position: IntArray, n_branches: int) -> tuple[IntArray, IntArray, IntArray]:
    """Return the child position, parent index and sample count of each child, ordered by the first two."""
    if n_branches == 2:
        right_sizes = np.add.reduceat(child_position, level.node_starts, dtype=np.intp)
        (parents,) = (child_position[level.node_starts] < n_branches).nonzero()
        child_sizes = np.concatenate([(level.node_sizes - right_sizes)[parents], right_sizes[parents]])
        return np.arange(2).repeat(len(parents)), np.concatenate([parents, parents]), child_sizes
    n_nodes = len(level)
    sample_keys = (child_position.astype(np.intp) * n_nodes + level.node_indices)[child_position < n_branches]
    child_keys, child_indices = find_unique_with_inverse(sample_keys)
    return child_keys // n_nodes, child_keys % n_nodes, np.bincount(child_indices)


def build_split_searches(
    dataset: Dataset, max_branches: int | None, executor: Executor, node_starts: Sequence[int] = (0,)
) -> list[SplitSearch]:
    """Create the searches that together cover all features.

    Parameters
    ----------
    dataset : Dataset
        The training samples.
    max_branches : int or None
        The largest number of children of a multiway categorical split, or None for binary splits.
    executor : Executor
        Processes blocks of features in parallel.
    node_starts : sequence of int, default=(0,)
        The first sample of each node, if `dataset` is already partitioned.

    Returns
    -------
    list of ThresholdSearch or SubsetSearch
        The threshold search, if any, is first. It covers the numeric and ordinal features.
    """
    is_sortable = np.array([feature.categories is None or feature.is_ordered for feature in dataset.features], bool)
    searches: list[SplitSearch] = []
    if sortable_features := np.flatnonzero(is_sortable).tolist():
        has_missing = np.array([feature.has_missing for feature in dataset.features])
        searches.append(ThresholdSearch(dataset.X, sortable_features, has_missing, executor, node_starts))
    if nominal_features := np.flatnonzero(~is_sortable).tolist():
        searches.append(SubsetSearch(dataset.X, nominal_features, max_branches, executor))
    return searches


def build_criterion(dataset: Dataset, name: str | None) -> Criterion:
    """Create the criterion called `name` for the targets of `dataset`. None selects the task's default."""
    y_by_target = list(np.ascontiguousarray(dataset.y.T))
    if not dataset.is_classification:
        return AbsoluteError(y_by_target) if name == "absolute_error" else SquaredError(y_by_target)
    n_classes = [target.n_values for target in dataset.targets]
    return Gini(y_by_target, n_classes) if name in (None, "gini") else Entropy(y_by_target, n_classes)


def resolve_sample_count(limit: float, n_samples: int) -> int:
    """Return `limit` if it is an integer, or else that fraction of `n_samples`, rounded up."""
    return int(limit) if isinstance(limit, Integral) else math.ceil(limit * n_samples)


def _resolve_max_features(max_features: float | str | None, n_features: int) -> int | None:
    if max_features is None:
        return None
    if isinstance(max_features, str):
        return max(1, int(math.sqrt(n_features) if max_features == "sqrt" else math.log2(n_features)))
    if isinstance(max_features, Integral):
        return int(max_features)
    return max(1, int(max_features * n_features))
