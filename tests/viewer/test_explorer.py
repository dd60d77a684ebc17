"""The explorer's controls, in Chromium."""

import io
import json
import re
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeRegressor
from support.explorer import (
    ON_PATH,
    SELECTED,
    click_button,
    download_file,
    get_link,
    get_node_ids,
    get_scale,
    get_text,
    get_top_center,
    locate_node,
    open_link,
    perform_touch_gesture,
    press_keys,
    type_sample,
    wait_for_updates,
)
from support.tables import PATIENT, make_chain_tree, make_mixed_table, make_patients

import treeviz
from treeviz.tree.link_key import compute_link_key

TREE = treeviz.fit(make_mixed_table(0, 600), "y", max_depth=8, test_size=0.3)


def test_expanding_and_collapsing_keep_the_node_in_position(open_page):
    page = open_page(treeviz.to_html(TREE, depth=2), viewport={"width": 1400, "height": 1400})
    n_initial_nodes = len(get_node_ids(page))
    collapsed_id = TREE.topology.ids[3]
    initial_position = get_top_center(page, collapsed_id)
    for expected_count in (n_initial_nodes + 2, n_initial_nodes):
        locate_node(page, collapsed_id).locator(".treeviz-expand-toggle").click()
        assert len(get_node_ids(page)) == expected_count
        assert get_top_center(page, collapsed_id) == pytest.approx(initial_position, abs=0.6)

    locate_node(page, 0).dblclick()
    assert get_node_ids(page) == [0]
    assert f"+ {TREE.n_nodes - 1} nodes hidden" in locate_node(page, 0).text_content()


def test_depth_pan_zoom_and_fit(open_page):
    page = open_page(treeviz.to_html(TREE))
    for depth in (1, 6):
        page.get_by_role("slider", name="Depth").fill(str(depth))
        assert sorted(get_node_ids(page)) == sorted(TREE.topology.ids[TREE.topology.depth <= depth])

    initial_scale = get_scale(page)
    x, y = get_top_center(page, 0)
    page.mouse.move(x, y + 20)
    page.mouse.down()
    page.mouse.move(x - 120, y + 90, steps=4)
    page.mouse.up()
    assert get_top_center(page, 0) == pytest.approx((x - 120, y + 70), abs=1)
    assert get_node_ids(page, SELECTED) == []

    click_button(page, "Zoom in")
    assert get_scale(page) == pytest.approx(1.25 * initial_scale)
    click_button(page, "Zoom out")

    x, y = get_top_center(page, 0)
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_timeout(100)
    assert get_scale(page) > initial_scale
    assert get_top_center(page, 0) == pytest.approx((x, y), abs=1)

    click_button(page, "Fit")
    tree_bounds = page.locator(".treeviz-diagram > g").bounding_box()
    viewport = page.locator(".treeviz-diagram").bounding_box()
    assert viewport["x"] <= tree_bounds["x"]
    assert tree_bounds["x"] + tree_bounds["width"] <= viewport["x"] + viewport["width"]


def test_selected_node_shows_its_details_and_can_become_the_root(open_page):
    rng = np.random.default_rng(0)
    city_codes = rng.integers(0, 50, 900)
    X = pd.DataFrame({"city": [f"town {code}" for code in city_codes], "x": rng.normal(size=900)})
    tree = treeviz.fit(X, city_codes % 2 + (X.x > 0) * 0.5, max_depth=2)
    page = open_page(treeviz.to_html(tree))
    sidebar = page.locator(".treeviz-sidebar")

    locate_node(page, 0).click()
    sidebar_text = get_text(page, ".treeviz-sidebar")
    for code in range(city_codes[0] % 2, 50, 2):
        assert f"town {code}" in sidebar_text
    features_and_gains = [row.split("\t")[::2] for row in sidebar.locator("tbody tr").all_inner_texts()]
    assert features_and_gains == [[split.column, f"{split.gain:.4f}"] for split in treeviz.arithmetic(tree).candidates]

    locate_node(page, 1).click()
    click_button(page, "Focus here")
    assert get_node_ids(page) == [1, 2, 3]
    assert "city is" in page.get_by_label("Breadcrumb").inner_text()

    locate_node(page, 3).click()
    wait_for_updates(page)
    rule = " AND ".join(sidebar.locator("ul").first.locator("li").all_inner_texts())
    assert f"#3: IF {rule} THEN" in treeviz.to_rules(tree)
    click_button(page, "All rows")
    assert len(get_node_ids(page)) == 7


def test_search_finds_features_classes_and_ids(open_page):
    page = open_page(treeviz.to_html(TREE, depth=1))
    search_box = page.get_by_role("searchbox")
    results = page.locator(".treeviz-search-results")
    leaves = np.flatnonzero(TREE.topology.n_children == 0)
    expected_counts = {"SIZE": np.sum(TREE.splits.feature == 0), "maybe": np.sum(TREE.predict_nodes(leaves) == "maybe")}
    for query, expected_count in expected_counts.items():
        search_box.fill(query)
        expect(results).to_contain_text(f"{expected_count} nodes found")

    last_id = TREE.topology.ids[-1]
    search_box.fill(f"#{last_id}")
    search_box.press("Enter")
    expect(locate_node(page, last_id)).to_be_in_viewport(ratio=0.99)
    assert get_node_ids(page, f"{SELECTED}[data-match]") == [last_id]

    search_box.fill("nothing")
    expect(results).to_contain_text("No node found.")


def test_leaf_table_sorts_paginates_and_selects_nodes(open_page):
    page = open_page(treeviz.to_html(TREE, depth=1))
    rule_table = treeviz.rule_table(TREE, sort="rows")
    rules_by_leaf_id = dict(zip(rule_table["leaf"], rule_table["rule"]))
    page.get_by_text("Leaves", exact=True).click()
    page.wait_for_selector(".treeviz-leaf-table tbody")
    click_button(page, "Rows")
    rows = [row.split("\t") for row in page.locator(".treeviz-leaf-table tbody tr").all_inner_texts()]
    assert [int(row[2]) for row in rows] == rule_table["rows"][:25]
    for id_label, *_, rule in rows:
        assert rule == rules_by_leaf_id[int(id_label.removeprefix("#"))]

    click_button(page, "Next")
    leaf_button = page.locator(".treeviz-leaf-table tbody button").first
    leaf_id = int(leaf_button.inner_text().removeprefix("#"))
    leaf_button.click()
    assert get_node_ids(page, SELECTED) == [leaf_id]
    expect(page.locator(".treeviz-leaf-table tr[aria-current]")).to_contain_text(f"#{leaf_id}")


def test_icicle_plot_selects_the_clicked_node(open_page):
    page = open_page(treeviz.to_html(TREE, depth=0))
    page.locator("canvas").click(position={"x": 2, "y": 17})
    assert get_node_ids(page, SELECTED) == [TREE.topology.ids[3]]


def test_view_is_saved_as_svg_and_png_and_printed(open_page, drug_tree):
    page = open_page(treeviz.to_html(drug_tree, depth=2, row={"Ratio": 20}), color_scheme="dark")
    svg = ElementTree.fromstring(download_file(page, "Save SVG"))
    assert [int(node.get("data-node")) for node in svg.iterfind(".//*[@data-node]")] == get_node_ids(page)

    image = Image.open(io.BytesIO(download_file(page, "Save PNG"))).convert("RGB")
    assert image.width == 2 * int(svg.get("width"))
    assert image.getpixel((1, 1)) == (20, 24, 31)
    assert len(image.getcolors(10**6)) > 50

    (pdf_page,) = pypdfium2.PdfDocument(page.pdf(print_background=True))
    printed_text = pdf_page.get_textpage().get_text_range()
    assert "Ratio > 14.93 ◀ drugY 112 100%" in printed_text
    assert "Save SVG" not in printed_text
    assert np.median(pdf_page.render().to_numpy()) == 255


def test_link_restores_the_view_and_an_invalid_link_is_ignored(open_page):
    page = open_page(treeviz.to_html(TREE, depth=1))
    default_ids = get_node_ids(page)
    locate_node(page, 1).locator(".treeviz-expand-toggle").click()
    locate_node(page, 1).click()
    type_sample(page, {"size": 0.5})
    page.get_by_role("slider", name="Prune").fill("9")
    link = get_link(page)
    expected_ids = get_node_ids(page)
    expected_path = get_node_ids(page, ON_PATH)

    open_link(page, link)
    assert get_node_ids(page) == expected_ids
    assert get_node_ids(page, ON_PATH) == expected_path
    assert page.get_by_role("textbox", name="size").input_value() == "0.5"

    for invalid_link in (
        link.replace("key%22%3A%22", "key%22%3A%22f"),
        link[:-30],
        link.replace("root%22%3A0", "root%22%3A9999"),
        link + "%",
    ):
        open_link(page, invalid_link)
        assert get_node_ids(page) == default_ids


def test_link_keys_are_those_of_release_0_3_0(open_page):
    page = open_page(treeviz.to_html(TREE, depth=0))
    link_data = {
        "key": compute_link_key(TREE),
        "root": 1,
        "open": [1],
        "selected": 3,
        "step": 1,
        "typed": {"0": "0.5"},
        "camera": [10, 20, 0.5],
    }
    open_link(page, f"{page.url}#treeviz={quote(json.dumps(link_data))}")
    assert get_node_ids(page, SELECTED) == [TREE.topology.ids[3]]
    expect(locate_node(page, TREE.topology.ids[3])).to_be_in_viewport(ratio=0.99)
    del link_data["camera"]
    assert link_data.items() <= json.loads(unquote(get_link(page).partition("#treeviz=")[2])).items()


def test_form_updates_the_path_and_flags_an_invalid_value(open_page, drug_tree):
    page = open_page(treeviz.to_html(drug_tree, depth=0))
    for name in ("Age", "Ratio"):
        page.get_by_role("textbox", name=name).press_sequentially(str(PATIENT[name]))
    for option_label, value in (("HIGH", "HIGH"), ("(missing)", None), ("(any other)", "new")):
        page.get_by_role("combobox", name="BP").select_option(label=option_label)
        explanation = treeviz.explain(drug_tree, PATIENT | {"BP": value})
        assert get_node_ids(page, ON_PATH) == explanation.path
        assert f"This row: {explanation.prediction}" in get_text(page, ".treeviz-prediction")

    ratio_input = page.get_by_role("textbox", name="Ratio")
    ratio_input.fill("1,5")
    expect(ratio_input).to_have_attribute("aria-invalid", "true")
    assert "without a comma" in ratio_input.locator("..").inner_text()
    assert "No prediction" in get_text(page, ".treeviz-prediction")

    click_button(page, "Clear")
    assert get_node_ids(page, ON_PATH) == []
    assert ratio_input.input_value() == ""


def test_form_requests_a_value_that_is_not_in_the_page(open_page, drug_tree):
    page = open_page(treeviz.to_html(drug_tree, row=PATIENT | {"Ratio": 20}))
    page.get_by_role("textbox", name="Ratio").fill("9")
    expect(page.locator(".treeviz-prediction")).to_contain_text("This path needs BP")
    page.get_by_role("combobox", name="BP").select_option(label="HIGH")
    click_button(page, "leave it missing")
    assert get_node_ids(page, ON_PATH) == treeviz.explain(drug_tree, {"Ratio": 9, "BP": "HIGH", "Age": None}).path


def test_date_and_time_features_have_matching_input_types(open_page):
    timestamps = pd.Series(pd.date_range("2024-01-01", periods=8, freq="13h"))
    for values, input_type, second_value_text in (
        (timestamps, "datetime-local", "2024-01-01T13:00"),
        (timestamps.dt.normalize(), "date", "2024-01-01"),
        (timestamps.dt.time, "text", "13:00"),
    ):
        tree = treeviz.fit({"when": values.tolist()}, np.arange(8) % 3, max_depth=None)
        page = open_page(treeviz.to_html(tree, row={"when": values[5]}))
        control = page.locator(".treeviz-form-fields input")
        assert control.get_attribute("type") == input_type
        assert get_node_ids(page, ON_PATH)[-1] == tree.apply({"when": [values[5]]})
        control.fill(second_value_text)
        assert get_node_ids(page, ON_PATH)[-1] == tree.apply({"when": [values[1]]})


def test_pruning_slider_agrees_with_prune_at_the_displayed_ccp_alpha(open_page):
    table = make_mixed_table(0, 600)
    tree = treeviz.fit(table[:400], "y", max_depth=5, test=table[400:])
    page = open_page(treeviz.to_html(tree, depth="all"))
    slider = page.get_by_role("slider", name="Prune")
    for slider_value in range(0, int(slider.get_attribute("max")), 2):
        slider.fill(str(slider_value))
        summary = get_text(page, ".treeviz-pruning")
        pruned_tree = treeviz.prune(tree, ccp_alpha=float(re.search(r"ccp_alpha=(.*)\)", summary)[1]))
        page.get_by_role("slider", name="Depth").fill("5")
        assert sorted(get_node_ids(page)) == sorted(pruned_tree.topology.ids)
        assert f"{pruned_tree.n_leaves} lea" in summary
        before, after = (treeviz.evaluate(model, table[400:]).accuracy for model in (tree, pruned_tree))
        assert f"test accuracy {before:.1%} → {after:.1%}" in summary


def test_keyboard_focuses_expands_and_selects_nodes(open_page, drug_tree):
    page = open_page(treeviz.to_html(drug_tree, depth=1))
    page.get_by_role("button", name="Dark").focus()
    press_keys(page, "Tab", "ArrowDown", "ArrowRight", "ArrowRight", "Enter")
    assert get_node_ids(page, ":focus") == [2]
    assert get_node_ids(page, SELECTED) == [2]
    assert len(get_node_ids(page)) == 5

    accessibility_nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    names = [node["name"]["value"] for node in accessibility_nodes if node.get("role", {}).get("value") == "treeitem"]
    assert len(names) == 5
    assert any(name.startswith("BP is HIGH, node 2 predicts drugB") for name in names)

    press_keys(page, "ArrowLeft", "ArrowLeft", "-")
    assert get_node_ids(page, ":focus") == [1]
    assert len(get_node_ids(page)) == 3
    assert get_scale(page) == pytest.approx(0.8)


def test_report_fits_a_phone_and_responds_to_touch(open_page):
    page = open_page(treeviz.report(TREE), viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    click_button(page, "Cards")
    locate_node(page, 0).tap()
    assert get_node_ids(page, SELECTED) == [0]

    devtools = page.context.new_cdp_session(page)
    x, y = get_top_center(page, 0)
    initial_scale = get_scale(page)
    perform_touch_gesture(devtools, [[(x + offset, y + 30)] for offset in range(0, 101, 20)])
    assert get_top_center(page, 0)[0] == pytest.approx(x + 100, abs=2)
    pinch_frames = [[(180 - offset, y + 30), (180 + offset, y + 30)] for offset in range(40, 121, 20)]
    perform_touch_gesture(devtools, pinch_frames)
    assert get_scale(page) > 2 * initial_scale


@pytest.mark.parametrize("color_scheme", ["light", pytest.param("dark", marks=pytest.mark.slow)])
def test_axe_finds_no_serious_accessibility_violation(open_page, color_scheme):
    sample = make_mixed_table(0).iloc[0]
    for html in (treeviz.to_html(TREE, depth=2, row=sample), treeviz.report(TREE, depth=2, rows=[sample])):
        page = open_page(html, color_scheme=color_scheme)
        expected_pressed = "true" if color_scheme == "dark" else "false"
        assert page.get_by_role("button", name="Dark").get_attribute("aria-pressed") == expected_pressed
        locate_node(page, 0).press("Enter")
        page.get_by_text("Leaves", exact=True).click()
        page.get_by_role("searchbox").fill("size")
        page.get_by_role("textbox", name="size").fill("?")
        wait_for_updates(page)
        serious_violations = [
            (violation["id"], violation["nodes"][0]["html"])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        assert serious_violations == []


@pytest.mark.slow
def test_path_of_depth_2000_is_drawn(open_page):
    model, X = make_chain_tree(2000)
    deepest_sample = X[np.argmax(model.decision_path(X).sum(axis=1))]
    page = open_page(treeviz.to_html(model, row=deepest_sample))
    leaf_id = model.apply([deepest_sample])[0]
    expect(page.locator(f'{ON_PATH}[data-node="{leaf_id}"]')).to_be_in_viewport()
    assert locate_node(page, leaf_id).get_attribute("aria-level") == "2001"


@pytest.mark.slow
def test_nodes_in_later_chunks_are_reachable(open_page):
    X = np.random.default_rng(0).random((15_000, 2))
    model = DecisionTreeRegressor().fit(X, X.sum(axis=1))
    page = open_page(treeviz.to_html(model))
    type_sample(page, dict(zip(("x0", "x1"), X[0].tolist())))
    assert get_node_ids(page, ON_PATH)[-1] == model.apply(X[:1])
    page.get_by_role("searchbox").fill("29000")
    page.get_by_role("searchbox").press("Enter")
    expect(locate_node(page, 29000)).to_be_in_viewport()
    page.get_by_role("slider", name="Depth").fill("16")
    expect(page.get_by_text("too many nodes")).to_be_visible()


def test_manually_specified_tree_predicts_without_probabilities(open_page):
    page = open_page(treeviz.to_html({"if": "legs >= 3", "then": "dog", "else": "penguin"}))
    page.get_by_role("textbox", name="legs").fill("3")
    assert "This row: dog" in get_text(page, ".treeviz-prediction")
    assert "%" not in get_text(page, "main")


def test_single_leaf_tree_opens(open_page):
    tree = treeviz.fit(make_patients().assign(Drug="a"), "Drug")
    assert get_node_ids(open_page(treeviz.report(tree))) == [0]
