"""The PPTX format: one slide of native shapes and text."""

from dataclasses import replace
from datetime import datetime
from io import BytesIO
from math import floor
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render.pptx.drawingml import EMU_PER_INCH, Transform, format_scene_shapes
from treeviz.scene.fonts import get_font_stack, use_font
from treeviz.scene.picture import PAPER_INCHES, build_picture, get_size_inches
from treeviz.scene.shapes import PIXELS_PER_INCH, Scene
from treeviz.tree.tree import Tree

_MAX_NODES = 2000
# LibreOffice inserts up to this many ems between East Asian and other text.
_EAST_ASIAN_GAP = 0.25
# PowerPoint's limits on the side of a slide.
_MIN_SLIDE_INCHES, _MAX_SLIDE_INCHES = 1, 56
# A small picture is enlarged on a slide, in steps that keep its 9-point text a whole number of points.
_MAX_ZOOM = 2
_ZOOM_STEPS = 9
_TITLE_ONLY_LAYOUT = "Title Only"
_MAX_PROPERTY_LENGTH = 255
# With fixed dates, the same picture gives the same file.
_CREATION_DATE = datetime(2000, 1, 1)


def render(tree: Tree, options: RenderOptions) -> bytes:
    """Render `tree` as a PowerPoint file with the given `options`."""
    _validate_options(options)
    if options.size is None:
        options = replace(options, size="slide")
    presentation = _create_presentation()
    width, height = _select_slide_size(options.size)
    _resize_slides(presentation, width, height)
    with use_font(get_font_stack()._replace(east_asian_gap=_EAST_ASIAN_GAP)):
        view, scene = build_picture(tree, options, "PPTX", _MAX_NODES)
        transform = _center_scene(scene, width, height, max_zoom=_MAX_ZOOM if options.size == "slide" else 1)
        _add_slide(presentation, format_scene_shapes(scene, transform, view.title), scene.background)

    properties = presentation.core_properties
    properties.title = view.title[:_MAX_PROPERTY_LENGTH]
    properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = _CREATION_DATE
    return _serialize_presentation(presentation)


def _validate_options(options: RenderOptions) -> None:
    if options.layout == "graphviz":
        raise TreevizError(
            f"PPTX output does not support {format_parameter('layout', 'graphviz')}. "
            f"Use {format_parameter('layout', 'tidy')}, or save as SVG."
        )
    if isinstance(options.size, tuple | list) and max(options.size) > _MAX_SLIDE_INCHES:
        raise TreevizError(
            f"{format_parameter('size')} has a side of {max(options.size):g} inches; a PowerPoint slide has at most "
            f"{_MAX_SLIDE_INCHES}. Pass a smaller size, or save as PDF."
        )


def _create_presentation() -> Any:
    try:
        from pptx import Presentation
    except ImportError:
        raise TreevizError(
            "PPTX output requires python-pptx, which is treeviz's extra 'pptx'. Install it: pip install python-pptx."
        ) from None
    presentation = Presentation()
    # The template's thumbnail and printer settings describe another file.
    for owner in (presentation.part.package, presentation.part):
        for relationship_id, relationship in list(owner._rels.items()):
            if relationship.reltype.endswith(("/thumbnail", "/printerSettings")):
                owner._rels.pop(relationship_id)
    return presentation


def _center_scene(scene: Scene, width: int, height: int, max_zoom: float) -> Transform:
    """Return the transform that centers `scene` on a slide of `width` by `height`, enlarged by up to `max_zoom`."""
    pixel_length = EMU_PER_INCH / PIXELS_PER_INCH
    zoom = floor(_ZOOM_STEPS * min(width / scene.width, height / scene.height) / pixel_length) / _ZOOM_STEPS
    scale = pixel_length * min(max(zoom, 1), max_zoom)
    return Transform((width - scale * scene.width) / 2, (height - scale * scene.height) / 2, scale)


def _select_slide_size(size: Any) -> tuple[int, int]:
    """Return the width and height in English Metric Units. A paper size includes its margins."""
    width, height = PAPER_INCHES[size] if isinstance(size, str) and size in PAPER_INCHES else get_size_inches(size)
    return round(max(width, _MIN_SLIDE_INCHES) * EMU_PER_INCH), round(max(height, _MIN_SLIDE_INCHES) * EMU_PER_INCH)


def _resize_slides(presentation: Any, width: int, height: int) -> None:
    """Set the slide size, and scale the template's placeholders, so that slides which the user adds fit it."""
    x_scale, y_scale = width / presentation.slide_width, height / presentation.slide_height
    for template in (presentation.slide_master, *presentation.slide_layouts):
        for transform in template.element.xpath(".//p:spPr/a:xfrm"):
            transform.x, transform.cx = round(transform.x * x_scale), round(transform.cx * x_scale)
            transform.y, transform.cy = round(transform.y * y_scale), round(transform.cy * y_scale)
    presentation.slide_width, presentation.slide_height = width, height
    # The template declares its size to be 4:3.
    presentation.element.sldSz.attrib.pop("type", None)


def _add_slide(presentation: Any, shapes_xml: str, background: str) -> None:
    from pptx.dml.color import RGBColor
    from pptx.oxml import parse_xml
    from pptx.oxml.ns import nsdecls

    slide = presentation.slides.add_slide(presentation.slide_layouts.get_by_name(_TITLE_ONLY_LAYOUT))
    slide.background.fill.solid()
    slide.background.fill.fore_color.rgb = RGBColor(*bytes.fromhex(background[1:]))  # type: ignore[no-untyped-call]
    shape_tree = slide.shapes.element
    # `shapes_xml` has its own title placeholder.
    shape_tree.remove(slide.shapes.title.element)
    shape_tree.extend(list(parse_xml(f"<p:spTree {nsdecls('a', 'p')}>{shapes_xml}</p:spTree>")))


def _serialize_presentation(presentation: Any) -> bytes:
    """Return the file, without the current time that python-pptx gives each member of the archive."""
    dated_file, output_file = BytesIO(), BytesIO()
    presentation.save(dated_file)
    with ZipFile(dated_file) as source, ZipFile(output_file, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return output_file.getvalue()
