"""Converts other libraries' fitted models and model files to a `Tree` or a `Forest`."""
