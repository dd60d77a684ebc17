"""Pictures fit their size, with legible text that neither overlaps nor is clipped."""

import re

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from matplotlib import pyplot
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from support.output_parsers import decode_png, extract_svg_path_ids, extract_svg_texts
from support.tables import make_chain_tree, make_churn_table, make_mixed_table, make_random_model

import treeviz
from treeviz.options.render import RenderOptions
from treeviz.scene.picture import build_picture
from treeviz.scene.shapes import Box, RectangleBatch, Text
from treeviz.scene.text import measure_text_width
from treeviz.view.ensemble import select_representative_tree
from treeviz.view.number_format import format_percentage

PIXELS_BY_SIZE = {None: (1400, 1400), "slide": (1280, 720), "a4": (642, 971), "letter": (664, 904)}
CHURN = make_churn_table(3000)


def make_tree_and_sample(seed):
    rng = np.random.default_rng(seed)
    n_leaves = int(rng.choice([2, 5, 9, 14, 30, 120]))
    if seed % 5 == 0:
        model, X, _ = make_random_model(seed)
        feature_names = [f"{'long name ' * n_repeats}{n_repeats}" for n_repeats in range(0, 18, 3)]
        return treeviz.load(model, feature_names=feature_names), X[0]
    if seed % 5 == 1:
        table = make_mixed_table(seed, 400)
        return treeviz.fit(table, "y", max_leaf_nodes=n_leaves, test_size=0.3), table.iloc[0]
    if seed % 5 == 2:
        X, y = CHURN[["Tenure", "Charges"]][:300], CHURN.Churn[:300]
        estimator = GradientBoostingClassifier(n_estimators=3, max_depth=4, random_state=seed)
        if seed % 2:
            estimator, y = RandomForestRegressor(3, max_depth=5, random_state=seed), X.Tenure * X.Charges
        return select_representative_tree(treeviz.load(estimator.fit(X, y), X, y), X.iloc[0]), X.iloc[0]
    target = rng.choice(["Churn", "Plan", "Charges"])
    return treeviz.fit(CHURN[:600], target, max_leaf_nodes=n_leaves, test_size=0.25 if seed % 2 else None), CHURN.iloc[
        0
    ]


def compute_text_boxes(scene):
    boxes = []
    for group in scene.groups:
        for shape in group.shapes:
            if isinstance(shape, Text):
                width = measure_text_width(shape.text, shape.style)
                left, baseline = group.x + shape.x - shape.style.anchor * width, group.y + shape.baseline
                boxes.append((left, baseline - 0.75 * shape.style.font_size, left + width, baseline + 1))
    return np.array(boxes)


def compute_graphic_boxes(scene):
    boxes = []
    for group in scene.groups:
        for shape in group.shapes:
            rectangles = (
                [shape[:4]] if isinstance(shape, Box) else shape[0] if isinstance(shape, RectangleBatch) else []
            )
            boxes += [(group.x + x, group.y + y, group.x + x + w, group.y + y + h) for x, y, w, h in rectangles]
    return np.array(boxes)


def assert_is_legible(scene, max_width, max_height):
    assert scene.width <= max_width
    assert scene.height <= max_height
    text_boxes = compute_text_boxes(scene)
    left, top, right, bottom = text_boxes.T
    starts_before_end = (left[:, None] < right - 0.01) & (top[:, None] < bottom)
    assert np.count_nonzero(np.triu(starts_before_end & starts_before_end.T, 1)) == 0
    boxes = np.vstack([text_boxes, compute_graphic_boxes(scene)])
    assert boxes.min() >= 0
    assert (boxes[:, 2:].max(axis=0) <= (scene.width, scene.height)).all()
    for shape in scene.iter_text_shapes():
        is_figure = re.search(r"\d rows|%|gini|MSE|mean", shape.text) and shape.style.anchor != 0.5
        assert shape.style.font_size * 0.75 >= (8 if is_figure else 7), shape


@pytest.mark.parametrize("seed", range(40))
def test_picture_is_legible_in_its_size(seed):
    tree, sample = make_tree_and_sample(seed)
    rng = np.random.default_rng(seed)
    for size in [*PIXELS_BY_SIZE, tuple(rng.uniform(2, 9, 2).round(1).tolist())]:
        style = rng.choice([{}, {}, {"layout": "indented"}, {"layout": "tidy"}, {"orientation": "left-right"}])
        options = {"row": sample if rng.random() < 0.5 else None, **style}
        try:
            view, scene = build_picture(tree, RenderOptions(size=size, **options), "test", 10_000)
        except treeviz.TreevizError as error:
            assert style or isinstance(size, tuple)
            size = tuple(map(float, re.search(r"needs ([\d.]+) by ([\d.]+) inches", str(error)).groups()))
            view, scene = build_picture(tree, RenderOptions(size=size, **options), "test", 10_000)
        assert_is_legible(scene, *PIXELS_BY_SIZE.get(size) or np.multiply(size, 96.001))
        assert all(getattr(view.options, name) == value for name, value in style.items())
        if options["row"] is not None:
            assert view.node_ids[view.is_on_path][-1] == treeviz.explain(tree, sample).leaf


@pytest.mark.parametrize("target", ["Churn", "Plan", "Charges"])
@pytest.mark.parametrize(("size", "n_leaves"), [("slide", 16), ("a4", 24)])
def test_tree_fits_whole(target, size, n_leaves):
    tree = treeviz.fit(CHURN, target, max_leaf_nodes=n_leaves, test_size=0.25)
    assert len(extract_svg_texts(treeviz.to_svg(tree, size=size))) == 2 * n_leaves - 1


def test_richest_style_that_fits_is_selected():
    def describe_style(n_leaves, size):
        tree = treeviz.fit(CHURN, "Churn", max_leaf_nodes=n_leaves)
        view, _ = build_picture(tree, RenderOptions(size=size), "test", 1000)
        return view.options.layout, view.options.orientation, bool(view.chart_views)

    assert describe_style(4, "slide") == ("tidy", "top-down", True)
    assert describe_style(10, "slide") == ("tidy", "top-down", False)
    assert describe_style(16, (14, 11))[0] == "tidy"
    assert describe_style(16, "a4") == ("indented", "top-down", False)
    assert describe_style(100, None) == ("tidy", "top-down", True)


def test_subtrees_that_explain_least_are_collapsed_and_drawn_as_leaves():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"side": np.repeat([0, 1], 2000), "x": rng.random(4000)})
    y = np.where(X.side == 1, 1000 + 100 * X.x, rng.normal(0, 0.1, 4000))
    tree = treeviz.fit(X, y, max_depth=6)
    node_texts = extract_svg_texts(treeviz.to_svg(tree))
    assert len(node_texts) > 10
    assert node_texts[1].startswith("mean ")
    assert f"+ {tree.topology.count_descendants(np.array([1]))[0]} nodes hidden" in node_texts[1]
    assert "gain" not in node_texts[1]


@pytest.mark.parametrize("size", [None, "slide", (5, 3)])
@pytest.mark.parametrize("path_only", [False, True])
def test_long_path_keeps_both_ends(size, path_only):
    model, X = make_chain_tree(200)
    sample = X[np.argmax(model.decision_path(X).sum(axis=1))]
    svg = treeviz.to_svg(model, row=sample, size=size, path_only=path_only)
    assert {0, model.apply([sample])[0]} <= set(extract_svg_path_ids(svg))
    assert "steps later" in svg
    assert int(re.search(r'height="(\d+)"', svg)[1]) <= (PIXELS_BY_SIZE.get(size) or (480, 288))[1]


def test_pdf_continues_over_pages_with_its_header_and_ancestors():
    tree = treeviz.fit(CHURN, "Churn", max_leaf_nodes=70)
    document = pypdfium2.PdfDocument(treeviz.to_pdf(tree, size="a4", depth="all"))
    assert len(document) > 2
    parent_by_id = dict(zip(tree.topology.ids[1:], tree.topology.ids[tree.topology.parent[1:]]))
    seen_ids = set()
    for number, page in enumerate(document, start=1):
        text = page.get_textpage().get_text_range()
        assert page.get_size() == pytest.approx((595.3, 841.9), abs=0.5)
        assert "Rate of Yes" in text
        assert f"Page {number} of {len(document)}" in text
        node_ids = set(map(int, re.findall(r"#(\d+)", text)))
        assert all(parent_by_id[node_id] in node_ids for node_id in node_ids - {0})
        seen_ids |= node_ids
    assert seen_ids == set(tree.topology.ids)
    with pytest.raises(treeviz.TreevizError, match="save as PDF, which continues over pages"):
        treeviz.to_png(tree, size="a4", depth="all")


def test_indented_rows_have_the_figures_of_pandas():
    training, test = CHURN[:2000], CHURN[2000:]
    tree = treeviz.fit(training, "Churn", max_depth=2, test=test)
    rows = extract_svg_texts(treeviz.to_svg(tree, layout="indented"))
    for leaf_id, leaf_rows in training.groupby(tree.apply(training)):
        is_positive = test.Churn[tree.apply(test) == leaf_id] == "Yes"
        assert f"{len(leaf_rows):,} {format_percentage((leaf_rows.Churn == 'Yes').mean())}" in rows[leaf_id]
        assert f"{is_positive.mean():.0%} · n = {len(is_positive)}" in rows[leaf_id]


def test_plot_fits_its_axes_at_a_legible_size():
    X = np.random.default_rng(0).random((500, 3))
    figure, ax = pyplot.subplots(figsize=(7, 5))
    treeviz.plot(DecisionTreeRegressor().fit(X, X.sum(axis=1)), ax)
    figure.canvas.draw()
    assert min(text.get_fontsize() for text in ax.texts) >= 7
    assert sum(text.get_text().startswith("#") for text in ax.texts) >= 9


def test_size_and_legend_on_the_command_line(run_command, working_directory):
    assert not run_command("fit patients.csv --target Drug --size 5x4 --no-legend --dpi 100 -o tree.png").exit_code
    assert (np.array(decode_png((working_directory / "tree.png").read_bytes()).shape[:2]) <= (400, 500)).all()
    assert "drugY (" not in run_command("fit patients.csv --target Drug --no-legend --format svg").stdout
    assert "inches to keep its text legible" in run_command("fit patients.csv --target Drug --size 1x1 -o t.svg").stderr
    assert "'slide' or 'a4' or 'letter'" in run_command("fit patients.csv --target Drug --size a5 -o t.svg").stderr
