"""A tree's scene on matplotlib axes.

Every property is set explicitly, so the picture neither depends on the active matplotlib style nor modifies it.
"""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist

from treeviz._utils.parallel import suspend_gc
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render.matplotlib.canvas import validate_axes
from treeviz.render.matplotlib.fonts import prepare_matplotlib_text, resolve_font_families
from treeviz.scene.compose import format_reduce_size_hint
from treeviz.scene.picture import build_picture, get_size_inches
from treeviz.scene.shapes import (
    HAIRLINE_WIDTH,
    PIXELS_PER_INCH,
    POINTS_PER_INCH,
    Box,
    EdgeBand,
    RectangleBatch,
    Scene,
    Text,
    compute_edge_band_outline,
)
from treeviz.scene.text import measure_text_width, warn_missing_glyphs
from treeviz.tree.tree import Tree

_MAX_NODES = 2000
_MAX_FIGURE_INCHES = 300
# The codes of the points from compute_edge_band_outline.
_EDGE_BAND_PATH_CODES = [Path.MOVETO, *[Path.CURVE4] * 3, *[Path.LINETO] * 3, *[Path.CURVE4] * 3]
_ALIGNMENT_BY_ANCHOR = {0: "left", 0.5: "center", 1: "right"}


class _StyledPath(NamedTuple):
    """A path with its colors. `line_width` is in scene pixels."""

    path: Path
    face_color: str
    edge_color: str
    line_width: float


@suspend_gc()
def draw_tree_on_axes(tree: Tree, options: RenderOptions, ax: Axes | None) -> Axes:
    """Draw `tree` with `options` on `ax`, or on a new figure of the scene's size if `ax` is None."""
    if options.layout == "graphviz":
        raise TreevizError(
            f"plot() does not support {format_parameter('layout', 'graphviz')}. "
            f"Use {format_parameter('layout', 'tidy')}, or call save() or to_graphviz()."
        )
    validate_axes(ax)
    scene = _compose_legible_scene(tree, options, ax)
    if ax is None:
        from matplotlib import pyplot

        size_inches = (scene.width / PIXELS_PER_INCH, scene.height / PIXELS_PER_INCH)
        figure = pyplot.figure(figsize=size_inches, facecolor=scene.background, layout="none")
        ax = figure.add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    warn_missing_glyphs(shape.text for shape in scene.iter_text_shapes())

    background = Box(0, 0, scene.width, scene.height, scene.background)
    styled_paths = [_convert_shape(background, (0, 0), scene.is_horizontal)]
    for group in scene.groups:
        origin = (group.x, group.y)
        for shape in group.shapes:
            if isinstance(shape, Text):
                ax.add_artist(_ScaledText(shape, origin))
            else:
                styled_paths.append(_convert_shape(shape, origin, scene.is_horizontal))
    ax.add_collection(_ScaledPathCollection(styled_paths, ax), autolim=False)
    return ax


def _compose_legible_scene(tree: Tree, options: RenderOptions, ax: Axes | None) -> Scene:
    """Compose a scene that fits `ax`, or without axes, one that fits a figure."""
    if ax is not None:
        size_inches = np.divide(ax.bbox.size, ax.figure.dpi)
        if options.size is not None:
            size_inches = np.minimum(size_inches, get_size_inches(options.size))
        options = replace(options, size=tuple(size_inches.clip(0.1).tolist()))
    scene = build_picture(tree, options, "matplotlib", _MAX_NODES).scene
    width_inches, height_inches = scene.width / PIXELS_PER_INCH, scene.height / PIXELS_PER_INCH
    if max(width_inches, height_inches) > _MAX_FIGURE_INCHES:
        raise TreevizError(
            f"The figure would be {width_inches:,.0f} by {height_inches:,.0f} inches, "
            f"and a side may have at most {_MAX_FIGURE_INCHES}. {format_reduce_size_hint()}, or call save()."
        )
    return scene


def _convert_shape(shape: Box | EdgeBand | RectangleBatch, origin: tuple[int, int], is_horizontal: bool) -> _StyledPath:
    if isinstance(shape, EdgeBand):
        vertices = np.add(compute_edge_band_outline(shape, is_horizontal), origin)
        return _StyledPath(Path(vertices, _EDGE_BAND_PATH_CODES), shape.color, shape.color, HAIRLINE_WIDTH)
    if isinstance(shape, RectangleBatch):
        polygons = [
            [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
            for x, y, width, height in shape.rectangles
        ]
        return _StyledPath(Path.make_compound_path_from_polys(np.add(polygons, origin)), shape.color, "none", 0)

    # A stroke is centered on its path, and the border must lie inside the box.
    border_width = shape.border_width
    inset = border_width / 2
    origin_x, origin_y = origin
    left, top = origin_x + shape.x + inset, origin_y + shape.y + inset
    box_style = BoxStyle.Round(pad=0, rounding_size=max(shape.corner_radius - inset, 0))
    path = box_style(left, top, shape.width - border_width, shape.height - border_width, 1)
    return _StyledPath(path, shape.fill, shape.border_color or "none", border_width)


def _get_points_per_pixel(ax: Any) -> float:
    """Return the current size on `ax` of one scene pixel, in points."""
    return float(abs(ax.transData.get_matrix()[0, 0]) * POINTS_PER_INCH / ax.figure.dpi)


class _ScaledPathCollection(PathCollection):
    """Paths whose line widths scale with the scene when the figure is resized or zoomed."""

    def __init__(self, styled_paths: list[_StyledPath], ax: Axes) -> None:
        paths, face_colors, edge_colors, self._scene_line_widths = zip(*styled_paths)
        super().__init__(paths, facecolors=face_colors, edgecolors=edge_colors, transform=ax.transData, zorder=1)
        self.set(antialiased=True, linestyle="solid", path_effects=[], sketch_params=None)

    def draw(self, renderer: Any) -> None:
        """Scale the line widths, and draw the paths with `renderer`."""
        self.set_linewidth(list(np.multiply(self._scene_line_widths, _get_points_per_pixel(self.axes))))
        super().draw(renderer)


class _ScaledText(TextArtist):
    """Text whose font size scales with the scene when the figure is resized or zoomed."""

    def __init__(self, shape: Text, origin: tuple[int, int]) -> None:
        self._scene_font_size, is_bold, color, anchor = shape.style
        self._anchor_offset = anchor * measure_text_width(shape.text, shape.style)
        origin_x, origin_y = origin
        super().__init__(
            origin_x + shape.x,
            origin_y + shape.baseline,
            prepare_matplotlib_text(shape.text),
            color=color,
            fontproperties=_get_font_properties(tuple(resolve_font_families(shape.text, is_bold)), is_bold),
        )
        alignment = _ALIGNMENT_BY_ANCHOR[anchor]
        self.set(ha=alignment, parse_math=False, usetex=False, zorder=2, in_layout=False, clip_on=False)

    def set_clip_path(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing. The text is never clipped, and building a clip path takes as long as creating the artist."""

    def draw(self, renderer: Any) -> None:
        """Draw with `renderer` at the measured position. Matplotlib's text layout would take longer than drawing."""
        if not self.get_visible():
            return
        self.set_fontsize(self._scene_font_size * _get_points_per_pixel(self.axes))
        anchor_x, baseline = self.get_position()
        x, y = self.get_transform().transform((anchor_x - self._anchor_offset, baseline))
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        graphics_context = renderer.new_gc()
        graphics_context.set_foreground(self.get_color())
        graphics_context.set_alpha(self.get_alpha())
        # Hinting would make small text wider than measured. rc_context would copy every setting for each artist.
        previous_hinting = rcParams["text.hinting"]
        rcParams["text.hinting"] = "no_hinting"
        try:
            renderer.draw_text(graphics_context, x, y, self.get_text(), self.get_fontproperties(), 0, mtext=self)
        finally:
            rcParams["text.hinting"] = previous_hinting
            graphics_context.restore()


@cache
def _get_font_properties(families: tuple[str, ...], is_bold: bool) -> FontProperties:
    return FontProperties(family=list(families), style="normal", weight="bold" if is_bold else "normal")
