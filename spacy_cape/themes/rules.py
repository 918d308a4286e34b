"""How a text is scored: one linear rule, and the edits that were made to it since.

There is a score for each leaf, which is a sub-theme or a theme that has none.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the rules read of some texts."""

    vectors: np.ndarray
    tones: np.ndarray

    def __len__(self) -> int:
        return len(self.tones)

    def __getitem__(self, rows: np.ndarray | slice) -> "Inputs":
        return Inputs(self.vectors[rows], self.tones[rows])

    @cached_property
    def units(self) -> np.ndarray:
        # In double precision, so that how texts are batched does not decide a close call.
        return unit_rows(self.vectors.astype(np.float64))

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.einsum("td,td->t", self.units, self.units)

    def centred_products(self, centre: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`centred(vectors, centre) @ columns`, without a copy of the vectors for each centre."""
        centre = centre.astype(np.float64)
        products = self.units @ np.c_[centre, columns]
        lengths = np.sqrt((self._squares - 2 * products[:, 0] + centre @ centre).clip(1e-12))
        return (products[:, 1:] - centre @ columns) / lengths[:, None]


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """How each text's direction differs from the corpus's, at unit length."""
    return unit_rows(unit_rows(vectors) - centre)


class Discriminant(NamedTuple):
    centre: np.ndarray  # the corpus's mean direction
    weights: np.ndarray  # a column for each theme
    biases: np.ndarray
    tone_slopes: np.ndarray

    def scores(self, texts: Inputs) -> np.ndarray:
        by_tone = texts.tones[:, None] * self.tone_slopes
        return texts.centred_products(self.centre, self.weights) + self.biases + by_tone

    def taken(self, themes: np.ndarray) -> "Discriminant":
        return Discriminant(self.centre, *(part[..., themes] for part in self[1:]))


class Regrouping(NamedTuple):
    """A merged leaf scores as its best part, so no other loses a text to it."""

    numbers: np.ndarray  # each leaf's new number

    def applied(self, scores: np.ndarray, _: Inputs) -> np.ndarray:
        order = np.argsort(self.numbers, kind="stable")
        firsts = np.unique(self.numbers[order], return_index=True)[1]
        return np.maximum.reduceat(scores[:, order], firsts, axis=1)


class Division(NamedTuple):
    """The best part scores as the leaf did, and the parts follow the other leaves."""

    leaf: int
    rule: Discriminant

    def applied(self, scores: np.ndarray, texts: Inputs) -> np.ndarray:
        parts = self.rule.scores(texts)
        parts += scores[:, [self.leaf]] - parts.max(axis=1, keepdims=True)
        return np.hstack([np.delete(scores, self.leaf, axis=1), parts])


class Addition(NamedTuple):
    """New leaves follow the others, and take the texts for which their rule is above 0."""

    rule: Discriminant

    def applied(self, scores: np.ndarray, texts: Inputs) -> np.ndarray:
        return np.hstack([scores, scores.max(axis=1, keepdims=True) + self.rule.scores(texts)])


Edit = Regrouping | Division | Addition
