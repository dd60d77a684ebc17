"""Export a model as a SQL query, a Python module or a JavaScript program that reproduces its predictions."""
