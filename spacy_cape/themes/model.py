"""Fitted themes: a linear rule from a text's vector to its themes, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._util import archive
from .._util.arrays import check_below, check_numbers
from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from ..text.words import split_words
from .results import Theme

KIND = "set of themes"
NO_THEME = -1
_BATCH = 4096


class Rule(NamedTuple):
    centre: np.ndarray  # the corpus's mean direction
    weights: np.ndarray  # a column for each theme
    biases: np.ndarray

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        from scipy.special import softmax

        # In double precision, so that how texts are batched does not decide a close call.
        points = centred(vectors.astype(np.float64), self.centre)
        return softmax(points @ self.weights + self.biases, axis=1)

    def apply(self, model: TextVectors, texts: Sequence[str]) -> np.ndarray:
        """Each text's probability of each theme, or zeros if it has no words."""
        out = np.zeros((len(texts), len(self.biases)), dtype=np.float32)
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            vectors = model.encode(batch)
            rows = worded(batch, vectors)
            out[start + rows] = self.probabilities(vectors[rows])
        return out


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """How each text's direction differs from the corpus's, at unit length."""
    return unit_rows(unit_rows(vectors) - centre)


def worded(texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
    """The rows of the texts with words. Some models give zeros for words that they do not know."""
    found = zip(texts, np.count_nonzero(vectors, axis=1), strict=True)
    return np.flatnonzero([bool(nonzero or split_words(text)) for text, nonzero in found])


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    themes = probabilities.argmax(axis=1)
    return np.where(probabilities.any(axis=1), themes, NO_THEME).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Fit:
    model: TextVectors
    rule: Rule
    themes: tuple[Theme, ...]
    assignments: np.ndarray

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return self.rule.apply(self.model, texts)

    def named(self, texts: Sequence[str]) -> list[tuple[str | None, float | None]]:
        """Each text's theme and confidence, as a table's cells."""
        probabilities = self.probabilities(texts)
        found = zip(likeliest(probabilities), probabilities.max(axis=1).tolist(), strict=True)
        return [
            (None, None) if theme == NO_THEME else (self.themes[theme].name, round(confidence, 3))
            for theme, confidence in found
        ]

    def to_archive(self) -> archive.Archive:
        meta = {"vectors": self.model.fingerprint, "themes": [t._asdict() for t in self.themes]}
        return archive.Archive(KIND, meta, {**self.rule._asdict(), "assignments": self.assignments})

    @classmethod
    def load(cls, source: archive.Source, model: TextVectors) -> "Fit":
        def build(saved: archive.Archive) -> Fit:
            if saved.meta["vectors"] != model.fingerprint:
                raise ValueError("it was fitted over other vectors than those beside it")
            themes = tuple(
                Theme(theme["name"], tuple(theme["keywords"]), theme["size"], (*theme["examples"],))
                for theme in saved.meta["themes"]
            )
            rule = Rule(*(saved.arrays[name] for name in Rule._fields))
            check_numbers("centre", rule.centre, model.dim)
            check_numbers("weights", rule.weights, model.dim, len(themes))
            check_numbers("biases", rule.biases, len(themes))
            check_below("assignments", saved.arrays["assignments"] - NO_THEME, len(themes) + 1)
            return cls(model, rule, themes, saved.arrays["assignments"])

        return archive.load(source, KIND, build)
