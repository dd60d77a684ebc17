"""Behavior that several output formats have in common."""

import os
import subprocess
import sys
from itertools import product
from xml.etree import ElementTree

import pytest
from sklearn.tree import DecisionTreeClassifier
from support.tables import PATIENT, make_random_model

import treeviz
from treeviz.view.theme import THEMES, compute_box_colors, compute_contrast_ratio


def test_invalid_colors_are_rejected(drug_tree):
    with pytest.raises(treeviz.TreevizError, match="no class 'drugZ'"):
        treeviz.to_svg(drug_tree, colors={"drugZ": "red"})
    with pytest.raises(treeviz.TreevizError, match="not a colour"):
        treeviz.to_svg(drug_tree, colors={"drugY": '"><script>'})


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_leaf_text_meets_wcag_contrast(theme):
    assert compute_contrast_ratio("#000000", "#ffffff") == pytest.approx(21)
    palettes = [([color], None) for color in (*theme.class_colors, theme.scale_low, theme.scale_high)]
    for colors, positive_code in [*palettes, ([*theme.class_colors, theme.negative_color], 0)]:
        fills, _, heading_colors = compute_box_colors(theme, colors, positive_code)
        for fill, text_color in product(fills, (*heading_colors, theme.foreground, theme.muted)):
            assert compute_contrast_ratio(text_color, fill) >= 4.5


@pytest.mark.parametrize("render", [treeviz.to_png, treeviz.to_pdf, treeviz.plot])
def test_picture_beyond_the_size_limit_is_rejected(render):
    _, X, y = make_random_model(6, 3000)
    with pytest.raises(treeviz.TreevizError, match="Draw fewer nodes with depth or root"):
        render(DecisionTreeClassifier().fit(X, y), depth="all")


@pytest.mark.parametrize("render", [treeviz.to_text, treeviz.to_rules])
def test_ascii_option_replaces_all_symbols(drug_tree, render):
    assert render(drug_tree, ascii=True, row=PATIENT).isascii()
    assert "<=" in render(drug_tree, ascii=True)


def test_files_are_written_silently_without_fonts_or_display(working_directory):
    script = (
        "import treeviz.scene.fonts as fonts; fonts._FONT_DIRECTORIES = (); import treeviz\n"
        "tree = treeviz.fit('patients.csv', 'Drug')\n"
        "for extension in ('png', 'pdf', 'svg', 'html'): treeviz.save(tree, f'tree.{extension}')"
    )
    environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "PATH")}
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment)
    assert process.stderr == b""
    assert process.stdout == b""
    assert process.returncode == 0
    assert b"DejaVuSans" in (working_directory / "tree.pdf").read_bytes()


def test_output_is_independent_of_the_hash_seed(working_directory):
    extensions = ["png", "svg", "pdf", "html", "dot", "txt", "rules", "mmd", "json"]
    command = [sys.executable, "-m", "treeviz", "fit", "patients.csv", "--target", "Drug", "--row", "3"]
    for hash_seed in ("1", "2"):
        output_flags = [f"--output={hash_seed}.{extension}" for extension in extensions]
        subprocess.run(command + output_flags, check=True, env={**os.environ, "PYTHONHASHSEED": hash_seed})
    for extension in extensions:
        first_output = (working_directory / f"1.{extension}").read_bytes()
        second_output = (working_directory / f"2.{extension}").read_bytes()
        assert first_output == second_output


def test_notebook_output_includes_a_static_svg(drug_tree):
    svg = ElementTree.fromstring(drug_tree._repr_mimebundle_()["image/svg+xml"])
    assert int(svg.get("height")) > 100
    assert not any(element.tag.endswith("script") for element in svg.iter())


def test_misspelled_option_suggests_the_closest_name(drug_tree):
    with pytest.raises(treeviz.TreevizError, match="Did you mean 'orientation'"):
        treeviz.to_svg(drug_tree, orientaton="left-right")


def test_negative_depth_is_rejected(drug_tree):
    with pytest.raises(treeviz.TreevizError, match=r"depth must be an integer from 0 .*; got -1"):
        treeviz.to_svg(drug_tree, depth=-1)


def test_save_overwrites_an_output_but_not_an_input(drug_tree, working_directory):
    for _ in range(2):
        treeviz.save(treeviz.to_json(drug_tree), "tree.svg")
    (working_directory / "patients.csv").rename("samples.txt")
    for test_data in ("samples.txt", ("samples.txt", "Drug")):
        with pytest.raises(treeviz.TreevizError, match="also an input"):
            treeviz.save(drug_tree, "samples.txt", test=test_data)
