"""The SVG format, with searchable text.

The output has no ids and no style rules, so any number of pictures can be embedded in one page.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from html import escape
from typing import Any

from treeviz.options.render import RenderOptions
from treeviz.render.web_fonts import format_font_face_rules
from treeviz.scene.fonts import get_css_font_family
from treeviz.scene.picture import build_picture
from treeviz.scene.shapes import Box, EdgeBand, RectangleBatch, Scene, Text, TextStyle
from treeviz.tree.tree import Tree
from treeviz.view.text_direction import add_bidi_isolates

MAX_SVG_NODES = 200_000
_DEFAULT_FONT_SIZE = 12
_ANCHOR_ATTRIBUTES = {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}
# Matches text that needs neither escaping nor directional isolates: Latin-1 without &, < and >.
_match_plain_text = re.compile("[ -%'-;=?-ÿ≤≥]*").fullmatch


def render(tree: Tree, options: RenderOptions) -> str:
    """Render `tree` as an SVG document with the given `options`."""
    if options.layout == "graphviz":
        from treeviz.render import dot_program

        return dot_program.render_graphviz_svg(tree, options)
    return serialize_scene(build_picture(tree, options, "SVG", MAX_SVG_NODES).scene)


def serialize_scene(scene: Scene) -> str:
    """Return the SVG document of `scene`."""
    # Frames, bars and thin edge bands repeat throughout a tree, so their elements are cached. Most text elements
    # are unique, so only their content and attributes are.
    formatters: dict[type, Callable[[Any], str]] = {
        Box: cache(_format_box),
        EdgeBand: cache(partial(_format_edge_band, is_horizontal=scene.is_horizontal)),
        RectangleBatch: _format_rectangles,
    }
    format_tooltip = cache(_format_tooltip)
    format_text_style = cache(_format_text_style)
    escape_text = cache(_escape_text)
    font_face_rules = format_font_face_rules(shape.text for shape in scene.iter_text_shapes())

    fragments = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="treeviz" width="{scene.width}" height="{scene.height}" '
        f'viewBox="0 0 {scene.width} {scene.height}" role="img" aria-label="{escape(scene.description)}" '
        f'font-family="{get_css_font_family()}" font-size="{_DEFAULT_FONT_SIZE}" text-rendering="geometricPrecision" '
        'direction="ltr">',
        f"<style>{font_face_rules}</style>" if font_face_rules else "",
        f'<rect width="{scene.width}" height="{scene.height}" fill="{scene.background}"/>',
    ]
    for group_x, group_y, shapes, role, node_id, is_on_path, tooltip in scene.groups:
        data_attributes = f' data-{role}="{node_id}"' if role else ""
        if is_on_path:
            data_attributes += ' data-path=""' if role == "node" else ' data-taken=""'
        fragments.append(f'\n<g{data_attributes} transform="translate({group_x} {group_y})">{format_tooltip(tooltip)}')
        for shape in shapes:
            if type(shape) is Text:
                x, baseline, text, style = shape
                fragments.append(f'<text x="{x}" y="{baseline}"{format_text_style(style)}>{escape_text(text)}</text>')
            else:
                fragments.append(formatters[type(shape)](shape))
        fragments.append("</g>")
    fragments.append("\n</svg>\n")
    return "".join(fragments)


def _escape_text(text: str) -> str:
    return text if _match_plain_text(text) else escape(add_bidi_isolates(text), quote=False)


def _format_tooltip(tooltip: str) -> str:
    return f"<title>{_escape_text(tooltip)}</title>" if tooltip else ""


def _format_text_style(style: TextStyle) -> str:
    size_attribute = "" if style.font_size == _DEFAULT_FONT_SIZE else f' font-size="{style.font_size}"'
    weight_attribute = ' font-weight="bold"' if style.is_bold else ""
    return f' fill="{style.color}"{size_attribute}{weight_attribute}{_ANCHOR_ATTRIBUTES[style.anchor]}'


def _format_box(box: Box) -> str:
    x, y, width, height, fill, radius, border_color, border_width = box
    if not border_color:
        radius_attribute = f' rx="{radius}"' if radius else ""
        return f'<rect x="{x}" y="{y}" width="{width}" height="{height}"{radius_attribute} fill="{fill}"/>'
    # A stroke is centered on its path, and the border must lie inside the box.
    inset = border_width / 2
    return (
        f'<rect x="{x + inset}" y="{y + inset}" width="{width - border_width}" height="{height - border_width}" '
        f'rx="{radius - inset}" fill="{fill}" stroke="{border_color}" stroke-width="{border_width}"/>'
    )


def _format_rectangles(batch: RectangleBatch) -> str:
    path = "".join([f"M{x} {y}h{width}v{height}h-{width}z" for x, y, width, height in batch.rectangles])
    return f'<path d="{path}" fill="{batch.color}"/>'


def _format_edge_band(band: EdgeBand, is_horizontal: bool) -> str:
    cross_start, depth_start, shift, curve_length, straight_length, width, color = band
    # The depth-axis offset of both Bézier control points.
    control = curve_length / 2
    if is_horizontal:
        path = f"M{depth_start} {cross_start}c{control} 0 {control} {shift} {curve_length} {shift}h{straight_length}"
        if width:
            path += f"v{width}h{-straight_length}c{-control} 0 {-control} {-shift} {-curve_length} {-shift}z"
    else:
        path = f"M{cross_start} {depth_start}c0 {control} {shift} {control} {shift} {curve_length}v{straight_length}"
        if width:
            path += f"h{width}v{-straight_length}c0 {-control} {-shift} {-control} {-shift} {-curve_length}z"
    fill = color if width else "none"
    return f'<path d="{path}" fill="{fill}" stroke="{color}"/>'
