"""Lookup of a table's columns by name."""

import pytest

import treeviz

COLUMNS = {"Cafe\u0301  size": [1, 2], "a": [1, 2], "A": [2, 1], "Größe": [0, 1]}


def test_name_lookup_ignores_case_spacing_and_unicode_form():
    tree = treeviz.fit(COLUMNS, " größe", features=["CAFÉ SIZE"])
    assert tree.features[0].name == "Cafe\u0301  size"


def test_ambiguous_name_is_rejected():
    with pytest.raises(treeviz.TreevizError, match="could be 'a' or 'A'"):
        treeviz.fit(COLUMNS, "a ")
