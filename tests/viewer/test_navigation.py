"""The explorer keeps the reader's node in view, and its links keep the view."""

import random
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeRegressor
from support.explorer import (
    ON_PATH,
    SELECTED,
    WINDOWS,
    click_button,
    download_file,
    get_framed_node_ids,
    get_link,
    get_node_ids,
    get_text,
    locate_node,
    open_form,
    open_link,
    search_for,
    type_sample,
    wait_for_updates,
)

import treeviz

X = pd.DataFrame(np.random.default_rng(0).random((300, 3)).round(3), columns=["first_value", "b", "c"])
TREE = treeviz.fit(X, X.sum(axis=1) + np.random.default_rng(1).normal(0, 0.3, 300), max_depth=11)
HTML = treeviz.to_html(TREE)
DEEP_NODE = int(np.argmax(TREE.topology.depth == 10))
for_each_window = pytest.mark.parametrize("window", list(WINDOWS))


def list_ancestor_ids(node):
    """Return the ids from the root to the node with the index `node`."""
    path = [node]
    while path[0]:
        path.insert(0, TREE.topology.parent[path[0]])
    return TREE.topology.ids[path].tolist()


def set_slider(page, name, value):
    page.get_by_role("slider", name=name).fill(str(value))
    wait_for_updates(page)


@for_each_window
def test_depth_slider_keeps_the_selected_node_or_its_ancestor_in_view(open_page, window):
    page = open_page(HTML, **WINDOWS[window])
    path_ids = list_ancestor_ids(DEEP_NODE)
    search_for(page, f"#{path_ids[-1]}")
    for depth in (7, 3, 0, 6, 10, 11):
        set_slider(page, "Depth", depth)
        assert path_ids[min(depth, 10)] in get_framed_node_ids(page)


@for_each_window
def test_typed_sample_shows_its_path(open_page, window):
    page = open_page(HTML, **WINDOWS[window])
    sample = X.iloc[5].to_dict()
    type_sample(page, sample)
    path_ids = treeviz.explain(TREE, sample).path
    assert get_node_ids(page, ON_PATH) == path_ids
    # A phone has no room for every row of a path this long, and shows its end.
    assert set(path_ids[-6:] if window == "phone" else path_ids) <= set(get_framed_node_ids(page))


def test_picture_does_not_move_while_a_value_is_being_typed(open_page):
    page = open_page(HTML, **WINDOWS["laptop"])
    page.clock.install()
    page.clock.pause_at(10**10)
    get_positions = "nodes => nodes.map(node => [node.dataset.node, node.getCTM().e, node.getCTM().f])"
    nodes = page.locator(".treeviz-diagram [data-node]")
    initial_positions = nodes.evaluate_all(get_positions)
    page.get_by_role("textbox", name="first_value").press_sequentially("0.9")
    assert "This row" in get_text(page, ".treeviz-prediction")
    assert nodes.evaluate_all(get_positions) == initial_positions

    page.clock.run_for(1000)
    assert get_node_ids(page, ON_PATH) == treeviz.explain(TREE, {"first_value": 0.9, "b": None, "c": None}).path


def test_link_keeps_folded_nodes_and_the_theme_in_a_smaller_window(open_page):
    page = open_page(HTML, **WINDOWS["laptop"])
    get_link(page)
    type_sample(page, X.iloc[5].to_dict())
    folded_id = get_node_ids(page, ON_PATH)[4]
    locate_node(page, folded_id).locator(".treeviz-expand-toggle").click()
    click_button(page, "Dark")
    expected_ids = get_node_ids(page)
    # This link was shown before the changes.
    link = page.get_by_label("A link to this view").input_value()

    page.set_viewport_size({"width": 390, "height": 500})
    open_link(page, link)
    assert get_node_ids(page) == expected_ids
    assert locate_node(page, folded_id).get_attribute("aria-expanded") == "false"
    assert folded_id in get_framed_node_ids(page)
    expect(page.get_by_role("button", name="Dark")).to_have_attribute("aria-pressed", "true")


def test_reload_and_back_keep_the_view(open_page):
    page = open_page(HTML, **WINDOWS["laptop"])
    node_id = TREE.topology.ids[1]
    locate_node(page, node_id).click()
    expected_ids = get_node_ids(page)
    click_button(page, "Focus here")
    focused_ids = get_node_ids(page)
    assert focused_ids[0] == node_id

    page.reload()
    page.wait_for_selector("[data-ready]")
    assert get_node_ids(page) == focused_ids
    page.go_back()
    expect(locate_node(page, 0)).to_be_visible()
    assert get_node_ids(page) == expected_ids
    assert get_node_ids(page, SELECTED) == [node_id]


def test_search_counts_its_position_in_both_directions(open_page):
    page = open_page(HTML, **WINDOWS["laptop"])
    match_count = np.sum(TREE.splits.feature == 0)
    search_for(page, "First Value")
    for key, position in (("Enter", 2), ("Shift+Enter", 1), ("Shift+Enter", match_count)):
        page.keyboard.press(key)
        expect(page.locator(".treeviz-search-results")).to_contain_text(f"{position} of {match_count}")
        assert set(get_node_ids(page, SELECTED)) < set(get_framed_node_ids(page))


def test_search_finds_the_branch_of_a_category(open_page, drug_tree):
    page = open_page(treeviz.to_html(drug_tree, depth=0))
    search_for(page, "high")
    expect(page.locator(SELECTED).get_by_role("img")).to_have_accessible_name(re.compile("^BP is HIGH"))


def test_focus_selection_and_path_look_different(open_page, drug_tree):
    page = open_page(treeviz.to_html(drug_tree, row={"Ratio": 20}))
    path_id = get_node_ids(page, ON_PATH)[-1]
    selected_id = int(drug_tree.apply({"Ratio": [9], "BP": ["LOW"], "Age": [30]})[0])
    locate_node(page, selected_id).press("Enter")
    page.keyboard.press("Home")
    assert get_node_ids(page, ":focus") == [0]

    get_stroke = "rect => `${getComputedStyle(rect).stroke} ${getComputedStyle(rect).strokeDasharray}`"
    selectors = {0: ".treeviz-focus-ring", selected_id: ".treeviz-node-outline", path_id: "rect[stroke]"}
    strokes = {
        locate_node(page, node_id).locator(selector).last.evaluate(get_stroke)
        for node_id, selector in selectors.items()
    }
    assert len(strokes) == 3
    assert not any(stroke.startswith("none") for stroke in strokes)
    expect(page.locator(".treeviz-leaf-table tr[aria-current] button")).to_have_text(f"#{selected_id}")
    expect(page.locator(".treeviz-leaf-table .treeviz-highlighted button")).to_have_text(f"#{path_id}")
    svg = ElementTree.fromstring(download_file(page, "Save SVG"))
    assert svg.find(".//*[@data-selected]/..").get("data-node") == str(selected_id)


def test_pruned_tree_is_drawn_whole_with_its_footnote(open_page):
    page = open_page(HTML, **WINDOWS["laptop"])
    set_slider(page, "Prune", 6)
    leaf_count = int(re.search(r"→ (\d+) leaves", get_text(page, ".treeviz-pruning"))[1])
    assert len(get_framed_node_ids(page)) == 2 * leaf_count - 1
    assert f"from {TREE.n_leaves} leaves to {leaf_count}." in get_text(page, ".treeviz-footnotes")


def test_field_shows_its_range_and_marks_a_value_outside_it(open_page):
    page = open_page(HTML)
    field = page.locator(".treeviz-form-fields label").first
    expect(field).to_contain_text("0 to 1")
    for value, is_outside in (("600", True), ("0.5", False), ("-6", True)):
        field.locator("input").fill(value)
        assert ("Outside the known rows" in get_text(page, ".treeviz-form-fields")) == is_outside


def test_node_without_candidate_splits_says_why(open_page):
    page = open_page(treeviz.to_html(DecisionTreeRegressor(max_depth=2).fit(X, X.b)))
    locate_node(page, 0).click()
    assert "No competing splits: the tree was loaded without its rows." in get_text(page, ".treeviz-details")


def perform_random_action(page, rng):
    """Perform one action, and return its name."""

    def activate(locator):
        # This skips Playwright's wait for a stable position, which would take most of the test's time.
        if locator.is_visible():
            locator.dispatch_event("click")

    def pick_node():
        return locate_node(page, rng.choice(get_framed_node_ids(page, is_whole=False) or get_node_ids(page)))

    def move_slider(name):
        set_slider(page, name, rng.randint(0, int(page.get_by_role("slider", name=name).get_attribute("max"))))

    buttons = ["Zoom in", "Zoom out", "Fit", "Cards", "Indented", "Dark", "Focus here", "All rows", "Clear"]
    keys = ["ArrowDown", "ArrowUp", "ArrowLeft", "ArrowRight", "End", "Home", "Enter", "Escape"]
    actions = {
        "select": lambda: activate(pick_node()),
        "toggle": lambda: activate(pick_node().locator(".treeviz-expand-toggle")),
        "button": lambda: activate(page.get_by_role("button", name=rng.choice(buttons), exact=True)),
        "key": lambda: page.locator('[data-node][tabindex="0"]').press(rng.choice(keys)),
        "depth": lambda: move_slider("Depth"),
        "prune": lambda: move_slider("Prune"),
        "search": lambda: search_for(page, f"#{rng.choice(TREE.topology.ids)}"),
        "type": lambda: type_sample(page, {rng.choice(X.columns): round(rng.random(), 2)}),
    }
    (name,) = rng.choices(list(actions), weights=[2, 2, 4, 3, 1, 1, 2, 1])
    actions[name]()
    return name


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "window"), list(enumerate(WINDOWS)))
def test_random_walk_never_empties_the_picture_or_loses_the_focus(open_page, seed, window):
    page = open_page(HTML, **WINDOWS[window])
    open_form(page)
    rng = random.Random(seed)
    history = []
    for _ in range(200):
        history.append(perform_random_action(page, rng))
        framed_ids = get_framed_node_ids(page, is_whole=False)
        # The node that the reader last acted on, or its nearest visible ancestor, takes the keyboard focus.
        (focus_id,) = get_node_ids(page, '[tabindex="0"]')
        has_current_node = page.evaluate("document.querySelector('.treeviz-figure').explorerState.currentNode !== null")
        assert framed_ids, history
        assert focus_id in framed_ids or not has_current_node, history
