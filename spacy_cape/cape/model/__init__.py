"""A model: its table of words and pieces, and the probability of a change of topic."""
