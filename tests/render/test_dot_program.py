"""Rendering through Graphviz's dot executable."""

import pytest
from support.output_parsers import ALL_FORMATS, decode_png, extract_pdf_text, extract_svg_path_ids, extract_svg_texts
from support.tables import PATIENT

import treeviz


@pytest.mark.usefixtures("dot_executable")
def test_graphviz_layout_keeps_node_attributes_and_text(drug_tree):
    options = {"layout": "graphviz", "row": PATIENT}
    svg = treeviz.to_svg(drug_tree, **options)
    assert sorted(extract_svg_path_ids(svg)) == sorted(treeviz.explain(drug_tree, PATIENT).path)
    assert len(extract_svg_texts(svg)) == drug_tree.n_nodes
    assert "entropy" in extract_pdf_text(treeviz.to_pdf(drug_tree, **options))
    assert decode_png(treeviz.to_png(drug_tree, **options)).shape[1] > 500


def test_only_graphviz_layout_requires_dot(drug_tree, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for render in ALL_FORMATS:
        assert render(drug_tree)
    with pytest.raises(treeviz.TreevizError, match="layout='graphviz' requires the dot executable"):
        treeviz.to_png(drug_tree, layout="graphviz")
