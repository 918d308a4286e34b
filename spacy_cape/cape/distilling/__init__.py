"""Distilling a sentence encoder into word vectors for training to start from."""
