"""Parsers for cells and columns: numbers, datetimes, and missing-value and boolean tokens."""
