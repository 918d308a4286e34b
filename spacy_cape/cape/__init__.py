"""CAPE: word vectors that are trained with a change-point loss."""
