"""Plumbing that knows nothing about text: files, saved arrays, progress and workers."""
