"""PDF output: page content, and the file structure with embedded fonts."""
