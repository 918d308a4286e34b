"""Trends: subjects whose share of a dated corpus changes, and when."""
