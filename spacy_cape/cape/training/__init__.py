"""Training: the loop, its two kinds of step, and the table that comes out."""
