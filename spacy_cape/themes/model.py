"""Fitted themes: a rule from a text's vector to its themes, and what they are called."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..encoders.joined import Joined
from ..errors import CapeError
from ..text.cleaning import Cleaner
from ..text.words import split_words
from .results import Theme

NO_THEME, STRAY = -1, -2
_BATCH = 4096
_NEAREST, _SAME = 3, 0.999


class Discriminant(NamedTuple):
    centre: np.ndarray  # the corpus's mean direction
    weights: np.ndarray  # a column for each theme
    biases: np.ndarray

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        # In double precision, so that how texts are batched does not decide a close call.
        return centred(vectors.astype(np.float64), self.centre) @ self.weights + self.biases


class Regrouping(NamedTuple):
    """An edit. A merged theme scores as its best part, so no other theme loses a text to it."""

    numbers: np.ndarray  # each theme's new number

    def applied(self, scores: np.ndarray, _: np.ndarray) -> np.ndarray:
        out = np.full((self.numbers.max() + 1, len(scores)), -np.inf)
        np.maximum.at(out, self.numbers, scores.T)
        return out.T


class Division(NamedTuple):
    """An edit. The best part scores as the theme did, and the parts follow the other themes."""

    theme: int
    rule: Discriminant

    def applied(self, scores: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        parts = self.rule.scores(vectors)
        parts += scores[:, [self.theme]] - parts.max(axis=1, keepdims=True)
        return np.hstack([np.delete(scores, self.theme, axis=1), parts])


class Likeness(NamedTuple):
    """Some of the corpus's texts, and how near to them a text that belongs comes."""

    points: np.ndarray
    least: float

    def of(self, points: np.ndarray) -> np.ndarray:
        """The mean cosine of the nearest few, other than the text itself."""
        cosines = points @ self.points.T.astype(np.float32)
        cosines[cosines > _SAME] = 0
        count = min(_NEAREST, len(self.points))
        return np.partition(cosines, -count, axis=1)[:, -count:].mean(axis=1)


class Placed(NamedTuple):
    """A text's theme, as a table's cells need it."""

    theme: int
    confidence: float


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
    cleaner: Cleaner
    vectors: Joined
    rule: Discriminant
    edits: tuple[Regrouping | Division, ...]
    themes: tuple[Theme, ...]
    assignments: np.ndarray
    likeness: Likeness | None = None  # A file of format 2 has none.
    repeated: Sequence[str] = ()  # Texts so common that none is a stray, however unlike the rest.

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return self.vectors.encode(self.cleaner(texts))

    def remembering(self, texts: Sequence[str]) -> "ThemeFit":
        cleaner = self.cleaner.remembering(texts)
        return replace(self, cleaner=cleaner, vectors=self.vectors.remembering(cleaner(texts)))

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's probability of each theme, or zeros if it has no words."""
        from scipy.special import softmax

        out = np.zeros((len(texts), len(self.themes)), dtype=np.float32)
        for rows, vectors in self._batches(self.cleaner(texts)):
            out[rows] = softmax(self.scores(vectors), axis=1)
        return out

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        scores = self.rule.scores(vectors)
        for edit in self.edits:
            scores = edit.applied(scores, vectors)
        return scores

    def strays(self, texts: Sequence[str]) -> np.ndarray:
        """Whether each text has words, and is like no theme."""
        if self.likeness is None:
            raise CapeError(
                "These themes were saved by release 0.2, which kept nothing to tell strays by. "
                "Fit them again to use other."
            )
        found, cleaned = np.zeros(len(texts), dtype=bool), self.cleaner(texts)
        for rows, vectors in self._batches(cleaned):
            found[rows] = self.likeness.of(unit_rows(vectors)) < self.likeness.least
        common = set(self.repeated)
        return found & np.array([text not in common for text in cleaned], dtype=bool)

    def placed(self, texts: Sequence[str], apart: bool = False) -> list[Placed]:
        """With `apart`, a text that is like no theme gets STRAY."""
        fit = self.remembering(texts) if apart else self
        probabilities = fit.probabilities(texts)
        themes = likeliest(probabilities)
        if apart:
            themes[fit.strays(texts)] = STRAY
        return list(map(Placed, themes.tolist(), probabilities.max(axis=1).tolist()))

    def _batches(self, cleaned: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows and the vectors of the texts with words."""
        for start in range(0, len(cleaned), _BATCH):
            vectors = self.vectors.encode(batch := cleaned[start : start + _BATCH])
            rows = worded(batch, vectors)
            yield start + rows, vectors[rows]
