"""A scene as DrawingML shapes.

The XML is written as text, because python-pptx has no curves, and searches the slide for a free id for every shape.
"""

import re
from collections.abc import Sequence
from html import escape
from itertools import count
from typing import NamedTuple

from treeviz.render.pptx.text_blocks import SlideShape, TextBlock, merge_text_lines
from treeviz.scene.fonts import get_font_stack, get_primary_font
from treeviz.scene.shapes import (
    HAIRLINE_WIDTH,
    Box,
    EdgeBand,
    RectangleBatch,
    Scene,
    ShapeGroup,
    Text,
    compute_edge_band_outline,
)
from treeviz.view.text_direction import LRI, PDI, RLI, add_bidi_isolates

EMU_PER_INCH = 914_400
_EMU_PER_CENTIPOINT = 127
# A rounded rectangle's radius is a fraction of its shorter side, with this denominator.
_RADIUS_DENOMINATOR = 100_000
_TITLE_SPARE_EMS = 0.5
_ALIGNMENT_BY_ANCHOR = {0: "l", 0.5: "ctr", 1: "r"}
_GROUP_NAMES = {"node": "Node", "edge": "Edge to node", "label": "Condition of node"}
_RECTANGLE_GEOMETRY = '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom>'
# Directional marks replace the isolates, which are newer than the text engine of Office.
_DIRECTIONAL_MARKS = str.maketrans({LRI: "\u200e", RLI: "\u200f", PDI: "\u200e"})
# Office decodes "_x0041_" as "A", unless a run ends inside it.
_ESCAPE_SEQUENCE_INTERIOR = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")
_ILLEGAL_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Point = tuple[float, float]
# A command of a DrawingML path, and its points.
_PathSegment = tuple[str, Sequence[Point]]


class Transform(NamedTuple):
    """Maps pixels to the slide. The origin is at (`x`, `y`), and a pixel is `scale` long, in English Metric Units."""

    x: float
    y: float
    scale: float

    def translate(self, x: float, y: float) -> "Transform":
        """Return the transform whose origin is at the pixel (`x`, `y`)."""
        return Transform(self.x + x * self.scale, self.y + y * self.scale, self.scale)


class _Bounds(NamedTuple):
    """A rectangle on the slide, in English Metric Units."""

    left: int
    top: int
    right: int
    bottom: int

    def format_extent(self, offset_tag: str = "off", extent_tag: str = "ext") -> str:
        """Return the position as the element `offset_tag`, and the size as `extent_tag`."""
        return (
            f'<a:{offset_tag} x="{self.left}" y="{self.top}"/>'
            f'<a:{extent_tag} cx="{self.right - self.left}" cy="{self.bottom - self.top}"/>'
        )


class _Element(NamedTuple):
    xml: str
    bounds: _Bounds


def escape_xml(text: str) -> str:
    """Escape `text` for an element or an attribute, replacing the characters that XML cannot hold."""
    return escape(_ILLEGAL_XML_CHARACTER.sub("\ufffd", text))


def format_scene_shapes(scene: Scene, transform: Transform, title: str) -> str:
    """Return the shapes of `scene` at `transform`. The heading that reads `title` becomes the slide's title."""
    writer = _ShapeWriter(scene.is_horizontal, title)
    return "".join(writer.format_group(group, transform.translate(group.x, group.y)) for group in scene.groups)


class _ShapeWriter:
    """Formats the shapes of one slide, and gives each a unique id."""

    def __init__(self, is_horizontal: bool, title: str) -> None:
        self._is_horizontal = is_horizontal
        # The slide's shape tree has id 1.
        self._shape_ids = count(2)
        # None once the title has been written.
        self._title_letters: str | None = _remove_layout_characters(title)
        self._font_markup = {is_bold: _format_font(is_bold) for is_bold in (False, True)}

    def format_group(self, group: ShapeGroup, transform: Transform) -> str:
        """Return `group` at `transform`, as one object that moves as a whole."""
        shapes = merge_text_lines(group.shapes)
        title_xml = "" if group.role else self._pop_title(shapes, transform)
        name = f"{_GROUP_NAMES.get(group.role, group.role)} {group.node_id}" if group.role else "Annotation"
        match shapes:
            case []:
                return title_xml
            case [Box() as box, TextBlock() as block] if _is_centered(block, box):
                text_body = self._format_text_body(block, transform, vertical_anchor="ctr")
                return title_xml + self._format_box(box, transform, name, group.tooltip, text_body).xml
        elements = [self._format_shape(shape, transform) for shape in shapes]
        lefts, tops, rights, bottoms = zip(*(element.bounds for element in elements))
        bounds = _Bounds(min(lefts), min(tops), max(rights), max(bottoms))
        return (
            f"{title_xml}<p:grpSp><p:nvGrpSpPr>{self._format_identity(name, group.tooltip)}<p:cNvGrpSpPr/><p:nvPr/>"
            f"</p:nvGrpSpPr><p:grpSpPr><a:xfrm>{bounds.format_extent()}{bounds.format_extent('chOff', 'chExt')}"
            f"</a:xfrm></p:grpSpPr>{''.join(element.xml for element in elements)}</p:grpSp>"
        )

    def _pop_title(self, shapes: list[SlideShape], transform: Transform) -> str:
        """Remove the title from `shapes`, and return it as a placeholder, which cannot be part of a group."""
        for index, shape in enumerate(shapes):
            if not isinstance(shape, TextBlock):
                continue
            if _remove_layout_characters("".join(line.text for line in shape.lines)) == self._title_letters:
                self._title_letters = None
                del shapes[index]
                return self._format_text_box(shape, transform, is_title=True).xml
        return ""

    def _format_shape(self, shape: SlideShape, transform: Transform) -> _Element:
        if isinstance(shape, TextBlock):
            return self._format_text_box(shape, transform)
        if isinstance(shape, Box):
            return self._format_box(shape, transform, "Frame" if shape.border_color else "Bar")
        if isinstance(shape, RectangleBatch):
            return self._format_rectangles(shape, transform)
        return self._format_edge_band(shape, transform)

    def _format_box(
        self, box: Box, transform: Transform, name: str, description: str = "", text_body: str = ""
    ) -> _Element:
        # A stroke is centered on its path, and the border must lie inside the box.
        inset = box.border_width / 2 if box.border_color else 0
        width, height = box.width - 2 * inset, box.height - 2 * inset
        geometry = _RECTANGLE_GEOMETRY
        if box.corner_radius > inset and min(width, height) > 0:
            radius = round(_RADIUS_DENOMINATOR * min((box.corner_radius - inset) / min(width, height), 0.5))
            guide = f'<a:gd name="adj" fmla="val {radius}"/>'
            geometry = f'<a:prstGeom prst="roundRect"><a:avLst>{guide}</a:avLst></a:prstGeom>'
        style = _format_fill(box.fill) + _format_outline(box.border_color, box.border_width * transform.scale)
        bounds = _compute_bounds(transform, box.x + inset, box.y + inset, width, height)
        return _format_element(self._format_identity(name, description), bounds, geometry + style, text_body)

    def _format_rectangles(self, batch: RectangleBatch, transform: Transform) -> _Element:
        paths: list[list[_PathSegment]] = [
            [
                ("moveTo", [(x, y)]),
                *(("lnTo", [corner]) for corner in ((x + width, y), (x + width, y + height), (x, y + height))),
            ]
            for x, y, width, height in batch.rectangles
        ]
        bounds, geometry = _format_custom_geometry(paths, transform)
        style = _format_fill(batch.color) + _format_outline("", 0)
        return _format_element(self._format_identity("Chart"), bounds, geometry + style)

    def _format_edge_band(self, band: EdgeBand, transform: Transform) -> _Element:
        points = compute_edge_band_outline(band, self._is_horizontal)
        path: list[_PathSegment] = [
            ("moveTo", points[:1]),
            ("cubicBezTo", points[1:4]),
            *(("lnTo", [point]) for point in points[4:7]),
            ("cubicBezTo", points[7:]),
        ]
        bounds, geometry = _format_custom_geometry([path], transform)
        style = _format_fill(band.color) + _format_outline(band.color, HAIRLINE_WIDTH * transform.scale)
        return _format_element(self._format_identity("Band"), bounds, geometry + style)

    def _format_text_box(self, block: TextBlock, transform: Transform, is_title: bool = False) -> _Element:
        # LibreOffice wraps a title whatever its setting, so the box needs spare width.
        spare_width = _TITLE_SPARE_EMS * block.lines[0].style.font_size if is_title else 0
        return _format_element(
            self._format_identity("Title" if is_title else "Text"),
            _compute_bounds(transform, *block.compute_bounds(spare_width)),
            _RECTANGLE_GEOMETRY + "<a:noFill/>",
            self._format_text_body(block, transform, vertical_anchor="t"),
            '<p:cNvSpPr/><p:nvPr><p:ph type="title"/></p:nvPr>' if is_title else '<p:cNvSpPr txBox="1"/><p:nvPr/>',
        )

    def _format_text_body(self, block: TextBlock, transform: Transform, vertical_anchor: str) -> str:
        line_height = round(block.line_height * transform.scale / _EMU_PER_CENTIPOINT)
        properties = (
            f'<a:pPr algn="{_ALIGNMENT_BY_ANCHOR[block.lines[0].style.anchor]}">'
            f'<a:lnSpc><a:spcPts val="{line_height}"/></a:lnSpc></a:pPr>'
        )
        paragraphs = "".join(f"<a:p>{properties}{self._format_runs(line, transform)}</a:p>" for line in block.lines)
        return (
            f'<p:txBody><a:bodyPr wrap="none" lIns="0" tIns="0" rIns="0" bIns="0" anchor="{vertical_anchor}">'
            f"<a:noAutofit/></a:bodyPr>{paragraphs}</p:txBody>"
        )

    def _format_runs(self, line: Text, transform: Transform) -> str:
        font_attributes, typefaces = self._font_markup[line.style.is_bold]
        font_size = round(line.style.font_size * transform.scale / _EMU_PER_CENTIPOINT)
        # Text is measured without kerning.
        properties = (
            f'<a:rPr sz="{font_size}" {font_attributes} kern="0">{_format_fill(line.style.color)}{typefaces}</a:rPr>'
        )
        runs = _ESCAPE_SEQUENCE_INTERIOR.split(add_bidi_isolates(line.text).translate(_DIRECTIONAL_MARKS))
        return "".join(f"<a:r>{properties}<a:t>{escape_xml(run)}</a:t></a:r>" for run in runs)

    def _format_identity(self, name: str, description: str = "") -> str:
        description_attribute = f' descr="{escape_xml(description)}"' if description else ""
        return f'<p:cNvPr id="{next(self._shape_ids)}" name="{name}"{description_attribute}/>'


def _remove_layout_characters(text: str) -> str:
    """Return `text` without the spaces and isolates that line wrapping changes."""
    return re.sub(rf"[\s{LRI}{RLI}{PDI}]", "", text)


def _is_centered(block: TextBlock, box: Box) -> bool:
    """Return whether `block` is within two pixels of where it would be as the text of `box`."""
    x, y, width, height = block.compute_bounds()
    offsets = (x + width / 2 - box.x - box.width / 2, y + height / 2 - box.y - box.height / 2)
    return block.lines[0].style.anchor == 0.5 and max(map(abs, offsets)) <= 2


def _format_font(is_bold: bool) -> tuple[str, str]:
    """Return the run attributes and the typeface elements that select the face in which text is measured."""
    font = get_primary_font(is_bold)
    # Arial has the metrics of the default font, and Office has it everywhere.
    family_name = (
        "Arial" if not get_font_stack().families and font.family_name == "Liberation Sans" else font.family_name
    )
    typefaces = "".join(f'<a:{script} typeface="{escape_xml(family_name)}"/>' for script in ("latin", "ea", "cs"))
    return f'b="{font.is_bold:d}" i="{font.is_italic:d}"', typefaces


def _format_element(
    identity: str, bounds: _Bounds, properties: str, text_body: str = "", kind: str = "<p:cNvSpPr/><p:nvPr/>"
) -> _Element:
    return _Element(
        f"<p:sp><p:nvSpPr>{identity}{kind}</p:nvSpPr>"
        f"<p:spPr><a:xfrm>{bounds.format_extent()}</a:xfrm>{properties}</p:spPr>{text_body}</p:sp>",
        bounds,
    )


def _compute_bounds(transform: Transform, x: float, y: float, width: float, height: float) -> _Bounds:
    left, top, scale = transform.translate(x, y)
    return _Bounds(round(left), round(top), round(left + width * scale), round(top + height * scale))


def _format_custom_geometry(paths: list[list[_PathSegment]], transform: Transform) -> tuple[_Bounds, str]:
    """Return the bounds and the geometry element of the closed `paths`."""
    xs, ys = zip(*([point for path in paths for _, points in path for point in points] or [(0, 0)]))
    left, top = min(xs), min(ys)
    bounds = _compute_bounds(transform, left, top, max(xs) - left, max(ys) - top)

    def format_segment(command: str, points: Sequence[Point]) -> str:
        scaled_points = ((round((x - left) * transform.scale), round((y - top) * transform.scale)) for x, y in points)
        point_elements = "".join(f'<a:pt x="{x}" y="{y}"/>' for x, y in scaled_points)
        return f"<a:{command}>{point_elements}</a:{command}>"

    start_tag = f'<a:path w="{max(bounds.right - bounds.left, 1)}" h="{max(bounds.bottom - bounds.top, 1)}">'
    path_elements = "".join(
        f"{start_tag}{''.join(format_segment(*segment) for segment in path)}<a:close/></a:path>" for path in paths
    )
    return bounds, f"<a:custGeom><a:pathLst>{path_elements}</a:pathLst></a:custGeom>"


def _format_fill(color: str) -> str:
    return f'<a:solidFill><a:srgbClr val="{color[1:].upper()}"/></a:solidFill>' if color else "<a:noFill/>"


def _format_outline(color: str, width: float) -> str:
    return f'<a:ln w="{round(width)}">{_format_fill(color)}</a:ln>'
