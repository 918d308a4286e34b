"""What a model finds in some texts, before it looks up any vector."""

from typing import NamedTuple

import numpy as np

from ...text.vocabulary import Bags


class Lookup(NamedTuple):
    """All but the offsets have an entry for each word."""

    rows: np.ndarray  # -1 for an unknown word
    pairs: np.ndarray  # the pair that the word makes with the one before, or -1
    pauses: np.ndarray  # NEW_CLAUSE or NEW_SENTENCE, where one begins
    offsets: np.ndarray

    @property
    def words(self) -> Bags:
        return Bags(self.rows, self.offsets)

    def stacked(self, first_pair: int) -> Bags:
        """Each text's words and pairs, as rows of one stack."""
        both = np.column_stack([self.rows, first_pair + self.pairs]).ravel()
        kept = np.column_stack([np.ones(len(self.rows), bool), self.pairs >= 0]).ravel()
        return Bags(both, 2 * self.offsets).only(kept)
