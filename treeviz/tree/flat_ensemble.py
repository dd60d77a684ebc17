"""The node arrays of all trees in an ensemble, concatenated so that one NumPy call processes many trees."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.routing import NodeLinks, Router
from treeviz.tree.splits import Splits
from treeviz.tree.tree import Tree

# A block of samples is limited both in samples and in (sample, tree) pairs.
_MAX_BLOCK_SAMPLES = 8192
_MAX_BLOCK_PAIRS = 2_000_000


def compute_weighted_node_values(tree: Tree, aggregation: Aggregation, tree_index: int) -> FloatArray:
    """Return the term that each node of `tree`, at `tree_index` in its ensemble, contributes under `aggregation`.

    In a vote, an internal node has the weighted mean of its leaves' votes.
    """
    values = tree.outputs.values
    if aggregation.method == "vote":
        votes = np.eye(values.shape[1])[values.argmax(axis=1)]
        values = tree.topology.compute_subtree_means(votes, tree.training.node_weight)
    if aggregation.weights and aggregation.method != "median":
        return values * aggregation.weights[tree_index]
    return values


class FlatEnsemble:
    """Batch prediction for an ensemble. Here a node index is a position in the concatenated arrays.

    Parameters
    ----------
    trees : sequence of Tree
        All trees of the ensemble.
    aggregation : Aggregation
        How their leaf values combine.

    Attributes
    ----------
    roots : ndarray of int
        The node index of each tree's root.
    output_indices : list of int
        The first score that each tree adds to.
    tree_indices, parent, feature, ids : ndarray of int
        For each node: its tree, its parent (-1 at a root), its split feature (-1 at a leaf) and its id.
    router : Router
        Routes samples from any of `roots`.
    """

    def __init__(self, trees: Sequence[Tree], aggregation: Aggregation) -> None:
        self._trees = trees
        self._aggregation = aggregation
        node_counts = [tree.n_nodes for tree in trees]
        self.roots: IntArray = np.cumsum([0, *node_counts[:-1]])
        self.tree_indices: IntArray = np.arange(len(trees)).repeat(node_counts)
        self.output_indices = [aggregation.get_output_index(index) for index in range(len(trees))]

        offsets = self.roots[self.tree_indices]
        self.parent: IntArray = np.concatenate([tree.topology.parent for tree in trees]) + offsets
        self.parent[self.roots] = -1
        self.feature = np.concatenate([tree.splits.feature for tree in trees])
        self.ids = np.concatenate([tree.topology.ids for tree in trees])

        first_child = np.concatenate([tree.topology.first_child[:-1] for tree in trees]) + offsets
        links = NodeLinks(self.parent, first_child, self.feature >= 0, max(tree.depth for tree in trees))
        categories = {
            root + child: codes
            for root, tree in zip(self.roots.tolist(), trees)
            for child, codes in tree.splits.categories.items()
        }
        splits = Splits(
            feature=self.feature,
            threshold=np.concatenate([tree.splits.threshold for tree in trees]),
            categories=categories,
            missing_child=np.concatenate([tree.splits.missing_child for tree in trees]),
            default_child=np.concatenate([tree.splits.default_child for tree in trees]),
        )
        self.router = Router(links, splits)

    @cached_property
    def weighted_node_values(self) -> FloatArray:
        """The term that each node contributes to the scores."""
        return np.vstack(
            [compute_weighted_node_values(tree, self._aggregation, index) for index, tree in enumerate(self._trees)]
        )

    def iter_blocks(self, X: Array) -> Iterator[Array]:
        """Split the encoded matrix `X` into blocks of rows that bound memory use. An empty `X` gives one block."""
        block_size = min(max(_MAX_BLOCK_PAIRS // len(self.roots), 1), _MAX_BLOCK_SAMPLES)
        return (X[start : start + block_size] for start in range(0, max(len(X), 1), block_size))

    def route_samples(self, X: Array) -> IntArray:
        """Return the leaf indices of the encoded matrix `X`, with shape (n_trees, n_samples)."""
        return self.router.route_from_roots(self.roots, X)

    def predict_scores(self, X: Array) -> FloatArray:
        """Return the raw scores of the encoded matrix `X`, with shape (n_samples, n_scores)."""
        return np.vstack([self.aggregate_leaves(self.route_samples(block)) for block in self.iter_blocks(X)])

    def aggregate_leaves(self, leaves: IntArray) -> FloatArray:
        """Return the raw scores of the samples that reach `leaves`, which has shape (n_trees, n_samples)."""
        aggregation = self._aggregation
        node_values = self.weighted_node_values
        if aggregation.method == "median":
            return node_values[self.find_median_leaves(leaves)]
        n_values = node_values.shape[1]
        sums = np.zeros((len(aggregation.base_score) // n_values, leaves.shape[1], n_values))
        # Add the trees one at a time, as the libraries do, so that rounding breaks ties in the same way.
        for output_index, tree_leaves in zip(self.output_indices, leaves):
            sums[output_index] += node_values.take(tree_leaves, axis=0)
        scores: FloatArray = np.hstack(list(sums)) / aggregation.divisor + aggregation.base_score
        return scores

    def find_median_leaves(self, leaves: IntArray) -> IntArray:
        """Return, for each sample (a column of `leaves`), the leaf whose value is the weighted median."""
        order = np.argsort(self.weighted_node_values[leaves, 0], axis=0)
        cumulative_weights = np.array(self._aggregation.weights)[order].cumsum(axis=0)
        median_ranks = (cumulative_weights >= cumulative_weights[-1] / 2).argmax(axis=0)
        sample_indices = np.arange(leaves.shape[1])
        median_leaves: IntArray = leaves[order[median_ranks, sample_indices], sample_indices]
        return median_leaves
