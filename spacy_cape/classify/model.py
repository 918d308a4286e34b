"""A fitted classifier: one linear function of a text's dense and sparse features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_numbers
from .._util.workers import shards
from ..errors import CapeError, check_between
from ..text.vectors import TextVectors, fingerprint_of_all
from .kernel import Landmarks, directions
from .mixing import log_probabilities
from .ngrams import Hashing, Ngrams, find_ngrams, side_by_side

KIND = "classifier"
_SHARD_CHARS, _LEAST_CHARS = 500_000, 100
_ARRAYS = ("sparse_weights", "bias", "shares")
_VIEW_PREFIXES = ("", "encoder_")
# What format 2 left to the code.
_FORMAT_2: dict[str, Any] = {
    "sharpness": 2.0,
    "evening_out": 0.75,
    "ngram_weights": {"words": 0.8, "pairs": 0.5, "characters": 0.8},
    "hashing": {"word_rule": 2, "buckets": 1 << 30, "runs": [3, 4, 5], "pair_factor": 1_000_003},
}


@dataclass(frozen=True, eq=False)
class View:
    """The part of the scores that comes from one encoder."""

    encoder: TextVectors
    centre: np.ndarray
    landmarks: Landmarks
    weights: np.ndarray  # (landmarks, labels)

    def points(self, texts: Sequence[str]) -> np.ndarray:
        return directions(self.encoder.encode(texts), self.centre)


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
        check_between("evening_out", self.evening_out, 0, 1)
        for ngrams in self.ngrams:
            check_numbers("idf", ngrams.idf, *ngrams.keys.shape)

    @property
    def encoders(self) -> list[TextVectors]:
        return [view.encoder for view in self.views]

    def probabilities(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Also says which texts gave nothing to go by. Those get the labels' shares."""
        found, blank = np.empty((len(texts), len(self.labels))), np.empty(len(texts), dtype=bool)
        for rows in shards(range(len(texts)), lambda n: len(texts[n]) + _LEAST_CHARS, _SHARD_CHARS):
            scores, blank[rows] = self._scores([texts[row] for row in rows])
            found[rows] = np.exp(log_probabilities(scores.astype(np.float64), self.evening_out))
        found[blank] = self.shares
        return found, blank

    def _scores(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        found = find_ngrams(texts, [ngrams.kind for ngrams in self.ngrams], self.hashing)
        sparse = side_by_side(self.ngrams, found)
        scores, blank = sparse @ self.sparse_weights, sparse.getnnz(axis=1) == 0
        for view in self.views:
            points = view.points(texts)
            scores += view.landmarks.scores(points, view.weights)
            blank &= ~points.any(axis=1)
        return scores + self.bias, blank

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
            "vectors": fingerprint_of_all(self.encoders),
            "sharpness": self.views[0].landmarks.sharpness,
            "evening_out": self.evening_out,
            "ngram_weights": {ngrams.kind: ngrams.weight for ngrams in self.ngrams},
            "hashing": self.hashing._asdict(),
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        for ngrams in self.ngrams:
            arrays |= {f"{ngrams.kind}_keys": ngrams.keys, f"{ngrams.kind}_idf": ngrams.idf}
        for prefix, view in zip(_VIEW_PREFIXES, self.views, strict=False):
            arrays[f"{prefix}centre"] = view.centre
            arrays[f"{prefix}landmarks"] = view.landmarks.points
            arrays[f"{prefix}dense_weights"] = view.weights
        return archive.Archive(KIND, meta, arrays)

    @classmethod
    def load(cls, source: archive.Source, encoders: Sequence[TextVectors]) -> "ClassifierFit":
        def build(saved: archive.Archive) -> ClassifierFit:
            meta, arrays = _FORMAT_2 | saved.meta, saved.arrays
            if meta["vectors"] != fingerprint_of_all(encoders):
                raise ValueError("it was fitted over other vectors than those beside it")
            views = (
                View(
                    encoder,
                    arrays[f"{prefix}centre"],
                    Landmarks(arrays[f"{prefix}landmarks"], meta["sharpness"]),
                    arrays[f"{prefix}dense_weights"],
                )
                for prefix, encoder in zip(_VIEW_PREFIXES, encoders, strict=False)
            )
            ngrams = (
                Ngrams(k, arrays[f"{k}_keys"], arrays[f"{k}_idf"], meta["ngram_weights"][k])
                for k in meta["ngrams"]
            )
            return cls(
                tuple(meta["labels"]),
                tuple(views),
                Hashing(**meta["hashing"]),
                tuple(ngrams),
                evening_out=meta["evening_out"],
                accuracy=meta["accuracy"],
                **{name: arrays[name] for name in _ARRAYS},
            )

        return archive.load(source, KIND, build)
