"""The commands' flags and help. Each imports its job only when it runs, so `--help` loads no NumPy."""
