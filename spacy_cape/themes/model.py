"""Fitted themes: a rule from a text's vector to its themes, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..corpus.cleaning import Cleaner
from ..corpus.languages import CorpusLanguages
from ..corpus.sealing import digest
from ..encoders.joined import Joined
from ..errors import CapeError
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
    likeness: Likeness | None = None
    repeated: Sequence[str] = ()  # Digests of texts so common that none is a stray.
    private: frozenset[str] = frozenset()  # keywords that are saved only with the texts
    sets_apart: bool = False  # texts in a language that the model lacks

    def read(self, texts: Sequence[str]) -> Analysed:
        return Analysed.of(texts, self.cleaner)

    def probabilities(self, corpus: Analysed) -> np.ndarray:
        """Each text's probability of each theme, or zeros if it has no words that can be read."""
        from scipy.special import softmax

        out = np.zeros((len(corpus), len(self.themes)), dtype=np.float32)
        for rows, batch in corpus.batches(_BATCH):
            out[rows] = softmax(self.scores(self.vectors.of(batch)), axis=1)
        return out * self.placeable(corpus)[:, None]

    def placeable(self, corpus: Analysed) -> np.ndarray:
        if not self.sets_apart:
            return corpus.has_words
        return corpus.has_words & ~CorpusLanguages.of(corpus, self.vectors.encoders[0]).lacking

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        scores = self.rule.scores(vectors)
        for edit in self.edits:
            scores = edit.applied(scores, vectors)
        return scores

    def strays(self, corpus: Analysed) -> np.ndarray:
        """Whether each text has words, and is like no theme."""
        if self.likeness is None:
            raise CapeError(
                "These themes have nothing to tell strays by. Fit them again to use other."
            )
        found, common = np.zeros(len(corpus), dtype=bool), set(self.repeated)
        for rows, batch in corpus.batches(_BATCH):
            found[rows] = self.likeness.of(unit_rows(self.vectors.of(batch))) < self.likeness.least
        for row in np.flatnonzero(found).tolist():
            found[row] = digest([corpus[row]]) not in common
        return found & corpus.has_words

    def placed(self, corpus: Analysed, apart: bool = False) -> list[Placed]:
        """With `apart`, a text that is like no theme gets STRAY."""
        probabilities = self.probabilities(corpus)
        themes = likeliest(probabilities)
        if apart:
            themes[self.strays(corpus)] = STRAY
        return list(map(Placed, themes.tolist(), probabilities.max(axis=1).tolist()))
