"""The order in which a tree's splits earn a position in a picture that cannot show them all."""

import heapq
from collections.abc import Sequence
from functools import cache

import numpy as np

from treeviz.tree.tree import Tree


def rank_splits(
    tree: Tree, root_index: int, path_indices: Sequence[int], max_count: int, max_depth: float = np.inf
) -> list[int]:
    """Return the splits of a subtree that explain the most, each after its parent.

    The work depends on `max_count`, and not on the size of the tree.

    Parameters
    ----------
    tree : Tree
        The tree.
    root_index : int
        The top of the subtree.
    path_indices : sequence of int
        The splits of a path from `root_index`. They come first, whatever the limits.
    max_count : int
        The number of splits to return.
    max_depth : float, optional
        Only splits above this depth in the subtree are ranked.
    """
    first_child, values, weights = tree.topology.first_child, tree.outputs.values, tree.training.node_weight

    def get_children(node: int) -> range:
        return range(first_child.item(node), first_child.item(node + 1))

    @cache
    def compute_gain(node: int) -> float:
        """Return the weighted variance of the children's values: the decrease in Gini impurity or squared error."""
        if not tree.is_trained:
            return 0
        node_values = values[node].tolist()
        return sum(
            (1 if weights is None else weights.item(child))
            * sum((value - mean) * (value - mean) for value, mean in zip(values[child].tolist(), node_values))
            for child in get_children(node)
        )

    def push_split(node: int, depth: int) -> None:
        if depth < max_depth and (children := get_children(node)):
            # A weak split is worth showing if it leads to a strong one.
            gain = compute_gain(node)
            heapq.heappush(heap, (-max(gain, (gain + max(map(compute_gain, children))) / 2), node, depth))

    ranked_splits = list(path_indices) or [root_index][: len(get_children(root_index))]
    heap: list[tuple[float, int, int]] = []
    if len(ranked_splits) < max_count:
        for depth, node in enumerate(ranked_splits, start=1):
            for child in set(get_children(node)) - set(ranked_splits[depth : depth + 1]):
                push_split(child, depth)
    while heap and len(ranked_splits) < max_count:
        _, node, depth = heapq.heappop(heap)
        ranked_splits.append(node)
        for child in get_children(node):
            push_split(child, depth + 1)
    return ranked_splits
