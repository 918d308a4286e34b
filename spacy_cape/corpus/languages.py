"""Which languages a corpus is in, and what follows from that for naming its groups."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text.languages import stop_words
from ..text.vectors import polyglot
from .analysed import Analysed

_FEWEST_TO_NAME, _LEAST_SHARE_TO_NAME = 3, 0.02


class CorpusLanguages(NamedTuple):
    codes: np.ndarray  # of each text. They are all the same under a model that has no lexicon.
    lacking: np.ndarray  # whether the model cannot read each text

    @classmethod
    def of(cls, corpus: Analysed, model: object) -> "CorpusLanguages":
        if not (reader := polyglot(model)):
            return cls(np.full(len(corpus), ""), np.zeros(len(corpus), bool))
        codes = reader.languages_in(corpus.tokens.vocabulary, corpus.tokens.bags)
        return cls(codes, ~np.isin(codes, reader.readable))

    def counted(self, rows: np.ndarray | slice = slice(None)) -> list[tuple[str, int]]:
        """The commonest first."""
        return Counter(self.codes[rows].tolist()).most_common()

    def stop_words(self) -> frozenset[str]:
        least = max(_FEWEST_TO_NAME, len(self.codes) / 1000)
        return frozenset().union(*(stop_words(code) for code, n in self.counted() if n >= least))

    def for_naming(self, groups: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Each group's texts in the main language or, if it has too few, in its own commonest."""
        ranked = [code for code, _ in self.counted()]

        def chosen(rows: np.ndarray) -> np.ndarray:
            own = dict(self.counted(rows))
            enough = own.get(ranked[0], 0) >= max(_FEWEST_TO_NAME, _LEAST_SHARE_TO_NAME * len(rows))
            return rows[self.codes[rows] == (ranked[0] if enough else next(iter(own), ""))]

        return list(map(chosen, groups))
