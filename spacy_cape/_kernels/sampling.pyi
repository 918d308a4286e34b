"""Random draws from a packed corpus. A `state` holds the generator's one uint64, and moves on.

A stretch is a few consecutive sentences, given as the number of its first and of the one after its
last. Numbers are int64, and words int32.
"""

import numpy as np

from .reading import PairIndex

class ContextSampler:
    """The contexts that draws are made from, laid end to end. A place is a sentence among them."""

    offsets: memoryview  # in places
    firsts: memoryview  # each context's first sentence in the corpus
    held_out: memoryview  # sorted numbers of contexts, at least one
    shortest: int  # A context with fewer sentences is unusable.

    def __init__(
        self,
        offsets: np.ndarray,
        documents: np.ndarray,
        firsts: np.ndarray,
        held_out: np.ndarray,
        shortest: int,
    ) -> None:
        """`documents` are offsets in places too."""

    def changes(self, state: np.ndarray, count: int, m: int) -> np.ndarray:
        """For each of `count` passages, m stretches of one sentence from each of two contexts."""

    def pairs(
        self,
        state: np.ndarray,
        count: int,
        m: int,
        evenness: float,
        reach: float,
        documents: np.ndarray,
        farthest: int,
    ) -> np.ndarray:
        """Two stretches for each of `count` passages, with up to m sentences in all.

        `evenness` is how often all documents are as likely as each other. `reach` is how often a
        pair may leave its context, for up to `farthest` sentences within the corpus's `documents`.
        """

def gather(
    words: np.ndarray, spans: np.ndarray, rows: np.ndarray, pairs: PairIndex
) -> tuple[np.ndarray, np.ndarray]:
    """The ids and offsets of each span as its words' `rows`, less those of -1, and its pairs'."""

def span_in_each(
    words: np.ndarray, sentences: np.ndarray, hashes: np.ndarray, counts: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """A span around a random word of each sentence, and a rank that is low for a rare word.

    `hashes` holds a uint64 for each word of the vocabulary, and `counts` its number of uses.
    """
