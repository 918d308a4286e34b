"""A bounded, uniform sample of each word's occurrences, kept on disk."""

import os
import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import IO, NamedTuple

import numpy as np

from ..text.privacy import FEWEST_TEXTS, masked
from .contexts import Contexts, Words
from .encoder import Occurrences

_AROUND = 70  # characters on each side of a word, for showing it in use


class Uses(NamedTuple):
    """One word's sampled occurrences."""

    vectors: np.ndarray  # the encoder's
    contexts: np.ndarray
    topics: np.ndarray  # the contexts without the word before and the word after
    snippets: np.ndarray  # the text around each, as UTF-8


class Sample:
    def __init__(
        self, file: IO[bytes], width: int, contexts: Contexts, size: int, seed: int
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._file, self.contexts = file, contexts
        self._size, self._random = size, random.Random(seed)
        fields = [("vector", "f2", (width,)), ("context", "f2", (contexts.width,))]
        self._record = np.dtype([*fields, ("snippet", f"S{4 * _AROUND}")])
        self._places: dict[str, array] = {}
        self._users: dict[str, set[int]] = defaultdict(set)  # the first few different texts
        self._written = 0

    def add(
        self, texts: Sequence[str], occurrences: Occurrences, only: Container[str] | None = None
    ) -> None:
        words, owners = occurrences.words(texts), occurrences.owners
        for word, owner in zip(words, owners, strict=True):
            if len(users := self._users[word]) < FEWEST_TEXTS:
                users.add(hash(texts[owner]))
        kept = [at for at, w in enumerate(words) if (only is None or w in only) and self._keeps(w)]
        owners, spans = [owners[at] for at in kept], occurrences.spans[kept]
        every = Words.of(texts)
        records = np.empty(len(kept), dtype=self._record)
        records["vector"] = occurrences.vectors[kept]
        records["context"] = self.contexts.at(every, every.places(owners, spans[:, 0]))
        records["snippet"] = [
            snippet(texts[owner], *span) for owner, span in zip(owners, spans.tolist(), strict=True)
        ]
        self._file.seek(0, os.SEEK_END)
        self._file.write(records.tobytes())

    def is_public(self, word: str) -> bool:
        is_shared = len(self._users[word]) >= FEWEST_TEXTS and masked(word) == word
        return is_shared or word in self.contexts.vectors.vocabulary.rows

    def read(self, word: str) -> Uses:
        parts = []
        for place in self._places[word]:
            self._file.seek(place * self._record.itemsize)
            parts.append(self._file.read(self._record.itemsize))
        records = np.frombuffer(b"".join(parts), dtype=self._record)
        vectors, contexts = (records[name].astype(np.float32) for name in ("vector", "context"))
        topics = contexts[:, : self.contexts.topic_width]
        return Uses(vectors, contexts, topics, records["snippet"])

    def _keeps(self, word: str) -> bool:
        """Count a use. If it joins the sample, the next record written must be its own."""
        self.counts[word] += 1
        places = self._places.setdefault(word, array("q"))
        if len(places) < self._size:
            places.append(self._written)
        elif (slot := self._random.randrange(self.counts[word])) < self._size:
            places[slot] = self._written
        else:
            return False
        self._written += 1
        return True


def snippet(text: str, start: int, end: int) -> bytes:
    around = text[max(start - _AROUND, 0) : end + _AROUND].split()
    whole = around[start > _AROUND : -1 if end + _AROUND < len(text) else None]
    return " ".join(whole or around).encode(errors="replace")
