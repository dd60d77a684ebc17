"""Feature and class names are displayed literally in every format, whatever characters they contain."""

import subprocess
import warnings
from xml.etree import ElementTree

import numpy as np
import pydotplus
import pytest
from sklearn.tree import DecisionTreeClassifier
from support.output_parsers import extract_pdf_text, extract_svg_texts

import treeviz
from treeviz.scene.fonts import find_font_for_character

NAMES_WITH_MARKUP = [
    "a & <b>",
    "\"q\" 'r'",
    "back\\N\\",
    "{x} | [y]; z",
    "$x$ 50%",
    "</script>",
    "-->`*_#1;",
    "# of",
    "// /*",
]


def make_tree_with_names(names):
    """Return a tree that has one split feature and one class for each of `names`."""
    X = np.vstack([np.eye(len(names)), np.zeros(len(names))])
    return treeviz.load(DecisionTreeClassifier().fit(X, [*names, "other"]), feature_names=names)


def test_markup_is_literal_in_svg_pdf_and_matplotlib():
    tree = make_tree_with_names(NAMES_WITH_MARKUP)
    svg_text = " ".join(extract_svg_texts(treeviz.to_svg(tree)).values())
    pdf_text = extract_pdf_text(treeviz.to_pdf(tree))
    ax = treeviz.plot(tree)
    ax.figure.canvas.draw()
    artist_texts = [artist.get_text() for artist in ax.texts]
    for name in NAMES_WITH_MARKUP:
        assert name in svg_text
        assert name in pdf_text
        assert name in artist_texts


def test_markup_is_literal_in_graphviz_and_pydotplus(dot_executable):
    tree = make_tree_with_names(NAMES_WITH_MARKUP)
    sample = np.zeros(len(NAMES_WITH_MARKUP))
    graph = treeviz.to_pydot(tree, row=sample)
    assert isinstance(graph, pydotplus.Dot)
    parsed_graph = pydotplus.graph_from_dot_data(treeviz.to_dot(tree, row=sample))
    # The parser of pydotplus drops the spaces between two tags.
    assert graph.to_string().replace(" ", "") == parsed_graph.to_string().replace(" ", "")

    for source in (treeviz.to_graphviz(tree).source, graph.to_string(), parsed_graph.to_string()):
        process = subprocess.run([dot_executable, "-Tsvg"], input=source.encode(), capture_output=True, check=True)
        elements = ElementTree.fromstring(process.stdout).iter()
        node_groups = [element for element in elements if element.get("class", "").startswith("node")]
        assert not process.stderr
        assert len(node_groups) == tree.n_nodes
        assert set(NAMES_WITH_MARKUP) <= {element.text for group in node_groups for element in group.iter()}


def test_markup_is_escaped_in_mermaid():
    body = treeviz.to_mermaid(make_tree_with_names(NAMES_WITH_MARKUP)).split("flowchart TD")[1]
    assert "a #38; #60;b#62;" in body
    for markup in ("</script", "`", "$", "'", "\\", "{"):
        assert markup not in body


def test_control_characters_are_escaped_and_long_names_wrap():
    long_name = "w" * 200
    tree = make_tree_with_names(["line\nbreak\x00\x1b[31m", long_name])
    assert "line break\\x00\\x1b[31m" in treeviz.to_text(tree)
    assert "\x1b" not in treeviz.to_rules(tree)
    svg = treeviz.to_svg(tree)
    assert any(long_name in node_text.replace(" ", "") for node_text in extract_svg_texts(svg).values())
    assert int(ElementTree.fromstring(svg).get("width")) < 900


def test_non_latin_scripts_have_glyphs_or_issue_one_warning():
    # The bundled fallback font covers these. The others need an installed font.
    supported_names = ["Возраст", "Yaş", "Płeć"]
    names = [*supported_names, "나이", "年齢"]
    tree = make_tree_with_names(names)
    with warnings.catch_warnings(record=True) as recorded_warnings:
        warnings.simplefilter("always")
        pdf_text = extract_pdf_text(treeviz.to_pdf(tree))
    has_all_glyphs = all(find_font_for_character(character, False) for character in "".join(names))
    assert len(recorded_warnings) == (0 if has_all_glyphs else 1)
    for name in names if has_all_glyphs else supported_names:
        assert name in pdf_text


def test_characters_without_a_font_issue_one_warning():
    with pytest.warns(treeviz.TreevizWarning, match="No installed font") as recorded_warnings:
        treeviz.to_png(make_tree_with_names(["\U00012000", "\U00012001"]))
    assert len(recorded_warnings) == 1
