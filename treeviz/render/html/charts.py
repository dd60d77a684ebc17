"""The shapes of the node histograms, for templates/viewer/charts.js."""

from math import ceil
from typing import Any

import numpy as np

from treeviz.scene.charts import ChartShapeBuilder, make_chart_builder
from treeviz.scene.shapes import RectangleBatch, Text
from treeviz.tree.diagnostics import MAX_DIAGNOSED_NODES, NodeHistogram, NodeHistograms
from treeviz.view.charts import ChartView, build_chart_views, build_leaf_chart_view
from treeviz.view.theme import THEMES
from treeviz.view.tree_view import TreeView

ChartsByNode = dict[int, dict[str, Any]]


def build_chart_payloads(view: TreeView, histograms: NodeHistograms) -> tuple[ChartsByNode, ChartsByNode]:
    """Lay out `histograms` for the nodes of `view`, which must show the whole tree.

    Returns
    -------
    split_charts : dict
        The chart of each internal node, by node index.
    leaf_charts : dict
        The chart of each node as a leaf, which an internal node becomes when it is pruned.
    """
    tree = view.tree
    # The dark theme's colors are all distinct, so a shape's color identifies its index in the palette.
    dark_view = view.copy_with_theme(THEMES["dark"])
    shape_builder = make_chart_builder(dark_view, histograms)
    node_indices = np.arange(min(len(view), MAX_DIAGNOSED_NODES))

    split_charts: ChartsByNode = {}
    leaf_charts: ChartsByNode = {}
    for node, chart_view in enumerate(build_chart_views(tree, histograms, node_indices, None)):
        histogram = histograms.by_id.get(tree.topology.ids.item(node))
        if chart_view is None or histogram is None:
            continue
        if tree.topology.n_children[node]:
            shapes = _build_chart_shapes(shape_builder, chart_view, None)
            split_charts[node] = shapes | _build_marker_scale(shape_builder, chart_view, histogram, shapes["width"])
        if histograms.target_bin_spec:
            leaf_view = build_leaf_chart_view(tree, node, histogram, histograms.target_bin_spec)
            leaf_color = dark_view.chart_colors[view.color_indices[node]]
            leaf_charts[node] = _build_chart_shapes(shape_builder, leaf_view, leaf_color)
    return split_charts, leaf_charts


def _build_chart_shapes(
    shape_builder: ChartShapeBuilder, chart_view: ChartView, leaf_color: str | None
) -> dict[str, Any]:
    """Return the size, rectangles and labels of a chart. `leaf_color` is None for the chart of a split."""
    min_width, height = shape_builder.measure_chart(chart_view, leaf_color is not None)
    # The content width of a node box is a multiple of 4.
    width = 4 * ceil(min_width / 4)
    rectangle_batches = []
    labels = []
    for shape in shape_builder.build_shapes(chart_view, leaf_color, 0, 0, width):
        if isinstance(shape, RectangleBatch):
            coordinates = [coordinate for rectangle in shape.rectangles for coordinate in rectangle]
            rectangle_batches.append((shape_builder.palette.index(shape.color), coordinates))
        elif isinstance(shape, Text):
            labels.append((shape.x, shape.baseline, shape.text, shape.style.anchor))
    return {"width": width, "height": height, "rectangleBatches": rectangle_batches, "labels": labels}


def _build_marker_scale(
    shape_builder: ChartShapeBuilder, chart_view: ChartView, histogram: NodeHistogram, width: int
) -> dict[str, Any]:
    """Return the data that maps a sample's value to a position on a chart of `width` pixels."""
    bin_spec = histogram.bin_spec
    return {
        "barEdges": shape_builder.compute_bar_edges(chart_view, 0, width),
        "hasBarLabel": [bool(label) for label in chart_view.bar_labels],
        "missingBarIndex": chart_view.missing_bar_index,
        "childPositions": histogram.child_positions,
        "categoryCodes": histogram.codes,
        "binSpec": None if bin_spec is None else {"start": bin_spec.start, "binWidth": bin_spec.bin_width},
    }
