"""Pages, fragments and SVG images, as Chromium renders them."""

import io

import jinja2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support.tables import PATIENT, make_mixed_table

import treeviz

FIND_OVERFLOWING_TEXTS = """() => [...document.querySelectorAll('[data-node], [data-label]')].flatMap(group => {
    const frame = [...group.querySelectorAll('rect:not(.treeviz-node-outline)')].map(rect => rect.getBBox())
        .sort((first, second) => second.width - first.width)[0];
    return [...group.querySelectorAll('text')].filter(text => {
        const bounds = text.getBBox();
        const translation = text.parentNode === group ? null : text.parentNode.transform.baseVal[0]?.matrix;
        bounds.x += translation?.e ?? 0;
        bounds.y += translation?.f ?? 0;
        return bounds.x < frame.x
            || bounds.x + bounds.width > frame.x + frame.width
            || bounds.y + bounds.height > frame.y + frame.height;
    }).map(text => text.textContent);
})"""
GET_HOST_GLOBALS_AND_STYLES = """() => [Object.keys(window).length, ...['body', 'p', 'td', 'button']
    .map(tagName => getComputedStyle(document.querySelector(tagName)))
    .map(style => [style.font, style.color, style.background, style.margin, style.padding, style.border])]"""


def read_downsampled_pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB").reduce(8)).astype(int)


@pytest.mark.parametrize(("is_static", "runs_scripts"), [(False, False), (True, True)])
def test_page_without_the_explorer_shows_the_image_and_rules(open_page, drug_tree, is_static, runs_scripts):
    page = open_page(treeviz.to_html(drug_tree, row=PATIENT, static=is_static), java_script_enabled=runs_scripts)
    assert page.locator("[data-node]").count() == drug_tree.n_nodes
    assert page.locator("svg").is_visible()
    path_ids = [int(node.get_attribute("data-node")) for node in page.locator("[data-path]").all()]
    assert path_ids == treeviz.explain(drug_tree, PATIENT).path
    assert "drugB" in page.locator("tr.treeviz-highlighted").inner_text()


def test_static_page_has_no_script(drug_tree):
    assert "<script" not in treeviz.to_html(drug_tree, row=PATIENT, static=True)


@pytest.mark.parametrize("is_static", [False, True])
def test_text_does_not_overflow_its_box(open_page, is_static):
    table = make_mixed_table(0).rename(columns={"size": "WWW wide name " * 9, "flag": "Возраст Yaş"})
    page = open_page(treeviz.to_html(treeviz.fit(table, "y", max_leaf_nodes=40), depth="all", static=is_static))
    assert page.evaluate(FIND_OVERFLOWING_TEXTS) == []


@pytest.mark.parametrize("render", [treeviz.to_html, treeviz.report])
def test_labels_are_escaped_in_markup_data_and_links(open_page, render):
    label = '</script><!--<script>"><img src=x onerror="console.log(1)">{{ 7 * 7 }}'
    tree = treeviz.fit({label: [label, label + "2"] * 9, "y": [label, "b"] * 9}, "y", class_names={"b": "__proto__"})
    page = open_page(render(tree, title=label, row={label: label}))
    page.locator('[data-node="0"]').click()
    page.get_by_role("searchbox").fill("img")
    page.get_by_role("button", name="Link").click()
    page.goto(page.get_by_label("A link to this view").input_value())
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert page.title() == label
    assert page.locator("option:checked").text_content() == label


def test_fragments_are_isolated_from_the_host_page_and_each_other(open_page, drug_tree):
    host_html = "<!doctype html><meta charset=utf-8><p>Text</p><button>Go</button><table><tr><td>cell</table>"
    expected_host_state = open_page(host_html).evaluate(GET_HOST_GLOBALS_AND_STYLES)
    template = treeviz.add_filters(jinja2.Environment(autoescape=True)).from_string(
        host_html + "{{ tree | tree_html }}{{ tree | tree_html(theme='dark') }}{{ tree | tree_svg(depth=1) }}"
        '<img src="{{ tree | tree_png }}"><pre>{{ tree | tree_rules }}</pre>'
    )
    page = open_page(template.render(tree=drug_tree))
    assert page.evaluate(GET_HOST_GLOBALS_AND_STYLES) == expected_host_state
    assert page.locator("[id]").count() == 0
    assert page.locator("img").evaluate("image => image.naturalWidth") > 500
    assert "THEN drugY" in page.inner_text("pre")

    light_figure, dark_figure = page.locator(".treeviz-figure").all()
    light_figure.get_by_role("slider", name="Depth").fill("0")
    expect(light_figure.locator("[data-node]")).to_have_count(1)
    assert dark_figure.locator("[data-node]").count() == drug_tree.n_nodes
    get_background = "figure => getComputedStyle(figure).backgroundColor"
    assert light_figure.evaluate(get_background) == "rgb(255, 255, 255)"
    assert dark_figure.evaluate(get_background) == "rgb(20, 24, 31)"

    # The wheel scrolls the host page even when the pointer is over a diagram.
    page.mouse.move(400, 400)
    page.mouse.wheel(0, 300)
    page.wait_for_function("scrollY >= 300")


def test_png_matches_chromium_rendering_of_the_svg(open_page, drug_tree):
    screenshot = open_page(treeviz.to_html(drug_tree, row=PATIENT, static=True)).locator("svg").screenshot()
    expected = read_downsampled_pixels(screenshot)
    actual = read_downsampled_pixels(treeviz.to_png(drug_tree, row=PATIENT, dpi=96))
    assert np.abs(actual - expected).mean() < 2
