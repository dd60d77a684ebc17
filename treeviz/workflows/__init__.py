"""The jobs behind the public functions and commands. Each combines the lower layers, given validated options."""
