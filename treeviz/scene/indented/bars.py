"""The bars in the rows of the indented layout."""

from collections.abc import Sequence

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.scene.indented.columns import PlacedColumn
from treeviz.scene.node_boxes import compute_bar_segment_ends
from treeviz.scene.shapes import Rectangle, RectangleBatch, Shape
from treeviz.view.node_table import ValueBars
from treeviz.view.theme import blend_colors
from treeviz.view.tree_view import TreeView

# The opacity of an internal node's bar.
_INTERNAL_OPACITY = 0.42
_DASH_PERIOD = 5


def build_bar_shapes(view: TreeView, placed: PlacedColumn, position: int, middle: int, height: int) -> list[Shape]:
    """Return the bar of `placed` for the node of `view` at `position`, `height` thick and centered on `middle`."""
    bars, theme = placed.column.bars, view.theme
    opacity = 1 if view.is_drawn_as_leaf[position] else _INTERNAL_OPACITY
    top = middle - height // 2

    def to_x(fraction: float) -> int:
        return placed.bar_x + round(min(max(fraction, 0), 1) * placed.bar_width)

    def build_segment(start: float, end: float, color: str) -> Shape:
        left, right = sorted([to_x(start), to_x(end)])
        return RectangleBatch(
            ((left, top, max(right - left, 1), height),), blend_colors(theme.background, color, opacity)
        )

    if not isinstance(bars, ValueBars):
        assert bars is not None
        ends = compute_bar_segment_ends(bars[position : position + 1])[0].tolist()
        return [
            build_segment(start, end, color) for start, end, color in zip([0, *ends], ends, view.colors) if end > start
        ]

    color = blend_colors(theme.border, theme.muted, 0.45)
    if placed.column.name == "value":
        code = view.formatter.positive_code
        color = view.colors[view.color_indices[position] if code is None else code]
    end = bars.ends.item(position)
    shapes = [build_segment(bars.origin, end, color)] if end != bars.origin else []
    if opacity == 1 and bars.intervals is not None and np.isfinite(interval := bars.intervals[position]).all():
        shapes.append(
            RectangleBatch(_build_whisker(interval, [to_x(end) for end in interval], middle), theme.foreground, True)
        )
    return shapes


def _build_whisker(interval: FloatArray, xs: Sequence[int], middle: int) -> tuple[Rectangle, ...]:
    """Return a line between `xs`, with a cap at each end of `interval` that is not clipped."""
    caps = [(x - is_right, middle - 3, 1, 7) for is_right, (x, end) in enumerate(zip(xs, interval)) if 0 <= end <= 1]
    return (xs[0], middle, max(xs[1] - xs[0], 1), 1), *caps


def build_reference_line(view: TreeView, placed: PlacedColumn, top: int, bottom: int) -> list[Shape]:
    """Return the dashed line of `placed` from `top` to `bottom`, in the theme of `view`, if the column has one."""
    bars = placed.column.bars
    if not isinstance(bars, ValueBars) or bars.reference is None:
        return []
    x = placed.bar_x + round(bars.reference * placed.bar_width)
    return [RectangleBatch(tuple((x, y, 1, 3) for y in range(top, bottom - 2, _DASH_PERIOD)), view.theme.muted, True)]
