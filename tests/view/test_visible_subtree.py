"""The selection of visible nodes: collapsed subtrees, `root` and highlighted paths."""

import re

import numpy as np
import pytest
from support.output_parsers import ALL_FORMATS, TEXT_FORMATS, extract_svg_path_ids, extract_svg_texts
from support.tables import PATIENT, make_chain_tree, make_random_model

import treeviz


def find_deepest_sample(model, X):
    return X[np.asarray(model.decision_path(X).sum(axis=1)).argmax()]


@pytest.mark.parametrize("seed", range(5))
def test_hidden_node_counts_cover_the_tree_and_the_whole_path_is_visible(seed):
    model, X, _ = make_random_model(seed, n_samples=2000)
    svg = treeviz.to_svg(model, row=X[0], depth=None if seed % 2 else 2)
    n_visible = len(extract_svg_texts(svg))
    hidden_counts = [int(count.replace(",", "")) for count in re.findall(r"\+ ([\d,]+) nodes? hidden", svg)]
    assert n_visible < 150
    assert n_visible + sum(hidden_counts) == model.tree_.node_count
    assert sorted(extract_svg_path_ids(svg)) == sorted(model.decision_path(X[:1]).indices)


def test_root_selects_a_subtree_and_adds_its_rule(drug_tree):
    child_id = treeviz.explain(drug_tree, PATIENT).path[1]
    svg = treeviz.to_svg(drug_tree, root=child_id, depth=1)
    visible_ids = list(extract_svg_texts(svg))
    assert visible_ids[0] == child_id
    assert len(visible_ids) == 3
    assert "Where Ratio " in svg


def test_unknown_root_raises(drug_tree):
    with pytest.raises(treeviz.TreevizError, match="no node 99"):
        treeviz.to_svg(drug_tree, root=99)


@pytest.mark.parametrize("render", ALL_FORMATS)
def test_tree_of_depth_2000_renders_in_every_format(render):
    model, X = make_chain_tree(2000)
    assert len(render(model, row=find_deepest_sample(model, X))) > len(render(model)) > 1000
    if render is treeviz.to_mermaid:
        with pytest.warns(treeviz.TreevizWarning, match="Mermaid's limits"):
            source = render(model, depth="all")
        assert 45_000 < len(source) <= 50_000
    elif render is treeviz.to_rules:
        assert "4000" in render(model)
    elif render in TEXT_FORMATS:
        assert "4000" in render(model, depth="all")


def test_path_only_displays_exactly_the_decision_path(drug_tree):
    svg = treeviz.to_svg(drug_tree, row=PATIENT, path_only=True)
    path_length = len(treeviz.explain(drug_tree, PATIENT).path)
    assert svg.count("data-node=") == path_length
    assert svg.count("data-path=") == path_length


def test_path_only_renders_a_deep_path():
    model, X = make_chain_tree(300)
    assert treeviz.to_png(model, row=find_deepest_sample(model, X), path_only=True)


def test_path_only_without_a_sample_raises(drug_tree):
    with pytest.raises(treeviz.TreevizError, match="path_only=True requires a sample"):
        treeviz.to_svg(drug_tree, path_only=True)
