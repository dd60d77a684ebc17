"""Selects the kind of sample source for a user's `X`."""

from typing import Any

from treeviz.options.read import ReadOptions
from treeviz.sources.backends.connections import is_database_connection, resolve_backend
from treeviz.sources.base import SampleSource


def resolve_source(X: Any, y: Any, table_name: Any, read_options: ReadOptions) -> SampleSource | None:
    """Wrap a user's samples, or return None if there are none.

    Parameters
    ----------
    X : dataframe, array-like, path-like, relation, connection or None
        The samples.
    y : array-like, str, list of str or None
        Their targets, or the names of the target columns.
    table_name : str, sequence of str or None
        The table to query, if `X` is a connection.
    read_options : ReadOptions
        How to parse `X`.
    """
    if backend := resolve_backend(X, table_name, read_options):
        from treeviz.sources.sql import SqlSource

        return SqlSource(backend, y)
    if X is None:
        return None
    from treeviz.sources.array import ArraySource
    from treeviz.tabular.readers.dispatch import read_table

    return ArraySource(read_table(X, read_options), y)


def resolve_test_source(test: Any, read_options: ReadOptions) -> SampleSource | None:
    """Wrap the argument `test`, which is `X` or a pair `(X, y)`, parsing it with `read_options`."""
    is_samples_and_targets = isinstance(test, tuple) and len(test) == 2 and not is_database_connection(test[0])
    X, y = test if is_samples_and_targets else (test, None)
    return resolve_source(X, y, None, read_options)
