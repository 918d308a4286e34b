"""CAPE: the table of word vectors, the change-point objectives, and training."""
