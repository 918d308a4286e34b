"""Which languages a corpus is in, and what follows from that for naming its groups."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text.languages import stop_words
from ..text.vectors import Polyglot, polyglot
from .analysed import Analysed
from .tokens import Tokens

_FEWEST_TO_NAME, _LEAST_SHARE_TO_NAME = 3, 0.02
# Hindi and Urdu in Latin letters are common in reviews, and no list of frequencies has them.
_HINDI = """nahi nhi nahin bhi bahut bhut bohot bahot kuch raha rahe rha rhe rahi karo karne karte
    karta kare kiya hota hoti hote mujhe mera meri acha accha achha achcha acchi bekar bekaar liye
    kya jyada zyada wala wale aur hua gaya diya lekin sabse bakwas ghatiya hain koi yeh isko dete"""
_HINDI_OR_OTHER = "hai he ko ka ki ke se kar kr mein ho tha na ye ek par pe hi to ne"
_HINDI_SHARE = 0.25


class CorpusLanguages(NamedTuple):
    codes: np.ndarray  # of each text. They are all the same under a model that has no lexicon.
    lacking: np.ndarray  # whether the model cannot read each text

    @classmethod
    def of(cls, corpus: Analysed, model: object) -> "CorpusLanguages":
        if not (reader := polyglot(model)):
            return cls(np.full(len(corpus), ""), np.zeros(len(corpus), bool))
        codes = corpus.each(_codes, reader)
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


def _codes(corpus: Analysed, reader: Polyglot) -> np.ndarray:
    codes = reader.languages_in(corpus.tokens.vocabulary, corpus.tokens.bags)
    return np.where(_are_romanised_hindi(corpus.tokens), "hi-Latn", codes)


def _are_romanised_hindi(tokens: Tokens) -> np.ndarray:
    def uses(words: str) -> np.ndarray:
        marks = np.zeros(len(tokens.vocabulary) + 1, bool)
        marks[tokens.vocabulary.bags([words]).ids] = True
        return tokens.bags.only(marks[tokens.ids]).lengths

    sure, likely = uses(_HINDI), uses(f"{_HINDI} {_HINDI_OR_OTHER}")
    return (sure > 0) & (likely > 1) & (likely >= _HINDI_SHARE * tokens.bags.lengths)
