"""spaCy components, their hooks, and the pipeline folders that hold them."""
