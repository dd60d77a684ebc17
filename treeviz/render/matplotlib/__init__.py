"""Matplotlib output: the tree on axes, and the diagnostic plots."""
