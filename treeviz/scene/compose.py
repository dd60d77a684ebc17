"""Composition of a scene: the tree, its headings, the explanation panel and the footnotes."""

from collections.abc import Callable
from typing import NamedTuple

from treeviz.exceptions import format_parameter
from treeviz.scene import margins
from treeviz.scene.shapes import EMPTY_BLOCK, Body, Scene, ShapeBlock, ShapeGroup
from treeviz.view.tree_view import TreeView

_MARGIN = 24
# A narrow picture goes into a document, which has margins of its own.
_NARROW_MARGIN = 6
_MAX_NARROW_WIDTH = 900
_BLOCK_SPACING = 14
_COLUMN_SPACING = 24
# Headings and footnotes wrap at the width of the tree, within these limits.
_MIN_HEADING_WIDTH = 380
_MIN_FOOTNOTE_WIDTH = 440
_MAX_TEXT_WIDTH = 900
# In a wider scene, the explanation panel is next to the heading, so that both fit on one screen.
_MAX_WIDTH_FOR_RIGHT_ALIGNED_PANEL = 2400


class SceneDraft(NamedTuple):
    """The size of a scene and of its `body`, which are known before `build_scene` creates the shapes."""

    width: int
    height: int
    body: Body
    build_scene: Callable[[], Scene]


def format_reduce_size_hint() -> str:
    """Return the first clause of the remedy for a picture that is too large."""
    return f"Draw fewer nodes with {format_parameter('depth')} or {format_parameter('root')}"


def get_margin(max_width: float) -> int:
    """Return the margin of a picture that is at most `max_width` wide."""
    return _NARROW_MARGIN if max_width <= _MAX_NARROW_WIDTH else _MARGIN


def compose_scene(view: TreeView, body: Body, max_width: float) -> SceneDraft:
    """Position the `body` of `view` among its headings and footnotes, whose text wraps within `max_width`."""
    margin = get_margin(max_width)
    available_width = max(max_width - 2 * margin, body.width)
    # A table marks the steps of the highlighted path in its rows.
    is_table = body.compute_top_offset is None
    panel = EMPTY_BLOCK if is_table else margins.build_explanation_panel(view, available_width)
    is_panel_beside = panel.width + _COLUMN_SPACING + _MIN_HEADING_WIDTH <= available_width
    heading_width = max(_MIN_HEADING_WIDTH, body.width - (panel.width + _COLUMN_SPACING if panel.width else 0))
    heading = margins.build_heading(view, min(heading_width, _MAX_TEXT_WIDTH, available_width), is_table)
    footnote_width = min(max(_MIN_FOOTNOTE_WIDTH, body.width), _MAX_TEXT_WIDTH, available_width)
    footnotes = margins.build_footnote_block(view, [*body.footnotes, *view.footnotes], footnote_width)
    ensemble_heading = margins.build_ensemble_heading(view, available_width)

    header_width = max(heading.width, panel.width)
    if panel.width and is_panel_beside:
        header_width = heading.width + _COLUMN_SPACING + panel.width
    width = max(body.width, footnotes.width, ensemble_heading.width, header_width)
    panel_x, panel_y = 0, heading.height
    if is_panel_beside:
        is_right_aligned = width <= _MAX_WIDTH_FOR_RIGHT_ALIGNED_PANEL
        panel_x, panel_y = width - panel.width if is_right_aligned else heading.width + 2 * _COLUMN_SPACING, 0
    body_x = 0 if is_table else (width - body.width) // 2

    def compute_body_offset(block: ShapeBlock, x: int, y: int) -> int:
        if not block.shapes:
            return 0
        if body.compute_top_offset is None:
            return y + block.height
        left, right = x - body_x - _COLUMN_SPACING, x - body_x + block.width + _COLUMN_SPACING
        return body.compute_top_offset(left, right, y + block.height + _BLOCK_SPACING)

    top = ensemble_heading.height
    body_y = top + max(compute_body_offset(heading, 0, 0), compute_body_offset(panel, panel_x, panel_y))
    bottom = max(body_y + body.height, top + heading.height, top + panel_y + panel.height)
    footnote_y = bottom + (6 if is_table else _BLOCK_SPACING)
    height = footnote_y + footnotes.height - 4 if footnotes.shapes else bottom
    blocks = (ensemble_heading, 0, 0), (heading, 0, top), (panel, panel_x, top + panel_y), (footnotes, 0, footnote_y)

    def build_scene() -> Scene:
        groups = body.build_groups(body_x + margin, body_y + margin)
        groups += [ShapeGroup(x + margin, y + margin, block.shapes) for block, x, y in blocks if block.shapes]
        return Scene(
            width=width + 2 * margin,
            height=height + 2 * margin,
            background=view.theme.background,
            description=f"{view.title}: {view.subtitle}",
            is_horizontal=view.options.orientation == "left-right",
            groups=groups,
        )

    return SceneDraft(width + 2 * margin, height + 2 * margin, body, build_scene)
