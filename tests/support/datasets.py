"""Encoded datasets, for tests that call the training package directly."""

from treeviz.options.read import ColumnRoles
from treeviz.tabular.dataframes import to_table
from treeviz.tabular.dataset import build_dataset


def make_dataset(X, y):
    """Encode the samples `X` and targets `y` as `fit` does by default."""
    return build_dataset(to_table(X), y, ColumnRoles())
