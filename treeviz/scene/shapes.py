"""The drawing primitives of a scene. Lengths are CSS pixels, and y increases downwards."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

PIXELS_PER_INCH = 96
POINTS_PER_INCH = 72
HAIRLINE_WIDTH = 1.0
# The font size of the text lines in a node box, and of edge labels.
BODY_FONT_SIZE = 12
# The smallest size that is at least 8 points.
COMPACT_FONT_SIZE = 11


class Box(NamedTuple):
    """A filled rectangle whose top left corner is at (`x`, `y`). The border, if any, lies inside it."""

    x: float
    y: float
    width: float
    height: float
    fill: str
    corner_radius: float = 0
    border_color: str = ""
    border_width: float = 0


class TextStyle(NamedTuple):
    """The font, color and alignment of text. `anchor` is 0 for left alignment, 0.5 for center and 1 for right."""

    font_size: int
    is_bold: bool
    color: str
    anchor: float = 0


class Text(NamedTuple):
    """One line of text, anchored at (`x`, `baseline`)."""

    x: float
    baseline: float
    text: str
    style: TextStyle


class EdgeBand(NamedTuple):
    """A band that follows an S-shaped curve and then a straight line. Its outline keeps it visible at width 0.

    The depth axis points from the root to the leaves, and the cross axis is perpendicular to it. They are y and x,
    or x and y in a horizontal scene.

    Attributes
    ----------
    cross_axis_start, depth_axis_start : float
        The corner at which the band starts.
    cross_axis_shift : float
        The displacement of the curve along the cross axis.
    curve_length, straight_length : float
        The extents of the two sections along the depth axis.
    width : float
        The extent of the band's cross section along the cross axis.
    color : str
        The fill and outline color.
    """

    cross_axis_start: float
    depth_axis_start: float
    cross_axis_shift: float
    curve_length: float
    straight_length: float
    width: float
    color: str


# x, y, width and height.
Rectangle = tuple[int, int, int, int]


class RectangleBatch(NamedTuple):
    """The rectangles of a chart that have one color.

    `has_uniform_thickness` controls rounding to device pixels. If true, thin rectangles (lines) get equal thickness.
    If false, adjacent rectangles (bars) stay adjacent.
    """

    rectangles: tuple[Rectangle, ...]
    color: str
    has_uniform_thickness: bool = False


Shape = Box | Text | EdgeBand | RectangleBatch


class ShapeGroup(NamedTuple):
    """Shapes with a common origin.

    Attributes
    ----------
    x, y : int
        The origin of `shapes` in the scene.
    shapes : sequence of Shape
        The shapes, from back to front.
    role : {"node", "edge", "label", ""}
        The element of the tree that the group shows. Empty for headings, panels and footnotes.
    node_id : int
        The id of the node, or of the child that the edge or edge label leads to.
    is_on_path : bool
        Whether the node is on the highlighted decision path.
    tooltip : str
        Hover text, for formats that support it.
    """

    x: int
    y: int
    shapes: Sequence[Shape]
    role: str = ""
    node_id: int = -1
    is_on_path: bool = False
    tooltip: str = ""


class ShapeBlock(NamedTuple):
    """Shapes whose total size is known, but which have no position in the scene yet."""

    width: int
    height: int
    shapes: Sequence[Shape]


EMPTY_BLOCK = ShapeBlock(0, 0, ())


class Body(NamedTuple):
    """The tree in a picture, measured but not yet positioned.

    Attributes
    ----------
    width, height : int
        Its size.
    build_groups : callable
        Returns its shapes, given the x and y of its top left corner.
    compute_top_offset : callable or None
        Given the left, right and bottom of a block, returns how far down the tree must move to avoid it. None if the
        tree fills its rectangle.
    footnotes : sequence of str
        Sentences that explain the layout.
    """

    width: int
    height: int
    build_groups: Callable[[int, int], list[ShapeGroup]]
    compute_top_offset: Callable[[int, int, int], int] | None = None
    footnotes: Sequence[str] = ()


class Scene(NamedTuple):
    """A complete picture. `groups` are ordered from back to front, with all edge bands first."""

    width: int
    height: int
    background: str
    description: str
    is_horizontal: bool
    groups: list[ShapeGroup]

    def iter_text_shapes(self) -> Iterator[Text]:
        """Iterate over the `Text` shapes of all groups."""
        return (shape for group in self.groups for shape in group.shapes if isinstance(shape, Text))


def compute_edge_band_outline(band: EdgeBand, is_horizontal: bool) -> list[tuple[float, float]]:
    """Return the outline of `band` as ten (x, y) points, in a scene whose orientation `is_horizontal` gives.

    The points define a start, a cubic Bézier curve, three line segments and a second cubic Bézier curve.
    """
    cross_start, depth_start, cross_shift, curve_length, straight_length, width, _ = band
    cross_end = cross_start + cross_shift
    curve_middle = depth_start + curve_length / 2
    curve_end = depth_start + curve_length
    first_side = [
        (cross_start, depth_start),
        (cross_start, curve_middle),
        (cross_end, curve_middle),
        (cross_end, curve_end),
        (cross_end, curve_end + straight_length),
    ]
    points = first_side + [(cross + width, depth) for cross, depth in reversed(first_side)]
    return [(depth, cross) for cross, depth in points] if is_horizontal else points
