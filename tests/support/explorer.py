"""Actions and queries on an explorer in a Playwright page."""

import re

import numpy as np

# The arguments of `open_page`, by device.
WINDOWS = {
    "laptop": {"viewport": {"width": 1280, "height": 800}, "has_touch": True},
    "tablet": {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True},
    "phone": {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True},
}
SELECTED = '[aria-selected="true"]'
ON_PATH = "[data-path]"


def wait_for_updates(page):
    page.evaluate("document.querySelector('.treeviz-figure').explorerState.lastUpdate")


def get_node_ids(page, selector="[data-node]"):
    wait_for_updates(page)
    nodes = page.locator(f".treeviz-diagram {selector}")
    return nodes.evaluate_all("nodes => nodes.map(node => Number(node.dataset.node))")


def get_text(page, selector):
    wait_for_updates(page)
    return page.inner_text(selector)


def locate_node(page, node_id):
    return page.locator(f'.treeviz-diagram [data-node="{node_id}"]')


def get_top_center(page, node_id):
    wait_for_updates(page)
    bounds = locate_node(page, node_id).locator("rect[stroke]").last.bounding_box()
    return bounds["x"] + bounds["width"] / 2, bounds["y"]


def get_scale(page):
    transform = page.locator(".treeviz-diagram > g").get_attribute("transform")
    return float(re.search(r"scale\((.*)\)", transform)[1])


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def press_keys(page, *keys):
    for key in keys:
        wait_for_updates(page)
        page.keyboard.press(key)


def download_file(page, button_name):
    with page.expect_download() as download:
        click_button(page, button_name)
    return download.value.path().read_bytes()


def get_link(page):
    click_button(page, "Link")
    page.get_by_label("A link to this view").wait_for()
    return page.get_by_label("A link to this view").input_value()


def open_link(page, url):
    # Changing only the fragment would not reload the page.
    page.goto("about:blank")
    page.goto(url)
    page.wait_for_selector("[data-ready]")


def perform_touch_gesture(devtools, frames):
    """Send touch events. Each of `frames` lists the (x, y) of every finger at one moment."""
    event_types = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
    for event_type, points in zip(event_types, [*frames, []]):
        touch_points = [{"x": x, "y": y} for x, y in points]
        devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})


def get_framed_node_ids(page, is_whole=True):
    """Return the ids of the nodes that lie inside the picture's frame: wholly if `is_whole`, or else in part."""
    wait_for_updates(page)
    return page.evaluate(
        """isWhole => {
            const frame = document.querySelector('.treeviz-stage').getBoundingClientRect();
            return [...document.querySelectorAll('.treeviz-diagram [data-node]')].filter(node => {
                const box = node.querySelector('.treeviz-node-outline').getBoundingClientRect();
                const [x, y] = isWhole ? [box.width - 6, box.height - 6] : [1, 1];
                return box.right - x >= frame.left && box.left + x <= frame.right
                    && box.bottom - y >= frame.top && box.top + y <= frame.bottom;
            }).map(node => Number(node.dataset.node));
        }""",
        is_whole,
    )


def search_for(page, query):
    """Type `query` into the search box, and go to its first match."""
    page.get_by_role("searchbox").fill(query)
    page.get_by_role("searchbox").press("Enter")
    wait_for_updates(page)


def open_form(page):
    page.locator(".treeviz-form").evaluate("form => { form.open = true; }")


def type_sample(page, sample):
    """Enter each value of the mapping `sample` for which the form has a field."""
    open_form(page)
    for name, value in sample.items():
        control = page.locator(".treeviz-form").get_by_label(name, exact=True)
        if not control.count():
            continue
        is_missing = isinstance(value, float) and np.isnan(value)
        if control.evaluate("control => control.tagName") == "SELECT":
            label = "(missing)" if is_missing else str(value)
            is_listed = label in control.locator("option").all_text_contents()
            control.select_option(label=label if is_listed else "(any other)")
        else:
            control.fill("" if is_missing else str(value))
            control.press("Enter")
    wait_for_updates(page)
