"""Drawing a tree on matplotlib axes."""

import io
from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib import pyplot, rc_context, rcParams, style
from matplotlib.text import Text
from scipy.ndimage import binary_dilation
from sklearn.tree import DecisionTreeClassifier
from support.output_parsers import decode_png
from support.tables import make_random_model

import treeviz
from treeviz.render.matplotlib.tree_artist import _ScaledText


def render_pixels(tree):
    figure = treeviz.plot(tree).figure
    figure.canvas.draw()
    pixels = np.array(figure.canvas.buffer_rgba())
    pyplot.close(figure)
    return pixels


def render_text_mask(tree, dpi):
    """Draw only the text of `tree`, and return which pixels it covers."""
    ax = treeviz.plot(tree, charts=False)
    ax.collections[0].set_visible(False)
    buffer = io.BytesIO()
    ax.figure.savefig(buffer, format="png", dpi=dpi)
    pyplot.close(ax.figure)
    return decode_png(buffer.getvalue()).min(axis=2) < 160


@pytest.mark.parametrize("style_name", ["dark_background", "seaborn-v0_8-darkgrid"])
def test_active_style_is_neither_used_nor_modified(drug_tree, style_name):
    expected_pixels = render_pixels(drug_tree)
    with style.context(style_name):
        original_settings = dict(rcParams)
        np.testing.assert_array_equal(render_pixels(drug_tree), expected_pixels)
        assert dict(rcParams) == original_settings


def test_small_axes_collapse_subtrees_to_keep_text_legible():
    _, X, y = make_random_model(6)
    figure, ax = pyplot.subplots()
    assert treeviz.plot(DecisionTreeClassifier().fit(X, y), ax=ax) is ax
    figure.canvas.draw()
    assert min(artist.get_fontsize() for artist in ax.texts) > 4
    assert any("hidden" in artist.get_text() for artist in ax.texts)


@pytest.mark.parametrize("dpi", [100, 170])
def test_text_positions_match_matplotlib_layout(drug_tree, dpi, monkeypatch):
    original_draw = _ScaledText.draw

    def draw_with_matplotlib_layout(artist, renderer):
        # This call only sets the font size.
        original_draw(artist, Mock(flipy=lambda: False))
        with rc_context({"text.hinting": "no_hinting"}):
            Text.draw(artist, renderer)

    actual_mask = render_text_mask(drug_tree, dpi)
    monkeypatch.setattr(_ScaledText, "draw", draw_with_matplotlib_layout)
    expected_mask = render_text_mask(drug_tree, dpi)
    is_near_expected_text = binary_dilation(expected_mask, np.ones((7, 7)))
    assert actual_mask.any()
    assert is_near_expected_text[actual_mask].all()
    assert actual_mask.sum() == pytest.approx(expected_mask.sum(), rel=0.1)
