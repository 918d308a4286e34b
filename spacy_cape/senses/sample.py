"""A bounded, uniform sample of each word's occurrences, kept on disk."""

import random
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import IO

import numpy as np

from .encoder import Occurrences

_AROUND = 70  # characters on each side of a word, for showing it in use


class Sample:
    def __init__(self, file: IO[bytes], width: int, size: int, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self._file, self._size, self._random = file, size, random.Random(seed)
        self._record = np.dtype([("vector", "f2", (width,)), ("snippet", f"S{4 * _AROUND}")])
        self._places: dict[str, array] = {}
        self._written = 0

    def add(self, texts: Sequence[str], occurrences: Occurrences) -> None:
        kept, snippets, owners = [], [], occurrences.owners
        for at, word in enumerate(occurrences.words(texts)):
            self.counts[word] += 1
            places = self._places.setdefault(word, array("q"))
            if len(places) < self._size:
                places.append(self._written)
            elif (slot := self._random.randrange(self.counts[word])) < self._size:
                places[slot] = self._written
            else:
                continue
            self._written += 1
            kept.append(at)
            start, end = occurrences.spans[at].tolist()
            around = texts[owners[at]][max(start - _AROUND, 0) : end + _AROUND].split()
            whole = around[start > _AROUND : -1 if end + _AROUND < len(texts[owners[at]]) else None]
            snippets.append(" ".join(whole or around).encode(errors="replace"))
        records = np.empty(len(kept), dtype=self._record)
        records["vector"], records["snippet"] = occurrences.vectors[kept], snippets
        self._file.write(records.tobytes())

    def read(self, word: str) -> tuple[np.ndarray, np.ndarray]:
        """The word's sampled vectors, and the text around each as UTF-8."""
        parts = []
        for place in self._places[word]:
            self._file.seek(place * self._record.itemsize)
            parts.append(self._file.read(self._record.itemsize))
        records = np.frombuffer(b"".join(parts), dtype=self._record)
        return records["vector"].astype(np.float32), records["snippet"]
