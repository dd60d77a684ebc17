"""Exports match other spellings of a category as the model does."""

import unicodedata
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.exports import assert_programs_predict, assert_sql_predicts, make_single_column_frame

import treeviz

pytestmark = pytest.mark.filterwarnings("ignore:.*(unseen|unknown|not seen|training)")

LABELS = ["New York", "Güneşli", "Kapalı", "Straße", "Москва", "ΟΔΟΣ", "ガス管", "Aa", "é", "No", "St. John's", "none"]
WHITESPACE = [chr(code_point) for code_point in range(0x3001) if chr(code_point).isspace()]
FULLWIDTH_OFFSET = 0xFEE0
SEEDS = range(3)


def generate_spelling(generator, label):
    """Change the case, spaces, width, composition and final period of `label` at random."""

    def generate_whitespace(min_count):
        return "".join(generator.choice([" ", *generator.choice(WHITESPACE, 2)], generator.integers(min_count, 3)))

    def to_fullwidth(text):
        return "".join(chr(ord(letter) + FULLWIDTH_OFFSET) if "A" <= letter <= "z" else letter for letter in text)

    transforms = [
        lambda text: text.replace("i", "İ").upper(),
        str.upper,
        str.lower,
        lambda text: text.replace(" ", generate_whitespace(1)),
        to_fullwidth,
        lambda text: text + ".",
        lambda text: generate_whitespace(0) + text + generate_whitespace(0),
        lambda text: text[:-1],
    ]
    if generator.random() < 0.15:
        return unicodedata.normalize("NFD", label)
    for transform in transforms:
        if generator.random() < 0.25:
            label = transform(label)
    return label


@cache
def build_spelling_case(seed, directory):
    """Return a tree that was fitted to a file, rows of random spellings, and the tree's predictions."""
    generator = np.random.default_rng(seed)
    path = directory / f"spellings{seed}.csv"
    labels = [*LABELS, "", "??"]
    y = generator.permutation(len(labels)) ** 2 + 0.5
    pd.DataFrame({"key": labels * 6, "y": np.tile(y, 6)}).to_csv(path, index=False)
    tree = treeviz.fit(path, "y", max_depth=None, multiway=seed % 2 == 1, na={"key": "??"})
    if seed == 2:
        feature = tree.features[0]
        exact_format = replace(feature.input_format, matches_exactly=True)
        tree = replace(tree, features=(replace(feature, input_format=exact_format),))
    spellings = [generate_spelling(generator, str(label)) for label in generator.choice([*labels, "N/A"], 400)]
    rows = make_single_column_frame([*spellings, None], object)
    return tree, rows, tree.predict(rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_sql_matches_random_spellings(seed, engine, tmp_path_factory):
    assert_sql_predicts(engine, *build_spelling_case(seed, tmp_path_factory.getbasetemp()))


@pytest.mark.parametrize("seed", SEEDS)
def test_programs_match_random_spellings(seed, node, tmp_path_factory):
    assert_programs_predict(node, *build_spelling_case(seed, tmp_path_factory.getbasetemp()))
