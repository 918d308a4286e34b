"""A corpus as training reads it: the commonest words first, and nothing empty. It may be a file."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .._kernels.reading import PairIndex
from .._util import archive
from .._util.arrays import check_below, check_offsets
from .._util.files import digest_of
from ..readers.folders import PACKED_FILE
from ..text.privacy import shared, texts_using
from ..text.vocabulary import Bags, Vocabulary
from .pairs import NO_PAIRS, NO_WORDS, common_pairs, with_pairs
from .tokens import Tokens

KIND = "packed corpus"
# Each level holds offsets into the one before it.
LEVELS = {"words": "<i4", "sentences": "<i8", "paragraphs": "<i8", "documents": "<i8"}
MAX_WORDS = 1_000_000
_BLOCK_WORDS = 4_000_000
_FEWEST_USES_OF_PAIR = 200  # A rarer pair's row would only learn its own contexts by heart.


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

    def document_blocks(
        self, rows: np.ndarray, pairs: PairIndex = NO_PAIRS, step: int = 1
    ) -> Iterator[Bags]:
        """Each `step`th document, with `rows` in place of the word ids, and with its pairs."""
        for sentences, documents in self.sentence_blocks():
            chosen, ends = Bags.spanning(documents[:-1:step], documents[1::step])
            ids, offsets = with_pairs(sentences, rows, pairs, chosen)
            yield Bags(ids, offsets[ends])

    def sentence_blocks(self) -> Iterator[tuple[Bags, np.ndarray]]:
        """A few million words at a time: their sentences, and their documents as offsets there."""
        documents = self.paragraphs[self.documents]
        ends = self.sentences[documents]
        cuts = np.unique(np.searchsorted(ends, np.arange(0, ends[-1], _BLOCK_WORDS)))
        for first, last in pairwise([*cuts[cuts < len(ends) - 1], len(ends) - 1]):
            own = documents[first : last + 1]
            offsets = self.sentences[own[0] : own[-1] + 1]
            yield Bags(self.words[offsets[0] : offsets[-1]], offsets - offsets[0]), own - own[0]

    def common_pairs(self, rows: np.ndarray, most: int, min_texts: int) -> np.ndarray:
        """The `rows` of each one's two words, commonest first."""
        if not (most and len(rows)):
            return NO_WORDS
        blocks = (Bags(rows[ids], offsets) for (ids, offsets), _ in self.sentence_blocks())
        words, first = common_pairs(blocks, most, _FEWEST_USES_OF_PAIR), rows.max() + 1
        using = texts_using(self.document_blocks(rows, PairIndex(words, first)), first + len(words))
        return words[using[first:] >= min_texts]

    def common_words(self, min_count: int, min_texts: int) -> np.ndarray:
        """Whether each word occurs so often, and in so many different documents."""
        blocks = (Bags(ids, offsets[ends]) for (ids, offsets), ends in self.sentence_blocks())
        return (self.vocabulary.counts >= min_count) & shared(self.vocabulary, blocks, min_texts)

    def by_paragraph(self) -> "PackedCorpus":
        """With each paragraph as a document."""
        return replace(self, documents=np.arange(len(self.paragraphs)))

    def document_frequencies(
        self, rows: np.ndarray, size: int, pairs: PairIndex = NO_PAIRS
    ) -> np.ndarray:
        """How many documents use each of `size` rows."""
        frequencies = np.zeros(size, dtype=np.int64)
        for bags in self.document_blocks(rows, pairs):
            frequencies += np.bincount(bags.distinct(size)[0].ids, minlength=size)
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
