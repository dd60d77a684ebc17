"""The PNG format."""

import struct

import numpy as np
from isal import isal_zlib

from treeviz._utils.arrays import Array
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render.png.rasterizer import rasterize_scene
from treeviz.scene.compose import format_reduce_size_hint
from treeviz.scene.picture import build_picture
from treeviz.scene.shapes import PIXELS_PER_INCH
from treeviz.scene.text import warn_missing_glyphs
from treeviz.tree.tree import Tree

# The approximate limits of browsers and image viewers.
_MAX_PIXELS = 150_000_000
_MAX_SIDE_PIXELS = 65_000
_MAX_NODES = 10_000

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BIT_DEPTH = 8
_COLOR_TYPE_RGB = 2
_FILTER_UP = 2
_UNIT_METER = 1
_METERS_PER_INCH = 0.0254
_PIXELS_PER_BATCH = 100_000


def render(tree: Tree, options: RenderOptions) -> bytes:
    """Render `tree` as a PNG file with the given `options`."""
    if options.layout == "graphviz":
        from treeviz.render import dot_program

        return dot_program.render_graphviz_png(tree, options)
    scene = build_picture(tree, options, "PNG", _MAX_NODES).scene
    scale = options.dpi / PIXELS_PER_INCH
    width, height = scene.width * scale, scene.height * scale
    if width * height > _MAX_PIXELS or max(width, height) > _MAX_SIDE_PIXELS:
        raise TreevizError(
            f"The image would be {width:,.0f} by {height:,.0f} pixels, too large for a PNG (at most "
            f"{_MAX_SIDE_PIXELS:,} per side and {_MAX_PIXELS:,} in total). {format_reduce_size_hint()}, "
            f"lower {format_parameter('dpi', options.dpi)}, try {format_parameter('orientation', 'left-right')}, "
            "or save as SVG."
        )
    warn_missing_glyphs(shape.text for shape in scene.iter_text_shapes())
    return _encode_png(rasterize_scene(scene, scale), options.dpi)


def _encode_png(pixels: Array, dpi: float) -> bytes:
    height, width, _ = pixels.shape
    pixels_per_meter = round(dpi / _METERS_PER_INCH)
    return b"".join(
        [
            _PNG_SIGNATURE,
            _encode_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, _BIT_DEPTH, _COLOR_TYPE_RGB, 0, 0, 0)),
            _encode_chunk(b"pHYs", struct.pack(">IIB", pixels_per_meter, pixels_per_meter, _UNIT_METER)),
            _encode_chunk(b"IDAT", _compress_scanlines(pixels)),
            _encode_chunk(b"IEND", b""),
        ]
    )


def _encode_chunk(chunk_type: bytes, data: bytes) -> bytes:
    checksum = isal_zlib.crc32(data, isal_zlib.crc32(chunk_type))
    return b"".join([struct.pack(">I", len(data)), chunk_type, data, struct.pack(">I", checksum)])


def _compress_scanlines(pixels: Array) -> bytes:
    """Apply the Up filter to every scanline of `pixels`, and compress the result.

    General-purpose encoders try every filter on every scanline, which takes several times as long as rasterization.
    """
    height, width, _ = pixels.shape
    scanlines = pixels.reshape(height, -1)
    batch_size = max(1, _PIXELS_PER_BATCH // width)
    # Column 0 holds the filter type.
    filtered = np.full((batch_size, 1 + 3 * width), _FILTER_UP, np.uint8)
    previous_scanline = np.zeros(3 * width, np.uint8)
    compressor = isal_zlib.compressobj(1)
    compressed_batches = []
    for start in range(0, height, batch_size):
        batch = scanlines[start : start + batch_size]
        np.subtract(batch[0], previous_scanline, out=filtered[0, 1:])
        np.subtract(batch[1:], batch[:-1], out=filtered[1 : len(batch), 1:])
        compressed_batches.append(compressor.compress(filtered[: len(batch)].data))
        previous_scanline = batch[-1]
    return b"".join([*compressed_batches, compressor.flush()])
