"""An index from each node to the samples that reach it."""

from collections.abc import Iterator

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.tree.tree import Tree

# Nodes are processed in batches of about this many samples: enough to amortize Python overhead, and few enough to fit
# in the CPU cache.
_BATCH_SIZE = 100_000


class NodeSampleIndex:
    """Sample indices sorted by the preorder rank of their leaves.

    The samples of any node are then one slice, which consists of its children's slices in order.

    Parameters
    ----------
    tree : Tree
        The tree that routed the samples.
    leaves : ndarray of shape (n_samples,)
        The node index of each sample's leaf.

    Attributes
    ----------
    n_node_samples : ndarray of shape (n_nodes,)
        The number of samples that reach each node.
    """

    def __init__(self, tree: Tree, leaves: IntArray) -> None:
        topology = tree.topology
        preorder_rank = topology.preorder_rank
        sample_ranks = preorder_rank.astype(np.min_scalar_type(tree.n_nodes)).take(leaves)
        self._sorted_samples = sample_ranks.argsort(kind="stable")
        leaf_counts = np.bincount(leaves, minlength=tree.n_nodes)
        self.n_node_samples: IntArray = topology.compute_subtree_sums(leaf_counts)
        self._node_starts = np.cumsum(leaf_counts[topology.preorder])[preorder_rank] - leaf_counts

    def get_sample_indices(self, node_indices: IntArray) -> IntArray:
        """Return the concatenated sample indices of the nodes at `node_indices`."""
        starts = self._node_starts[node_indices]
        stops = starts + self.n_node_samples[node_indices]
        slices = map(slice, starts.tolist(), stops.tolist())
        return np.concatenate([self._sorted_samples[node_slice] for node_slice in slices])

    def iter_batches(self, node_indices: IntArray) -> Iterator[IntArray]:
        """Split `node_indices` into consecutive batches with similar numbers of samples."""
        if len(node_indices):
            batch_numbers = np.cumsum(self.n_node_samples[node_indices]) // _BATCH_SIZE
            yield from np.split(node_indices, 1 + np.flatnonzero(np.diff(batch_numbers)))
