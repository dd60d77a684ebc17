"""The best split of each feature at the nodes of a fitted tree, found with the learner's own search."""

from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz._utils.parallel import N_THREADS, map_parallel
from treeviz.analysis.grouping import NodeSampleIndex
from treeviz.schema.features import Feature, Label
from treeviz.tabular.dataset import Dataset
from treeviz.training.cart.builder import build_criterion, build_split_searches
from treeviz.training.cart.level import Level
from treeviz.training.cart.search import MIN_VALID_SCORE, Frontier, SplitBatch, compute_midpoints
from treeviz.training.cart.split_selection import SplitSelector, compute_split_information
from treeviz.tree.diagnostics import CandidateSplit, EncodedSamples
from treeviz.tree.tree import Tree

_MAX_LISTED_CATEGORIES = 4


def find_candidate_splits(
    tree: Tree,
    samples: EncodedSamples,
    criterion_name: str,
    node_indices: IntArray,
    max_candidates: int,
    min_disclosed_samples: int = 0,
) -> dict[int, tuple[CandidateSplit, ...]]:
    """Rank the features by the gain of their best split, at each of several nodes.

    Parameters
    ----------
    tree : Tree
        Routes the samples to the nodes.
    samples : EncodedSamples
        Samples with targets, and the constraints on a split.
    criterion_name : str
        A value of the `criterion` parameter.
    node_indices : ndarray of int
        The nodes to search.
    max_candidates : int
        The maximum number of features to report per node.
    min_disclosed_samples : int, default=0
        If either side of a split has fewer samples, its gain is reported but its condition is withheld.

    Returns
    -------
    dict of int to tuple of CandidateSplit
        By node id, in descending order of gain. Nodes that are pure or too small to split have no entry.
    """
    dataset, sample_index = _index_labeled_samples(tree, samples)
    node_sizes = sample_index.n_node_samples
    splittable_nodes = node_indices[node_sizes[node_indices] >= 2 * samples.min_samples_leaf]
    candidates_by_id: dict[int, tuple[CandidateSplit, ...]] = {}
    with ThreadPoolExecutor(N_THREADS) as executor:
        for batch in sample_index.iter_batches(splittable_nodes):
            batch_dataset = dataset.take(sample_index.get_sample_indices(batch))
            is_impure = _build_frontier(batch_dataset, node_sizes[batch], criterion_name).impurity > 0
            if not is_impure.any():
                continue
            impure_nodes = batch[is_impure]
            if not is_impure.all():
                batch_dataset = dataset.take(sample_index.get_sample_indices(impure_nodes))
            frontier = _build_frontier(
                batch_dataset, node_sizes[impure_nodes], criterion_name, samples.min_samples_leaf
            )
            candidates = _rank_candidates(
                batch_dataset, frontier, samples, max_candidates, min_disclosed_samples, executor
            )
            candidates_by_id.update(zip(tree.topology.ids[impure_nodes].tolist(), candidates))
    return candidates_by_id


def compute_gain_curve(
    tree: Tree, samples: EncodedSamples, criterion_name: str, node_index: int, feature_index: int
) -> tuple[FloatArray, FloatArray]:
    """Compute the gain of every threshold of one feature in one node.

    Parameters
    ----------
    tree : Tree
        Routes the samples to the node.
    samples : EncodedSamples
        Samples with targets.
    criterion_name : str
        A value of the `criterion` parameter.
    node_index, feature_index : int
        The node and the feature.

    Returns
    -------
    thresholds, gains : ndarray of float
        Each gain assumes that missing values go to the better child.
    """
    dataset, sample_index = _index_labeled_samples(tree, samples)
    node_dataset = dataset.take(sample_index.get_sample_indices(np.array([node_index])))
    values = node_dataset.X[:, samples.known_features.index(feature_index)].astype(np.float64)
    n_missing = np.count_nonzero(np.isnan(values))
    ordering = np.argsort(values)
    sorted_values = values[ordering[: len(values) - n_missing]]
    positions = np.flatnonzero(sorted_values[:-1] < sorted_values[1:])
    thresholds = sorted_values[positions] / 2 + sorted_values[positions + 1] / 2
    if not len(positions):
        return thresholds, np.zeros(0)
    frontier = _build_frontier(node_dataset, np.array([len(node_dataset)]), criterion_name)
    impurity = frontier.impurity[0]
    if not impurity:
        return thresholds, np.zeros(len(positions))
    orderings = np.array([ordering, np.roll(ordering, n_missing)])
    missing_right_scores, missing_left_scores = frontier.threshold_scorer(orderings, None)
    scores = np.maximum(missing_right_scores[positions], missing_left_scores[positions + n_missing])
    return thresholds, scores * impurity / len(tree.targets)


def _index_labeled_samples(tree: Tree, samples: EncodedSamples) -> tuple[Dataset, NodeSampleIndex]:
    """Return the samples that have every target, with only their known features, and their index by node."""
    assert samples.y is not None
    labeled_indices = np.flatnonzero(~np.isnan(samples.y).any(axis=1))
    X = samples.X[:, list(samples.known_features)].astype(np.float64, order="F")
    features = []
    for feature_index, values in zip(samples.known_features, X.T):
        feature = samples.features[feature_index]
        # The search supports neither infinity nor unseen categories, so they count as missing.
        is_unsupported = np.isinf(values) if feature.categories is None else values < 0
        values[is_unsupported] = np.nan
        has_missing = bool(np.isnan(values).any())
        features.append(
            Feature(feature.name, categories=feature.categories, has_missing=has_missing, is_ordered=feature.is_ordered)
        )
    dataset = Dataset(tuple(features), tree.targets, X, samples.y, samples.sample_weight).take(labeled_indices)
    return dataset, NodeSampleIndex(tree, tree.router.route_samples(samples.X)[labeled_indices])


def _build_frontier(dataset: Dataset, node_sizes: IntArray, criterion_name: str, min_samples_leaf: int = 1) -> Frontier:
    """Create the frontier whose nodes are consecutive ranges of `dataset`."""
    criterion = build_criterion(dataset, criterion_name)
    level = Level(np.arange(len(dataset)), node_sizes, dataset.sample_weight, len(dataset))
    value, impurity = criterion.compute_node_statistics(level)
    return Frontier(level, criterion, value, impurity, min_samples_leaf, min_weight_leaf=0.0)


def _rank_candidates(
    dataset: Dataset,
    frontier: Frontier,
    samples: EncodedSamples,
    max_candidates: int,
    min_disclosed_samples: int,
    executor: Executor,
) -> list[tuple[CandidateSplit, ...]]:
    """Return the best candidate splits of each node of `frontier`."""
    level = frontier.level
    nodes = np.arange(len(level))
    max_branches = len(dataset) if samples.multiway else None
    selector = SplitSelector(build_split_searches(dataset, max_branches, executor, level.node_starts.tolist()))
    candidate_scores = selector.compute_scores(frontier)

    def describe_splits(candidates: IntArray) -> dict[int, CandidateSplit]:
        """Describe one of the selector's candidates in each node where it is valid."""
        scores = candidate_scores[candidates, nodes]
        splits = selector.build_splits(frontier, candidates)
        gains = scores.clip(0) * frontier.impurity / len(dataset.targets)
        split_information = compute_split_information(level, splits.child_position)
        n_branches = np.maximum.reduceat(splits.child_position, level.node_starts).astype(np.intp) + 1
        left_sizes = np.add.reduceat(splits.child_position == 0, level.node_starts, dtype=np.intp)
        is_disclosed = np.minimum(left_sizes, level.node_sizes - left_sizes) >= min_disclosed_samples
        thresholds = compute_midpoints(splits.boundary_values).tolist()
        splits_by_node = {}
        for node in np.flatnonzero(scores > MIN_VALID_SCORE).tolist():
            feature_index = selector.feature_indices.item(candidates[node])
            threshold = None
            codes: list[int] = []
            labels: tuple[Label, ...] = ()
            if is_disclosed[node]:
                feature = dataset.features[feature_index]
                if feature.categories is not None:
                    codes = _list_left_codes(feature, splits, node, thresholds[node])
                    labels = tuple(feature.categories[code] for code in codes[:_MAX_LISTED_CATEGORIES])
                elif thresholds[node] != np.inf:
                    threshold = thresholds[node]
            splits_by_node[node] = CandidateSplit(
                feature=samples.known_features[feature_index],
                gain=gains.item(node),
                split_information=split_information.item(node),
                n_branches=n_branches.item(node),
                threshold=threshold,
                categories=labels,
                n_categories=len(codes),
                has_missing_clause=is_disclosed.item(node) and splits.missing_child.item(node) == 0,
                is_withheld=not is_disclosed[node],
            )
        return splits_by_node

    n_ranks = min(max_candidates, int((candidate_scores > MIN_VALID_SCORE).sum(axis=0).max()))
    candidates_by_rank = np.argsort(-candidate_scores.round(10), axis=0, kind="stable")[:n_ranks]
    splits_by_rank = map_parallel(describe_splits, candidates_by_rank, len(dataset))
    return [tuple(splits[node] for splits in splits_by_rank if node in splits) for node in nodes.tolist()]


def _list_left_codes(feature: Feature, splits: SplitBatch, node: int, threshold: float) -> list[int]:
    """Return the codes of the categories that the split of `node` sends to its first child."""
    if feature.is_ordered:
        return [code for code in range(len(feature.categories or ())) if code <= threshold]
    entry_nodes, child_positions, codes = splits.categories.T
    left_codes: list[int] = codes[(entry_nodes == node) & (child_positions == 0)].tolist()
    return left_codes
