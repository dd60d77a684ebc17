"""The styles in which a tree can be drawn, from the richest to the densest."""

from dataclasses import replace
from typing import NamedTuple

from treeviz.options.render import RenderOptions
from treeviz.scene.indented.table import COMPACT_ROW_HEIGHT, ROW_HEIGHT


class Style(NamedTuple):
    """One way to draw a tree.

    Attributes
    ----------
    layout, orientation : str
        As in `RenderOptions`.
    is_compact : bool
        Whether the text is smaller, and cards have no charts.
    leaf_breadth, level_length : int
        About the least space that a leaf takes on the cross axis, and a level on the depth axis.
    """

    layout: str
    orientation: str
    is_compact: bool
    leaf_breadth: int
    level_length: int

    @property
    def is_vertical_list(self) -> bool:
        """Whether the leaves are one below the other."""
        return self.layout == "indented" or self.orientation == "left-right"

    def apply_to(self, options: RenderOptions) -> RenderOptions:
        """Return `options` with the choices of this style."""
        charts = False if self.is_compact or self.layout == "indented" else options.charts
        return replace(options, layout=self.layout, orientation=self.orientation, charts=charts)


TOP_DOWN = Style("tidy", "top-down", False, 126, 110)
LEFT_RIGHT = Style("tidy", "left-right", False, 50, 180)
_COMPACT_TOP_DOWN = Style("tidy", "top-down", True, 68, 85)
_COMPACT_LEFT_RIGHT = Style("tidy", "left-right", True, 30, 130)
INDENTED = Style("indented", "top-down", False, ROW_HEIGHT, 0)
COMPACT_INDENTED = Style("indented", "top-down", True, COMPACT_ROW_HEIGHT, 0)
_STYLES = (TOP_DOWN, _COMPACT_TOP_DOWN, LEFT_RIGHT, _COMPACT_LEFT_RIGHT, INDENTED, COMPACT_INDENTED)


def select_styles(options: RenderOptions) -> list[Style]:
    """Return the styles that agree with the explicit `options`, in order of preference."""
    if options.layout == "indented":
        return [INDENTED, COMPACT_INDENTED]
    requires_cards = options.layout or options.orientation or options.charts
    return [
        style
        for style in _STYLES
        if options.orientation in (None, style.orientation)
        and not (requires_cards and style.layout == "indented")
        and not (options.charts and style.is_compact)
    ]
