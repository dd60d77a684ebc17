"""The SQL dialects, by the value of the `dialect` option."""

from treeviz.export.sql.dialects.base import Dialect
from treeviz.export.sql.dialects.duckdb import DuckDBDialect
from treeviz.export.sql.dialects.postgresql import PostgreSQLDialect
from treeviz.export.sql.dialects.spark import SparkDialect
from treeviz.export.sql.dialects.sqlite import SQLiteDialect

DIALECTS: dict[str, Dialect] = {
    "duckdb": DuckDBDialect(),
    "sqlite": SQLiteDialect(),
    "postgresql": PostgreSQLDialect(),
    "postgres": PostgreSQLDialect(),
    "spark": SparkDialect(),
}
