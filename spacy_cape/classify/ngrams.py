"""Sparse features: TF-IDF of words, pairs of words, and runs of characters within words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse

from .._kernels.bags import number_keys, places_among
from .._kernels.ngrams import run_hashes, word_hashes
from ..corpus.analysed import Analysed
from ..text.privacy import FEWEST_TEXTS, texts_using
from ..text.vocabulary import Bags, Vocabulary

Sparse: TypeAlias = scipy.sparse.csr_matrix


class Hashing(NamedTuple):
    """How n-grams are found and numbered."""

    buckets: int = 1 << 30  # So many that collisions are rare, as only those in use are kept.
    runs: Sequence[int] = (3, 4, 5)  # of characters
    pair_factor: int = 1_000_003


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The n-grams of one kind that were kept, by their sorted hashes."""

    kind: str
    keys: np.ndarray
    idf: np.ndarray
    weight: float  # beside the other kinds

    @classmethod
    def fit(cls, kind: str, found: Bags, fewest: int, most: int, weight: float) -> "Ngrams":
        """Keep the `most` commonest of those that `fewest` or more texts use."""
        named = found.only(found.ids >= 0)
        numbers, firsts = number_keys(named.ids.astype(np.uint64))
        uses = np.bincount(Bags(numbers, named.offsets).distinct(len(firsts))[0].ids)
        order = named.ids[firsts].argsort()
        keys, uses = named.ids[firsts[order]], uses[order]
        kept = np.sort(np.argsort(-uses, kind="stable")[: min(most, (uses >= fewest).sum())])
        idf = 1 + np.log(len(found.offsets) / (1 + uses[kept]))
        return cls(kind, keys[kept].astype(np.int32), idf.astype(np.float32), weight)

    def weigh(self, found: Bags, unknown_count: bool = False) -> Sparse:
        """Sublinear TF-IDF, in rows of unit length. Unknown n-grams may count towards that."""
        columns = places_among(self.keys.astype("i4"), found.ids.astype("i4", copy=False))
        known = Bags(columns, found.offsets).only(columns >= 0)
        (ids, offsets), counts = known.distinct(len(self.keys))
        values = (1 + np.log(counts, dtype=np.float32)) * self.idf[ids]
        rows = Sparse((values, ids, offsets), shape=(len(offsets) - 1, len(self.keys)))
        squares = np.bincount(Bags(ids, offsets).owners, values**2, rows.shape[0]).astype("f4")
        if unknown_count:
            squares += (found.lengths - known.lengths) * self.idf.max(initial=1) ** 2
        lengths = np.sqrt(squares)
        rows.data /= lengths.repeat(np.diff(rows.indptr))
        return rows


def find_ngrams(corpus: Analysed, kinds: Sequence[str], hashing: Hashing) -> dict[str, Bags]:
    """Each text as the hashes of its n-grams, for each of these kinds."""
    return _ngrams(corpus.tokens.vocabulary, corpus.tokens.bags, kinds, hashing)[0]


def fit_ngrams(
    corpus: Analysed,
    weights: Mapping[str, float],
    most: int,
    is_public: Callable[[str], bool] = bool,
    fewest: int = 2,
) -> tuple[tuple[Ngrams, ...], Sparse]:
    """Up to `most` n-grams of each kind that has a weight, and the texts' own features.

    None stands for a private word, since a hash would confirm a guess at a name or a number. One
    that is no single word needs `fewest` texts.
    """
    vocabulary, bags = corpus.tokens.vocabulary, corpus.tokens.bags
    public = np.fromiter(map(is_public, vocabulary.words), bool, len(vocabulary))
    found, shown = _ngrams(vocabulary, bags, list(weights), Hashing(), public)
    kept = tuple(
        Ngrams.fit(kind, own, 1 if kind == "words" else fewest, most, weights[kind])
        for kind, own in shown.items()
    )
    return kept, side_by_side(kept, found)


def _ngrams(
    vocabulary: Vocabulary,
    bags: Bags,
    kinds: Sequence[str],
    hashing: Hashing,
    public: np.ndarray | None = None,
) -> tuple[dict[str, Bags], dict[str, Bags]]:
    """By kind: all the texts' n-grams, and the same with -1 for those of words that are private."""
    spelling = vocabulary.spelling.tobytes()
    words = Bags(word_hashes(spelling, hashing.buckets)[bags.ids], bags.offsets)
    found = {"words": words}
    if "pairs" in kinds:
        found["pairs"] = _pairs(words, hashing)
    if "characters" in kinds:
        bracketed = (b"<" + spelling.replace(b"\n", b">\n<"))[:-1]
        runs = Bags(*run_hashes(bracketed, np.array(hashing.runs, np.int64), hashing.buckets))
        found["characters"] = bags.expanded(runs)
    found = {kind: found[kind] for kind in kinds}
    if public is None or public.all():
        return found, found
    own = public[bags.ids]
    after_public = np.roll(own, 1)
    after_public[bags.offsets[:-1][bags.lengths > 0]] = True
    marks = {"words": own, "pairs": own & after_public}
    if "characters" in kinds:
        distinct, numbers = np.unique(runs.ids, return_inverse=True)
        numbered = bags.expanded(Bags(numbers, runs.offsets))
        common = texts_using([numbered], len(distinct)) >= FEWEST_TEXTS
        marks["characters"] = own.repeat(runs.lengths[bags.ids]) | common[numbered.ids]
    return found, {k: Bags(np.where(marks[k], b.ids, -1), b.offsets) for k, b in found.items()}


def side_by_side(
    kinds: Sequence[Ngrams], found: dict[str, Bags], unknown_count: bool = False
) -> Sparse:
    weights = np.array([ngrams.weight for ngrams in kinds], dtype=np.float32)
    weights /= np.linalg.norm(weights)
    parts = [
        n.weigh(found[n.kind], unknown_count) * weight
        for n, weight in zip(kinds, weights, strict=True)
    ]
    return scipy.sparse.hstack(parts, "csr", np.float32)


def _pairs(words: Bags, hashing: Hashing) -> Bags:
    """Each word with the one before it, or with the start of its text."""
    before = np.roll(words.ids, 1).astype(np.int64)
    before[words.offsets[:-1][words.lengths > 0]] = 0
    pairs = (before * hashing.pair_factor + words.ids) % hashing.buckets
    return Bags(pairs.astype(np.int32), words.offsets)
