"""The explorer and the report on a laptop, a tablet, a phone and paper."""

import numpy as np
import pypdfium2
import pytest
from playwright.sync_api import expect
from support.explorer import (
    SELECTED,
    WINDOWS,
    click_button,
    get_framed_node_ids,
    get_node_ids,
    get_scale,
    locate_node,
    perform_touch_gesture,
    search_for,
    wait_for_updates,
)
from support.models import make_customers
from support.tables import make_mixed_table

import treeviz

TREE = treeviz.fit(make_mixed_table(0, 600), "y", max_depth=8, test_size=0.3)
FIND_CLIPPED_ELEMENTS = """() => [...document.querySelectorAll('td, th, p, li, pre')].filter(element => {
    const {left, right, width} = element.getBoundingClientRect();
    const overflows = element.clientWidth && element.scrollWidth > Math.ceil(width) + 1;
    return width && (left < 0 || right > innerWidth || overflows);
}).map(element => element.textContent)"""
FIND_BROKEN_WORDS = """cells => cells.flatMap(cell => [...cell.textContent.matchAll(/\\S+/g)].filter(match => {
    const range = new Range();
    range.setStart(cell.firstChild, match.index);
    range.setEnd(cell.firstChild, match.index + match[0].length);
    return range.getClientRects().length > 1;
}).map(String))"""
for_each_window = pytest.mark.parametrize("window", list(WINDOWS))


@for_each_window
def test_page_opens_at_full_scale_on_the_nodes_that_fit(open_page, window):
    page = open_page(treeviz.to_html(TREE), **WINDOWS[window])
    node_ids = get_node_ids(page)
    assert get_scale(page) == 1
    assert get_framed_node_ids(page) == node_ids
    assert set(TREE.topology.ids[:3]) < set(node_ids)
    for node_id in node_ids:
        expect(locate_node(page, node_id)).to_be_in_viewport(ratio=0.9)
    if window == "phone":
        expect(page.get_by_role("button", name="Indented")).to_have_attribute("aria-pressed", "true")

    for layout in ("Cards", "Indented"):
        click_button(page, layout)
        expect(page.get_by_role("button", name=layout)).to_have_attribute("aria-pressed", "true")
        assert page.locator(".treeviz-indented").count() == (layout == "Indented")
        assert get_framed_node_ids(page) == get_node_ids(page)


@for_each_window
@pytest.mark.parametrize("render", [treeviz.to_html, treeviz.report])
def test_details_and_the_selected_node_are_in_view_together(open_page, window, render):
    page = open_page(render(TREE), **WINDOWS[window])
    node_id = TREE.topology.ids[2]
    locate_node(page, node_id).tap()
    details = page.get_by_role("region", name="Selected node")
    expect(details).to_be_in_viewport(ratio=0.99)
    assert details.locator("tbody td").count() > 3
    assert details.locator("tbody td").evaluate_all(FIND_BROKEN_WORDS) == []

    page.get_by_role("button", name="Focus here").tap()
    assert get_node_ids(page)[0] == node_id
    expect(page.get_by_label("Breadcrumb")).to_be_in_viewport()
    is_uncovered = """node => {
        const {x, y, width, height} = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(x + 0.7 * width, y + height / 2));
    }"""
    assert locate_node(page, node_id).evaluate(is_uncovered)

    page.keyboard.press("Escape")
    assert get_node_ids(page, SELECTED) == []
    expect(details).to_be_hidden()


@pytest.mark.parametrize("layout", ["Cards", "Indented"])
def test_dragging_up_on_a_phone_moves_the_tree_and_not_the_page(open_page, layout):
    page = open_page(treeviz.to_html(TREE, depth=5), **WINDOWS["phone"])
    click_button(page, layout)
    wait_for_updates(page)
    initial_top = locate_node(page, 0).bounding_box()["y"]
    perform_touch_gesture(page.context.new_cdp_session(page), [[(200, y)] for y in (600, 560, 520, 480, 480, 480)])
    page.wait_for_function(
        "top => document.querySelector('[data-node]').getBoundingClientRect().y < top - 60", arg=initial_top
    )
    assert page.evaluate("scrollY") == 0


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_no_table_or_text_of_a_report_is_clipped_on_a_phone(open_page, task):
    X, y = make_customers(task)
    page = open_page(treeviz.report(treeviz.fit(X, y, max_depth=4, test_size=0.3), rows=X[:1]), **WINDOWS["phone"])
    page.get_by_text("Leaves", exact=True).tap()
    page.wait_for_selector(".treeviz-leaf-table tbody")
    search_for(page, "#0")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(FIND_CLIPPED_ELEMENTS) == []


def test_dark_button_darkens_the_whole_report(open_page):
    page = open_page(treeviz.report(TREE))
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    click_button(page, "Dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 31)")


def measure_font_sizes(pdf_page):
    """Return the size in points of each character on `pdf_page`, after every transformation."""
    text_objects = pdf_page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])
    return [text.get_font_size() * abs(text.get_matrix().a) for text in text_objects]


@pytest.mark.parametrize("options", [{}, {"static": True}], ids=["explorer", "static"])
def test_printed_report_has_the_whole_tree_in_legible_light_pages(open_page, options):
    page = open_page(treeviz.report(TREE, **options), color_scheme="dark", **WINDOWS["laptop"])
    pdf_pages = list(pypdfium2.PdfDocument(page.pdf(format="A4")))
    assert min(size for pdf_page in pdf_pages for size in measure_font_sizes(pdf_page)) >= 7

    texts = [pdf_page.get_textpage().get_text_range() for pdf_page in pdf_pages]
    tree_pages = {index: text for index, text in enumerate(texts) if "All rows" in text and "Predicts" in text}
    assert len(tree_pages) > 1
    assert {f"#{node_id}" for node_id in TREE.topology.ids} <= set(" ".join(tree_pages.values()).split())
    for index in tree_pages:
        pixels = pdf_pages[index].render().to_numpy()[..., :3].astype(int)
        assert np.median(pixels) > 240
        # Only the bars have saturated colors over an area.
        assert np.mean(np.ptp(pixels, axis=2) > 120) > 0.001
