"""Encoders other than CAPE, made fit for the jobs."""
