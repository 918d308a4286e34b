"""Sparse features: TF-IDF of words, pairs of words, and runs of characters within words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias
from zlib import crc32

import numpy as np
import scipy.sparse

from .._util.workers import shards
from ..text.vocabulary import Bags, count_words, running_total

Sparse: TypeAlias = scipy.sparse.csr_matrix
KINDS = ("words", "pairs", "characters")
_SHARD_CHARS = 2_000_000
# These constants and the hashes are part of the saved format.
_WEIGHTS = {"words": 0.8, "pairs": 0.5, "characters": 0.8}
_BUCKETS = 1 << 30  # So many that collisions are rare, as only those in use are kept.
_RUNS = (3, 4, 5)
_WORD_RULE = 2


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The n-grams of one kind that were kept, by their sorted hashes."""

    kind: str
    keys: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, kind: str, found: Bags, fewest: int, most: int) -> "Ngrams":
        """Keep the `most` commonest of those that `fewest` or more texts use."""
        keys, uses = np.unique(_counts(found, _BUCKETS).indices, return_counts=True)
        kept = np.sort(np.argsort(-uses, kind="stable")[: min(most, (uses >= fewest).sum())])
        idf = 1 + np.log(len(found.offsets) / (1 + uses[kept]))
        return cls(kind, keys[kept].astype(np.int32), idf.astype(np.float32))

    def weigh(self, found: Bags) -> Sparse:
        """Sublinear TF-IDF, in rows of unit length."""
        columns = np.searchsorted(self.keys, found.ids)
        columns[np.append(self.keys, -1)[columns] != found.ids] = -1
        known = Bags(np.arange(len(columns)), found.offsets).renumbered(columns)
        rows = _counts(known, len(self.keys))
        rows.data = (1 + np.log(rows.data)) * self.idf[rows.indices]
        lengths = np.sqrt(rows.power(2) @ np.ones(rows.shape[1], np.float32))
        rows.data /= lengths.repeat(np.diff(rows.indptr))
        return rows


def find_ngrams(texts: Sequence[str], kinds: Sequence[str]) -> dict[str, Bags]:
    """Each text as the hashes of its n-grams, for each of these kinds."""
    vocabulary, bags = count_words(texts, rule=_WORD_RULE)
    words = Bags(_hashes(vocabulary.words)[bags.ids], bags.offsets)
    found = {"words": words}
    if "pairs" in kinds:
        found["pairs"] = _pairs(words)
    if "characters" in kinds:
        runs = [_runs(f"<{word}>") for word in vocabulary.words]
        hashes = _hashes([run for of_word in runs for run in of_word])
        found["characters"] = bags.expanded(Bags(hashes, running_total(list(map(len, runs)))))
    return {kind: found[kind] for kind in kinds}


def fit_ngrams(
    texts: Sequence[str], kinds: Sequence[str], most: int
) -> tuple[tuple[Ngrams, ...], Sparse]:
    """Up to `most` n-grams of each kind, and the texts' own features."""
    found = find_ngrams(texts, kinds)
    kept = tuple(Ngrams.fit(k, bags, 1 if k == "words" else 2, most) for k, bags in found.items())
    return kept, side_by_side(kept, found)


def have_words(texts: Sequence[str]) -> np.ndarray:
    parts = shards(texts, len, _SHARD_CHARS)
    lengths = [count_words(part, rule=_WORD_RULE)[1].lengths for part in parts]
    return np.hstack([[], *lengths]) > 0


def side_by_side(kinds: Sequence[Ngrams], found: dict[str, Bags]) -> Sparse:
    weights = np.array([_WEIGHTS[ngrams.kind] for ngrams in kinds], dtype=np.float32)
    weights /= np.linalg.norm(weights)
    parts = [n.weigh(found[n.kind]) * weight for n, weight in zip(kinds, weights, strict=True)]
    return scipy.sparse.hstack(parts, "csr", np.float32)


def _hashes(strings: Sequence[str]) -> np.ndarray:
    return np.array([crc32(string.encode()) % _BUCKETS for string in strings], dtype=np.int32)


def _runs(word: str) -> list[str]:
    return [word[at : at + size] for size in _RUNS for at in range(len(word) - size + 1)]


def _pairs(words: Bags) -> Bags:
    """Each word with the one before it, or with the start of its text."""
    before = np.roll(words.ids, 1).astype(np.int64)
    before[words.offsets[:-1][words.lengths > 0]] = 0
    return Bags(((before * 1_000_003 + words.ids) % _BUCKETS).astype(np.int32), words.offsets)


def _counts(found: Bags, width: int) -> Sparse:
    entries = np.ones(len(found.ids), dtype=np.float32), found.ids, found.offsets
    counts = Sparse(entries, shape=(len(found.offsets) - 1, width), copy=True)
    counts.sum_duplicates()
    return counts
