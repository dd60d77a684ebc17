"""Wrapping of long labels, and the visual order of right-to-left text."""

import random
from xml.etree import ElementTree

import pandas as pd
import pytest

import treeviz
from treeviz.scene.bidi_runs import split_visual_runs
from treeviz.scene.shapes import TextStyle
from treeviz.scene.text import shape_text, wrap_text
from treeviz.view.text_direction import PDI, RLI, add_bidi_isolates, wrap_in_bidi_isolate

# Returns the visible characters of each matching SVG text element, from left to right.
VISUAL_ORDER_SCRIPT = """(selector) => [...document.querySelectorAll(selector)].map((element) =>
    [...element.textContent]
        .map((character, index) => [character, element.getExtentOfChar(index)])
        .filter(([character]) => !/[\\s\\u2066-\\u2069]/.test(character))
        .sort(([, first], [, second]) => first.x + first.width / 2 - second.x - second.width / 2)
        .map(([character]) => character)
        .join(""))"""


def get_visual_order(text):
    """Return the characters of `text` from left to right as treeviz shapes them, without spaces."""
    return "".join(glyph.text for glyph in shape_text(text, False)[0]).replace(" ", "")


def get_svg_texts(svg, attribute, node_id):
    """Return the lines of text of the group in `svg` whose `attribute` equals `node_id`."""
    group = ElementTree.fromstring(svg).find(f".//*[@{attribute}='{node_id}']")
    return [element.text for element in group.findall("{*}text")]


def test_long_category_names_appear_in_the_edge_label_and_the_chart():
    positive_roles = ["Service Coordinator", "Service Engineer", "Warehouse Supervisor"]
    negative_roles = [
        f"{team} Assistant" for team in ("Accounts", "Facilities", "Legal", "Marketing", "Payroll", "Sales")
    ]
    table = pd.DataFrame({"role": (positive_roles + negative_roles) * 5})
    svg = treeviz.to_svg(treeviz.fit(table, table.role.isin(positive_roles)))
    edge_labels = [" ".join(get_svg_texts(svg, "data-label", node_id)) for node_id in (1, 2)]
    assert "Service Coordinator, Service Engineer or Warehouse Supervisor" in edge_labels
    node_text = " ".join(get_svg_texts(svg, "data-node", 0))
    for role in positive_roles:
        assert role in node_text


def test_first_word_of_a_right_to_left_name_is_rightmost_and_brackets_are_mirrored():
    glyphs, _ = shape_text("משקל (גרם) ≤ 5", False)
    assert get_visual_order("משקל (גרם) ≤ 5") == "משקל(גרם)"[::-1] + "≤5"
    assert glyphs[0].glyph_id == glyphs[0].font.get_glyph_id("(")


def test_glyph_order_equals_chromium_on_random_mixed_text(open_page):
    rng = random.Random(0)
    words = ["אב", "גדה", "kg", "x", "12", "3.5", "(וז)", "(y)", "[חט]", "-", "%", "≤", "!", ","]
    labels = [" ".join(rng.choices(words, k=5)) for _ in range(100)]
    lines = [f"{wrap_in_bidi_isolate(label)} > 7" for label in labels]
    page = open_page("<meta charset=utf-8><svg>" + "".join(f"<text>{line}</text>" for line in lines) + "</svg>")
    assert [get_visual_order(line) for line in lines] == page.evaluate(VISUAL_ORDER_SCRIPT, "text")


@pytest.mark.parametrize("is_static", [True, False])
def test_mixed_direction_names_keep_their_direction_in_the_browser(open_page, is_static):
    table = pd.DataFrame({"מחיר USD (נטו)": [1, 2, 8, 9], "y": ["כן!", "כן!", "לא", "לא"]})
    page = open_page(treeviz.to_html(treeviz.fit(table, "y"), static=is_static))
    lines = page.evaluate(VISUAL_ORDER_SCRIPT, "[data-node] text")
    assert ")וטנ(USDריחמ" in lines
    assert {"!ןכ", "100%אל"} <= set(lines)


def test_wrapped_name_keeps_its_direction_on_every_line():
    lines = wrap_text(wrap_in_bidi_isolate("מחיר " + "USD EUR " * 6), TextStyle(12, False, ""), 80)
    assert len(lines) > 2
    for line, _ in lines:
        assert line.startswith(RLI)
        assert line.endswith(PDI)


def test_arabic_run_keeps_its_logical_order():
    assert split_visual_runs("50% لا (أبدا)") == [("50% ", False), ("لا (أبدا)", True)]


def test_label_does_not_match_the_start_of_a_longer_word():
    assert add_bidi_isolates("כנרת ≤ 5", ["כנ"]) == f"{RLI}כנרת{PDI} ≤ 5"
