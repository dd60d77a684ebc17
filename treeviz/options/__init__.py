"""The option groups that the API and the command line share. They import no NumPy, so `--help` starts quickly."""
