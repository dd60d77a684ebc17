"""Inference of features and targets from the columns of a training table."""
