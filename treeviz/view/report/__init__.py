"""The sentences, tables and charts of the report."""
