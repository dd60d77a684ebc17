"""What each command does, in one module per command group."""
