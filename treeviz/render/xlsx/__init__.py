"""Excel output: the tables of a model, their cell formats, and the workbook."""
