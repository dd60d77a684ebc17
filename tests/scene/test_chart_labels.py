"""The labels below the bars of a chart."""

import numpy as np
import pytest

from treeviz.scene.chart_labels import CHART_FONT_SIZE, build_axis_labels
from treeviz.scene.shapes import TextStyle
from treeviz.scene.text import measure_text_width
from treeviz.view.charts import ChartView

STYLE = TextStyle(CHART_FONT_SIZE, False, "#000000")
STEMS = ["Electronic", "Electronic check ", "Bank transfer (automatic) ", "Subscriptionplan", "W"]
ENDINGS = ["", "A", "B", "monthly", "monthly 2", "manually", "long description of it 1", "long description of it 2"]


@pytest.mark.parametrize("seed", range(60))
def test_truncated_labels_are_distinct_and_fit(seed):
    rng = np.random.default_rng(seed)
    labels = list({(rng.choice(STEMS) + rng.choice(ENDINGS)).strip(): None for _ in range(rng.integers(2, 9))})
    bar_width = int(rng.integers(44, 90))
    chart = ChartView(np.ones((len(labels), 1), int), labels, [1], [], None, [])
    edges = range(0, bar_width * len(labels) + 1, bar_width)
    texts_by_bar = [[] for _ in labels]
    for shape in build_axis_labels(chart, edges, 0, (0, edges[-1]), STYLE, STYLE):
        assert measure_text_width(shape.text, STYLE) <= bar_width
        texts_by_bar[int(shape.x // bar_width)].append(shape.text)
    assert all(texts_by_bar)
    assert len(set(map(tuple, texts_by_bar))) == len(labels)
