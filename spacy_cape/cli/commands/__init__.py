"""A module for each job. Its functions become commands by `@command`."""
