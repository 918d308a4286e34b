"""Choosing each job's constants, on development data alone."""
