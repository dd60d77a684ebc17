"""The Reingold-Tilford tidy tree layout, for nodes of any breadth.

Subtrees are packed side by side as closely as their contours allow, and each parent is centered on its children.
Merging two subtrees takes time proportional to the smaller height, so the total time is linear.
"""

from operator import sub

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.tree.topology import Topology

# The outermost position of a subtree at each level, deepest level first, and an offset to add to all positions.
_Contour = tuple[list[float], float]


def compute_node_centers(topology: Topology, breadths: FloatArray, spacing: float) -> FloatArray:
    """Compute the center of each node on the cross axis, with the root at 0.

    Parameters
    ----------
    topology : Topology
        The nodes to position.
    breadths : ndarray of shape (n_nodes,)
        The extent of each node along the cross axis.
    spacing : float
        The minimum distance between adjacent nodes of one level.
    """
    half_breadths = ((breadths + spacing) / 2).tolist()
    first_child = topology.first_child.tolist()
    offsets_from_parent = [0.0] * len(topology)
    # The left and right contours of each subtree whose parent has not been visited.
    contours: dict[int, tuple[_Contour, _Contour]] = {}
    for node in reversed(range(len(topology))):
        half_breadth = half_breadths[node]
        children = range(first_child[node], first_child[node + 1])
        if not children:
            contours[node] = ([-half_breadth], 0.0), ([half_breadth], 0.0)
            continue

        left_contour, right_contour = contours.pop(children[0])
        for child in children[1:]:
            (child_left, child_left_offset), (child_right, child_right_offset) = contours.pop(child)
            right_positions, right_offset = right_contour
            shift = max(map(sub, reversed(right_positions), reversed(child_left))) + right_offset - child_left_offset
            offsets_from_parent[child] = shift
            left_contour = _merge_contours(left_contour, (child_left, child_left_offset + shift))
            right_contour = _merge_contours((child_right, child_right_offset + shift), right_contour)

        # Positions are relative to the first child so far. Make them relative to the node, and add its own level.
        center = offsets_from_parent[children[-1]] / 2
        for child in children:
            offsets_from_parent[child] -= center
        left_positions, left_offset = left_contour
        right_positions, right_offset = right_contour
        left_positions.append(center - half_breadth - left_offset)
        right_positions.append(center + half_breadth - right_offset)
        contours[node] = (left_positions, left_offset - center), (right_positions, right_offset - center)

    centers = np.array(offsets_from_parent)
    for level in topology.levels[1:]:
        centers[level] += centers[topology.parent[level]]
    return centers


def _merge_contours(outer: _Contour, inner: _Contour) -> _Contour:
    """Return `outer`, extended by the levels that only `inner` has. `inner` may be modified in place."""
    outer_positions, outer_offset = outer
    inner_positions, inner_offset = inner
    if len(outer_positions) >= len(inner_positions):
        return outer
    difference = outer_offset - inner_offset
    inner_positions[-len(outer_positions) :] = [position + difference for position in outer_positions]
    return inner
