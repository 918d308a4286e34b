"""Formats whose records are rows of named fields."""
