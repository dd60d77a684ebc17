"""The `treeviz` command."""
