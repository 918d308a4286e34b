"""A fitted SCDV: it turns texts into sparse vectors of one block a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import scipy.sparse

from .._kernels.scoring import compose
from .._util import archive
from .._util.arrays import check_numbers
from .._util.settings import changed, settled
from .._util.vectors import unit_rows
from ..errors import CapeError
from ..text.vectors import Toned, WordVectors
from ..text.vocabulary import Bags
from .settings import ScdvSettings

KIND = "SCDV fit"
_ARRAYS = ("centre", "projection", "clusters", "shares", "idf")
# Saved only if changed, so that a fit from before they were settings keeps its fingerprint.
_UNSAID_DEFAULTS = {"clusters_a_word", "mixture_words", "rounds"}
WORD_BLOCK = 10_000
_BLOCK_ENTRIES = 1 << 22  # Texts are dense for a moment, about this many numbers at a time.


@dataclass(frozen=True, eq=False, repr=False)
class ScdvFit:
    vectors: WordVectors
    settings: ScdvSettings
    centre: np.ndarray
    projection: np.ndarray
    clusters: np.ndarray  # each word's likeliest clusters
    shares: np.ndarray  # and their probabilities
    idf: np.ndarray
    threshold: float
    senses: str | None = None  # the fingerprint of the senses that tag its input, if any

    def __post_init__(self) -> None:
        # The kernel reads these unchecked.
        if not (
            len(self.clusters) == len(self.idf) == len(self.vectors.vocabulary)
            and self.shares.shape == self.clusters.shape
            and self.clusters.dtype == np.uint16
            and self.clusters.max() < self.settings["clusters"]
            and self.projection.shape == (self.vectors.dim, self.settings["dim"])
        ):
            raise ValueError("its arrays do not fit together")
        check_numbers("centre", self.centre, self.vectors.dim)
        check_numbers("projection", self.projection, -1, -1)
        check_numbers("shares", self.shares, -1, -1)
        check_numbers("idf", self.idf, -1)

    def __reduce__(self) -> tuple:
        return ScdvFit.load, (self.to_archive().to_bytes(), self.vectors)

    def __deepcopy__(self, memo: dict) -> "ScdvFit":
        return self

    @property
    def width(self) -> int:
        shared = self.vectors.dim if self.settings["background"] else 0
        return self.settings["clusters"] * self.settings["dim"] + shared

    @cached_property
    def fingerprint(self) -> str:
        return self.to_archive().digest()[:16]

    @cached_property
    def word_vectors(self) -> np.ndarray:
        return adjusted(self.vectors, self.centre, self.projection)

    def transform(self, texts: Sequence[str]) -> scipy.sparse.csr_matrix:
        blocks = [scipy.sparse.csr_matrix(self.dense(block)) for block in self._blocks(texts)]
        return scipy.sparse.vstack(blocks, format="csr")

    def dense(self, texts: Sequence[str]) -> np.ndarray:
        vectors = self.compose(self.vectors.known_bags(texts))[0]
        vectors[np.abs(vectors) < self.threshold] = 0
        if not (share := np.float32(self.settings["background"])):
            return vectors
        vectors *= np.sqrt(1 - share**2)
        return np.hstack([vectors, share * unit_rows(self.vectors.encode(texts))])

    def topics(self, texts: Sequence[str]) -> np.ndarray:
        """The share of each text's weight in each cluster."""
        known_bags = self.vectors.known_bags
        weights = np.vstack([self.compose(known_bags(block))[1] for block in self._blocks(texts)])
        return weights / weights.sum(axis=1, keepdims=True).clip(1e-12)

    def compose(self, bags: Bags) -> tuple[np.ndarray, np.ndarray]:
        """Vectors at unit length before any threshold, and each cluster's weight."""
        settings = self.settings
        blocks = np.zeros(
            (len(bags.offsets) - 1, settings["clusters"], settings["dim"]), np.float32
        )
        weights = np.zeros(blocks.shape[:2], dtype=np.float32)
        compose(
            ids=bags.ids,
            offsets=bags.offsets,
            vectors=self.word_vectors,
            clusters=self.clusters,
            shares=self._weighted_shares,
            sublinear=bool(settings["sublinear"]),
            blocks=blocks,
            weights=weights,
        )
        if settings["averaging"]:
            blocks /= np.maximum(weights, np.float32(1e-3))[..., None] ** settings["averaging"]
        return unit_rows(
            blocks.reshape(len(blocks), settings["clusters"] * settings["dim"])
        ), weights

    def top_words(self, count: int) -> list[list[str]]:
        """For each cluster, the most typical of its commonest words."""
        by_use = np.argsort(self.idf, kind="stable")
        tops = []
        for cluster in range(self.settings["clusters"]):
            rows = by_use[self.clusters[by_use, 0] == cluster][: 5 * count]
            typical = self.word_vectors[rows] @ self.word_vectors[rows].sum(axis=0)
            tops.append(
                [self.vectors.vocabulary.words[r] for r in rows[np.argsort(-typical)[:count]]]
            )
        return tops

    def to_archive(self) -> archive.Archive:
        unsaid = _UNSAID_DEFAULTS - set(changed(ScdvSettings, self.settings))
        meta = {
            "settings": {n: value for n, value in self.settings.items() if n not in unsaid},
            "threshold": self.threshold,
            "senses": self.senses,
            "table": self.vectors.fingerprint,
        }
        return archive.Archive(KIND, meta, {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, source: archive.Source, table: WordVectors) -> "ScdvFit":
        def build(saved: archive.Archive) -> ScdvFit:
            if saved.meta["table"] != table.fingerprint:
                raise CapeError("it was fitted over other word vectors")
            return cls(
                table,
                settled(ScdvSettings, saved.meta["settings"]),
                **{name: saved.arrays[name] for name in _ARRAYS},
                threshold=float(saved.meta["threshold"]),
                senses=saved.meta["senses"],
            )

        return archive.load(source, KIND, build)

    def _blocks(self, texts: Sequence[str]) -> list[Sequence[str]]:
        step = max(_BLOCK_ENTRIES // self.width, 1)
        return [texts[at : at + step] for at in range(0, max(len(texts), 1), step)]

    @cached_property
    def _weighted_shares(self) -> np.ndarray:
        shares = self.shares.astype(np.float32)
        return shares * self.idf.astype(np.float32)[:, None] if self.settings["idf"] else shares


class DenseScdv:
    """A fit as an encoder, for a job that reads a few texts at a time."""

    def __init__(self, fit: ScdvFit) -> None:
        self.fit, self.dim, self.vocabulary = fit, fit.width, fit.vectors.vocabulary

    @property
    def fingerprint(self) -> str:
        return self.fit.fingerprint

    @property
    def has_tone(self) -> bool:
        return isinstance(self.fit.vectors, Toned) and self.fit.vectors.has_tone

    def tones(self, texts: Sequence[str]) -> np.ndarray:
        return cast(Toned, self.fit.vectors).tones(texts)

    def encode(
        self, texts: Sequence[str], threads: int | None = 1, *, tones: np.ndarray | None = None
    ) -> np.ndarray:
        if tones is not None and self.has_tone:
            tones[:] = self.tones(texts)
        return self.fit.dense(texts).astype(np.float32, copy=False)

    def to_archive(self) -> archive.Archive:
        return self.fit.to_archive()


def adjusted(table: WordVectors, centre: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """Word vectors as the mixture and the composition see them."""
    blocks = (
        table.means(slice(at, at + WORD_BLOCK))
        for at in range(0, len(table.vocabulary), WORD_BLOCK)
    )
    rows = [unit_rows((unit_rows(block) - centre) @ projection) for block in blocks]
    return np.vstack(rows, dtype=np.float32)
