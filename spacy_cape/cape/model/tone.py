"""Tone: a weight for each word and pair, and another for when it is negated.

A text's weights are summed with their `Grammar`'s emphasis. A foreign word's is the mean of those
that it is made of.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._kernels.reading import NEW_SENTENCE
from ..._util.arrays import check_array
from .lookup import Lookup

PLAIN, NEGATOR, CONTRAST = range(3)  # roles, as of "good", "not" and "but"


class Grammar(NamedTuple):
    reach: float  # A negator acts on so many words after it, within its clause.
    conceded: float  # the emphasis of a sentence's words before its last contrast,
    stressed: float  # and of those after it
    prior_words: float  # A text's sum is divided by the root of its length with so many more.
    faint: float  # Smaller sums than this shrink towards 0, since they are mostly chance.

    def cues(self, roles: np.ndarray, found: Lookup) -> tuple[np.ndarray, np.ndarray]:
        """Whether each word is negated, and how much it counts in its text."""
        at = np.arange(len(roles))

        def last(marked: np.ndarray) -> np.ndarray:
            return np.maximum.accumulate(np.where(marked, at, -1))

        negator = np.append(-1, last(roles == NEGATOR))[:-1]
        clause = last((found.pauses > 0) | (roles == CONTRAST))
        negated = (negator >= clause) & (at - negator <= self.reach)
        sentences = np.cumsum(found.pauses == NEW_SENTENCE)
        turns = np.full(len(at) + 1, -1)
        np.maximum.at(turns, sentences[roles == CONTRAST], at[roles == CONTRAST])
        turn = turns[sentences]
        emphasis = np.where(turn < 0, 1, np.where(at < turn, self.conceded, self.stressed))
        lengths = found.words.lengths
        return negated, emphasis / np.sqrt(lengths + self.prior_words).repeat(lengths)


@dataclass(frozen=True, eq=False)
class Tone:
    """The words are a table's first ones. Both kinds end in an entry for what is not listed."""

    words: np.ndarray  # a weight when plain, and one when negated
    pairs: np.ndarray
    word_roles: np.ndarray
    pair_roles: np.ndarray
    grammar: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Tone | None":
        if "tone_words" not in arrays:
            return None
        return cls(*(arrays[f"tone_{field.name}"] for field in fields(cls)))

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {f"tone_{field.name}": getattr(self, field.name) for field in fields(self)}

    def check(self, pairs: int) -> None:
        check_array("tones", self.words, np.float16, max(len(self.words), 1), 2)
        check_array("tones", self.pairs, np.float16, pairs + 1, 2)
        check_array("roles", self.word_roles, np.uint8, len(self.words))
        check_array("roles", self.pair_roles, np.uint8, pairs + 1)
        check_array("constants of tone", self.grammar, np.float64, len(Grammar._fields))

    @cached_property
    def for_kernel(self) -> tuple[np.ndarray, ...]:
        weights = self.words.astype(np.float32), self.pairs.astype(np.float32)
        return *weights, self.word_roles, self.pair_roles, self.grammar
