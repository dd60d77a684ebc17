"""Decodes the steps that precede a model, so that its splits refer to the pipeline's input columns."""
