"""How a text is scored: one linear rule, and the edits that were made to it since.

There is a score for each leaf, which is a sub-theme or a theme that has none.
"""

from collections.abc import Sequence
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

    def scores(self, rules: Sequence["Discriminant"]) -> list[np.ndarray]:
        """Each rule's, from one product, and without a copy of the vectors for each centre."""
        stacks = [np.vstack([rule.centre, rule.weights.T], dtype=np.float64) for rule in rules]
        every = np.vstack(stacks) @ self.units.T
        parts, found = np.split(every, np.cumsum(list(map(len, stacks)))[:-1]), []
        for rule, stack, products in zip(rules, stacks, parts, strict=True):
            offsets = stack @ stack[0]
            lengths = np.sqrt((self._squares - 2 * products[0] + offsets[0]).clip(1e-12))
            scores = (products[1:] - offsets[1:, None]) / lengths + rule.biases[:, None]
            found.append((scores + rule.tone_slopes[:, None] * self.tones).T)
        return found


class Discriminant(NamedTuple):
    centre: np.ndarray  # the corpus's mean direction
    weights: np.ndarray  # a column for each theme
    biases: np.ndarray
    tone_slopes: np.ndarray

    def scores(self, texts: Inputs) -> np.ndarray:
        return texts.scores([self])[0]

    def taken(self, themes: np.ndarray) -> "Discriminant":
        return Discriminant(self.centre, *(part[..., themes] for part in self[1:]))


class Regrouping(NamedTuple):
    """A merged leaf scores as its best part, so no other loses a text to it."""

    numbers: np.ndarray  # each leaf's new number

    def applied(self, scores: np.ndarray) -> np.ndarray:
        merged = np.full((self.numbers.max() + 1, len(scores)), -np.inf)
        for number, own in zip(self.numbers.tolist(), scores.T, strict=True):
            np.maximum(merged[number], own, out=merged[number])
        return merged.T


class Division(NamedTuple):
    """The best part scores as the leaf did, and the parts follow the other leaves."""

    leaf: int
    rule: Discriminant

    def applied(self, scores: np.ndarray, parts: np.ndarray) -> np.ndarray:
        parts += scores[:, [self.leaf]] - parts.max(axis=1, keepdims=True)
        return np.hstack([np.delete(scores, self.leaf, axis=1), parts])


class Addition(NamedTuple):
    """New leaves follow the others, and take the texts for which their rule is above 0."""

    rule: Discriminant

    def applied(self, scores: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.hstack([scores, scores.max(axis=1, keepdims=True) + own])


Edit = Regrouping | Division | Addition


def edited_scores(texts: Inputs, rule: Discriminant, edits: Sequence[Edit]) -> np.ndarray:
    own = iter(texts.scores([rule, *(e.rule for e in edits if not isinstance(e, Regrouping))]))
    scores = next(own)
    for edit in edits:
        scores = (
            edit.applied(scores)
            if isinstance(edit, Regrouping)
            else edit.applied(scores, next(own))
        )
    return scores
