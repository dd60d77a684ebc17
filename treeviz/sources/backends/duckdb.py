"""The backend for a DuckDB connection or relation."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from treeviz.exceptions import TreevizError
from treeviz.export.sql.dialects.duckdb import DuckDBDialect
from treeviz.sources.backends.base import Backend, QueryResult, generate_view_name, wrap_driver_errors

# Earlier versions leave the view of a relation in the user's database.
_MIN_VERSION_FOR_RELATIONS = (1, 5, 5)


class DuckDBBackend(Backend):
    """A table in DuckDB.

    Parameters
    ----------
    source : DuckDBPyConnection or DuckDBPyRelation
        A connection if `table` is given, and otherwise a relation.
    table : str, sequence of str, or None
        The name of a table on the connection.
    """

    def __init__(self, source: Any, table: str | Sequence[str] | None) -> None:
        dialect = DuckDBDialect()
        if table is None:
            _validate_version_for_relations()
        super().__init__(dialect, generate_view_name() if table is None else dialect.format_table_name(table))
        self._source = source
        self._is_relation = table is None

    def get_columns_to_validate(self) -> set[str]:
        """Return the VARCHAR columns, because a failed cast aborts the current DuckDB transaction."""
        with wrap_driver_errors():
            relation = self._relation
        return {name for name, column_type in zip(relation.columns, relation.types) if column_type == "VARCHAR"}

    @cached_property
    def _relation(self) -> Any:
        return self._source if self._is_relation else self._source.sql(f"FROM {self.table_identifier}")

    def _fetch_column_names(self) -> Sequence[str]:
        return list(self._relation.columns)

    def _fetch_rows(self, query: str) -> QueryResult:
        if not self._is_relation:
            # A cursor would be a new connection, without the user's temporary tables.
            return list(self._source.sql(query).fetchall())
        view_name = self.table_identifier
        try:
            return list(self._source.query(view_name, query).fetchall())
        finally:
            # In an aborted transaction this also fails, and must not mask the original error.
            with suppress(Exception):
                self._source.query(view_name, f"DROP VIEW IF EXISTS {view_name}")


def _validate_version_for_relations() -> None:
    version = sys.modules["duckdb"].__version__
    if tuple(map(int, re.findall(r"\d+", version))) < _MIN_VERSION_FOR_RELATIONS:
        min_version = ".".join(map(str, _MIN_VERSION_FOR_RELATIONS))
        raise TreevizError(
            f"Reading a relation requires DuckDB {min_version} or later; version {version} would leave a view in the "
            "database. Upgrade DuckDB, or pass a connection and a table name."
        )
