"""The conditions that edges display."""

import re

import pandas as pd
from support.output_parsers import extract_svg_texts
from support.tables import HAS_NATIVE_CATEGORIES

import treeviz


def test_edge_that_receives_missing_values_is_labeled():
    table = pd.DataFrame({"x": [1, 2, 3, 8, 9, None, None], "y": list("aaabbbb")})
    svg = treeviz.to_svg(treeviz.fit(table, "y", max_depth=1))
    assert extract_svg_texts(svg, "label") == {1: "≤ 5", 2: "≥ 6 or missing"}
    assert [re.search(r"(\d+) rows", text)[1] for text in extract_svg_texts(svg).values()] == ["7", "3", "4"]


def test_long_category_list_is_truncated_in_svg_and_complete_in_html():
    cities = [f"city{number:02}" for number in range(50)] * 5
    table = pd.DataFrame({"city": cities, "y": [int(city[4:]) % 2 for city in cities]})
    params = {"categorical_features": "from_dtype"} if HAS_NATIVE_CATEGORIES else {}
    tree = treeviz.fit(table, "y", engine="sklearn", max_depth=None, **params)
    assert max(map(len, extract_svg_texts(treeviz.to_svg(tree), "label").values())) < 60

    html = treeviz.to_html(tree, depth="all")
    cities_by_class = (cities[::2], cities[1::2])
    assert any(all(city in html for city in class_cities) for class_cities in cities_by_class)
