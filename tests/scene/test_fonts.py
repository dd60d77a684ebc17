"""The selection of fonts, checked against fontTools' reading of the same files."""

import base64
import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._f_v_a_r import Axis
from fontTools.ttLib.tables.TupleVariation import TupleVariation
from matplotlib import font_manager
from support.output_parsers import extract_pdf_text

import treeviz
from treeviz.scene.fonts import FontStack, find_font_for_character, get_css_font_family, use_font
from treeviz.scene.script_fonts import recommend_font_family
from treeviz.scene.shapes import TextStyle
from treeviz.scene.text import measure_text_width

FONT_DIRECTORY = Path(matplotlib.get_data_path()) / "fonts/ttf"
SAMPLE_TEXT = "Width of 1,234 rows"


@pytest.fixture(scope="module")
def tree():
    table = pd.DataFrame({"tenure": range(40), "outcome": ["stays"] * 25 + ["leaves"] * 15})
    return treeviz.fit(table, "outcome", max_depth=1)


def read_em_width(file_name, text=SAMPLE_TEXT):
    font = TTFont(FONT_DIRECTORY / file_name)
    return sum(font["hmtx"][font.getBestCmap()[ord(character)]][0] for character in text) / font["head"].unitsPerEm


def measure_em_width(is_bold=False):
    return measure_text_width(SAMPLE_TEXT, TextStyle(1, is_bold, ""))


def write_renamed_font(path, family_name):
    font = TTFont(FONT_DIRECTORY / "DejaVuSerif.ttf")
    for record in font["name"].names:
        if record.nameID in (1, 16):
            record.string = family_name
    font.save(path)
    return str(path)


def get_plot_font_files(ax):
    return {Path(font_manager.findfont(text.get_fontproperties())).name for text in ax.texts}


@pytest.mark.parametrize(
    ("font", "regular_file", "bold_file"),
    [
        ("STIXGeneral", "STIXGeneral.ttf", "STIXGeneralBol.ttf"),
        ("dejavu sans  MONO", "DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf"),
        (FONT_DIRECTORY / "STIXGeneral.ttf", "STIXGeneral.ttf", "STIXGeneralBol.ttf"),
        (FONT_DIRECTORY / "STIXGeneralItalic.ttf", "STIXGeneralItalic.ttf", "STIXGeneralBolIta.ttf"),
        (FONT_DIRECTORY / "cmr10.ttf", "cmr10.ttf", "cmr10.ttf"),
    ],
)
def test_text_is_measured_in_the_font(font, regular_file, bold_file):
    default_width = measure_em_width()
    with use_font(font):
        assert measure_em_width() == pytest.approx(read_em_width(regular_file))
        assert measure_em_width(is_bold=True) == pytest.approx(read_em_width(bold_file))
    assert measure_em_width() == default_width


def test_variable_font_is_instantiated_at_each_weight(tree, tmp_path):
    font = TTFont(FONT_DIRECTORY / "STIXGeneral.ttf")
    axis = Axis()
    axis.axisTag, axis.minValue, axis.defaultValue, axis.maxValue = "wght", 100, 100, 700
    font["fvar"], font["gvar"] = newTable("fvar"), newTable("gvar")
    font["fvar"].axes = [axis]
    # The second of the four phantom points sets the advance.
    deltas = [(0, 0)] * len(font["glyf"]["W"].coordinates) + [(0, 0), (600, 0), (0, 0), (0, 0)]
    font["gvar"].variations = {"W": [TupleVariation({"wght": (0, 1, 1)}, deltas)]}
    font.save(tmp_path / "variable.ttf")
    base_width, units_per_em = read_em_width("STIXGeneral.ttf"), font["head"].unitsPerEm
    with use_font(tmp_path / "variable.ttf"):
        assert measure_em_width() == pytest.approx(base_width + 300 / units_per_em)
        assert measure_em_width(is_bold=True) == pytest.approx(base_width + 600 / units_per_em)
    assert "tenure" in extract_pdf_text(treeviz.to_pdf(tree, font=str(tmp_path / "variable.ttf")))


def test_east_asian_gap_is_added_at_each_change_of_script():
    text, style = "a, 서울, 부산 x", TextStyle(10, False, "")
    default_width = measure_text_width(text, style)
    with use_font(FontStack(east_asian_gap=0.25)):
        assert measure_text_width(text, style) == pytest.approx(default_width + 4 * 2.5)


def test_threads_use_their_own_fonts():
    barrier = Barrier(2, timeout=30)

    def measure_in_font(font):
        with use_font(font):
            barrier.wait()
            width = measure_em_width()
            barrier.wait()
        return width

    with ThreadPoolExecutor(2) as pool:
        widths = list(pool.map(measure_in_font, ["STIXGeneral", "DejaVu Sans Mono"]))
    assert widths == pytest.approx([read_em_width("STIXGeneral.ttf"), read_em_width("DejaVuSansMono.ttf")])


def test_missing_characters_use_the_default_fallback():
    expected_font = find_font_for_character("Ж", False)
    with use_font("cmr10"):
        assert find_font_for_character("a", False).path.name == "cmr10.ttf"
        assert find_font_for_character("Ж", False) is expected_font


@pytest.mark.parametrize("render", [treeviz.to_svg, treeviz.to_png, treeviz.to_pdf, treeviz.to_html])
def test_font_affects_only_its_own_output(tree, render):
    default_output = render(tree)
    output = render(tree, font="STIXGeneral")
    assert output != default_output
    assert render(tree) == default_output
    assert render(tree, font="STIXGeneral") == output


def test_pdf_embeds_the_font(tree):
    pdf = treeviz.to_pdf(tree, font="STIXGeneral")
    assert {b"STIXGeneral", b"STIXGeneralBol"} <= set(re.findall(rb"/FontName/[A-Z]{6}\+(\w+)", pdf))
    assert "tenure" in extract_pdf_text(pdf)


def test_svg_embeds_the_glyphs_of_a_font_file(tree, tmp_path):
    svg = ElementTree.fromstring(treeviz.to_svg(tree, font=write_renamed_font(tmp_path / "brand.ttf", "Brand")))
    family_name, font_program = re.search(r"font-family:(.*?);.*?base64,(.*?)\)", svg.find("{*}style").text).groups()
    assert svg.get("font-family").startswith(f"'{family_name}','Brand',")
    embedded_font = TTFont(io.BytesIO(base64.b64decode(font_program)))
    assert set(map(ord, "tenure0123")) <= set(embedded_font.getBestCmap())
    assert len(embedded_font.getBestCmap()) < 100


def test_browser_draws_svg_text_at_the_measured_width(tree, browser):
    # A browser cannot find this font among the installed ones.
    font = str(FONT_DIRECTORY / "cmtt10.ttf")
    with browser.new_page() as page:
        page.set_content(treeviz.to_svg(tree, font=font, title="illicit"))
        script = """async () => {
            const title = [...document.querySelectorAll("text")].find((text) => text.textContent === "illicit");
            await Promise.all([...document.fonts].map((face) => face.load()));
            return title.getComputedTextLength() / title.getAttribute("font-size");
        }"""
        assert page.evaluate(script) == pytest.approx(read_em_width("cmtt10.ttf", "illicit"), rel=0.01)


def test_family_name_is_escaped_in_css(tree, tmp_path):
    family_name = "A'b\"c</style>&\\;"
    path = write_renamed_font(tmp_path / "brand.ttf", family_name)
    with use_font(path):
        css_name = get_css_font_family().split(",")[1][1:-1]
    assert not set(css_name) & set("'\"<>&;")
    assert re.sub(r"\\(\w+) ", lambda match: chr(int(match[1], 16)), css_name) == family_name
    assert css_name in ElementTree.fromstring(treeviz.to_svg(tree, font=path)).get("font-family")


@pytest.mark.parametrize(
    ("font", "message"),
    [
        ("DejaVu Serf", "Near matches: 'DejaVu Serif'"),
        ("stix", "Near matches: .*'STIXGeneral'"),
        ("", "Choose from"),
        ("q" * 5000, "Choose from"),
        ("absent.ttf", "does not exist"),
        (__file__, "is not a readable outline font"),
    ],
    ids=["misspelled", "prefix", "empty", "long", "absent file", "other file"],
)
def test_invalid_font_is_an_error(tree, font, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.to_svg(tree, font=font)


def test_plot_uses_the_font_file(tree):
    ax = treeviz.plot(tree, font=str(FONT_DIRECTORY / "STIXGeneralItalic.ttf"))
    assert get_plot_font_files(ax) == {"STIXGeneralItalic.ttf", "STIXGeneralBolIta.ttf"}


@pytest.mark.parametrize(
    "settings",
    [
        {"font.family": "STIXGeneral"},
        {"font.family": ["No Such Font", "STIXGeneral"]},
        {"font.family": "serif", "font.serif": ["No Such Font", "STIXGeneral"]},
        {"font.sans-serif": ["STIXGeneral"]},
    ],
)
def test_plot_follows_changed_matplotlib_settings(tree, settings):
    expected_limits = treeviz.plot(tree, font="STIXGeneral").get_xlim()
    with matplotlib.rc_context(settings):
        ax = treeviz.plot(tree)
        overridden_ax = treeviz.plot(tree, font="cmr10")
    assert get_plot_font_files(ax) == {"STIXGeneral.ttf", "STIXGeneralBol.ttf"}
    np.testing.assert_array_equal(ax.get_xlim(), expected_limits)
    assert get_plot_font_files(overridden_ax) == {"cmr10.ttf"}


def test_plot_ignores_the_list_of_an_unused_generic_family(tree):
    expected_files = get_plot_font_files(treeviz.plot(tree))
    with matplotlib.rc_context({"font.serif": ["STIXGeneral"]}):
        assert get_plot_font_files(treeviz.plot(tree)) == expected_files


@pytest.mark.parametrize(
    ("character", "expected_family"),
    [
        ("ก", "Noto Sans Thai"),
        ("한", "Noto Sans CJK"),
        ("。", "Noto Sans CJK"),
        ("😀", "Noto Emoji"),
        ("ꭓ", "Noto Sans"),
    ],
)
def test_recommended_font_has_the_script(character, expected_family):
    assert recommend_font_family(character) == expected_family


def test_missing_glyph_warning_names_a_font(tree):
    with pytest.warns(treeviz.TreevizWarning, match="Install 'Noto Sans Cuneiform'"):
        treeviz.to_png(tree, title="\U00012000")
