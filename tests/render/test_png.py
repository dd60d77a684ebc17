"""The PNG rasterizer and encoder, checked with PDFium and Pillow."""

import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from support.output_parsers import decode_png
from support.tables import PATIENT

import treeviz


@pytest.mark.parametrize("options", [{}, {"orientation": "left-right", "theme": "dark"}])
def test_png_matches_pdfium_rendering_of_the_pdf(drug_tree, options):
    actual = Image.open(io.BytesIO(treeviz.to_png(drug_tree, row=PATIENT, dpi=192, **options)))
    page = pypdfium2.PdfDocument(treeviz.to_pdf(drug_tree, row=PATIENT, **options))[0]
    expected = page.render(scale=192 / 72).to_pil().convert("RGB").crop((0, 0, *actual.size))
    # Downsampling removes the differences in antialiasing.
    difference = np.abs(np.asarray(actual.reduce(8)).astype(int) - np.asarray(expected.reduce(8)))
    assert difference.max() < 45
    assert difference.mean() < 1


def test_dpi_scales_the_image_and_shapes_are_antialiased(drug_tree):
    small_image, large_image = (Image.open(io.BytesIO(treeviz.to_png(drug_tree, dpi=dpi))) for dpi in (96, 288))
    assert large_image.size == (3 * small_image.width, 3 * small_image.height)
    assert large_image.info["dpi"] == pytest.approx((288, 288), abs=0.1)
    assert len(small_image.getcolors(100_000)) > 500


def test_colors_are_assigned_by_class_name(drug_tree):
    pixels = decode_png(treeviz.to_png(drug_tree, colors={"drugY": "magenta"}))
    assert (pixels == (255, 0, 255)).all(axis=2).sum() > 500


def test_print_theme_is_grayscale(drug_tree):
    pixels = decode_png(treeviz.to_png(drug_tree, theme="print", row=PATIENT))
    assert np.ptp(pixels, axis=2).max() == 0
