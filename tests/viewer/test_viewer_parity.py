"""The explorer's routing, node boxes and layout agree with their Python counterparts."""

import numpy as np
import pandas as pd
import pytest
from support.tables import make_mixed_table, make_random_model, make_threshold_samples

import treeviz

GET_BOXES = """() => Object.fromEntries([...document.querySelectorAll('[data-node], [data-label]')].map(group => {
    const frame = [...group.querySelectorAll('rect[stroke]')].at(-1);
    const texts = [...group.querySelectorAll('text')].filter(text => text.parentNode.closest('[transform]') === group);
    return [group.dataset.node ?? 'edge to ' + group.dataset.label, {
        position: [group.transform.baseVal[0].matrix.e, group.transform.baseVal[0].matrix.f],
        frame: ['width', 'height', 'fill', 'stroke']
            .map(name => frame.getAttribute(name))
            .map(value => Number(value) || value),
        texts: texts.filter(text => Number(text.getAttribute('font-size') ?? 12) > 10)
            .map(text => [text.textContent, Number(text.getAttribute('y')), text.getAttribute('fill')]),
    }];
}))"""
GET_LEAF_IDS = """async samples => {
    const state = document.querySelector('.treeviz-figure').explorerState;
    const leafIds = [];
    for (const formValues of samples) {
        state.formValues = formValues;
        await state.computeDecisionPath();
        leafIds.push(state.tree.nodeId[state.decisionPath.at(-1)]);
    }
    return leafIds;
}"""


def mark_slow(*seeds):
    return [pytest.param(seed, marks=pytest.mark.slow) for seed in seeds]


def to_form_value(feature, value):
    if pd.isna(value):
        return ""
    if feature.categories is None:
        return str(value)
    return str(feature.categories.index(value) if value in feature.categories else -1)


@pytest.mark.parametrize("seed", [1, 2, *mark_slow(0, 3, 4, 5, 6, 7)])
def test_routing_agrees_with_scikit_learn_at_and_near_every_threshold(open_page, seed):
    model, X, _ = make_random_model(seed)
    samples = make_threshold_samples(model, X)
    used_features = treeviz.load(model).used_features
    form_values = [
        {str(index): "" if np.isnan(sample[index]) else repr(sample[index]) for index in used_features}
        for sample in samples.tolist()
    ]
    assert open_page(treeviz.to_html(model)).evaluate(GET_LEAF_IDS, form_values) == model.apply(samples).tolist()


@pytest.mark.parametrize("params", [{}, {"multiway": True}, {"engine": "sklearn"}, {"na": {"count > 1": 3}}])
def test_routing_agrees_on_categories_missing_values_and_timestamps(open_page, params):
    seconds = np.random.default_rng(0).integers(0, 10**7, 200)
    table = make_mixed_table(0).assign(when=pd.Timestamp("1969-11-01") + pd.to_timedelta(seconds, "s"))
    tree = treeviz.fit(table, "y", max_depth=7, **params)
    samples = table.apply(lambda column: column.sample(frac=1, random_state=len(column.name)).to_numpy())
    samples.loc[::7, "word"] = "unheard of"
    samples.loc[::11, "it is"] = None

    features = {str(index): tree.features[index] for index in tree.used_features}
    form_values = [
        {index: to_form_value(feature, sample[feature.name]) for index, feature in features.items()}
        for _, sample in samples.iterrows()
    ]
    assert open_page(treeviz.to_html(tree)).evaluate(GET_LEAF_IDS, form_values) == tree.apply(samples).tolist()


@pytest.mark.parametrize("seed", [0, 1, 2, 6, *mark_slow(3, 4, 5, 7, 8, 9)])
def test_node_boxes_and_layout_agree_with_the_static_image(open_page, seed):
    if seed < 6:
        table = make_mixed_table(seed).rename(columns={"size": "a long name " * 6 + "W" * 40})
        tree = treeviz.fit(table, "y", max_depth=4, multiway=seed % 3 == 0, test_size=0.3)
    else:
        tree = treeviz.load(*make_random_model(seed + 4, 60))
    options = {"depth": "all", "charts": seed % 4 < 3, "orientation": "left-right" if seed % 3 == 1 else "top-down"}
    if seed in (0, 2):
        options |= {"depth": 2, "fields": ["rows", "mix", "counts"], "theme": "dark"}

    actual = open_page(treeviz.to_html(tree, **options)).evaluate(GET_BOXES)
    expected = open_page(treeviz.to_html(tree, static=True, **options)).evaluate(GET_BOXES)
    root_offset = np.subtract(expected["0"]["position"], actual["0"]["position"])
    for box in actual.values():
        box["position"] = np.add(box["position"], root_offset).tolist()
    assert actual == expected


def test_explorer_marks_the_leaves_with_too_few_test_samples(open_page):
    X, y = {"group": [0] * 20 + [1] * 20}, ["a"] * 20 + ["b"] * 20
    tree = treeviz.fit(X, y, max_depth=1, test=({"group": [0] * 2 + [1] * 9}, ["a"] * 2 + ["b"] * 9))
    assert open_page(treeviz.to_html(tree)).locator("svg text", has_text="too few test rows").count() == 1
