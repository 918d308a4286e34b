"""What the jobs ask of a source of vectors, so that CAPE's table is one source among others."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .._util.archive import Archive
from .vocabulary import Vocabulary


class TextVectors(Protocol):
    @property
    def dim(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal vectors."""

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """One float32 row for each text."""


class WordVectors(TextVectors, Protocol):
    """Vectors that also list their words, and can be saved beside what was fitted over them."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    def means(self, rows: np.ndarray | slice) -> np.ndarray:
        """The vectors of these rows of the vocabulary."""

    def to_archive(self) -> Archive: ...
