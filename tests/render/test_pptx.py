"""Slides, read back with python-pptx and LibreOffice, and compared with the SVG of the same picture."""

import io
import subprocess
import sys
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from click.testing import CliRunner
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE
from scipy.ndimage import maximum_filter, minimum_filter
from support.office_files import convert_with_libreoffice, read_archive_text

import treeviz
from treeviz.cli.main import main

EMU_PER_PIXEL = 9525
LAYOUT_OPTIONS = [
    {"layout": "tidy", "orientation": "top-down"},
    {"layout": "tidy", "orientation": "left-right", "theme": "dark"},
    {"layout": "indented", "row": {"age": 70, "city": "Oslo"}},
]
# Large enough for every layout. A slide of a given size is not enlarged.
SIZE = (12, 9)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(20, 80, 300), "city": rng.choice(["Oslo", "Lima", "Rome"], 300)})
    is_ill = ((frame.age > 60) | (frame.city == "Oslo")) ^ (rng.random(300) < 0.1)
    return frame.assign(outcome=np.where(is_ill, "ill", "well"))


@pytest.fixture(scope="module")
def tree(table):
    return treeviz.fit(table, "outcome", max_depth=2)


def read_slide(content):
    presentation = Presentation(io.BytesIO(content))
    (slide,) = presentation.slides
    return presentation, slide


def iter_shapes(shapes):
    for shape in shapes:
        yield from iter_shapes(shape.shapes) if shape.shape_type == MSO_SHAPE_TYPE.GROUP else [shape]


def get_paragraphs(shapes):
    text_frames = [shape.text_frame for shape in iter_shapes(shapes) if shape.element.txBody is not None]
    return [paragraph for text_frame in text_frames for paragraph in text_frame.paragraphs]


def get_lines(shapes):
    return sorted(paragraph.text for paragraph in get_paragraphs(shapes))


def get_svg_lines(element):
    return sorted(text.text for text in element.findall(".//{*}text") if text.text)


@pytest.mark.parametrize("options", LAYOUT_OPTIONS)
def test_each_node_is_a_group_with_the_text_of_the_svg(tree, options):
    _, slide = read_slide(treeviz.to_pptx(tree, size=SIZE, **options))
    svg = ElementTree.fromstring(treeviz.to_svg(tree, size=SIZE, **options))
    assert get_lines(slide.shapes) == get_svg_lines(svg)
    groups = {shape.name: shape for shape in slide.shapes}
    svg_nodes = svg.findall("*[@data-node]")
    assert len(svg_nodes) == tree.n_nodes
    for svg_node in svg_nodes:
        assert get_lines(groups[f"Node {svg_node.get('data-node')}"].shapes) == get_svg_lines(svg_node)
    shape_ids = slide.element.xpath(".//p:cNvPr/@id")
    assert len(shape_ids) == len(set(shape_ids))
    assert not slide.element.xpath(".//p:pic")


def test_cards_are_at_the_positions_of_the_svg(tree):
    presentation, slide = read_slide(treeviz.to_pptx(tree, size=SIZE, layout="tidy"))
    svg = ElementTree.fromstring(treeviz.to_svg(tree, size=SIZE, layout="tidy"))
    slide_size = np.array([presentation.slide_width, presentation.slide_height]) / EMU_PER_PIXEL
    origin = (slide_size - [int(svg.get("width")), int(svg.get("height"))]) / 2
    groups = {shape.name: shape for shape in slide.shapes}
    for svg_node in svg.findall("*[@data-node]"):
        frame, rectangle = groups[f"Node {svg_node.get('data-node')}"].shapes[0], svg_node.find("{*}rect")
        expected_bounds = np.array([float(rectangle.get(name)) for name in ("x", "y", "width", "height")])
        expected_bounds[:2] += origin + np.array(svg_node.get("transform")[len("translate(") : -1].split(), float)
        bounds = np.array([frame.left, frame.top, frame.width, frame.height]) / EMU_PER_PIXEL
        np.testing.assert_allclose(bounds, expected_bounds, atol=0.01)
        assert f"#{frame.fill.fore_color.rgb}".lower() == rectangle.get("fill")


def test_title_conditions_and_statistics_are_editable_units(tree):
    _, slide = read_slide(treeviz.to_pptx(tree, title="Who is ill", size=SIZE, layout="tidy"))
    assert slide.shapes.title.text == "Who is ill"
    conditions = [shape for shape in slide.shapes if shape.name.startswith("Condition")]
    assert len(conditions) == tree.n_nodes - 1
    assert all(shape.shape_type == MSO_SHAPE_TYPE.AUTO_SHAPE and shape.text for shape in conditions)
    root = next(shape for shape in slide.shapes if shape.name == "Node 0")
    assert any("300 rows" in shape.text and "gini" in shape.text for shape in root.shapes)


@pytest.mark.parametrize("max_depth", [1, 4, 12])
@pytest.mark.parametrize(
    ("size", "expected_inches"), [(None, (13.333, 7.5)), ("a4", (8.268, 11.693)), ((6, 5), (6, 5))]
)
def test_shapes_lie_on_the_slide_and_text_is_legible(table, max_depth, size, expected_inches):
    tree = treeviz.fit(table, "outcome", max_depth=max_depth, min_samples_leaf=1)
    presentation, slide = read_slide(treeviz.to_pptx(tree, size=size))
    width, height = presentation.slide_width, presentation.slide_height
    assert (width.inches, height.inches) == pytest.approx(expected_inches, abs=0.001)
    for shape in iter_shapes(slide.shapes):
        assert 0 <= shape.left <= shape.left + shape.width <= width
        assert 0 <= shape.top <= shape.top + shape.height <= height
    assert min(run.font.size.pt for paragraph in get_paragraphs(slide.shapes) for run in paragraph.runs) >= 7


def test_font_is_named_in_every_run(tree):
    _, slide = read_slide(treeviz.to_pptx(tree, font="stixgeneral"))
    fonts = [run.font for paragraph in get_paragraphs(slide.shapes) for run in paragraph.runs]
    assert {(font.name, font.bold) for font in fonts} == {("STIXGeneral", False), ("STIXGeneral", True)}


@pytest.mark.parametrize("name", ["a & <b>", "\"q\" 'r'", "</a:t>]]>", "https://example.com", "a_x0020_b", "나이"])
def test_user_text_is_literal(name):
    tree = treeviz.fit(pd.DataFrame({name: range(20), "y": [name] * 10 + ["other"] * 10}), "y", max_depth=1)
    content = treeviz.to_pptx(tree, title=name, layout="tidy")
    presentation, slide = read_slide(content)
    assert slide.shapes.title.text == presentation.core_properties.title == name
    assert name in get_lines(next(shape for shape in slide.shapes if shape.name == "Node 0").shapes)
    assert not slide.element.xpath(".//a:hlinkClick | .//a:fld | .//a:t[contains(., '_x0020_')]")


def test_control_characters_and_a_long_title_give_a_valid_file(tree):
    _, slide = read_slide(treeviz.to_pptx(tree, title="a\x00\x0b\uffff" + " word" * 60))
    assert slide.shapes.title.text.startswith("a")


def test_rare_labels_are_withheld():
    cities = ["secret1", "secret2", *["Oslo"] * 30, *["Lima"] * 40, *["Rome"] * 40]
    table = pd.DataFrame({"city": cities, "outcome": ["ill" if city == "Oslo" else "well" for city in cities]})
    text = read_archive_text(treeviz.to_pptx(treeviz.fit(table, "outcome", max_depth=1)))
    assert "Oslo" in text
    assert "secret" not in text


def test_file_does_not_depend_on_the_clock_or_the_interface(tree, tmp_path, monkeypatch):
    expected_content = treeviz.to_pptx(tree)
    monkeypatch.setattr(time, "time", lambda: 1.5e9)
    treeviz.save(tree, tmp_path / "saved.pptx")
    treeviz.save(tree, tmp_path / "tree.json")
    result = CliRunner().invoke(main, ["draw", str(tmp_path / "tree.json"), "-o", str(tmp_path / "drawn.pptx")])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "saved.pptx").read_bytes() == expected_content
    assert (tmp_path / "drawn.pptx").read_bytes() == expected_content


@pytest.mark.parametrize(
    ("options", "message"),
    [({"layout": "graphviz"}, "does not support"), ({"size": (57, 10)}, "at most 56"), ({"dpi": 96}, "png")],
)
def test_unsupported_option_is_an_error(tree, options, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.to_pptx(tree, **options)


def test_missing_dependency_error_says_how_to_install_it():
    script = (
        "import sys; sys.modules['pptx'] = None; import treeviz\n"
        "treeviz.to_pptx(treeviz.fit({'x': [1, 2, 3, 4], 'y': list('aabb')}, 'y', max_depth=1))"
    )
    last_line = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert last_line.startswith("treeviz.TreevizError")
    assert "pip install python-pptx" in last_line


def render_pdf_page(pdf):
    """Return the first page of `pdf` in grey, with two pixels for each CSS pixel."""
    return pypdfium2.PdfDocument(pdf)[0].render(2 * 96 / 72, grayscale=True).to_numpy().squeeze().astype(int)


@pytest.mark.slow
def test_libreoffice_draws_the_slide_as_the_pdf(tree, tmp_path):
    # Two versions of Liberation Sans may be installed, whose middle dots differ in width.
    common_options = {"size": SIZE, "font": "DejaVu Sans"}
    contents = [treeviz.to_pptx(tree, **common_options, **options) for options in LAYOUT_OPTIONS]
    for options, pdf in zip(LAYOUT_OPTIONS, convert_with_libreoffice(contents, "pptx", "pdf", tmp_path)):
        expected_pixels = render_pdf_page(treeviz.to_pdf(tree, **common_options, **options))
        pixels = render_pdf_page(pdf)
        (top, left), (height, width) = np.subtract(pixels.shape, expected_pixels.shape) // 2, expected_pixels.shape
        pixels = pixels[top : top + height, left : left + width]
        # Each image has the other's shades within two CSS pixels.
        for first, second in ((pixels, expected_pixels), (expected_pixels, pixels)):
            assert (first < minimum_filter(second, 9) - 100).sum() == 0
            assert (first > maximum_filter(second, 9) + 100).sum() == 0
