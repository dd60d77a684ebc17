"""The geometry of complete scenes."""

import numpy as np
import pytest
from support.tables import make_mixed_table, make_random_model

import treeviz
from treeviz.options.render import RenderOptions
from treeviz.scene.picture import build_picture
from treeviz.scene.shapes import Box, Text
from treeviz.scene.text import measure_text_width


def compute_bounding_box(group):
    """Return the left, top, right and bottom of the boxes and text of `group`, in scene coordinates."""
    corners = []
    for shape in group.shapes:
        if isinstance(shape, Box):
            corners += [(shape.x, shape.y), (shape.x + shape.width, shape.y + shape.height)]
        elif isinstance(shape, Text):
            width = measure_text_width(shape.text, shape.style)
            left = shape.x - shape.style.anchor * width
            corners += [(left, shape.baseline - shape.style.font_size), (left + width, shape.baseline + 3)]
    corners = np.add(corners, (group.x, group.y))
    return [*corners.min(axis=0), *corners.max(axis=0)]


def make_tree_and_sample(seed):
    """Return a scikit-learn tree with long feature names for an odd `seed`, and else a tree fitted on mixed data."""
    if seed % 2:
        model, X, _ = make_random_model(seed)
        feature_names = [f"{'long name ' * n_repeats}{n_repeats}" for n_repeats in range(0, 18, 3)]
        return treeviz.load(model, feature_names=feature_names), X[0]
    table = make_mixed_table(seed)
    return treeviz.fit(table, "y", max_leaf_nodes=2 + 3 * seed), table.iloc[0]


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
@pytest.mark.parametrize("seed", range(20))
def test_groups_are_disjoint_and_inside_the_scene(seed, orientation):
    tree, sample = make_tree_and_sample(seed)
    options = RenderOptions(row=sample, orientation=orientation, depth=["all", None, 1][seed % 3])
    scene = build_picture(tree, options, "test", max_nodes=10_000).scene
    bounding_boxes = [compute_bounding_box(group) for group in scene.groups if group.role != "edge"]
    left, top, right, bottom = np.array(bounding_boxes).T

    starts_before_end = (left[:, None] < right) & (top[:, None] < bottom)
    overlaps = starts_before_end & starts_before_end.T
    np.testing.assert_array_equal(overlaps, np.eye(len(left), dtype=bool))
    assert left.min() >= 0
    assert top.min() >= 0
    assert right.max() <= scene.width
    assert bottom.max() <= scene.height
