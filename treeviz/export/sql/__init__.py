"""Export a model as SQL for DuckDB, PostgreSQL, SQLite or Spark."""
