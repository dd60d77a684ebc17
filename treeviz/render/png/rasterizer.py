"""Antialiased rasterization of a scene. Lengths are device pixels once multiplied by `scale`."""

from collections import defaultdict
from functools import cache, lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
import uharfbuzz

from treeviz._utils.arrays import Array, FloatArray, concatenate_ranges
from treeviz.scene.shapes import HAIRLINE_WIDTH, Box, EdgeBand, RectangleBatch, Scene, Text, TextStyle
from treeviz.scene.text import shape_text
from treeviz.view.theme import parse_hex_color

# A lookup table of an edge band's Bézier curve, with both coordinates normalized to [0, 1].
_CURVE_PARAMETER = np.linspace(0, 1, 513)
_CURVE_DEPTH = 1.5 * _CURVE_PARAMETER - 1.5 * _CURVE_PARAMETER**2 + _CURVE_PARAMETER**3
_CURVE_SHIFT = 3 * _CURVE_PARAMETER**2 - 2 * _CURVE_PARAMETER**3
_CURVE_SLOPE = np.gradient(_CURVE_SHIFT, _CURVE_DEPTH)


class _Sprite(NamedTuple):
    """A bitmap with premultiplied alpha, offset by (`left`, `top`) from its shape's position.

    Compositing sets each pixel to ``(pixel * transparency + premultiplied_color) / 256``.
    """

    transparency: Array
    premultiplied_color: Array
    left: int = 0
    top: int = 0


def rasterize_scene(scene: Scene, scale: float) -> Array:
    """Return `scene` as an RGB array of shape (height, width, 3), at `scale` device pixels per CSS pixel."""
    height, width = ceil(scene.height * scale), ceil(scene.width * scale)
    canvas = np.empty((height, width, 3), np.uint8)
    canvas[:] = np.tile(np.array(parse_hex_color(scene.background), np.uint8), (width, 1))
    _draw_edge_bands(canvas, scene, scale)

    get_box_sprite = cache(_rasterize_box)
    get_text_sprite = cache(_rasterize_text)
    for group in scene.groups:
        # Rounding to device pixels keeps borders and baselines sharp.
        left, top = round(group.x * scale), round(group.y * scale)
        for shape in group.shapes:
            if isinstance(shape, Box):
                x, y = round(shape.x * scale), round(shape.y * scale)
                box_width = round((shape.x + shape.width) * scale) - x
                box_height = round((shape.y + shape.height) * scale) - y
                border_width = max(1, int(shape.border_width * scale)) if shape.border_color else 0
                sprite = get_box_sprite(
                    box_width, box_height, shape.corner_radius * scale, shape.fill, shape.border_color, border_width
                )
                _composite_sprite(canvas, sprite, left + x, top + y)
            elif isinstance(shape, Text):
                sprite = get_text_sprite(shape.text, shape.style, scale)
                _composite_sprite(canvas, sprite, left + round(shape.x * scale), top + round(shape.baseline * scale))
            elif isinstance(shape, RectangleBatch):
                color = np.array(parse_hex_color(shape.color), np.uint8)
                for x, y, rectangle_width, rectangle_height in shape.rectangles:
                    rows = _snap_to_pixels(top, y, rectangle_height, scale, shape.has_uniform_thickness)
                    columns = _snap_to_pixels(left, x, rectangle_width, scale, shape.has_uniform_thickness)
                    canvas[rows, columns] = color
    return canvas


def _snap_to_pixels(origin: int, start: int, length: int, scale: float, has_uniform_thickness: bool) -> slice:
    """Convert an interval in CSS pixels, relative to the device pixel `origin`, to at least one device pixel."""
    first_pixel = round(start * scale)
    if has_uniform_thickness and length <= 2:
        n_pixels = round(length * scale)
    else:
        n_pixels = round((start + length) * scale) - first_pixel
    return slice(origin + first_pixel, origin + first_pixel + max(n_pixels, 1))


def _composite_sprite(canvas: Array, sprite: _Sprite, x: int, y: int) -> None:
    left, top = max(0, x + sprite.left), max(0, y + sprite.top)
    region = canvas[top : top + sprite.transparency.shape[0], left : left + sprite.transparency.shape[1]]
    height, width, _ = region.shape
    blended = region * sprite.transparency[:height, :width]
    blended += sprite.premultiplied_color[:height, :width]
    region[:] = blended >> 8


def _rasterize_box(width: int, height: int, radius: float, fill: str, border_color: str, border_width: int) -> _Sprite:
    """Rasterize a box by nine-slice scaling: compute the corners, and repeat the middle row and column."""
    corner_size = ceil(radius) + border_width
    corner_height = min(corner_size, (height - 1) // 2) if height else 0
    corner_width = min(corner_size, (width - 1) // 2) if width else 0
    row_repeats = [1] * corner_height + [height - 2 * corner_height] + [1] * corner_height
    column_repeats = [1] * corner_width + [width - 2 * corner_width] + [1] * corner_width
    corners = _rasterize_corners(corner_height, corner_width, radius, fill, border_color, border_width)
    return _Sprite(
        corners.transparency.repeat(column_repeats, axis=1).repeat(row_repeats, axis=0),
        corners.premultiplied_color.repeat(column_repeats, axis=1).repeat(row_repeats, axis=0),
    )


@lru_cache(maxsize=256)
def _rasterize_corners(
    corner_height: int, corner_width: int, radius: float, fill: str, border_color: str, border_width: int
) -> _Sprite:
    """Rasterize the smallest box with the given corners, which are one pixel apart."""
    # The distance from each pixel center to the nearest side, along y and along x.
    y_distance, x_distance = np.ix_(
        *(size - np.abs(np.arange(-size, size + 1)) + 0.5 for size in (corner_height, corner_width))
    )
    arc_distance = radius - np.hypot(np.maximum(radius - y_distance, 0), np.maximum(radius - x_distance, 0))
    is_in_corner = (y_distance < radius) & (x_distance < radius)
    outline_distance = np.where(is_in_corner, arc_distance, np.minimum(y_distance, x_distance))[..., None]

    coverage = np.clip(outline_distance + 0.5, 0, 1)
    fill_coverage = np.clip(outline_distance + 0.5 - border_width, 0, 1)
    color = fill_coverage * parse_hex_color(fill) + (coverage - fill_coverage) * parse_hex_color(border_color or fill)
    transparency = (256 * (1 - coverage)).repeat(3, axis=2)
    return _Sprite(transparency.astype(np.uint16), (256 * color + 64).astype(np.uint16))


def _rasterize_text(text: str, style: TextStyle, scale: float) -> _Sprite:
    glyphs, em_width = shape_text(text, style.is_bold)
    em_size = style.font_size * scale
    anchor_offset = style.anchor * em_width
    rasterizer = uharfbuzz.RasterDraw()
    for font, glyph_id, x, y, _ in glyphs:
        glyph_scale = em_size / font.units_per_em
        rasterizer.transform = (glyph_scale, 0, 0, glyph_scale, (x - anchor_offset) * em_size, y * em_size)
        rasterizer.draw_glyph(font.harfbuzz_font, glyph_id)
    image = rasterizer.render()
    extents = image.extents
    # HarfBuzz stores the bottom row first.
    coverage = np.frombuffer(image.buffer, np.uint8).reshape(extents.height, extents.stride)[::-1, : extents.width]
    transparency_table, color_table = _get_blend_tables(style.color)
    return _Sprite(
        transparency_table.take(coverage, axis=0),
        color_table.take(coverage, axis=0),
        extents.x_origin,
        -extents.y_origin - extents.height,
    )


@cache
def _get_blend_tables(color: str) -> tuple[Array, Array]:
    """Return the transparency and the premultiplied `color` for each of the 256 coverage levels."""
    alpha = np.rint(np.linspace(0, 256, 256))[:, None].repeat(3, axis=1)
    return (256 - alpha).astype(np.uint16), (alpha * parse_hex_color(color) + 128).astype(np.uint16)


def _draw_edge_bands(canvas: Array, scene: Scene, scale: float) -> None:
    # Bands are drawn in vectorized batches, keyed by (is_on_path, stripe index within the edge, color).
    batches: dict[tuple[bool, int, str], list[tuple[float, ...]]] = defaultdict(list)
    for group in scene.groups:
        cross_origin, depth_origin = (group.y, group.x) if scene.is_horizontal else (group.x, group.y)
        for stripe_index, shape in enumerate(group.shapes):
            if isinstance(shape, EdgeBand):
                geometry = (cross_origin + shape.cross_axis_start, depth_origin + shape.depth_axis_start, *shape[2:6])
                batches[group.is_on_path, stripe_index, shape.color].append(geometry)

    pixels = canvas.reshape(-1, 3)
    for (_, _, color), geometries in sorted(batches.items()):
        cross, depth, coverage = _compute_band_coverage(np.array(geometries) * scale, HAIRLINE_WIDTH * scale)
        rows, columns = (cross, depth) if scene.is_horizontal else (depth, cross)
        pixel_indices = rows * canvas.shape[1] + columns
        transparency_table, color_table = _get_blend_tables(color)
        blended = pixels.take(pixel_indices, axis=0) * transparency_table.take(coverage, axis=0)
        blended += color_table.take(coverage, axis=0)
        pixels[pixel_indices] = blended >> 8


def _compute_band_coverage(geometries: FloatArray, outline_width: float) -> tuple[Array, Array, Array]:
    """Compute the pixels that edge bands cover, one scanline per depth-axis coordinate.

    Parameters
    ----------
    geometries : ndarray of shape (n_bands, 6)
        The numeric fields of each `EdgeBand`, in device pixels.
    outline_width : float
        The width of the outline, in device pixels.

    Returns
    -------
    cross, depth : ndarray of int
        The coordinates of each pixel.
    coverage : ndarray of uint8
        The covered fraction of each pixel, from 0 to 255.
    """
    _, depth_starts, _, curve_lengths, straight_lengths, _ = geometries.T
    n_scanlines = np.ceil(curve_lengths + straight_lengths).astype(np.intp) + 1
    depth = concatenate_ranges(depth_starts.astype(np.intp), n_scanlines)

    # One entry per scanline.
    cross_start, depth_start, shift, curve_length, _, width = geometries.repeat(n_scanlines, axis=0).T
    curve_fraction = (depth + 0.5 - depth_start) / curve_length
    center = cross_start + width / 2 + shift * np.interp(curve_fraction, _CURVE_DEPTH, _CURVE_SHIFT)
    # The ratio of a pixel's distance from the outline along the scanline to its perpendicular distance.
    slope_factor = np.hypot(1, shift / curve_length * np.interp(curve_fraction, _CURVE_DEPTH, _CURVE_SLOPE, 0, 0))
    half_span = width / 2 + (outline_width / 2 + 0.5) * slope_factor
    lower_bound = cross_start + np.minimum(shift, 0) - outline_width
    upper_bound = cross_start + np.maximum(shift, 0) + width + outline_width
    first_pixel = np.clip(center - half_span, lower_bound, upper_bound).astype(np.intp)
    last_pixel = np.clip(center + half_span, lower_bound, upper_bound).astype(np.intp)
    n_pixels = last_pixel + 1 - first_pixel

    # One entry per pixel.
    cross = concatenate_ranges(first_pixel, n_pixels)
    coverage = half_span.repeat(n_pixels) - np.abs(cross + 0.5 - center.repeat(n_pixels))
    coverage *= (255 / slope_factor).repeat(n_pixels)
    return cross, depth.repeat(n_pixels), np.clip(coverage, 0, 255).astype(np.uint8)
