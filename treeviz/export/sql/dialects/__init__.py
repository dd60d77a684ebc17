"""The syntax that differs between SQL engines: the abstract `Dialect` in `base`, and one module per engine."""
