"""Node histograms count the samples that the model routes, and are split where the model splits them."""

import io
import json
import pickle
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.tables import make_mixed_table, make_random_model

import treeviz
from treeviz.options.render import RenderOptions
from treeviz.scene.picture import build_picture
from treeviz.scene.shapes import RectangleBatch, Text
from treeviz.scene.text import measure_text_width
from treeviz.training import diagnostics
from treeviz.view.theme import THEMES, parse_hex_color
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import PAGE_LIMITS

THEME = THEMES["light"]
CHART_FONT_SIZE = 10


def build_view(tree, **options):
    return TreeView(tree, RenderOptions(**options), PAGE_LIMITS, draws_mix=True)


def build_node_boxes(tree, **options):
    """Return the scene group of each node, by node id."""
    scene = build_picture(tree, RenderOptions(**options), "", 10**6).scene
    return {group.node_id: group for group in scene.groups if group.role == "node"}


def get_shapes(node_box, shape_class):
    return [shape for shape in node_box.shapes if isinstance(shape, shape_class)]


def render_pixels(tree, dpi):
    return np.asarray(Image.open(io.BytesIO(treeviz.to_png(tree, dpi=dpi))))


@pytest.mark.parametrize("seed", range(16))
def test_each_side_of_the_threshold_counts_the_samples_that_sklearn_routes_there(seed):
    model, X, y = make_random_model(seed)
    is_classifier = seed % 2 == 0
    sklearn_tree = model.tree_
    node_masks = model.decision_path(X).toarray().astype(bool).T
    view = build_view(treeviz.load(model, X, y), depth="all", charts=True)
    for node_id, chart in zip(view.node_ids, view.chart_views):
        if sklearn_tree.children_left[node_id] < 0:
            if is_classifier:
                assert chart is None
            else:
                assert chart.counts.sum() == node_masks[node_id].sum()
            continue
        (split_position,) = chart.split_positions
        children = (sklearn_tree.children_left[node_id], sklearn_tree.children_right[node_id])
        for side_counts, child in zip(np.split(chart.counts, [split_position]), children):
            assert side_counts.sum() == node_masks[child].sum()
            if is_classifier:
                child_y = y.reshape(len(y), -1)[node_masks[child], 0]
                assert side_counts.sum(axis=0)[:-1].tolist() == np.bincount(child_y, minlength=4).tolist()
        n_missing = sum(counts.sum() for counts, label in zip(chart.counts, chart.bar_labels) if label == "missing")
        assert n_missing == np.isnan(X[node_masks[node_id], sklearn_tree.feature[node_id]]).sum()


@pytest.mark.parametrize("seed", range(4))
def test_bin_counts_match_numpy(seed):
    rng = np.random.default_rng(seed)
    values = [rng.normal(size=900), rng.lognormal(0, 2, 900), rng.integers(-50, 900, 900), rng.random(900)][seed]
    tree = treeviz.fit(values[:, None], values > np.median(values), max_depth=1)
    histogram = tree.annotations.diagnostics.get_histograms().by_id[0]
    bin_spec, n_bins = histogram.bin_spec, len(histogram.child_positions)
    edges = bin_spec.start + bin_spec.bin_width * np.arange(n_bins + 1)
    if bin_spec.is_open_below:
        edges[0] = -np.inf
    if bin_spec.is_open_above:
        edges[-1] = np.inf
    assert histogram.counts[:-1].sum(axis=1).tolist() == np.histogram(values, edges)[0].tolist()
    assert 8 <= n_bins <= 23


@pytest.mark.parametrize("multiway", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_category_bars_sum_to_the_child_sample_counts(seed, multiway):
    tree = treeviz.fit(make_mixed_table(seed).drop(columns="size"), "y", max_depth=3, multiway=multiway)
    first_child = tree.topology.first_child
    view = build_view(tree, depth="all", charts=True)
    for node, chart in zip(view.node_indices, view.chart_views):
        if tree.topology.n_children[node]:
            child_totals = [counts.sum() for counts in np.split(chart.counts, chart.split_positions)]
            assert child_totals == tree.training.n_node_samples[first_child[node] : first_child[node + 1]].tolist()


def test_png_has_one_class_on_each_side_of_the_threshold_line():
    X = np.random.default_rng(0).normal(size=(400, 1))
    tree = treeviz.fit(X, X[:, 0] > 0.3, max_depth=1)
    root = build_node_boxes(tree)[0]
    rectangles_by_color = {batch.color: batch.rectangles for batch in get_shapes(root, RectangleBatch)}
    line_x, line_y, _, _ = rectangles_by_color[THEME.foreground][0]
    chart_top = root.y + line_y
    pixels = render_pixels(tree, dpi=96)[chart_top : chart_top + 45, root.x : root.x + 170]
    left_class_xs, right_class_xs = (
        np.nonzero((pixels == parse_hex_color(color)).all(axis=2))[1]
        for color in (THEME.negative_color, THEME.class_colors[0])
    )
    assert left_class_xs.max() < line_x < right_class_xs.min()
    assert len(left_class_xs) > 300
    assert len(right_class_xs) > 300


def test_outliers_do_not_determine_the_bin_width():
    y = np.append(np.random.default_rng(0).normal(50, 10, 500), [1e9, -1e12])
    X = y[:, None]
    root_chart = build_view(treeviz.fit(X, y > 50, max_depth=1)).chart_views[0]
    assert np.count_nonzero(root_chart.counts.sum(axis=1) > 5) >= 8
    assert root_chart.ticks[1].text.endswith("+")
    model = DecisionTreeRegressor(max_depth=1).fit(X[:500], y[:500])
    leaf_chart = build_view(treeviz.load(model, X, y)).chart_views[1]
    assert np.count_nonzero(leaf_chart.counts) >= 5


def test_sample_marker_is_on_the_routed_side(drug_tree):
    threshold = drug_tree.splits.threshold[0]
    for value, is_right in ((threshold, False), (np.nextafter(threshold, 99), True), (1e6, True), (-5, False)):
        chart = build_view(drug_tree, row={"Age": 30, "BP": "HIGH", "Ratio": value}).chart_views[0]
        assert 0 < chart.sample_marker.position < len(chart.bar_labels)
        assert (chart.sample_marker.position > chart.split_positions[0]) == is_right
    view = build_view(drug_tree, row={"Age": 30, "BP": None, "Ratio": 9})
    chart = view.chart_views[1]
    assert chart.bar_labels[int(chart.sample_marker.position)] == "missing"
    assert view.chart_views[2] is None


@pytest.mark.parametrize("n_classes", [2, 7, 20, 40])
def test_chart_labels_stay_inside_the_node_box_and_do_not_overlap(n_classes):
    rng = np.random.default_rng(n_classes)
    table = make_mixed_table(0, n_samples=900).assign(
        long=rng.choice([f"a rather long category {index}" for index in range(30)], 900),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**6, 900), "min"),
    )
    y = [f"kind {code}" for code in rng.integers(0, n_classes, 900)]
    tree = treeviz.fit(table.assign(y=y), "y", max_depth=5)
    for node_box in build_node_boxes(tree, depth="all", row=table.iloc[3]).values():
        box_width = max(getattr(shape, "width", 0) for shape in node_box.shapes)
        extents_by_baseline = defaultdict(list)
        for label in get_shapes(node_box, Text):
            if label.style.font_size == CHART_FONT_SIZE:
                width = measure_text_width(label.text, label.style)
                left = label.x - label.style.anchor * width
                extents_by_baseline[label.baseline].append((left, left + width))
        for extents in extents_by_baseline.values():
            edges = [4, *(edge for extent in sorted(extents) for edge in extent), box_width - 4]
            assert edges == sorted(edges)


def test_node_without_reference_samples_is_labeled():
    X = np.arange(40.0)[:, None]
    model = DecisionTreeRegressor(max_depth=2).fit(X, X[:, 0])
    node_boxes = build_node_boxes(treeviz.load(model, X[:5], X[:5, 0]))
    is_labeled = ["no rows" in [label.text for label in get_shapes(node_boxes[node_id], Text)] for node_id in range(7)]
    assert is_labeled == [False] * 3 + [True] * 4


def test_charts_are_enabled_by_default_for_a_small_view_with_samples():
    model, X, y = make_random_model(4, n_samples=400)
    model.set_params(max_leaf_nodes=None).fit(X, y)
    tree = treeviz.load(model, X, y)
    assert build_view(tree).histograms
    assert build_view(treeviz.load(model, X)).histograms
    assert build_view(tree, depth="all", charts=True).histograms
    assert not build_view(tree, charts=False).histograms
    assert not build_view(tree, depth="all").histograms
    assert not build_view(treeviz.load(model)).histograms
    with pytest.raises(treeviz.TreevizError, match="charts=True requires samples"):
        treeviz.to_svg(model, charts=True)


@pytest.mark.parametrize("seed", range(4))
def test_svg_is_the_same_without_retained_samples(seed, monkeypatch):
    table = make_mixed_table(seed)
    params = {"max_depth": 6, "ccp_alpha": 0.004, "test_size": 0.2}
    tree = treeviz.fit(table, "y", **params)
    loaded_tree = treeviz.load(treeviz.to_json(tree))
    unpickled_tree = pickle.loads(pickle.dumps(tree))
    monkeypatch.setattr(diagnostics, "MAX_RETAINED_CELLS", 0)
    precomputed_tree = treeviz.fit(table, "y", **params)
    for other_tree in (loaded_tree, unpickled_tree, precomputed_tree):
        assert other_tree.annotations.diagnostics.samples is None
        assert treeviz.to_svg(other_tree, row=table.iloc[0]) == treeviz.to_svg(tree, row=table.iloc[0])


def test_histograms_are_independent_of_sample_order_and_later_mutation():
    model, X, y = make_random_model(1)
    expected_svg = treeviz.to_svg(model, X=X[::-1], y=y[::-1])
    X_mutated = X.copy()
    tree = treeviz.load(model, X_mutated, y)
    X_mutated[:] = 0
    assert treeviz.to_svg(tree) == expected_svg


def test_tree_file_contains_no_sample_and_does_not_grow_with_the_dataset():
    rng = np.random.default_rng(0)
    file_sizes = []
    for n_samples in (2000, 20_000):
        X = rng.normal(size=(n_samples, 3))
        document = treeviz.to_json(treeviz.fit(X, X[:, 0] + rng.normal(size=n_samples), max_depth=4))
        assert not any(repr(value)[:10] in document for value in [*X[:300].ravel().tolist(), X.max(), X.min()])
        file_sizes.append(len(document))
    assert file_sizes[1] < 1.3 * file_sizes[0]

    large_model = DecisionTreeClassifier().fit(X, rng.integers(0, 2, len(X)))
    saved_histograms = json.loads(treeviz.to_json(large_model, X=X))["evidence"]["charts"]
    assert large_model.tree_.node_count > 5000
    assert 0 < len(saved_histograms) <= 1023


@pytest.mark.parametrize("fragment", ['"classes":[0,1,2,3]', "[0,0,0,0,0]],[0,", '"rivals":[[0,[[3,'])
def test_corrupt_diagnostics_are_rejected(fragment, drug_tree):
    document = treeviz.to_json(drug_tree)
    assert fragment in document
    corrupt_fragment = fragment[:-2] + "9" + fragment[-1]
    with pytest.raises(treeviz.TreevizError, match="corrupt"):
        treeviz.load(document.replace(fragment, corrupt_fragment, 1))


def test_saved_candidate_split_does_not_disclose_the_value_of_one_sample():
    table = pd.DataFrame({"x": np.arange(200), "debt": [48213.77] + [0] * 199})
    document = treeviz.to_json(treeviz.fit(table, table.x.to_numpy() > 99, max_depth=1))
    assert "24106" not in document
    assert treeviz.arithmetic(document).candidates[1].split == "withheld"


@pytest.mark.parametrize("dpi", [96, 110, 120, 150, 200])
def test_no_background_shows_between_the_segments_of_a_bar(dpi):
    tree = treeviz.fit("sklearn:wine", "target", max_depth=4)
    scale = dpi / 96
    pixels = render_pixels(tree, dpi)
    segments = [
        (node_box, rectangle)
        for node_box in build_node_boxes(tree).values()
        for batch in get_shapes(node_box, RectangleBatch)
        if batch.color in THEME.class_colors
        for rectangle in batch.rectangles
    ]
    assert any(height <= 2 for _, (_, _, _, height) in segments)
    for node_box, (x, y, width, height) in segments:
        center_x = round(node_box.x * scale) + round((x + width / 2) * scale)
        box_top = round(node_box.y * scale)
        segment_pixels = pixels[box_top + round(y * scale) : box_top + round((y + height) * scale), center_x]
        assert segment_pixels.min(axis=1).max() < 255
