"""From Python's strings to words and their rows.

A spelling is an array of UTF-8 with a newline after each word. Texts come back as two arrays:
text i has the numbers `ids[offsets[i] : offsets[i + 1]]`.
"""

from collections.abc import Callable, Iterable

import numpy as np

LONGEST_WORD: int  # in bytes, of those that can be learned

class Splitter:
    """A word rule, without a vocabulary."""

    def __init__(
        self,
        rule: int,
        senses: bool,
        kinds: np.ndarray,
        fold_text: Callable[[str], str],
        fold_character: Callable[[int], int],
    ) -> None:
        """`kinds` has each code point's kind.

        `fold_character` is asked once about each code point past ASCII. Where it answers -1, the
        whole text goes to `fold_text`.
        """

    def split(self, text: str) -> list[str]: ...
    def longest_word(self, text: str) -> int:
        """Its length in bytes."""

    def number_words(self, texts: Iterable[str]) -> tuple[np.ndarray, ...]:
        """The ids and offsets, with words numbered by their first use; their spelling; and gaps.

        A gap is a byte for what lies before a word: 0 for nothing, a space for spaces, or the one
        ASCII character. Anything else, and a text's start, is 128 plus its last byte, or 255.
        """

class WordIndex:
    """A word rule, with the words that a model knows."""

    def __init__(self, splitter: Splitter, spelling: np.ndarray) -> None: ...
    def split(self, text: str) -> list[str]: ...
    def look_up(self, texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The ids and offsets, with -1 for an unknown word."""
