"""Sub-word pieces, spelled as in WordPiece: `dock` starts a word, and `##er` continues one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..._kernels.pooling import PieceFinder
from ...text.vocabulary import Bags, Vocabulary

CONTINUES = "##"


@dataclass(frozen=True, eq=False)
class Pieces:
    """Each piece has a row in the stack of the words' rows and then the rows of `own`."""

    spelling: np.ndarray  # UTF-8, with a newline after each piece
    rows: np.ndarray
    words: int  # the height of the stack's first part

    @classmethod
    def of(cls, spellings: Sequence[str], vocabulary: Vocabulary) -> "Pieces":
        """Pieces from their folded spellings. One that is a known word shares that word's row."""
        rows = vocabulary.rows_of(spellings)
        own = rows < 0
        rows[own] = len(vocabulary) + np.arange(own.sum())
        return cls(_spelled(spellings), rows, len(vocabulary))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], words: int) -> "Pieces | None":
        if "piece_rows" not in arrays:
            return None
        return cls(arrays["piece_spelling"], arrays["piece_rows"], words)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {"piece_spelling": self.spelling, "piece_rows": self.rows}

    def __post_init__(self) -> None:
        # Kernels read these unchecked.
        if (
            (self.spelling.dtype, self.rows.dtype) != (np.uint8, np.int32)
            or self.rows.shape != (self.spelling.tobytes().decode().count("\n"),)
            or self.spelling.ndim != 1
            or (self.rows < 0).any()
            or (self.rows >= self.words + self.own_count).any()
        ):
            raise ValueError("the pieces and their rows do not match")

    def __reduce__(self) -> tuple:
        return Pieces, (self.spelling, self.rows, self.words)

    @cached_property
    def spellings(self) -> list[str]:
        return self.spelling.tobytes().decode().split("\n")[:-1]

    @property
    def own(self) -> list[str]:
        """The pieces with rows of their own, in the order of those rows."""
        return [self.spellings[piece] for piece in np.flatnonzero(self.rows >= self.words)]

    @property
    def own_count(self) -> int:
        return int((self.rows >= self.words).sum())

    def after(self, added: int) -> "Pieces":
        """The same pieces, for a vocabulary with this many more words at its end."""
        rows = np.where(self.rows < self.words, self.rows, self.rows + added)
        return Pieces(self.spelling, rows, self.words + added)

    def without(self, dropped: np.ndarray) -> "Pieces":
        """The same pieces, once these sorted rows of words, which none of them shares, are gone."""
        rows = self.rows - dropped.searchsorted(self.rows).astype(np.int32)
        return Pieces(self.spelling, rows, self.words - len(dropped))

    def split(self, words: Sequence[str], whole: bool = True) -> Bags:
        """Each folded word's rows, by greedy longest match. An overlong word has none.

        Unless `whole`, no word is a single piece of several characters.
        """
        return Bags(*self.finder.split(_spelled(words), whole))

    @cached_property
    def finder(self) -> PieceFinder:
        return PieceFinder(self.spelling, self.rows, _bare_letter)


def _spelled(entries: Sequence[str]) -> np.ndarray:
    return np.frombuffer(bytearray("".join(f"{entry}\n" for entry in entries), "utf8"), np.uint8)


@cache
def _bare_letter(point: int) -> int:
    return ord(unicodedata.normalize("NFD", chr(point))[0])
