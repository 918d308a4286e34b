"""spaCy components: thin wrappers of the public classes, and the hooks that Docs call."""
