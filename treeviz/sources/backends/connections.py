"""Recognize connections, relations and Spark DataFrames without importing their libraries, and select a backend."""

from dataclasses import fields
from typing import Any

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.read import ReadOptions
from treeviz.sources.backends.base import Backend

__all__ = ["Backend", "is_database_connection", "is_spark_dataframe", "resolve_backend"]

_ENGINES_BY_CLASS_NAME = {"DuckDBPyConnection": "duckdb", "SparkSession": "spark"}
# DB-API drivers all name their class Connection, so the package identifies them.
_ENGINES_BY_DRIVER = {"sqlite3": "sqlite", "psycopg": "postgresql", "psycopg2": "postgresql"}


def is_database_connection(source: object) -> bool:
    """Return whether `source` is a supported database connection or a SparkSession."""
    return _get_connection_engine(source) is not None


def is_spark_dataframe(source: object) -> bool:
    """Return whether `source` is a Spark DataFrame."""
    return type(source).__module__.startswith("pyspark.sql") and type(source).__name__ == "DataFrame"


def resolve_backend(X: Any, table: Any, read_options: ReadOptions) -> Backend | None:
    """Return the backend for samples that are stored in a SQL engine.

    Parameters
    ----------
    X : object
        A connection, a ``(connection, table)`` pair, a DuckDB relation, a Spark DataFrame, or any other data.
    table : str, sequence of str, or None
        The table name if `X` is a connection, and otherwise None.
    read_options : ReadOptions
        Must have its default values if the samples are in an engine.

    Returns
    -------
    Backend or None
        None if `X` is not stored in an engine.
    """
    if isinstance(X, tuple) and len(X) == 2 and is_database_connection(X[0]):
        X, table = X
    if type(X).__module__.startswith("sqlalchemy."):
        raise TreevizError(
            f"SQLAlchemy objects are not supported; got {type(X).__name__}. "
            "Pass the driver's connection, such as engine.raw_connection().driver_connection."
        )
    engine_name = _get_connection_engine(X)
    _validate_table_argument(X, table, is_connection=engine_name is not None)
    if is_spark_dataframe(X):
        engine_name = "spark"
    elif type(X).__name__ == "DuckDBPyRelation":
        engine_name = "duckdb"
    if engine_name is None:
        return None
    _reject_read_options(read_options)
    return _create_backend(engine_name, X, table)


def _get_connection_engine(source: object) -> str | None:
    """Return the name of the engine to which `source` connects, or None if it is not a supported connection."""
    for base_class in type(source).__mro__:
        if base_class.__name__.lower() == "connection":
            engine_name = _ENGINES_BY_DRIVER.get(base_class.__module__.partition(".")[0])
        else:
            engine_name = _ENGINES_BY_CLASS_NAME.get(base_class.__name__)
        if engine_name:
            return engine_name
    return None


def _validate_table_argument(X: Any, table: Any, *, is_connection: bool) -> None:
    if is_connection and table is None:
        raise TreevizError(
            f"A database connection requires a table name. Pass {format_parameter('table', 'customers')}, "
            "or a (connection, table) pair."
        )
    if table is not None and not is_connection:
        raise TreevizError(
            f"{format_parameter('table', table)} requires {format_parameter('X', flag='--data')} to be a database "
            f"connection; got {type(X).__name__}."
        )


def _reject_read_options(read_options: ReadOptions) -> None:
    for field in fields(read_options):
        value = getattr(read_options, field.name)
        if value is not field.default:
            raise TreevizError(
                f"{format_parameter(field.name, value)} applies only to files and in-memory dataframes. "
                "For a table in a database or in Spark, apply the conversion in a view."
            )


def _create_backend(engine_name: str, source: Any, table: Any) -> Backend:
    # Every call of `load` imports this module, so the backends and their dialects are imported on first use.
    if engine_name == "duckdb":
        from treeviz.sources.backends.duckdb import DuckDBBackend

        return DuckDBBackend(source, table)
    if engine_name == "spark":
        from treeviz.sources.backends.spark import SparkBackend

        return SparkBackend(source, table)

    from treeviz.export.sql.dialects.sqlite import SQLiteDialect
    from treeviz.sources.backends.dbapi import DBAPIBackend, PostgreSQLBackend

    if engine_name == "postgresql":
        return PostgreSQLBackend(source, table)
    return DBAPIBackend(source, table, SQLiteDialect())
