"""The public classes, one a job. Each reads a corpus, fits, saves and loads."""

from .cape import Cape

__all__ = ["Cape"]
