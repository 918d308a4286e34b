"""Data sets, suites, peers and the report."""
