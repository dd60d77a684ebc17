"""Verifies a converted model against the library's model object from which it was converted."""
