"""Edge bands, whose width is proportional to the sample count, and edge labels."""

from functools import cache
from math import ceil
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.scene.layout import TreeLayout
from treeviz.scene.shapes import (
    BODY_FONT_SIZE,
    COMPACT_FONT_SIZE,
    EMPTY_BLOCK,
    Box,
    EdgeBand,
    Shape,
    ShapeBlock,
    Text,
    TextStyle,
)
from treeviz.scene.text import wrap_text
from treeviz.tree.tree import Tree
from treeviz.view.theme import Theme, blend_colors, compute_contrast_ratio
from treeviz.view.tree_view import TreeView

_MAX_BAND_WIDTH = 24
# A narrower band is drawn as its outline alone.
_MIN_BAND_WIDTH = 0.5
_MIN_HIGHLIGHTED_BAND_WIDTH = 2.0
# A narrower band has one color, as opposed to one stripe per class.
_MIN_STRIPED_BAND_WIDTH = 2.0
_MIN_STRIPE_WIDTH = 0.2
_MIN_HIGHLIGHT_CONTRAST = 2.2

_MAX_LABEL_WIDTH = 170
_MAX_COMPACT_LABEL_WIDTH = 104
_LABEL_LINE_HEIGHT = 15
_LABEL_PADDING = 9
_LABEL_CORNER_RADIUS = 10


class EdgeBandColors(NamedTuple):
    """Palettes for normal, thin and highlighted edges, indexed like the node palette.

    Each has an extra, neutral color at the end, for the internal nodes of a manually specified tree.
    """

    normal: list[str]
    thin: list[str]
    highlighted: list[str]


def compute_edge_band_colors(theme: Theme, colors: list[str], has_decision_path: bool) -> EdgeBandColors:
    """Derive edge palettes in `theme` from the node palette `colors`. `has_decision_path` lowers the opacity."""

    def ensure_contrast(color: str) -> str:
        # A path in low-contrast class colors must still be distinct from the background.
        if compute_contrast_ratio(color, theme.background) > _MIN_HIGHLIGHT_CONTRAST:
            return color
        return blend_colors(color, theme.foreground, 0.3)

    opacity = 0.33 if has_decision_path else 0.6
    return EdgeBandColors(
        normal=[*(blend_colors(theme.background, color, opacity) for color in colors), theme.border],
        thin=[*(blend_colors(theme.border, color, opacity) for color in colors), theme.border],
        highlighted=[*map(ensure_contrast, colors), theme.foreground],
    )


def build_edge_bands(view: TreeView, layout: TreeLayout) -> list[list[EdgeBand]]:
    """Return the stripes of the edge into each node of `view`, relative to the point where it ends in `layout`."""
    geometry = _compute_band_geometry(view, layout)
    palettes = compute_edge_band_colors(view.theme, view.colors, view.decision_path is not None)
    # Index -1 selects the neutral color.
    color_indices = np.where(view.is_leaf | view.formatter.has_internal_values, view.color_indices, -1)
    class_fractions = view.formatter.class_fractions

    bands_by_node = []
    node_records = zip(*(array.tolist() for array in (*geometry, color_indices, view.is_on_path)))
    for node_index, record in enumerate(node_records):
        cross_start, depth_start, shift, curve_length, straight_length, width, color_index, is_on_path = record
        if is_on_path:
            colors = palettes.highlighted
        elif width >= _MIN_STRIPED_BAND_WIDTH:
            colors = palettes.normal
        else:
            colors = palettes.thin

        if width < _MIN_STRIPED_BAND_WIDTH or class_fractions is None:
            band = EdgeBand(cross_start, depth_start, shift, curve_length, straight_length, width, colors[color_index])
            bands_by_node.append([band])
            continue
        stripes = []
        stripe_widths = (width * class_fractions[node_index]).tolist()
        for stripe_width, color in ((stripe_widths[code], colors[code]) for code in view.class_order):
            if stripe_width >= _MIN_STRIPE_WIDTH:
                rounded_start, rounded_width = round(cross_start, 1), round(stripe_width, 1)
                stripes.append(
                    EdgeBand(rounded_start, depth_start, shift, curve_length, straight_length, rounded_width, color)
                )
            cross_start += stripe_width
        bands_by_node.append(stripes)
    return bands_by_node


def _compute_band_geometry(
    view: TreeView, layout: TreeLayout
) -> tuple[FloatArray, IntArray, FloatArray, IntArray, IntArray, FloatArray]:
    """Return an array for each numeric field of `EdgeBand`. The entries for the root are meaningless."""
    topology = view.topology
    parents = np.maximum(topology.parent, 0)
    widths = _compute_band_widths(view)

    # The bands of siblings start side by side, centered on their parent.
    preceding_widths = np.cumsum(widths) - widths
    first_siblings = topology.first_child[parents].clip(max=len(view) - 1)
    last_siblings = topology.first_child[parents + 1] - 1
    sibling_centers = (preceding_widths[first_siblings] + preceding_widths[last_siblings] + widths[last_siblings]) / 2
    parent_offsets = layout.cross_axis_center[parents] - layout.cross_axis_center
    cross_starts = (parent_offsets + (preceding_widths - sibling_centers)).round(1)
    shifts = (-widths / 2 - cross_starts).round(1)

    # A band starts one pixel behind its parent, to touch a rounded corner or a collapsed node's offset boxes.
    depth_starts = layout.depth_axis_end[parents] - layout.depth_axis_start - 1
    straight_lengths = layout.depth_axis_start - layout.edge_curve_end
    return cross_starts, depth_starts, shifts, -depth_starts - straight_lengths, straight_lengths, widths


def get_edge_weights(tree: Tree) -> IntArray | None:
    """Return the quantity that sets the width of the edge into each node of `tree`, or None if it has none.

    This is the training sample count, else the count of reference samples, else the cover in millionths of the root's.
    """
    training = tree.training
    if training.n_node_samples is not None:
        return training.n_node_samples
    if tree.annotations.reference_statistics:
        return tree.annotations.reference_statistics.n_node_samples
    if training.cover is None:
        return None
    weights: IntArray = np.rint(1e6 * training.cover / (training.cover[0] or 1)).astype(np.intp)
    return weights


def _compute_band_widths(view: TreeView) -> FloatArray:
    weights = get_edge_weights(view.source_tree)
    if weights is None:
        widths = np.zeros(len(view))
    else:
        visible_weights = weights[view.node_indices]
        widths = _MAX_BAND_WIDTH * visible_weights / max(visible_weights[0], 1)
    widths = np.where(widths < _MIN_BAND_WIDTH, 0, widths).round(1)
    return np.where(view.is_on_path, np.maximum(widths, _MIN_HIGHLIGHTED_BAND_WIDTH), widths)


def build_edge_label_boxes(view: TreeView) -> list[ShapeBlock]:
    """Return the label of the edge into each node of `view`. The root's block is empty."""
    theme = view.theme
    regular_style = TextStyle(
        COMPACT_FONT_SIZE if view.is_compact else BODY_FONT_SIZE, True, theme.foreground, anchor=0.5
    )
    max_width, padding = (_MAX_COMPACT_LABEL_WIDTH, 6) if view.is_compact else (_MAX_LABEL_WIDTH, _LABEL_PADDING)
    highlight_style = regular_style._replace(color=theme.background)

    @cache
    def build_background(width: int, height: int, is_on_path: bool) -> Box:
        fill = theme.foreground if is_on_path else theme.node_fill
        border_color = theme.foreground if is_on_path else theme.border
        return Box(0, 0, width, height, fill, _LABEL_CORNER_RADIUS, border_color, 1)

    def build_label(label: str, is_on_path: bool) -> ShapeBlock:
        style = highlight_style if is_on_path else regular_style
        lines = wrap_text(view.add_bidi_isolates(label), style, max_width)
        half_width = ceil(max(map(itemgetter(1), lines)) / 2) + padding
        height = _LABEL_LINE_HEIGHT * len(lines) + 5
        shapes: list[Shape] = [build_background(2 * half_width, height, is_on_path)]
        for line_index, (text, _) in enumerate(lines):
            shapes.append(Text(half_width, 14 + _LABEL_LINE_HEIGHT * line_index, text, style))
        return ShapeBlock(2 * half_width, height, shapes)

    return [EMPTY_BLOCK, *map(build_label, view.edge_labels.labels[1:], view.is_on_path[1:].tolist())]
