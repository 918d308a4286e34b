"""Splitting text where its topic changes."""
