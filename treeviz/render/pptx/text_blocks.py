"""Merges a scene's lines of text into blocks, so that a paragraph is edited as one text box."""

from collections.abc import Iterable
from dataclasses import dataclass

from treeviz.scene.shapes import Box, EdgeBand, RectangleBatch, Shape, Text
from treeviz.scene.text import measure_text_width

# Baseline distances, in ems.
_SINGLE_LINE_HEIGHT = 1.2
_MIN_LINE_HEIGHT, _MAX_LINE_HEIGHT = 1.0, 1.7
# With exact line spacing, the baseline is this far down each line.
_BASELINE_FRACTION = 0.8


@dataclass
class TextBlock:
    """Evenly spaced `lines` with one anchor point and font size."""

    lines: list[Text]

    @property
    def line_height(self) -> float:
        """The distance between baselines, in pixels."""
        first_line, *other_lines = self.lines
        if other_lines:
            return other_lines[0].baseline - first_line.baseline
        return _SINGLE_LINE_HEIGHT * first_line.style.font_size

    def can_append(self, line: Text) -> bool:
        """Return whether `line` continues the block."""
        last_line = self.lines[-1]
        font_size, distance = line.style.font_size, line.baseline - last_line.baseline
        return (
            (line.x, line.style.anchor, font_size) == (last_line.x, last_line.style.anchor, last_line.style.font_size)
            and _MIN_LINE_HEIGHT <= distance / font_size <= _MAX_LINE_HEIGHT
            and (len(self.lines) == 1 or distance == self.line_height)
        )

    def compute_bounds(self, spare_width: float = 0) -> tuple[float, float, float, float]:
        """Return the x, y, width and height of a text box without insets, `spare_width` wider than its lines."""
        first_line = self.lines[0]
        width = max(measure_text_width(line.text, line.style) for line in self.lines) + spare_width
        top = first_line.baseline - _BASELINE_FRACTION * self.line_height
        return first_line.x - first_line.style.anchor * width, top, width, self.line_height * len(self.lines)


SlideShape = Box | EdgeBand | RectangleBatch | TextBlock


def merge_text_lines(shapes: Iterable[Shape]) -> list[SlideShape]:
    """Return `shapes` in the same order, with each run of consecutive aligned lines replaced by a block."""
    merged_shapes: list[SlideShape] = []
    for shape in shapes:
        previous_shape = merged_shapes[-1] if merged_shapes else None
        if not isinstance(shape, Text):
            merged_shapes.append(shape)
        elif isinstance(previous_shape, TextBlock) and previous_shape.can_append(shape):
            previous_shape.lines.append(shape)
        elif shape.text:
            merged_shapes.append(TextBlock([shape]))
    return merged_shapes
