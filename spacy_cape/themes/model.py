"""Fitted themes: a linear rule from a text's vector to its themes, and what they are called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._util import archive
from .._util.arrays import check_below, check_numbers
from .._util.vectors import unit_rows
from ..encoders.remembered import Remembered
from ..text.vectors import TextVectors, fingerprint_of_all
from ..text.words import split_words
from .results import Theme

KIND = "set of themes"
NO_THEME = -1
_BATCH = 4096


class Discriminant(NamedTuple):
    centre: np.ndarray  # the corpus's mean direction
    weights: np.ndarray  # a column for each theme
    biases: np.ndarray

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        from scipy.special import softmax

        # In double precision, so that how texts are batched does not decide a close call.
        points = centred(vectors.astype(np.float64), self.centre)
        return softmax(points @ self.weights + self.biases, axis=1)

    def apply(
        self, encode: Callable[[Sequence[str]], np.ndarray], texts: Sequence[str]
    ) -> np.ndarray:
        """Each text's probability of each theme, or zeros if it has no words."""
        out = np.zeros((len(texts), len(self.biases)), dtype=np.float32)
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            vectors = encode(batch)
            rows = worded(batch, vectors)
            out[start + rows] = self.probabilities(vectors[rows])
        return out


def joined(
    encoders: Sequence[TextVectors], scales: Sequence[float], texts: Sequence[str]
) -> np.ndarray:
    """Each encoder's directions side by side, each at its scale. One alone needs no scaling."""
    if len(encoders) == 1:
        return encoders[0].encode(texts)
    parts = zip(encoders, scales, strict=True)
    return np.hstack([scale * unit_rows(encoder.encode(texts)) for encoder, scale in parts])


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
class ThemeFit:
    encoders: Sequence[TextVectors]
    scales: Sequence[float]
    rule: Discriminant
    themes: tuple[Theme, ...]
    assignments: np.ndarray

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return joined(self.encoders, self.scales, texts)

    def remembering(self, texts: Sequence[str]) -> "ThemeFit":
        return replace(self, encoders=[Remembered.of(encoder, texts) for encoder in self.encoders])

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return self.rule.apply(self.encode, texts)

    def named(self, texts: Sequence[str]) -> list[tuple[str | None, float | None]]:
        """Each text's theme and confidence, as a table's cells."""
        probabilities = self.probabilities(texts)
        found = zip(likeliest(probabilities), probabilities.max(axis=1).tolist(), strict=True)
        return [
            (None, None) if theme == NO_THEME else (self.themes[theme].name, round(confidence, 3))
            for theme, confidence in found
        ]

    def to_archive(self) -> archive.Archive:
        meta = {
            "vectors": fingerprint_of_all(self.encoders),
            "scales": list(self.scales),
            "themes": [t._asdict() for t in self.themes],
        }
        return archive.Archive(KIND, meta, {**self.rule._asdict(), "assignments": self.assignments})

    @classmethod
    def load(cls, source: archive.Source, encoders: Sequence[TextVectors]) -> "ThemeFit":
        def build(saved: archive.Archive) -> ThemeFit:
            if saved.meta["vectors"] != fingerprint_of_all(encoders):
                raise ValueError("it was fitted over other vectors than those beside it")
            themes = tuple(
                Theme(theme["name"], tuple(theme["keywords"]), theme["size"], (*theme["examples"],))
                for theme in saved.meta["themes"]
            )
            rule = Discriminant(*(saved.arrays[name] for name in Discriminant._fields))
            dim, scales = sum(encoder.dim for encoder in encoders), saved.meta.get("scales", [1.0])
            check_numbers("scales", np.array(scales), len(encoders))
            check_numbers("centre", rule.centre, dim)
            check_numbers("weights", rule.weights, dim, len(themes))
            check_numbers("biases", rule.biases, len(themes))
            check_below("assignments", saved.arrays["assignments"] - NO_THEME, len(themes) + 1)
            return cls(encoders, scales, rule, themes, saved.arrays["assignments"])

        return archive.load(source, KIND, build)
