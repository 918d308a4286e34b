"""Sparse composite document vectors (SCDV)."""
