"""Sub-word pieces, spelled as in WordPiece: `dock` starts a word, and `##er` continues one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from .._util.kernels import inlined, kernel, leaf
from ..text.characters import code_point
from ..text.index import GOLDEN, doubled, empty_index, find, insert
from ..text.reading import MAX_WORD_BYTES
from ..text.vocabulary import Bags, Vocabulary

CONTINUES = "##"
_STARTING, _CONTINUING = np.int64(1), np.int64(3)  # the keys of the two tries' roots
_PREFIX = -2  # in place of a row, for what only leads to longer pieces
_ACCENTED = 0x3100  # No later letter has an accent to lose.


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

    def split(self, words: Sequence[str], whole: bool = True) -> Bags:
        """Each folded word's rows, by greedy longest match. An overlong word has none.

        Unless `whole`, no word is a single piece of several characters.
        """
        return Bags(*_split_all(_spelled(words), len(words), whole, *self.finder))

    @cached_property
    def finder(self) -> tuple[np.ndarray, np.ndarray]:
        """What `split_word` reads: a trie, and each letter's bare form and whether it is used."""
        letters = np.stack([_bare_letters(), np.zeros(_ACCENTED, np.int32)], axis=1)
        return _trie(self.spelling, self.rows, letters), letters


def _spelled(entries: Sequence[str]) -> np.ndarray:
    return np.frombuffer(bytearray("".join(f"{entry}\n" for entry in entries), "utf8"), np.uint8)


@cache
def _bare_letters() -> np.ndarray:
    bare = np.arange(_ACCENTED, dtype=np.int32)
    for point in range(0xC0, _ACCENTED):
        bare[point] = ord(unicodedata.normalize("NFD", chr(point))[0])
    return bare


@leaf
def _child(key: np.int64, point: int) -> np.int64:
    state = (np.uint64(key) + np.uint64(4 * point)) * GOLDEN
    return np.int64(state ^ state >> np.uint64(32) | np.uint64(1))


@kernel
def _trie(spelling: np.ndarray, rows: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """An index of the pieces, and then of their prefixes. It marks the letters that it meets."""
    index, entries = empty_index(2 * len(rows) + 1), 0
    for prefixes in (False, True):
        at = 0
        for row in rows:
            key = _STARTING
            if spelling[at] == ord("#") and spelling[at + 1] == ord("#"):
                key, at = _CONTINUING, at + len(CONTINUES)
            while spelling[at] != ord("\n"):
                point, at = code_point(spelling, at)
                key = _child(key, point)
                if point < len(letters):
                    letters[point, 1] = True
                if (prefixes or spelling[at] == ord("\n")) and find(index, key) == -1:
                    insert(index, key, _PREFIX if prefixes else int(row))
                    entries += 1
                    if 2 * entries > len(index):
                        index = doubled(index)
            at += 1
    return index


@inlined
def _longest(
    points: np.ndarray, at: int, end: int, key: np.int64, trie: np.ndarray
) -> tuple[int, int]:
    """The row of the longest piece at points[at], or -1, and where that piece ends."""
    best, after = -1, at + 1
    for last in range(at, end):
        key = _child(key, points[last])
        row = find(trie, key)
        if row == -1:
            break
        if row != _PREFIX:
            best, after = row, last + 1
    return best, after


@leaf
def split_word(
    data: np.ndarray,
    at: int,
    end: int,
    trie: np.ndarray,
    letters: np.ndarray,
    rows: np.ndarray,
    whole: bool,
) -> int:
    """Write the rows of the word's pieces, and count them. `rows` has MAX_WORD_BYTES places."""
    if end - at > MAX_WORD_BYTES:
        return 0
    points, size = rows, 0  # Each piece is written over characters that it has used up.
    while at < end:
        point, at = code_point(data, at)
        point += 32 if 65 <= point <= 90 else 0
        lacking = point < len(letters) and not letters[point, 1]
        points[size] = letters[point, 0] if lacking else point
        size += 1
    at = count = 0
    while at < size:
        usual, other = (_CONTINUING, _STARTING) if count else (_STARTING, _CONTINUING)
        row, after = _longest(points, at, size if whole or at else max(size - 1, 1), usual, trie)
        if row < 0:
            row, after = _longest(points, at, size, other, trie)
        if row >= 0:
            rows[count] = row
            count += 1
        elif points[at] < len(letters) and letters[points[at], 0] != points[at]:
            points[at], after = letters[points[at], 0], at
        at = after
    return count


@kernel
def _split_all(
    spelling: np.ndarray, words: int, whole: bool, trie: np.ndarray, letters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ids = np.empty(len(spelling) + MAX_WORD_BYTES, dtype=np.int32)
    offsets = np.zeros(words + 1, dtype=np.int64)
    start = 0
    for word in range(words):
        end = start
        while spelling[end] != ord("\n"):
            end += 1
        count = split_word(spelling, start, end, trie, letters, ids[offsets[word] :], whole)
        offsets[word + 1], start = offsets[word] + count, end + 1
    return ids[: offsets[words]].copy(), offsets
