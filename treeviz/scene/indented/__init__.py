"""The indented layout: a table with one row per node."""
