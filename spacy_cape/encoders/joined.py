"""CAPE's vectors and a second encoder's, side by side as one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..text.vectors import TextVectors

_SAMPLE = 10_000


class Joined(NamedTuple):
    encoders: Sequence[TextVectors]
    scales: Sequence[float]

    @classmethod
    def fit(cls, encoders: Sequence[TextVectors], corpus: Analysed, share: float) -> "Joined":
        """The second gets its `share` of the variance, since some use only a narrow cone."""
        if len(encoders) == 1:
            return cls(encoders, [1.0])
        sample = corpus.take(np.flatnonzero(corpus.has_words)[:: len(corpus) // _SAMPLE + 1])
        variances = [unit_rows(sample.vectors(e)).var(axis=0).sum() for e in encoders]
        scales = np.sqrt(np.divide([1 - share, share], np.maximum(variances, 1e-6)))
        return cls(encoders, scales.tolist())

    @property
    def dim(self) -> int:
        return sum(encoder.dim for encoder in self.encoders)

    def of(self, corpus: Analysed) -> np.ndarray:
        if len(self.encoders) == 1:
            return corpus.vectors(self.encoders[0])
        parts = zip(self.encoders, self.scales, strict=True)
        return np.hstack([scale * unit_rows(corpus.vectors(encoder)) for encoder, scale in parts])
