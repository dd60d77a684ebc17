"""The invariants of the Reingold-Tilford layout."""

import numpy as np
import pytest

from treeviz.scene.tidy_layout import compute_node_centers
from treeviz.tree.topology import Topology


def make_random_topology(rng):
    """Return a multiway topology whose root has three children, and whose nodes from index 60 on are leaves."""
    n_children = [3]
    n_pending_nodes = 3
    while n_pending_nodes:
        n_children.append(rng.choice([0, 0, 2, 3, 6]) if len(n_children) < 60 else 0)
        n_pending_nodes += n_children[-1] - 1
    return Topology(np.array(n_children))


@pytest.mark.parametrize("seed", range(30))
def test_nodes_are_ordered_compact_and_centered_on_their_children(seed):
    rng = np.random.default_rng(seed)
    topology = make_random_topology(rng)
    breadths = rng.uniform(5, 200, len(topology))
    centers = compute_node_centers(topology, breadths, spacing=10)

    starts, ends = centers - breadths / 2, centers + breadths / 2
    distances = np.concatenate([starts[level][1:] - ends[level][:-1] for level in topology.levels])
    assert distances.min() == pytest.approx(10)

    parents = np.flatnonzero(topology.n_children)
    first_children = topology.first_child[parents]
    last_children = topology.first_child[parents + 1] - 1
    np.testing.assert_allclose(centers[parents], (centers[first_children] + centers[last_children]) / 2, atol=1e-6)
