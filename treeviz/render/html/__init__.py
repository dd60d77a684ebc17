"""HTML output: the static page, and the data for the explorer in templates/viewer."""
