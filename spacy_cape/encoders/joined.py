"""CAPE's vectors and a second encoder's, side by side as one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from ..text.words import has_words
from .remembered import Remembered

_SAMPLE = 10_000


class Joined(NamedTuple):
    encoders: Sequence[TextVectors]
    scales: Sequence[float]

    @classmethod
    def fit(cls, encoders: Sequence[TextVectors], texts: Sequence[str], share: float) -> "Joined":
        """The second gets its `share` of the variance, since some use only a narrow cone."""
        encoders = [Remembered.of(encoder, texts) for encoder in encoders]
        if len(encoders) == 1:
            return cls(encoders, [1.0])
        sample = list(filter(has_words, texts[:: len(texts) // _SAMPLE + 1]))
        variances = [unit_rows(e.encode(sample)).var(axis=0).sum() for e in encoders]
        scales = np.sqrt(np.divide([1 - share, share], np.maximum(variances, 1e-6)))
        return cls(encoders, scales.tolist())

    @property
    def dim(self) -> int:
        return sum(encoder.dim for encoder in self.encoders)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        if len(self.encoders) == 1:
            return self.encoders[0].encode(texts)
        parts = zip(self.encoders, self.scales, strict=True)
        return np.hstack([scale * unit_rows(encoder.encode(texts)) for encoder, scale in parts])

    def remembering(self, texts: Sequence[str]) -> "Joined":
        return self._replace(encoders=[Remembered.of(encoder, texts) for encoder in self.encoders])
