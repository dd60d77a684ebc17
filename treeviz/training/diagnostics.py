"""Builds a tree's histograms and candidate splits, lazily where the samples can be retained."""

from functools import cache, partial

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.analysis.cooccurrence import find_exclusive_pairs
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.tree.diagnostics import (
    MAX_DIAGNOSED_NODES,
    CandidateSplitsById,
    EncodedSamples,
    NodeDiagnostics,
    NodeHistograms,
    make_precomputed_diagnostics,
)
from treeviz.tree.tree import Tree

# A tree retains a copy of a matrix up to this size, and computes its diagnostics on demand. For a larger matrix,
# histograms are computed immediately and there are no candidate splits.
MAX_RETAINED_CELLS = 2_500_000
# The limit on the feature values that the candidate search reads, summed over the nodes.
_MAX_SEARCHED_CELLS = 10 * MAX_RETAINED_CELLS
_MAX_CANDIDATES_PER_NODE = 6
CRITERION_BY_IMPURITY = {"gini": "gini", "entropy": "entropy", "MSE": "squared_error", "MAE": "absolute_error"}


def build_node_diagnostics(tree: Tree, samples: EncodedSamples, leaves: IntArray | None = None) -> NodeDiagnostics:
    """Create the diagnostics of `tree` for `samples`. Pass `leaves` if the samples are already routed."""
    if tree.annotations.diagnostics:
        # The new diagnostics refer to the tree, and must not keep the previous samples alive through it.
        tree = tree.with_annotations(diagnostics=None)
    if samples.X.size > MAX_RETAINED_CELLS:
        exclusive_pairs = find_exclusive_pairs(samples, tree.used_features)
        return make_precomputed_diagnostics(_compute_histograms(tree, samples, leaves), {}, exclusive_pairs)
    # The matrix may be the caller's array, which can be modified later.
    samples = samples._replace(X=samples.X.copy(order="K"))
    return NodeDiagnostics(
        cache(partial(_compute_histograms, tree, samples, leaves)),
        cache(partial(_compute_candidate_splits, tree, samples)),
        samples,
        cache(partial(find_exclusive_pairs, samples, tree.used_features)),
    )


def _compute_histograms(tree: Tree, samples: EncodedSamples, leaves: IntArray | None) -> NodeHistograms:
    from treeviz.analysis.histograms import compute_node_histograms

    if leaves is None:
        leaves = tree.router.route_samples(samples.X)
    return compute_node_histograms(tree, samples.X, samples.y, leaves)


def _compute_candidate_splits(tree: Tree, samples: EncodedSamples) -> CandidateSplitsById:
    from treeviz.training.candidate_splits import find_candidate_splits

    criterion_name = CRITERION_BY_IMPURITY.get(tree.training.impurity_name)
    if samples.y is None or tree.training.impurity is None or criterion_name is None:
        return {}
    split_nodes = np.flatnonzero(tree.topology.n_children[:MAX_DIAGNOSED_NODES])
    if statistics := tree.annotations.reference_statistics:
        # In an unbalanced tree, the top nodes together contain each sample hundreds of times.
        cumulative_cells = np.cumsum(statistics.n_node_samples[split_nodes]) * len(samples.known_features)
        split_nodes = split_nodes[cumulative_cells <= _MAX_SEARCHED_CELLS]
    return find_candidate_splits(tree, samples, criterion_name, split_nodes, _MAX_CANDIDATES_PER_NODE, MIN_GROUP_SIZE)
