"""What a model finds in some texts, before it looks up any vector."""

from typing import NamedTuple

import numpy as np

from ..._kernels.reading import ENTRIES_FROM
from ...text.vocabulary import Bags
from .lexicon import Lexicon


class Lookup(NamedTuple):
    """The first three have a number for each word."""

    rows: np.ndarray  # -1 for an unknown word, and for a foreign one its nearest English word's
    pairs: np.ndarray  # the pair that the word makes with the one before, or -1
    pauses: np.ndarray  # NEW_CLAUSE or NEW_SENTENCE, where one begins
    offsets: np.ndarray
    languages: np.ndarray  # each text's number in the lexicon
    foreign: np.ndarray  # the places of the words that the lexicon gave,
    entries: np.ndarray  # and their entries there

    @classmethod
    def of(cls, found: tuple[np.ndarray, ...], lexicon: Lexicon | None) -> "Lookup":
        """From what the kernel found, whose arrays have room for a word for every byte."""
        rows, pairs, pauses, offsets, languages = map(np.copy, found)
        foreign = np.flatnonzero(rows >= ENTRIES_FROM)
        entries = rows[foreign] - ENTRIES_FROM
        if lexicon:
            rows[foreign] = lexicon.rows[lexicon.anchors[entries, 0]]
        return cls(rows, pairs, pauses, offsets, languages, foreign, entries)

    @property
    def words(self) -> Bags:
        return Bags(self.rows, self.offsets)

    @property
    def paired(self) -> Bags:
        return Bags(self.pairs, self.offsets).only(self.pairs >= 0)

    def stacked(self, first_pair: int) -> Bags:
        """Each text's words and pairs, as rows of one stack."""
        both = np.column_stack([self.rows, first_pair + self.pairs]).ravel()
        kept = np.column_stack([np.ones(len(self.rows), bool), self.pairs >= 0]).ravel()
        return Bags(both, 2 * self.offsets).only(kept)
