"""Themes: groups of texts, their names, and a map of them."""
