"""The interface of a table in a SQL engine."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from treeviz.exceptions import TreevizError, get_first_line
from treeviz.tabular.table import Table, rename_columns

if TYPE_CHECKING:
    from treeviz.export.sql.dialects.base import Dialect

QueryResult = list[tuple[Any, ...]]
_MAX_DRIVER_MESSAGE_LENGTH = 300


class Backend(ABC):
    """Runs read-only queries against one table.

    Parameters
    ----------
    dialect : Dialect
        The engine's SQL dialect.
    table_identifier : str
        The SQL name of the table. For a relation or a DataFrame, it names a temporary view that exists only while a
        query runs.
    """

    def __init__(self, dialect: "Dialect", table_identifier: str) -> None:
        self.dialect = dialect
        self.table_identifier = table_identifier

    @cached_property
    def header(self) -> Table:
        """A table with the column names and no rows."""
        with wrap_driver_errors():
            column_names = list(self._fetch_column_names())
        return rename_columns(Table([np.empty(0, object)] * len(column_names)), column_names)

    def execute_query(self, query: str) -> QueryResult:
        """Run the SELECT statement `query`, and return all its rows."""
        with wrap_driver_errors():
            return self._fetch_rows(query)

    def get_columns_to_validate(self) -> set[str]:
        """Return the text columns whose parsing must be tested with TRY() before a query depends on it.

        This applies only to an engine in which a failed cast would abort the user's transaction.
        """
        return set()

    @abstractmethod
    def _fetch_column_names(self) -> Sequence[str]:
        """Return the names of the table's columns."""

    @abstractmethod
    def _fetch_rows(self, query: str) -> QueryResult:
        """Run `query` through the driver."""


@contextmanager
def wrap_driver_errors() -> Iterator[None]:
    """Convert any exception in the block to TreevizError. The drivers have no common exception class."""
    try:
        yield
    except Exception as error:
        raise TreevizError(
            f"The database could not read the table: {get_first_line(error)[:_MAX_DRIVER_MESSAGE_LENGTH]}. "
            "Check the table name and the column types."
        ) from error


def generate_view_name() -> str:
    """Return a random name for a temporary view."""
    return f"treeviz_{os.urandom(6).hex()}"
