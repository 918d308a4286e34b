"""A model's reading of a text: its words' rows, and its pairs."""

from collections.abc import Iterable

import numpy as np

from .words import WordIndex

NEW_CLAUSE: int
NEW_SENTENCE: int

class PairIndex:
    first: int  # the row of the first pair, where pairs are stacked under words
    count: int

    def __init__(self, words: np.ndarray, first: int) -> None:
        """`words` has the two int32 rows of each pair's words."""

class Reader:
    def __init__(self, index: WordIndex, pairs: PairIndex) -> None: ...
    def look_up(self, texts: Iterable[str]) -> tuple[np.ndarray, ...]:
        """The fields of a `Lookup`."""
