"""A corpus as training reads it: the commonest words first, and nothing empty. It may be a file."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_below, check_offsets
from .._util.files import digest_of
from ..readers.folders import PACKED_FILE
from ..text.privacy import shared
from ..text.vocabulary import Bags, Vocabulary
from .tokens import Tokens

KIND = "packed corpus"
# Each level holds offsets into the one before it.
LEVELS = {"words": "<i4", "sentences": "<i8", "paragraphs": "<i8", "documents": "<i8"}
MAX_WORDS = 1_000_000
_BLOCK_WORDS = 4_000_000


@dataclass(frozen=True, eq=False)
class PackedCorpus:
    vocabulary: Vocabulary  # most frequent first
    words: np.ndarray
    sentences: np.ndarray
    paragraphs: np.ndarray
    documents: np.ndarray
    digest: str
    source: dict[str, Any] | None  # what it was packed from, to tell when that changes

    def _checked(self) -> "PackedCorpus":
        """Kernels index by these arrays unchecked."""
        counts = np.zeros(len(self.vocabulary), dtype=np.int64)
        for at in range(0, len(self.words), _BLOCK_WORDS):
            check_below("words", block := self.words[at : at + _BLOCK_WORDS], len(counts))
            counts += np.bincount(block, minlength=len(counts))
        # Counting forgets rare words on a huge corpus, so a count may be too low.
        if (counts < self.vocabulary.counts).any():
            raise ValueError("its counts do not match its words")
        below = len(self.words)
        for name in list(LEVELS)[1:]:
            offsets = getattr(self, name)
            check_offsets(name, offsets, max(len(offsets) - 1, 0), below)
            below = len(offsets) - 1
            if (offsets[1:] == offsets[:-1]).any():
                raise ValueError(f"some of its {name} are empty")
        return self

    @classmethod
    def of(cls, tokens: Tokens) -> "PackedCorpus":
        order = np.argsort(-tokens.vocabulary.counts, kind="stable")[:MAX_WORDS]
        rows = np.full(len(tokens.vocabulary), -1, np.int32)
        rows[order] = np.arange(len(order))
        vocabulary = tokens.vocabulary.select(order)
        levels = dict(zip(LEVELS, tokens.filled_levels(rows), strict=True))
        digests = {name: hashlib.sha256(level.data).hexdigest() for name, level in levels.items()}
        return cls(vocabulary, **levels, digest=_digest(vocabulary, digests), source=None)

    @classmethod
    def open(cls, folder: Path) -> "PackedCorpus":
        def build(saved: archive.Archive) -> PackedCorpus:
            vocabulary = Vocabulary.from_arrays(saved.arrays, saved.meta["senses"])
            levels = {name: _level(folder, name, saved.meta["sha256"][name]) for name in LEVELS}
            digest = _digest(vocabulary, saved.meta["sha256"])
            return cls(vocabulary, **levels, digest=digest, source=saved.meta["source"])._checked()

        return archive.load(folder / PACKED_FILE, KIND, build)

    def document_bags(self, first: int, last: int) -> Bags:
        offsets = self.sentences[self.paragraphs[self.documents[first : last + 1]]]
        return Bags(self.words[offsets[0] : offsets[-1]], offsets - offsets[0])

    def document_blocks(self, rows: np.ndarray) -> Iterator[Bags]:
        """All documents, a few million words at a time, with `rows` in place of the word ids."""
        ends = self.sentences[self.paragraphs[self.documents]]
        cuts = np.unique(np.searchsorted(ends, np.arange(0, ends[-1], _BLOCK_WORDS)))
        for first, last in pairwise([*cuts[cuts < len(ends) - 1], len(ends) - 1]):
            yield self.document_bags(first, last).renumbered(rows)

    def common_words(self, min_count: int, min_texts: int) -> np.ndarray:
        """Whether each word occurs so often, and in so many different documents."""
        blocks = self.document_blocks(np.arange(len(self.vocabulary), dtype=np.int32))
        return (self.vocabulary.counts >= min_count) & shared(self.vocabulary, blocks, min_texts)

    def by_paragraph(self) -> "PackedCorpus":
        """With each paragraph as a document."""
        return replace(self, documents=np.arange(len(self.paragraphs)))

    def document_frequencies(self, rows: np.ndarray, size: int) -> np.ndarray:
        """How many documents use each of `size` rows."""
        frequencies = np.zeros(size, dtype=np.int64)
        for bags in self.document_blocks(rows):
            counts = bags.matrix(size)
            counts.sum_duplicates()
            frequencies += np.bincount(counts.indices, minlength=size)
        return frequencies


def _digest(vocabulary: Vocabulary, levels: dict[str, str]) -> str:
    """Without the rule: a checkpoint suits any corpus of the same words."""
    arrays = {"spelling": vocabulary.spelling, "counts": vocabulary.counts}
    return archive.Archive(KIND, levels, arrays).digest()


def _level(folder: Path, name: str, digest: str) -> np.ndarray:
    path = folder / f"{name}.bin"
    if not path.is_file() or digest_of(path) != digest:
        raise ValueError(f"{path} is missing or has changed")
    if path.stat().st_size == 0:
        return np.zeros(0, dtype=LEVELS[name])
    return np.asarray(np.memmap(path, dtype=LEVELS[name], mode="r"))
