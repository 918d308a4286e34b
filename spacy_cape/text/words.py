"""The word rules, which training and inference share, and which are part of the saved format.

Text is NFKC-normalised and case-folded. A word is a run of letters and digits with their
combining marks. In scripts written without spaces, each pair of neighbouring characters is a
word, and so is each Chinese character.

Rule 2 adds emoji and the likes of `C++`, and folds more. The kernels apply both.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from .._kernels.words import Splitter
from .characters import character_kinds
from .folding import fold, fold_but_capitals, folded_alone
from .senses import Sense

MAX_SENSES = 10  # A sense is one digit.
_SURELY_IN_A_WORD = re.compile("[0-9A-Za-zА-я一-龥]")
_MOST_FOLDED_BYTES = 33  # from one character


@dataclass(frozen=True)
class Tokenizer:
    """One word rule, and all that follows from it."""

    rule: int  # its number in saved files
    fold: Callable[[str], str]
    reads_emoji: bool
    has_pieces: bool  # Otherwise an unknown word is read as a known one that looks like it.
    summed_as: type  # for variances. Single precision drifts, but stored results depend on it.

    def split(self, text: str, senses: bool = False) -> list[str]:
        """The words that need no vocabulary to find. `Vocabulary.split` gives a model's own."""
        return self.splitter(senses).split(text)

    def splitter(self, senses: bool) -> Splitter:
        return _splitter(self, senses)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """How it is saved. Rule 1 goes unsaid, so that what it made keeps its fingerprint."""
        return {} if self == RULE_1 else {"word_rule": np.array([self.rule])}

    @staticmethod
    def from_arrays(arrays: dict[str, np.ndarray]) -> "Tokenizer":
        return tokenizer_of(arrays["word_rule"].item()) if "word_rule" in arrays else RULE_1


RULE_1 = Tokenizer(1, fold, reads_emoji=False, has_pieces=False, summed_as=np.float32)
RULE_2 = Tokenizer(2, fold_but_capitals, reads_emoji=True, has_pieces=True, summed_as=np.float64)
NEWEST = RULE_2  # for new corpora and models
PLAIN = RULE_1  # for senses and others' word vectors, where `C++` and `getName` are no special case


def tokenizer_of(rule: int) -> Tokenizer:
    for tokenizer in (RULE_1, RULE_2):
        if tokenizer.rule == rule:
            return tokenizer
    raise ValueError(f"its word rule is {rule}, not 1 or 2")


@cache
def _splitter(tokenizer: Tokenizer, senses: bool) -> Splitter:
    kinds = character_kinds(tokenizer.reads_emoji)
    alone = partial(folded_alone, tokenizer.fold, kinds)
    return Splitter(tokenizer.rule, senses, kinds, tokenizer.fold, alone)


def split_words(text: str, senses: bool = False) -> list[str]:
    return NEWEST.split(text, senses)


def has_words(text: str) -> bool:
    return bool(_SURELY_IN_A_WORD.search(text) or split_words(text))


def has_longer_word(text: str, most_bytes: int) -> bool:
    """Folding a whole book takes several copies of it, so one with spaces throughout is spared."""
    step = most_bytes // (2 * _MOST_FOLDED_BYTES)
    if all(" " in text[end - step : end] for end in range(step, len(text), step)):
        return False
    return PLAIN.splitter(False).longest_word(text) > most_bytes


def can_have_senses(word: str) -> bool:
    """Whether `word$1` reads back as a sense of this folded word, and not as a price."""
    tagged = str(Sense(word, 1))
    return word.isalpha() and PLAIN.split(tagged, senses=True) == [tagged]
