"""Words with their counts, and texts as rows of those words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._kernels import bags as kernels
from .._kernels.words import WordIndex
from .words import NEWEST, Tokenizer

if TYPE_CHECKING:
    import scipy.sparse


class Bags(NamedTuple):
    """Texts as word ids. Text i is ids[offsets[i]:offsets[i + 1]]."""

    ids: np.ndarray
    offsets: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def renumbered(self, new_ids: np.ndarray) -> "Bags":
        """Replace each id by new_ids[id], and drop the words that get -1."""
        renumbered = Bags(ids := new_ids[self.ids], self.offsets)
        return renumbered if ids.min(initial=0) >= 0 else renumbered.only(ids >= 0)

    def only(self, kept: np.ndarray) -> "Bags":
        places = np.flatnonzero(kept)
        return Bags(self.ids[places], places.searchsorted(self.offsets))

    def distinct(self, size: int) -> tuple["Bags", np.ndarray]:
        """With each id once in a text, and how often it was there. Ids are from 0 up to `size`."""
        ids, offsets, counts = kernels.distinct(*self.for_kernel, size)
        return Bags(ids, offsets), counts

    def transposed(self, size: int) -> "Bags":
        """For each id from 0 up to `size`, the text of each of its uses, in order."""
        return Bags(*kernels.transposed(*self.for_kernel, size))

    @property
    def for_kernel(self) -> tuple[np.ndarray, np.ndarray]:
        return np.ascontiguousarray(self.ids, "i4"), np.ascontiguousarray(self.offsets, "i8")

    def take(self, texts: np.ndarray) -> "Bags":
        """These texts, in this order."""
        return Bags.cut_from(self.ids, self.offsets[texts], self.offsets[texts + 1])

    def between(self, texts: slice) -> "Bags":
        """A run of the texts, with no copy."""
        offsets = self.offsets[texts.start : texts.stop + 1]
        return Bags(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def expanded(self, parts: "Bags") -> "Bags":
        """Replace each id by all the ids of that bag of `parts`."""
        ids, offsets = parts.take(self.ids)
        return Bags(ids, offsets[self.offsets])

    @property
    def owners(self) -> np.ndarray:
        """The text of each id."""
        return np.arange(len(self.offsets) - 1).repeat(self.lengths)

    @classmethod
    def cut_from(cls, ids: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> "Bags":
        offsets = running_total(ends - starts)
        return cls(kernels.cut(ids, np.ascontiguousarray(starts, np.int64), offsets), offsets)

    @classmethod
    def spanning(cls, starts: np.ndarray, ends: np.ndarray) -> "Bags":
        """The numbers from each start up to its end."""
        offsets = running_total(ends - starts)
        places = np.repeat(starts - offsets[:-1], ends - starts)
        places += np.arange(offsets[-1])
        return cls(places, offsets)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each text, the sum of its words' rows of `values`. Id -1 takes the last row."""
        return self.matrix(len(values)) @ values

    def matrix(self, words: int) -> "scipy.sparse.csr_array":
        """Counts, with a row for each text. A repeated word has repeated entries."""
        import scipy.sparse

        ids = self.ids % max(words, 1) if self.ids.min(initial=0) < 0 else self.ids.copy()
        entries = (np.ones(len(self.ids), dtype=np.float32), ids, self.offsets)
        return scipy.sparse.csr_array(entries, shape=(len(self.offsets) - 1, words))


def running_total(sizes: np.ndarray | Sequence[int]) -> np.ndarray:
    """Offsets from sizes: 0, then every partial sum."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


@dataclass(frozen=True, eq=False)
class Vocabulary:
    spelling: np.ndarray  # UTF-8, with a newline after each word
    counts: np.ndarray
    senses: bool = False  # whether `bank$1` is one word
    tokenizer: Tokenizer = NEWEST

    @classmethod
    def of(
        cls,
        words: Sequence[str],
        counts: np.ndarray | Sequence[int],
        senses: bool = False,
        tokenizer: Tokenizer = NEWEST,
    ) -> "Vocabulary":
        spelling = np.frombuffer("".join(f"{word}\n" for word in words).encode(), dtype=np.uint8)
        return cls(spelling.copy(), np.array(counts, dtype=np.int64), senses, tokenizer)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], senses: bool) -> "Vocabulary":
        arrays["spelling"].tobytes().decode()  # Fails here, where the file can be named.
        return cls(
            arrays["spelling"], arrays["counts"], bool(senses), Tokenizer.from_arrays(arrays)
        )

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {"spelling": self.spelling, "counts": self.counts, **self.tokenizer.arrays}

    def __post_init__(self) -> None:
        if (
            (self.spelling.dtype, self.spelling.ndim, self.counts.dtype.kind) != (np.uint8, 1, "i")
            or self.counts.shape != (len(self.starts) - 1,)
            or self.starts[-1] != len(self.spelling)
            or (self.counts < 0).any()
        ):
            raise ValueError("the words and their counts do not match")

    def __len__(self) -> int:
        return len(self.counts)

    def __reduce__(self) -> tuple:
        return Vocabulary, (self.spelling, self.counts, self.senses, self.tokenizer)

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def starts(self) -> np.ndarray:
        return np.concatenate([[0], np.flatnonzero(self.spelling == ord("\n")) + 1])

    @cached_property
    def words(self) -> list[str]:
        return self.spelling.tobytes().decode().split("\n")[:-1]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def index(self) -> WordIndex:
        return WordIndex(self.tokenizer.splitter(self.senses), self.spelling)

    def rows_of(self, words: Sequence[str]) -> np.ndarray:
        """The row of each folded word, or -1."""
        return np.array([self.rows.get(word, -1) for word in words], dtype=np.int32)

    def rows_for(self, other: "Vocabulary") -> np.ndarray:
        """As `rows_of` its words, without a Python string for each word of both."""
        numbers = kernels.number_spelled(np.append(self.spelling, other.spelling))[0]
        rows = np.full(len(numbers), -1, np.int32)
        rows[numbers[: len(self)]] = np.arange(len(self))
        return rows[numbers[len(self) :]]

    def select(self, rows: np.ndarray) -> "Vocabulary":
        spelling = Bags(self.spelling, self.starts).take(rows).ids
        return Vocabulary(spelling, self.counts[rows].astype(np.int64), self.senses, self.tokenizer)

    def joined(self, other: "Vocabulary") -> "Vocabulary":
        spelling, counts = (
            np.append(self.spelling, other.spelling),
            np.append(self.counts, other.counts),
        )
        return Vocabulary(spelling, counts, self.senses, self.tokenizer)

    def bags(self, texts: Sequence[str]) -> Bags:
        """Each text's words in order, with -1 for unknown ones."""
        return Bags(*self.index.look_up(texts))

    def split(self, text: str) -> list[str]:
        """The words that `bags` looks up, known or not."""
        return self.index.split(text)

    def known_bags(self, texts: Sequence[str]) -> Bags:
        bags = self.bags(texts)
        return bags.only(bags.ids >= 0)


def count_words(
    texts: Sequence[str], senses: bool = False, tokenizer: Tokenizer = NEWEST
) -> tuple[Vocabulary, Bags]:
    """The vocabulary of the texts, in order of first use, and the texts as its ids."""
    ids, offsets, spelling, _ = tokenizer.splitter(senses).number_words(texts)
    return Vocabulary(spelling, np.bincount(ids), senses, tokenizer), Bags(ids, offsets)
