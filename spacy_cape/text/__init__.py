"""Words, sentences and vocabularies."""
