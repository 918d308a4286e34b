"""A model's reading of a text: its words' rows, and its pairs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .words import WordIndex

NEW_CLAUSE: int
NEW_SENTENCE: int
ENTRIES_FROM: int  # A row from here on stands for an entry of the lexicon,
MIX: int  # which mixes so many rows.
LANGUAGES: int  # at most
ENDINGS_SHAPE: tuple[int, int]  # of each language's endings

def key_filters(lexicon: Any) -> np.ndarray:
    """Bits that rule out, with no search, most words that each language does not list."""

class PairIndex:
    first: int  # the row of the first pair, where pairs are stacked under words
    count: int

    def __init__(self, words: np.ndarray, first: int) -> None:
        """`words` has the two int32 rows of each pair's words."""

class Reader:
    def __init__(
        self,
        index: WordIndex,
        pairs: PairIndex,
        lexicon: Any = None,
        given: int = -1,
        tone: tuple | None = None,
    ) -> None:
        """With a `Lexicon`, each text's language is found, unless its number is `given`."""

    def tone(self, texts: Iterable[str]) -> np.ndarray:
        """Of each text, by a `Tone`'s `for_kernel`. It is 0 without one."""

    def look_up(self, texts: Iterable[str]) -> tuple[np.ndarray, ...]:
        """A `Lookup`'s rows, pairs, pauses, offsets and languages. See ENTRIES_FROM."""

    def languages(self, spelling: np.ndarray, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The number of each text's language, where its words are already numbered."""

def word_keys(words: Sequence[str]) -> np.ndarray:
    """The hash of each folded word."""
