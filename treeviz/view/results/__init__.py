"""The result objects of the public API, and their text and JSON forms."""
