"""Fitted themes: a rule from a text's vector to its themes, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..corpus.cleaning import Cleaner
from ..corpus.languages import CorpusLanguages
from ..corpus.sealing import digest
from ..encoders.joined import Joined
from ..errors import CapeError
from ..text.vectors import TextVectors
from .results import Theme
from .rules import Discriminant, Edit, Inputs, Regrouping, edited_scores

NO_THEME, STRAY = -1, -2
_BATCH = 4096
_NEAREST, _SAME = 3, 0.999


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


class Unlearnt(NamedTuple):
    """The model as it was before it was adapted."""

    undo: dict[str, np.ndarray]  # which gets it back, in its first dimensions
    model: TextVectors

    def points(self, vectors: Joined, texts: Analysed) -> np.ndarray:
        first = self.model.encode(list(texts))[:, : self.undo["words_codes"].shape[1]]
        parts = map(unit_rows, [first, *map(texts.vectors, vectors.encoders[1:])])
        return unit_rows(np.hstack([s * own for s, own in zip(vectors.scales, parts, strict=True)]))


class Unadapted(NamedTuple):
    """The texts of a `Likeness` again, under the model as it was before it learnt from them."""

    undo: dict[str, np.ndarray]
    points: np.ndarray


@dataclass(frozen=True, eq=False)
class LazilyUnadapted:
    """Only saving and extending need the points."""

    start: Unlearnt
    vectors: Joined
    texts: Analysed

    @property
    def undo(self) -> dict[str, np.ndarray]:
        return self.start.undo

    @cached_property
    def points(self) -> np.ndarray:
        return self.start.points(self.vectors, self.texts).astype(np.float16)


class Placed(NamedTuple):
    """Some texts' themes, as a table or a page needs them."""

    themes: np.ndarray
    leaves: np.ndarray  # Both are NO_THEME or STRAY for a text that has none.
    confidences: np.ndarray
    tones: np.ndarray


def leaves_of(theme: Theme) -> tuple[Theme, ...]:
    return theme.subthemes or (theme,)


@dataclass(frozen=True, eq=False)
class ThemeFit:
    cleaner: Cleaner
    vectors: Joined
    rule: Discriminant
    edits: tuple[Edit, ...]
    themes: tuple[Theme, ...]
    assignments: np.ndarray
    likeness: Likeness | None = None
    repeated: Sequence[str] = ()  # Digests of texts so common that none is a stray.
    private: frozenset[str] = frozenset()  # keywords that are saved only with the texts
    sets_apart: bool = False  # texts in a language that the model lacks
    opinions: bool = False  # whether the corpus both praises and complains
    unadapted: Unadapted | LazilyUnadapted | None = None

    def read(self, texts: Sequence[str]) -> Analysed:
        return Analysed.of(texts, self.cleaner)

    @cached_property
    def parents(self) -> np.ndarray:
        """Each leaf's theme. The leaves are in the themes' order."""
        counts = [len(leaves_of(theme)) for theme in self.themes]
        return np.arange(len(counts), dtype=np.int32).repeat(counts)

    @property
    def has_tone(self) -> bool:
        return bool(getattr(self.vectors.encoders[0], "has_tone", False))

    def inputs(self, corpus: Analysed) -> Inputs:
        return Inputs(self.vectors.of(corpus), corpus.tones(self.vectors.encoders[0]))

    def probabilities(self, corpus: Analysed) -> np.ndarray:
        """Each text's probability of each theme, or zeros if it has no words that can be read."""
        out = np.zeros((len(corpus), len(self.themes)), dtype=np.float32)
        for rows, batch in corpus.batches(_BATCH):
            out[rows] = self._judged(self.inputs(batch))[1]
        return out * self.placeable(corpus)[:, None]

    def placeable(self, corpus: Analysed) -> np.ndarray:
        if not self.sets_apart:
            return corpus.has_words
        return corpus.has_words & ~CorpusLanguages.of(corpus, self.vectors.encoders[0]).lacking

    def scores(self, texts: Inputs) -> np.ndarray:
        """Of each leaf."""
        return edited_scores(texts, self.rule, self.edits)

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

    def placed(self, corpus: Analysed, apart: bool = False) -> Placed:
        """With `apart`, a text that is like no theme gets STRAY."""
        if (known := corpus.results.get((Placed, apart))) and known[0] is self:
            return known[1]
        leaves, (confidences, tones) = np.empty(len(corpus), "i4"), np.empty((2, len(corpus)), "f4")
        for rows, batch in corpus.batches(_BATCH):
            leaves[rows], probabilities = self._judged(inputs := self.inputs(batch))
            confidences[rows], tones[rows] = probabilities.max(axis=1), inputs.tones
        if apart:
            leaves[self.strays(corpus)] = STRAY
        leaves[~self.placeable(corpus)] = NO_THEME
        return self.noted(corpus, leaves, confidences, tones, apart=apart)

    def noted(self, corpus: Analysed, leaves: np.ndarray, *rest: np.ndarray, apart: bool) -> Placed:
        """The table and the page both need it."""
        themes = np.append(self.parents, np.array([STRAY, NO_THEME], "i4"))[leaves]
        corpus.results[Placed, apart] = self, (placed := Placed(themes, leaves, *rest))
        return placed

    def _judged(self, texts: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Each one's best leaf, and its probability of each theme."""
        from scipy.special import softmax

        scores = self.scores(texts)
        return scores.argmax(axis=1), softmax(Regrouping(self.parents).applied(scores), 1)
