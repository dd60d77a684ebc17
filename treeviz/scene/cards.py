"""The tidy layout's body: node boxes, joined by labeled edges."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.scene.edges import build_edge_bands, build_edge_label_boxes
from treeviz.scene.layout import TreeLayout, compute_tree_layout
from treeviz.scene.node_boxes import build_node_boxes
from treeviz.scene.shapes import Body, Box, Shape, ShapeBlock, ShapeGroup, Text
from treeviz.view.number_format import join_nonempty_strings
from treeviz.view.theme import blend_colors
from treeviz.view.tree_view import TreeView


def build_card_body(view: TreeView) -> Body:
    """Measure and lay out the nodes and edge labels of `view`."""
    node_blocks = build_node_boxes(view)
    label_blocks = build_edge_label_boxes(view)
    is_horizontal = view.options.orientation == "left-right"
    layout = compute_tree_layout(view.topology, node_blocks, label_blocks, is_horizontal, view.is_compact)
    build_groups = partial(_build_tree_groups, view, layout, node_blocks, label_blocks)
    return Body(*layout.size, build_groups, partial(_compute_top_offset, view, layout))


def _compute_top_offset(view: TreeView, layout: TreeLayout, left: int, right: int, bottom: int) -> int:
    """Return the smallest downward shift of the tree that puts its parts between `left` and `right` below `bottom`."""
    boxes = np.vstack([layout.node_boxes, layout.edge_label_boxes[1:]])
    parents = view.topology.parent[1:]
    edge_starts = _stack_xy(layout, layout.cross_axis_center[parents], layout.depth_axis_end[parents])
    edge_ends = _stack_xy(layout, layout.cross_axis_center[1:], layout.depth_axis_start[1:])
    # The bounding boxes of all node boxes, edge labels and edges.
    lefts, tops = np.vstack([boxes[:, :2], np.minimum(edge_starts, edge_ends)]).T
    rights, _ = np.vstack([boxes[:, :2] + boxes[:, 2:], np.maximum(edge_starts, edge_ends)]).T
    return int((bottom - tops[(lefts < right) & (rights > left)]).max(initial=0))


def _stack_xy(layout: TreeLayout, cross_axis: IntArray, depth_axis: IntArray) -> IntArray:
    """Convert coordinates on the axes of `layout` to an array with one (x, y) point per row."""
    return np.column_stack([depth_axis, cross_axis] if layout.is_horizontal else [cross_axis, depth_axis])


def _build_tree_groups(
    view: TreeView, layout: TreeLayout, node_blocks: list[ShapeBlock], label_blocks: list[ShapeBlock], x: int, y: int
) -> list[ShapeGroup]:
    """Return the groups of the edges, edge labels and nodes from back to front, translated by `x` and `y`."""
    node_ids = view.node_ids.tolist()
    is_on_path = view.is_on_path.tolist()

    def build_groups(
        role: str, positions: IntArray, shapes_by_node: Sequence[Sequence[Shape]], tooltips: list[str]
    ) -> list[ShapeGroup]:
        xs, ys = np.add(positions, (x, y)).T.tolist()
        if view.is_pruned.any():
            shapes_by_node = [
                [_fade_shape(shape, view.theme.background) for shape in shapes] if is_pruned else shapes
                for shapes, is_pruned in zip(shapes_by_node, view.is_pruned)
            ]
        return list(map(ShapeGroup, xs, ys, shapes_by_node, [role] * len(node_ids), node_ids, is_on_path, tooltips))

    edge_ends = _stack_xy(layout, layout.cross_axis_center, layout.depth_axis_start)
    label_shapes = [block.shapes for block in label_blocks]
    node_shapes = [block.shapes for block in node_blocks]
    edge_groups = build_groups("edge", edge_ends, build_edge_bands(view, layout), [""] * len(view))
    label_groups = build_groups("label", layout.edge_label_boxes[:, :2], label_shapes, _get_edge_tooltips(view))
    node_groups = build_groups("node", layout.node_boxes[:, :2], node_shapes, _get_node_tooltips(view, node_blocks))
    # The root has no incoming edge. Highlighted edges are drawn over the others.
    return [*sorted(edge_groups[1:], key=lambda group: group.is_on_path), *label_groups[1:], *node_groups]


def _get_edge_tooltips(view: TreeView) -> list[str]:
    """Return the full condition of each edge whose label is abbreviated, and an empty string for the others."""
    edges = view.edge_labels
    tooltips: list[str] = np.where(edges.labels == edges.full_labels, "", edges.prefixes + edges.full_labels).tolist()
    return tooltips


def _get_node_tooltips(view: TreeView, node_blocks: list[ShapeBlock]) -> list[str]:
    """Return each node's counts, then its heading and bar labels in full if its box shortens any."""
    if "mix" in view.enabled_fields:
        labels = join_nonempty_strings(": ", view.node_labels.sample_count_label, view.node_labels.class_counts_label)
    else:
        labels = view.sample_count_labels
    tooltips: list[str] = labels.tolist()
    for position, block in enumerate(node_blocks):
        if any(type(shape) is Text and "…" in shape.text for shape in block.shapes):
            chart = view.chart_views[position] if view.chart_views else None
            bar_labels = ", ".join(filter(None, chart.bar_labels)) if chart else ""
            tooltips[position] = " · ".join(filter(None, [view.headings[position], bar_labels, tooltips[position]]))
    return tooltips


def _fade_shape(shape: Shape, background: str) -> Shape:
    """Blend the colors of `shape` with `background`, as pruned nodes are drawn."""
    if isinstance(shape, Text):
        return shape._replace(style=shape.style._replace(color=blend_colors(background, shape.style.color, 0.55)))
    if isinstance(shape, Box):
        border_color = blend_colors(background, shape.border_color, 0.5) if shape.border_color else ""
        return shape._replace(fill=blend_colors(background, shape.fill, 0.25), border_color=border_color)
    return shape._replace(color=blend_colors(background, shape.color, 0.4))
