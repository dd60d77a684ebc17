"""The tree file, a versioned JSON format, and the pickles that are built on it."""
