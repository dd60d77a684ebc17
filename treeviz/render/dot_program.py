"""SVG, PDF and PNG output through Graphviz's `dot` executable, for ``layout="graphviz"``."""

import re
import subprocess

import graphviz

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render import dot
from treeviz.scene.compose import format_reduce_size_hint
from treeviz.tree.tree import Tree
from treeviz.view.visible_subtree import PAGE_LIMITS, SCREEN_LIMITS

_NODE_START_TAG = re.compile(r'<g id="[^"]*" class="node(?P<path_class> path)?">\s*<title>(?P<node_id>\d+)</title>')
# dot scales down a bitmap that would be larger.
_MAX_SIDE_PIXELS = 32_767


def render_graphviz_svg(tree: Tree, options: RenderOptions) -> str:
    """Render `tree` with `options` as SVG. Like the built-in layout's SVG, it has data attributes and no group ids."""
    svg = _run_dot(dot.render(tree, options, SCREEN_LIMITS), "svg").decode()
    svg = _NODE_START_TAG.sub(_format_node_start_tag, svg[svg.index("<svg") :])
    return re.sub(r'<g id="[^"]*"', "<g", svg)


def _format_node_start_tag(match: re.Match[str]) -> str:
    path_attribute = ' data-path=""' if match["path_class"] else ""
    return f'<g data-node="{match["node_id"]}"{path_attribute}>'


def render_graphviz_pdf(tree: Tree, options: RenderOptions) -> bytes:
    """Render `tree` with `options` as PDF."""
    return _run_dot(dot.render(tree, options, PAGE_LIMITS), "pdf")


def render_graphviz_png(tree: Tree, options: RenderOptions) -> bytes:
    """Render `tree` with `options` as PNG."""
    source = dot.render(tree, options, PAGE_LIMITS)
    # The plain format starts with "graph <scale> <width> <height>", in inches, and needs no rasterization.
    size_inches = map(float, _run_dot(source, "plain").split(maxsplit=4)[2:4])
    side_pixels = (max(size_inches) + 2 * dot.PADDING_INCHES) * options.dpi
    if side_pixels > _MAX_SIDE_PIXELS:
        raise TreevizError(
            f"The image would have a side of {side_pixels:,.0f} pixels, too large for a PNG from Graphviz (at most "
            f"{_MAX_SIDE_PIXELS:,}). {format_reduce_size_hint()}, lower {format_parameter('dpi', options.dpi)}, "
            "or save as SVG."
        )
    return _run_dot(source.replace("graph [", f"graph [dpi={options.dpi}, ", 1), "png")


def _run_dot(source: str, output_format: str) -> bytes:
    layout_parameter = format_parameter("layout", "graphviz")
    try:
        return bytes(graphviz.pipe("dot", output_format, source.encode(), quiet=True))
    except graphviz.ExecutableNotFound:
        raise TreevizError(
            f"{layout_parameter} requires the dot executable, which is not on PATH. "
            f"Install Graphviz, or use {format_parameter('layout', 'tidy')}."
        ) from None
    except subprocess.CalledProcessError as error:
        error_output = " ".join(error.stderr.decode(errors="replace").split())[:200]
        raise TreevizError(
            f"Graphviz failed: {error_output}. Use {format_parameter('layout', 'tidy')} instead of {layout_parameter}."
        ) from None
