"""The public functions: signatures, documentation and argument parsing. The work is in `workflows`."""
