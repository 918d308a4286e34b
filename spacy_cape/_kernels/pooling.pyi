"""The kernels behind `encode`: from texts to the mean of their words' and pairs' vectors.

A word's vector is its row of int8 `codes` times its entry of `scales`. An unknown word also has
a vector from its hash, whose entries are ± `hashed_size`.
"""

from collections.abc import Callable, Iterable

import numpy as np

from .reading import Reader

class PieceFinder:
    def __init__(
        self, spelling: np.ndarray, rows: np.ndarray, bare_letter: Callable[[int], int]
    ) -> None:
        """`bare_letter` takes a code point's accents off, for letters that no piece has."""

    def split(self, spelling: np.ndarray, whole: bool) -> tuple[np.ndarray, np.ndarray]:
        """The ids and offsets of each word's pieces."""

class Pooler:
    def pool(self, texts: Iterable[str], out: np.ndarray, tones: np.ndarray | None = None) -> None:
        """Write a float32 row for each text, and its tone if the reader knows any."""

class PiecePooler(Pooler):
    """Rule 2: an unknown word is the sum of its pieces and of its hashed vector.

    Junk gives itself away by falling into many short pieces, and is kept from swamping a text.
    """

    def __init__(
        self,
        reader: Reader,
        codes: np.ndarray,
        scales: np.ndarray,
        hashed_size: float,
        pieces: PieceFinder,
        piece_rows: tuple[np.ndarray, np.ndarray],
        pair_rows: tuple[np.ndarray, np.ndarray],
    ) -> None:
        """The last two are codes and scales too."""

class RespellingPooler(Pooler):
    """Rule 1: an unknown word is the known words that it resembles, and its hashed vector."""

    def __init__(
        self,
        reader: Reader,
        codes: np.ndarray,
        scales: np.ndarray,
        hashed_size: float,
        spelling: np.ndarray,
    ) -> None: ...

def instruction_set() -> str:
    """The path in use: avx512, avx2 or portable."""
