"""Each suite takes a Context, and yields tables and plots."""
