"""Descriptions of features, targets and training data, which tables and models share."""
