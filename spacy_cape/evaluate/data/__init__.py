"""Getting the public data sets, and reading each into plain Python."""
