"""Exact search over passages, by their vectors and their words together."""
