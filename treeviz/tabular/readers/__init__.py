"""Readers for delimited text, workbooks, Parquet and ARFF. `dispatch.read_table` is the entry point."""
