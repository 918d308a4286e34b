"""Encoding a job's texts once, however often they are asked for."""

from collections.abc import Iterable, Sequence

import numpy as np

from .._util.archive import Archive
from ..text.vectors import TextVectors


class Remembered:
    """An encoder with the vectors of some texts at hand. It learns no more, so threads share it."""

    def __init__(self, encoder: TextVectors, texts: Iterable[str]) -> None:
        self._rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        self._encoder, self._vectors = encoder, encoder.encode(list(self._rows))
        self.dim = encoder.dim

    @staticmethod
    def of(encoder: TextVectors, texts: Sequence[str]) -> "Remembered":
        if isinstance(encoder, Remembered) and all(text in encoder._rows for text in texts):
            return encoder
        return Remembered(encoder, texts)

    def __reduce__(self) -> tuple:
        return Remembered, (self._encoder, ())

    @property
    def fingerprint(self) -> str:
        return self._encoder.fingerprint

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        rows = np.fromiter((self._rows.get(text, -1) for text in texts), np.intp, len(texts))
        new = np.flatnonzero(rows < 0)
        if len(new) == len(texts):
            return self._encoder.encode(texts)
        vectors = self._vectors[rows]
        if len(new):
            vectors[new] = self._encoder.encode([texts[row] for row in new.tolist()])
        return vectors

    def to_archive(self) -> Archive:
        return self._encoder.to_archive()
