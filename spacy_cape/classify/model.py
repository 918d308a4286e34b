"""A fitted classifier: one linear function of a text's dense and sparse features."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from .._util.arrays import check_below, check_numbers
from .._util.workers import shards
from ..corpus.analysed import Analysed
from ..corpus.tokens import Tokens
from ..errors import check_between
from ..text.vectors import TextVectors
from ..text.vocabulary import Vocabulary
from .code_book import SIGNS, DescribedCodes
from .examples import Examples, Scope
from .kernel import Landmarks, directions
from .mixing import log_probabilities
from .ngrams import Hashing, Ngrams, find_ngrams, side_by_side
from .results import Report
from .shares import ShareEstimator

_SHARD_CHARS, _LEAST_CHARS = 500_000, 100


@dataclass(frozen=True, eq=False)
class View:
    """The part of the scores that comes from one encoder."""

    encoder: TextVectors
    centre: np.ndarray
    landmarks: Landmarks
    weights: np.ndarray  # (landmarks, labels)

    def points(self, texts: Analysed) -> np.ndarray:
        return directions(texts.vectors(self.encoder), self.centre)


@dataclass(frozen=True, eq=False)
class ClassifierFit:
    labels: tuple[Any, ...]
    views: tuple[View, ...]
    hashing: Hashing
    ngrams: tuple[Ngrams, ...]
    sparse_weights: np.ndarray  # (n-grams, labels)
    bias: np.ndarray
    evening_out: float
    shares: np.ndarray  # of each label among the examples
    accuracy: float | None
    offsets: np.ndarray  # added to the log probabilities
    tone_slopes: np.ndarray  # each label's score gains this times the text's tone
    unread_temperature: float = 1.0
    threshold: float | None = None  # the probability that a label needs, if a text may have several
    at_least_one: bool = False
    code_book: DescribedCodes | None = None
    # Cross-validation adds these:
    examples: Examples | None = None
    scope: Scope | None = None
    estimator: ShareEstimator | None = None
    report: Report | None = None

    def __post_init__(self) -> None:
        labels = len(self.labels)
        for view in self.views:
            check_numbers("centre", view.centre, view.encoder.dim)
            check_numbers("landmarks", view.landmarks.points, -1, view.encoder.dim)
            check_numbers("weights", view.weights, len(view.landmarks.points), labels)
            check_between("sharpness", view.landmarks.sharpness, 0, 100)
        check_numbers("weights", self.sparse_weights, sum(len(n.keys) for n in self.ngrams), labels)
        check_numbers("biases", self.bias, labels)
        check_numbers("shares", self.shares, labels)
        for values in (self.offsets, self.tone_slopes, *(self.estimator or ())):
            check_numbers("entries for each label", values, labels)
        if book := self.code_book:
            check_numbers("descriptions", book.descriptions, labels, dim := self.encoders[0].dim)
            check_numbers("words", book.words, int(book.offsets[-1]), dim)
            check_numbers("centre", book.centre, dim)
            check_below("words", book.offsets[:-1], len(book.words))
            for values in (book.usual, book.weights):
                check_numbers("code book's weights", values, SIGNS, len(book.offsets) - 1)
        if self.scope:
            check_numbers("scope", self.scope.weights, 2 + len(self.views))
        if self.examples and any(len(self.examples) > len(v.weights) for v in self.views):
            raise ValueError("it has more examples than landmarks")
        check_between("evening_out", self.evening_out, 0, 1)

    @property
    def encoders(self) -> list[TextVectors]:
        return [view.encoder for view in self.views]

    @property
    def multi_label(self) -> bool:
        return self.threshold is not None

    def probabilities(self, texts: Analysed) -> tuple[np.ndarray, np.ndarray]:
        """Also says which texts gave nothing to go by. Those get the labels' shares, or none."""
        found, blank = np.empty((len(texts), len(self.labels))), np.empty(len(texts), dtype=bool)
        for rows in self._shards(texts):
            scores, blank[rows], read = self._scores(texts.take(rows))
            if self.multi_label:
                found[rows] = expit(scores) * np.where(read, 1, self.unread_temperature)[:, None]
            else:
                logs = log_probabilities(scores.astype(np.float64), self.evening_out) + self.offsets
                found[rows] = softmax(logs * np.where(read, 1, self.unread_temperature)[:, None], 1)
        found[blank] = 0 if self.multi_label else self.shares
        return found, blank

    def decided(self, probabilities: np.ndarray) -> np.ndarray:
        """For each text and label, whether it has that."""
        best = np.arange(len(self.labels)) == probabilities.argmax(axis=1)[:, None]
        if self.threshold is None:
            return best
        return (probabilities >= self.threshold) | (best & (probabilities > 0) & self.at_least_one)

    def named(self, decided: np.ndarray) -> list[Any]:
        """Each text's label, or its list of them."""
        if self.multi_label:
            return [list(compress(self.labels, row)) for row in decided.tolist()]
        return [self.labels[column] for column in decided.argmax(axis=1).tolist()]

    def confidences(self, probabilities: np.ndarray) -> np.ndarray:
        """How likely each text's decision is to be right, in all its labels."""
        if not self.multi_label:
            return probabilities.max(axis=1)
        return np.where(self.decided(probabilities), probabilities, 1 - probabilities).prod(axis=1)

    def cosines(self, texts: Analysed) -> list[np.ndarray]:
        """With each example: by n-grams, and then by each encoder."""
        assert self.examples
        kept = [(view, view.landmarks.points[: len(self.examples)]) for view in self.views]
        return [self.examples.cosines(texts), *(view.points(texts) @ own.T for view, own in kept)]

    def signs(
        self, texts: Analysed, probabilities: np.ndarray, own: np.ndarray | None = None
    ) -> np.ndarray:
        """What `Scope` goes by. `own` marks the example that a text itself is."""
        signs = np.empty((len(texts), 2 + len(self.views)))
        signs[:, 0] = probabilities.max(axis=1)
        for rows in self._shards(texts):
            hidden = False if own is None else own[rows]
            cosines = self.cosines(texts.take(rows))
            signs[rows, 1:] = np.where(hidden, 0, cosines).max(axis=2).T
        return signs

    def _shards(self, texts: Analysed) -> Iterator[np.ndarray]:
        sizes = [len(text) + _LEAST_CHARS for text in texts]
        return map(np.array, shards(range(len(texts)), sizes.__getitem__, _SHARD_CHARS))

    def _scores(self, texts: Analysed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """And whether each text is blank, and whether it has a word that means something here."""
        found = find_ngrams(texts, [ngrams.kind for ngrams in self.ngrams], self.hashing)
        sparse = side_by_side(self.ngrams, found)
        scores, blank = sparse @ self.sparse_weights, sparse.getnnz(axis=1) == 0
        for view in self.views:
            points = view.points(texts)
            scores += view.landmarks.scores(points, view.weights)
            blank &= ~points.any(axis=1)
        if self.tone_slopes.any():
            scores += texts.tones(self.encoders[0])[:, None] * self.tone_slopes
        if self.code_book:
            scores += self.code_book.scores(texts, self.encoders[0])
        read = sparse[:, : len(self.ngrams[0].keys)].getnnz(axis=1) > 0
        if not read.all() and (known := getattr(self.views[0].encoder, "vocabulary", None)):
            read[~read] = _have_known_words(texts.take(np.flatnonzero(~read)).tokens, known)
        return scores + self.bias, blank, read


def _have_known_words(tokens: Tokens, known: Vocabulary) -> np.ndarray:
    """Numbers and a letter or two are in any vocabulary, and in any noise."""
    words = tokens.vocabulary.words
    counted = [len(word.encode()) > 2 and not word.isdigit() for word in words]
    return tokens.bags.sums(np.array(counted, bool) & (known.rows_of(words) >= 0)) > 0
