"""Helpers for the tests of table reading and type inference."""

import io

import pandas as pd
from support.tables import make_patients

import treeviz
from treeviz.options.read import ReadOptions
from treeviz.tabular.readers.dispatch import read_table

PATIENTS_CSV = make_patients().to_csv(index=False)
PATIENTS_HEADER, PATIENTS_BODY = PATIENTS_CSV.split("\n", 1)
# The rules that every correct reading of the patients table gives.
PATIENTS_RULES = treeviz.to_rules(treeviz.fit(make_patients(), "Drug"))


def fit_frame(columns, **params):
    """Fit an unpruned tree to the target "y" of a DataFrame of `columns`."""
    return treeviz.fit(pd.DataFrame(columns), "y", max_depth=None, **params)


def fit_csv(columns, max_depth=None, **params):
    """Fit a tree to the target "y" of `columns`, written as CSV."""
    stream = io.StringIO(pd.DataFrame(columns).to_csv(index=False))
    return treeviz.fit(stream, "y", max_depth=max_depth, **params)


def fit_bytes(content, target="y", **params):
    """Fit a tree to `content`, the bytes of a file."""
    return treeviz.fit(io.BytesIO(content), target, **params)


def read_text(text):
    """Read the delimited `text` as a Table, with default options."""
    return read_table(io.StringIO(text), ReadOptions())


def reload_tree(tree):
    """Return `tree` after a round trip through a tree file."""
    return treeviz.load(treeviz.to_json(tree))
