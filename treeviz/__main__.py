"""Runs the command line, for `python -m treeviz`."""

from treeviz.cli.main import main

main(prog_name="treeviz")
