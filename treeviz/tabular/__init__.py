"""Conversion of files, dataframes and arrays to encoded matrices, and of predictions to table files."""
