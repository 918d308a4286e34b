"""Senses that start from a glossary, and that a transformer confirms, merges and adds to."""
