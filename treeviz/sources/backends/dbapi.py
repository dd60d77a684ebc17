"""The backends for DB-API connections: sqlite3, psycopg and psycopg2."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from treeviz.export.sql.dialects.base import Dialect
from treeviz.export.sql.dialects.postgresql import PostgreSQLDialect
from treeviz.sources.backends.base import Backend, QueryResult

# libpq's PQTRANS_IDLE: the connection has no open transaction.
_TRANSACTION_STATUS_IDLE = 0


class DBAPIBackend(Backend):
    """A table that is read through the cursors of a DB-API connection.

    Parameters
    ----------
    connection : DB-API connection
        An open connection.
    table : str or sequence of str
        The table name.
    dialect : Dialect
        The engine's SQL dialect.
    """

    def __init__(self, connection: Any, table: str | Sequence[str], dialect: Dialect) -> None:
        super().__init__(dialect, dialect.format_table_name(table))
        self._connection = connection

    def _fetch_column_names(self) -> Sequence[str]:
        with self._open_cursor() as cursor:
            cursor.execute(f"SELECT * FROM {self.table_identifier} LIMIT 0")
            return [description[0] for description in cursor.description]

    def _fetch_rows(self, query: str) -> QueryResult:
        with self._open_cursor() as cursor:
            cursor.execute(query)
            # The connection's row factory can produce mappings.
            return [tuple(row.values() if isinstance(row, Mapping) else row) for row in cursor.fetchall()]

    @contextmanager
    def _open_cursor(self) -> Iterator[Any]:
        with closing(self._connection.cursor()) as cursor:
            yield cursor


class PostgreSQLBackend(DBAPIBackend):
    """The table `table` on a PostgreSQL `connection`, whose transaction state and settings each query restores."""

    def __init__(self, connection: Any, table: str | Sequence[str]) -> None:
        super().__init__(connection, table, PostgreSQLDialect())

    @contextmanager
    def _open_cursor(self) -> Iterator[Any]:
        connection = self._connection
        with super()._open_cursor() as cursor:
            was_idle = connection.info.transaction_status == _TRANSACTION_STATUS_IDLE
            cursor.execute("BEGIN" if was_idle and connection.autocommit else "SAVEPOINT treeviz")
            try:
                # JIT compilation of a long CASE expression takes far longer than its evaluation.
                cursor.execute("SET LOCAL jit = off; SET LOCAL extra_float_digits = 3")
                yield cursor
            finally:
                if not was_idle:
                    cursor.execute("ROLLBACK TO SAVEPOINT treeviz; RELEASE SAVEPOINT treeviz")
                elif connection.autocommit:
                    cursor.execute("ROLLBACK")
                else:
                    connection.rollback()
