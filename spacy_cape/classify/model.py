"""A fitted classifier: one linear function of a text's dense and sparse features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_numbers
from .._util.workers import shards
from ..errors import CapeError
from ..text.vectors import TextVectors
from .kernel import Landmarks, directions
from .mixing import log_probabilities
from .ngrams import Ngrams, find_ngrams, side_by_side

KIND = "classifier"
_SHARD_CHARS, _LEAST_CHARS = 500_000, 100
_ARRAYS = ("centre", "dense_weights", "sparse_weights", "bias", "shares")


@dataclass(frozen=True, eq=False)
class Fit:
    vectors: TextVectors
    labels: tuple[Any, ...]
    centre: np.ndarray
    landmarks: Landmarks
    ngrams: tuple[Ngrams, ...]
    dense_weights: np.ndarray  # (landmarks, labels)
    sparse_weights: np.ndarray  # (n-grams, labels)
    bias: np.ndarray
    shares: np.ndarray  # of each label among the examples
    accuracy: float | None

    def __post_init__(self) -> None:
        labels, dim = len(self.labels), self.vectors.dim
        check_numbers("centre", self.centre, dim)
        check_numbers("landmarks", self.landmarks.points, -1, dim)
        check_numbers("weights", self.dense_weights, len(self.landmarks.points), labels)
        check_numbers("weights", self.sparse_weights, sum(len(n.keys) for n in self.ngrams), labels)
        check_numbers("biases", self.bias, labels)
        check_numbers("shares", self.shares, labels)
        for ngrams in self.ngrams:
            check_numbers("idf", ngrams.idf, *ngrams.keys.shape)

    def probabilities(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Also says which texts gave nothing to go by. Those get the labels' shares."""
        found, blank = np.empty((len(texts), len(self.labels))), np.empty(len(texts), dtype=bool)
        for rows in shards(range(len(texts)), lambda n: len(texts[n]) + _LEAST_CHARS, _SHARD_CHARS):
            scores, blank[rows] = self._scores([texts[row] for row in rows])
            found[rows] = np.exp(log_probabilities(scores.astype(np.float64)))
        found[blank] = self.shares
        return found, blank

    def _scores(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        points = directions(self.vectors.encode(texts), self.centre)
        sparse = side_by_side(self.ngrams, find_ngrams(texts, [n.kind for n in self.ngrams]))
        scores = self.landmarks.scores(points, self.dense_weights) + sparse @ self.sparse_weights
        return scores + self.bias, ~points.any(axis=1) & (sparse.getnnz(axis=1) == 0)

    def to_archive(self) -> archive.Archive:
        for label in self.labels:
            if not isinstance(label, str | int | float):
                raise CapeError(
                    f"The label {label!r} is a {type(label).__name__}, which cannot be saved. Fit "
                    "with strings, numbers or booleans as labels."
                )
        meta = {
            "labels": list(self.labels),
            "ngrams": [ngrams.kind for ngrams in self.ngrams],
            "accuracy": self.accuracy,
            "vectors": self.vectors.fingerprint,
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        for ngrams in self.ngrams:
            arrays |= {f"{ngrams.kind}_keys": ngrams.keys, f"{ngrams.kind}_idf": ngrams.idf}
        return archive.Archive(KIND, meta, {**arrays, "landmarks": self.landmarks.points})

    @classmethod
    def load(cls, source: archive.Source, vectors: TextVectors) -> "Fit":
        def build(saved: archive.Archive) -> Fit:
            meta, arrays = saved.meta, saved.arrays
            if meta["vectors"] != vectors.fingerprint:
                raise ValueError("it was fitted over other vectors than those beside it")
            return cls(
                vectors,
                tuple(meta["labels"]),
                landmarks=Landmarks(arrays["landmarks"]),
                ngrams=tuple(
                    Ngrams(kind, arrays[f"{kind}_keys"], arrays[f"{kind}_idf"])
                    for kind in meta["ngrams"]
                ),
                accuracy=meta["accuracy"],
                **{name: arrays[name] for name in _ARRAYS},
            )

        return archive.load(source, KIND, build)
