"""Rewrites splits on transformed features as splits on their source columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray, concatenate_ranges
from treeviz.adapters.binary_nodes import infer_missing_features, mark_missing_features
from treeviz.adapters.pipelines.features import TransformedFeature
from treeviz.adapters.precision import invert_monotonic_function
from treeviz.schema.features import Feature
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tree.decimals import find_shortest_decimals
from treeviz.tree.metadata import LARGER_CHILD_POLICY
from treeviz.tree.splits import Splits
from treeviz.tree.statistics import Annotations
from treeviz.tree.tree import Tree

# The relative distance that a display threshold may have from the exact one: about one float32 ulp.
_DISPLAY_TOLERANCE = 2.0**-23
# For a feature with more categories than this, a split lists only those that can reach it.
_MAX_FULLY_LISTED_CATEGORIES = 64


def rewrite_splits(
    features: tuple[Feature, ...],
    feature_indices: Sequence[int],
    model_inputs: Sequence[TransformedFeature],
    trees: list[Tree],
) -> list[Tree]:
    """Rewrite trees so that they split on source features.

    Parameters
    ----------
    features : tuple of Feature
        The features of the rewritten trees.
    feature_indices : sequence of int
        For each feature of `trees`, the index of its source in `features`.
    model_inputs : sequence of TransformedFeature
        Each feature of `trees`, as a function of that source.
    trees : list of Tree
        They are rewritten together, because inverting a thousand thresholds takes no longer than inverting one.
    """
    input_indices = np.concatenate([tree.splits.feature for tree in trees])
    model_thresholds = np.concatenate([tree.splits.threshold for tree in trees])
    thresholds, display_thresholds = np.full((2, len(model_thresholds)), np.inf)
    order = np.argsort(input_indices, kind="stable")
    for nodes in np.split(order, 1 + np.flatnonzero(np.diff(input_indices[order]))):
        input_index = input_indices.item(nodes[0])
        if input_index >= 0 and model_inputs[input_index].is_numeric:
            thresholds[nodes], display_thresholds[nodes] = _invert_thresholds(
                model_inputs[input_index], model_thresholds[nodes], trees[0].splits.precision
            )
    # The appended entry maps the -1 of a leaf to itself.
    split_features = np.array([*feature_indices, -1])[input_indices]

    rewritten_trees = []
    start = 0
    for tree in trees:
        tree_nodes = slice(start, start + tree.n_nodes)
        rewriter = _TreeRewriter(tree, features, model_inputs, split_features[tree_nodes])
        rewritten_trees.append(rewriter.build_tree(thresholds[tree_nodes], display_thresholds[tree_nodes]))
        start = tree_nodes.stop
    return rewritten_trees


def _invert_thresholds(
    feature: TransformedFeature, thresholds: FloatArray, precision: str
) -> tuple[FloatArray, FloatArray]:
    """Return the exact thresholds and the display thresholds on the source of `feature`."""
    unique_thresholds, inverse = np.unique(thresholds, return_inverse=True)
    if not feature.transforms:
        unbounded = np.full(len(unique_thresholds), np.inf)
        display_thresholds = find_shortest_decimals(
            unique_thresholds, precision, -unbounded, unbounded, may_round=False
        )
        return thresholds, display_thresholds[inverse]
    tolerance: FloatArray | float = 0
    if not feature.is_piecewise_constant:
        tolerance = _DISPLAY_TOLERANCE * np.abs(np.nan_to_num(unique_thresholds, posinf=0)) + 1e-15
    limits = np.concatenate([unique_thresholds - tolerance, unique_thresholds, unique_thresholds + tolerance])
    low, exact, high = invert_monotonic_function(feature.transform_values, limits).reshape(3, -1)
    with np.errstate(invalid="ignore"):
        margin = 4 * np.spacing(np.abs(exact))
        low = np.where(np.isfinite(low), low, exact) - margin
        high = np.where(np.isfinite(high), high, exact) + margin
        return exact[inverse], find_shortest_decimals(exact, "float32", low, high, may_round=True)[inverse]


class _TreeRewriter:
    """Determines how one rewritten tree routes categories and missing values, by routing them through the original.

    `split_features` holds each node's index into `features`. The other parameters are as in `rewrite_splits`.
    """

    def __init__(
        self,
        tree: Tree,
        features: tuple[Feature, ...],
        model_inputs: Sequence[TransformedFeature],
        split_features: IntArray,
    ) -> None:
        self._tree = tree
        self._features = features
        self._model_inputs = model_inputs
        self._split_features = split_features
        self._feature_index_by_input = dict(zip(tree.splits.feature.tolist(), split_features.tolist()))
        self._missing_child = tree.splits.missing_child.copy()
        self._default_child = np.zeros_like(tree.splits.default_child)
        self._codes_by_child: dict[int, list[int]] = {}

    def build_tree(self, threshold: FloatArray, display_threshold: FloatArray) -> Tree:
        """Create the rewritten tree from the inverted `threshold` and `display_threshold`, which it modifies."""
        tree = self._tree
        sends_numbers_right = self._route_source_values() | (threshold == -np.inf)
        threshold[sends_numbers_right] = np.inf
        display_threshold[sends_numbers_right] = np.inf

        numeric_inputs = [index for index in tree.used_features if self._model_inputs[index].is_numeric]
        has_inverted_thresholds = any(self._model_inputs[index].transforms for index in numeric_inputs)
        splits = Splits(
            feature=self._split_features,
            threshold=threshold,
            missing_child=self._missing_child,
            default_child=self._default_child,
            categories={child: tuple(codes) for child, codes in self._codes_by_child.items()},
            precision="float64" if has_inverted_thresholds else tree.splits.precision,
        )
        features_with_missing = [
            self._feature_index_by_input[index] for index in numeric_inputs if tree.features[index].has_missing
        ]
        policy_exceptions = self._find_missing_policy_exceptions(splits)
        rewritten_tree = replace(
            tree,
            features=mark_missing_features(self._features, features_with_missing),
            splits=splits,
            annotations=Annotations(display_threshold=display_threshold),
            metadata=replace(tree.metadata, data_summary=None, missing_policy_exceptions=policy_exceptions),
            unpruned=None,
        )
        # In a split that tests only for a missing value, the numbers must go to the first child.
        return _swap_children(rewritten_tree, sends_numbers_right) if sends_numbers_right.any() else rewritten_tree

    def _route_source_values(self) -> BoolArray:
        """Record the children of missing values and categories. Return the indicator splits that send numbers right."""
        sends_numbers_right = np.zeros(self._tree.n_nodes, bool)
        high_cardinality_features = set()
        for input_index in self._tree.used_features:
            nodes = np.flatnonzero(self._tree.splits.feature == input_index)
            feature_index = self._feature_index_by_input[input_index]
            categories = self._features[feature_index].categories
            if categories is None:
                missing_child, zero_child = self._find_child_positions(nodes, np.array([np.nan, 0])).T
                self._missing_child[nodes] = missing_child
                if self._model_inputs[input_index].is_missing_indicator:
                    sends_numbers_right[nodes] = zero_child != 0
            elif len(categories) <= _MAX_FULLY_LISTED_CATEGORIES:
                self._route_categories(nodes, np.arange(len(categories)))
            else:
                high_cardinality_features.add(feature_index)
        for feature_index in high_cardinality_features:
            self._route_reachable_categories(feature_index)
        return sends_numbers_right

    def _find_missing_policy_exceptions(self, splits: Splits) -> tuple[int, ...]:
        """Return the indices of the features whose missing values `splits` does not route by the tree's policy."""
        tree = self._tree
        n_node_samples = tree.training.n_node_samples
        index_by_input = self._feature_index_by_input
        has_larger_child_policy = tree.metadata.missing_policy_text == LARGER_CHILD_POLICY
        if has_larger_child_policy and n_node_samples is not None and tree.topology.n_children.max() <= 2:
            exceptions = infer_missing_features(splits, n_node_samples, self._features)
        else:
            transformed_inputs = [index for index in tree.used_features if self._model_inputs[index].transforms]
            excepted_inputs = (*tree.metadata.missing_policy_exceptions, *transformed_inputs)
            exceptions = {index_by_input[index] for index in excepted_inputs if index in index_by_input}
        imputed_inputs = [index for index in tree.used_features if self._model_inputs[index].fill_value is not None]
        return tuple(sorted(exceptions | {index_by_input[index] for index in imputed_inputs}))

    def _find_child_positions(self, nodes: IntArray, source_values: FloatArray) -> IntArray:
        """Route `source_values` through `nodes`, which split on one input. The result has a row per node."""
        tree = self._tree
        with np.errstate(all="ignore"):
            values = self._model_inputs[tree.splits.feature.item(nodes[0])].transform_values(source_values)
        children = tree.router.route_one_level(nodes.repeat(len(values)), np.tile(values, len(nodes)))
        return children.reshape(len(nodes), -1) - tree.topology.first_child[nodes, None]

    def _route_categories(self, nodes: IntArray, codes: IntArray) -> IntArray:
        """Record which of `codes` each non-default child of `nodes` receives, and return all their child positions."""
        positions = self._find_child_positions(nodes, np.append([np.nan, UNSEEN_CODE], codes))
        code_positions = positions[:, 2:]
        self._missing_child[nodes] = positions[:, 0]
        if self._features[self._split_features[nodes[0]]].bin_edges is None:
            self._default_child[nodes] = positions[:, 1]
        else:
            # No bin is unseen, so the default child is the one that receives most bins.
            self._default_child[nodes] = 2 * code_positions.sum(axis=1) > len(codes)
        node_offsets, code_offsets = np.nonzero(code_positions != self._default_child[nodes, None])
        children = self._tree.topology.first_child[nodes[node_offsets]] + code_positions[node_offsets, code_offsets]
        for child, code in zip(children.tolist(), codes[code_offsets].tolist()):
            self._codes_by_child.setdefault(child, []).append(code)
        return code_positions

    def _route_reachable_categories(self, feature_index: int) -> None:
        """Call `_route_categories` for each split on a feature, with only the codes that can reach that split."""
        topology = self._tree.topology
        splits_on_feature = self._split_features == feature_index
        # For each node, the nearest ancestor or self whose parent splits on the feature; else the root.
        nearest_branch = np.zeros(len(topology), np.intp)
        for level in topology.levels[1:]:
            parents = topology.parent[level]
            level_nodes = np.arange(level.start, level.stop)
            nearest_branch[level] = np.where(splits_on_feature[parents], level_nodes, nearest_branch[parents])
        reachable_codes = {0: np.arange(len(self._features[feature_index].categories or ()))}
        for node in np.flatnonzero(splits_on_feature).tolist():
            codes = reachable_codes[nearest_branch.item(node)]
            code_positions = self._route_categories(np.array([node]), codes)[0]
            for position in range(topology.n_children.item(node)):
                reachable_codes[topology.first_child.item(node) + position] = codes[code_positions == position]


def _swap_children(tree: Tree, is_swapped: BoolArray) -> Tree:
    """Exchange the two subtrees of each node for which `is_swapped` is true."""
    topology = tree.topology
    levels = []
    nodes = np.zeros(1, np.intp)
    while len(nodes):
        levels.append(nodes)
        n_children = topology.n_children[nodes]
        children = concatenate_ranges(topology.first_child[nodes], n_children)
        siblings = children + 1 - 2 * topology.get_child_positions(children)
        nodes = np.where(is_swapped[nodes].repeat(n_children), siblings, children)
    missing_child = np.where(is_swapped, 1 - tree.splits.missing_child, tree.splits.missing_child)
    return replace(tree, splits=replace(tree.splits, missing_child=missing_child)).take_nodes(np.concatenate(levels))
