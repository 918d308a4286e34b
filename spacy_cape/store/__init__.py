"""Models on disk: finding, reading and writing spaCy pipeline folders."""
