"""Computations on fitted models: node statistics, histograms, pruning, metrics, explanations and redaction."""
