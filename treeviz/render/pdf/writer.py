"""The PDF format: pages with searchable text."""

import struct
from collections import defaultdict
from functools import cache

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render.pdf.container import PdfFile, encode_pdf_string
from treeviz.scene.compose import format_reduce_size_hint
from treeviz.scene.fonts import Font, get_primary_font
from treeviz.scene.picture import PAPER_INCHES, PAPER_MARGIN_INCHES, build_pages, get_size_inches
from treeviz.scene.shapes import (
    HAIRLINE_WIDTH,
    PIXELS_PER_INCH,
    POINTS_PER_INCH,
    Box,
    EdgeBand,
    RectangleBatch,
    Scene,
    Shape,
    Text,
    compute_edge_band_outline,
)
from treeviz.scene.text import is_simple_text, measure_text_width, shape_text, warn_missing_glyphs
from treeviz.tree.tree import Tree
from treeviz.view.theme import parse_hex_color

_POINTS_PER_PIXEL = POINTS_PER_INCH / PIXELS_PER_INCH
# The largest page that Acrobat opens.
_MAX_SIDE_INCHES = 200
_MAX_NODES = 10_000
# The distance from a corner to the Bézier control points that approximate a quarter circle of radius 1.
_CONTROL_POINT_DISTANCE = 0.4477

# For each font in order of first use, the characters of each glyph id that the page uses.
_UsedGlyphs = defaultdict[Font, dict[int, str]]


def render(tree: Tree, options: RenderOptions) -> bytes:
    """Render `tree` as a PDF file with the given `options`."""
    if options.layout == "graphviz":
        from treeviz.render import dot_program

        return dot_program.render_graphviz_pdf(tree, options)
    scenes = build_pages(tree, options, "PDF", _MAX_NODES)
    width_inches, height_inches = scenes[0].width / PIXELS_PER_INCH, scenes[0].height / PIXELS_PER_INCH
    if max(width_inches, height_inches) > _MAX_SIDE_INCHES:
        raise TreevizError(
            f"The page would be {width_inches:,.0f} by {height_inches:,.0f} inches, too large for a PDF (at most "
            f"{_MAX_SIDE_INCHES} per side). {format_reduce_size_hint()}, "
            f"try {format_parameter('orientation', 'left-right')}, or save as SVG."
        )
    warn_missing_glyphs(shape.text for scene in scenes for shape in scene.iter_text_shapes())
    if isinstance(options.size, str) and options.size in PAPER_INCHES and (len(scenes) > 1 or options.depth == "all"):
        scenes = [_place_on_page(scene, PAPER_INCHES[options.size], PAPER_MARGIN_INCHES) for scene in scenes]
    elif len(scenes) > 1:
        scenes = [_place_on_page(scene, get_size_inches(options.size), 0) for scene in scenes]
    return _serialize_scenes(scenes)


def _place_on_page(scene: Scene, page_inches: tuple[float, float], margin_inches: float) -> Scene:
    margin = round(margin_inches * PIXELS_PER_INCH)
    width, height = (round(inches * PIXELS_PER_INCH) for inches in page_inches)
    groups = [group._replace(x=group.x + margin, y=group.y + margin) for group in scene.groups]
    return scene._replace(width=width, height=height, groups=groups)


def _serialize_scenes(scenes: list[Scene]) -> bytes:
    used_glyphs: _UsedGlyphs = defaultdict(dict)
    content_streams = [_build_content_stream(scene, used_glyphs) for scene in scenes]

    pdf = PdfFile()
    font_resources = "".join(
        f"/F{font_index} {pdf.add_font(font, glyph_texts)}"
        for font_index, (font, glyph_texts) in enumerate(used_glyphs.items())
    )
    contents = [pdf.add_object("", stream.encode()) for stream in content_streams]
    # The page tree and its pages refer to each other.
    page_references = " ".join(pdf.get_object_reference(1 + index) for index in range(len(scenes)))
    page_tree = pdf.add_object(f"/Type/Pages/Count {len(scenes)}/Kids[{page_references}]")
    for scene, page_contents in zip(scenes, contents):
        width, height = scene.width * _POINTS_PER_PIXEL, scene.height * _POINTS_PER_PIXEL
        pdf.add_object(
            f"/Type/Page/Parent {page_tree}/MediaBox[0 0 {width} {height}]/Contents {page_contents}"
            f"/Resources<</Font<<{font_resources}>>>>"
        )
    info = pdf.add_object(f"/Title{encode_pdf_string(scenes[0].description)}/Producer(treeviz)")
    catalog = pdf.add_object(f"/Type/Catalog/Pages {page_tree}")
    return pdf.to_bytes(catalog, info)


def _build_content_stream(scene: Scene, used_glyphs: _UsedGlyphs) -> str:
    """Return the operators that draw `scene`, and record its glyphs in `used_glyphs`."""

    @cache
    def format_shape(shape: Shape) -> str:
        if isinstance(shape, Text):
            return _format_text(shape, used_glyphs)
        if isinstance(shape, RectangleBatch):
            return _format_rectangles(shape)
        if isinstance(shape, Box):
            return _format_box(shape)
        return _format_edge_band(shape, scene.is_horizontal)

    lines = [
        # Use the scene's coordinates: pixels, with y increasing downwards.
        f"{_POINTS_PER_PIXEL} 0 0 {-_POINTS_PER_PIXEL} 0 {scene.height * _POINTS_PER_PIXEL} cm",
        _format_box(Box(0, 0, scene.width, scene.height, scene.background)),
    ]
    for group in scene.groups:
        lines.append(f"q 1 0 0 1 {group.x} {group.y} cm {' '.join(map(format_shape, group.shapes))} Q")
    return "\n".join(lines)


@cache
def _format_color(color: str) -> str:
    return " ".join(f"{channel / 255:.3f}" for channel in parse_hex_color(color))


def _format_text(shape: Text, used_glyphs: _UsedGlyphs) -> str:
    """Return the text object for `shape`, and record its glyphs in `used_glyphs`."""
    anchor_x, baseline, text, style = shape
    font_size, is_bold, color, anchor = style
    left = anchor_x - anchor * measure_text_width(text, style) if anchor else anchor_x

    def format_run_start(font: Font, x: float, y: float) -> str:
        """Return the operators that select `font` and move to (`x`, `y`), in ems from the start of the line."""
        font_index = list(used_glyphs).index(font)
        return f"/F{font_index} {font_size} Tf 1 0 0 -1 {left + x * font_size:.2f} {baseline - y * font_size:.2f} Tm"

    if is_simple_text(text, is_bold):
        font = get_primary_font(is_bold)
        glyph_ids = list(map(font.get_glyph_id, text))
        used_glyphs[font].update(zip(glyph_ids, text))
        hex_string = struct.pack(f">{len(glyph_ids)}H", *glyph_ids).hex()
        return f"BT {_format_color(color)} rg {format_run_start(font, 0, 0)} <{hex_string}> Tj ET"

    glyphs, _ = shape_text(text, is_bold)
    if not glyphs:
        return ""
    fragments = [f"BT {_format_color(color)} rg "]
    current_font = None
    pen_x = pen_y = 0.0
    for font, glyph_id, x, y, characters in glyphs:
        used_glyphs[font][glyph_id] = used_glyphs[font].get(glyph_id) or characters
        # A string continues while each glyph is in the same font and starts where the previous advance ends.
        if font is not current_font or abs(x - pen_x) > 1e-6 or y != pen_y:
            if current_font is not None:
                fragments.append("> Tj ")
            fragments.append(f"{format_run_start(font, x, y)} <")
        fragments.append(f"{glyph_id:04x}")
        current_font = font
        pen_x, pen_y = x + font.get_glyph_advance(glyph_id), y
    return "".join(fragments) + "> Tj ET"


def _format_rectangles(batch: RectangleBatch) -> str:
    path = "".join([f"{x} {y} {width} {height} re " for x, y, width, height in batch.rectangles])
    return f"{_format_color(batch.color)} rg {path}f"


def _format_box(box: Box) -> str:
    fill = f"{_format_color(box.fill)} rg"
    if not box.corner_radius and not box.border_color:
        return f"{fill} {box.x} {box.y} {box.width} {box.height} re f"
    path = _format_rounded_path(box)
    if box.border_color:
        return f"{fill} {_format_color(box.border_color)} RG {box.border_width} w {path} b"
    return f"{fill} {path} f"


def _format_rounded_path(box: Box) -> str:
    # A stroke is centered on its path, and the border must lie inside the box.
    inset = box.border_width / 2
    left, right = box.x + inset, box.x + box.width - inset
    top, bottom = box.y + inset, box.y + box.height - inset
    radius = max(box.corner_radius - inset, 0)
    control = radius * _CONTROL_POINT_DISTANCE
    segments: list[str] = []
    # (dx, dy) points from each corner along the incoming side, and (dy, -dx) along the outgoing side.
    for x, y, dx, dy in ((left, top, 0, 1), (right, top, -1, 0), (right, bottom, 0, -1), (left, bottom, 1, 0)):
        operator = "l" if segments else "m"
        segments.append(
            f"{x + dx * radius:.2f} {y + dy * radius:.2f} {operator} "
            f"{x + dx * control:.2f} {y + dy * control:.2f} "
            f"{x + dy * control:.2f} {y - dx * control:.2f} "
            f"{x + dy * radius:.2f} {y - dx * radius:.2f} c"
        )
    return " ".join(segments)


def _format_edge_band(band: EdgeBand, is_horizontal: bool) -> str:
    points = [f"{x:.1f} {y:.1f}" for x, y in compute_edge_band_outline(band, is_horizontal)]
    path = "{} m {} {} {} c {} l {} l {} l {} {} {} c".format(*points)
    color = _format_color(band.color)
    return f"{color} rg {color} RG {HAIRLINE_WIDTH} w {path} b"
