"""Read-only access to a table in DuckDB, SQLite, PostgreSQL or Spark. `connections` selects the backend."""
