"""The positions of node boxes and edge labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.scene.shapes import ShapeBlock
from treeviz.scene.tidy_layout import compute_node_centers
from treeviz.tree.topology import Topology

_NODE_SPACING = 12
_LABEL_SPACING = 6
_MIN_CURVE_LENGTH = 30
_MAX_CURVE_LENGTH = 100
_COMPACT_NODE_SPACING = 6


@dataclass(frozen=True, eq=False)
class TreeLayout:
    """The geometry of a tree in pixels. Each array has one entry per visible node.

    The depth axis points from the root to the leaves, and the cross axis is perpendicular to it.

    Attributes
    ----------
    is_horizontal : bool
        Whether the depth axis is x, as opposed to y.
    cross_axis_center : ndarray of int
        The center of each node box on the cross axis.
    depth_axis_start, depth_axis_end : ndarray of int
        The interval of each node box on the depth axis.
    edge_curve_end : ndarray of int
        The depth-axis coordinate at which the incoming edge becomes straight, before the edge labels of its level.
    node_boxes, edge_label_boxes : ndarray of shape (n_nodes, 4)
        The x, y, width and height of each node box, and of the label of its incoming edge.
    """

    is_horizontal: bool
    cross_axis_center: IntArray
    depth_axis_start: IntArray
    depth_axis_end: IntArray
    edge_curve_end: IntArray
    node_boxes: IntArray
    edge_label_boxes: IntArray

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the tree's bounding box."""
        boxes = np.vstack([self.node_boxes, self.edge_label_boxes])
        width, height = (boxes[:, :2] + boxes[:, 2:]).max(axis=0).tolist()
        return width, height


def compute_tree_layout(
    topology: Topology,
    node_blocks: Sequence[ShapeBlock],
    label_blocks: Sequence[ShapeBlock],
    is_horizontal: bool,
    is_compact: bool = False,
) -> TreeLayout:
    """Position the node boxes and edge labels of a tree, level by level.

    Parameters
    ----------
    topology : Topology
        The visible nodes.
    node_blocks, label_blocks : sequence of ShapeBlock
        The box of each node, and the label of its incoming edge.
    is_horizontal : bool
        Whether the tree grows from left to right, as opposed to downwards.
    is_compact : bool, default=False
        Whether the gaps and curves are half as large.
    """
    # Converts (x, y) to (cross axis, depth axis), and back. A breadth is an extent along the cross axis, and a
    # length is an extent along the depth axis.
    axis_order = [1, 0] if is_horizontal else [0, 1]
    node_sizes = _get_block_sizes(node_blocks)
    label_sizes = _get_block_sizes(label_blocks)
    node_breadths, node_lengths = node_sizes[:, axis_order].T
    label_breadths, label_lengths = label_sizes[:, axis_order].T

    breadths = np.maximum(node_breadths, label_breadths)
    spacing = _COMPACT_NODE_SPACING if is_compact else _NODE_SPACING
    centers = np.rint(compute_node_centers(topology, breadths.astype(float), spacing)).astype(np.intp)
    centers -= (centers - breadths // 2).min()

    # Along the depth axis, each level has three sections: edge curves, edge labels and node boxes.
    first_nodes = [level.start for level in topology.levels]
    max_shifts = np.maximum.reduceat(np.abs(centers - centers[np.maximum(topology.parent, 0)]), first_nodes)
    # An edge with a large cross-axis shift needs a longer curve to remain smooth.
    curve_section = np.minimum(_MIN_CURVE_LENGTH + max_shifts // 14, _MAX_CURVE_LENGTH) // (1 + is_compact)
    label_section = np.maximum.reduceat(label_lengths, first_nodes) + _LABEL_SPACING
    # The root has no incoming edge.
    curve_section[0] = label_section[0] = 0
    node_section = np.maximum.reduceat(node_lengths, first_nodes)
    level_starts = np.cumsum(curve_section + label_section + node_section) - node_section
    node_starts = level_starts[topology.depth]

    node_corners = np.column_stack([centers - node_breadths // 2, node_starts])
    label_corners = np.column_stack([centers - label_breadths // 2, node_starts - _LABEL_SPACING - label_lengths])
    return TreeLayout(
        is_horizontal=is_horizontal,
        cross_axis_center=centers,
        depth_axis_start=node_starts,
        depth_axis_end=node_starts + node_lengths,
        edge_curve_end=(level_starts - label_section)[topology.depth] + 4,
        node_boxes=np.hstack([node_corners[:, axis_order], node_sizes]),
        edge_label_boxes=np.hstack([label_corners[:, axis_order], label_sizes]),
    )


def _get_block_sizes(blocks: Sequence[ShapeBlock]) -> IntArray:
    """Return an array with the width and height of one block per row."""
    widths, heights, _ = zip(*blocks)
    return np.array([widths, heights]).T
