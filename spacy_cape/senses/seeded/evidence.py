"""What the transformer makes of a word: in a few of its uses, and in the glossary's own texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._util.vectors import unit_rows
from ..cache import cached
from ..encoder import TokenEncoder
from .glossary import Headword
from .seeking import WordUses, fitting_uses

_RANDOM_USES, _UNREAD_USES = 56, 2000
_SOUGHT_USES, _USES_A_SEED = 80, (3, 8)
_EXAMPLES_A_SEED = 2
_WORDS_AROUND = 8


class SenseEvidence(NamedTuple):
    uses: WordUses
    at_random: np.ndarray  # whether each was drawn so, and not sought for a seed
    vectors: np.ndarray  # the transformer's, of each use
    seed_topics: np.ndarray
    glosses: np.ndarray  # the transformer's vector of the word before each seed's gloss
    examples: np.ndarray  # and in its examples, or zeros
    unread: Sequence[str] = ()  # more of its sentences


def gather_evidence(
    word: Headword, usage: WordUses, seeds: np.ndarray, encoder: TokenEncoder
) -> SenseEvidence:
    count = int(np.clip(_SOUGHT_USES // len(seeds), *_USES_A_SEED))
    sought = np.concatenate(fitting_uses(usage, seeds, count)).tolist()
    rows = sorted({*range(min(_RANDOM_USES, len(usage.sentences))), *sought})
    uses = usage.take(rows)
    examples = [
        list(filter(word.pattern.search, seed.examples))[:_EXAMPLES_A_SEED] for seed in word.seeds
    ]
    glosses = [f"The {word.word}, {seed.gloss}" for seed in word.seeds]
    groups = [uses.sentences, glosses, *examples]
    encoded = _encoded(word, [text for group in groups for text in group], encoder)
    used, glossed, *shown = np.split(encoded, np.cumsum(list(map(len, groups)))[:-1])
    read = np.flatnonzero(used.any(axis=1))
    at_random = np.array(rows, dtype=int)[read] < _RANDOM_USES
    unread = [text for row, text in enumerate(usage.sentences[:_UNREAD_USES]) if row not in rows]
    sums = np.array([vectors.sum(axis=0) for vectors in shown])
    return SenseEvidence(
        uses.take(read.tolist()), at_random, used[read], seeds, glossed, unit_rows(sums), unread
    )


def _encoded(word: Headword, texts: Sequence[str], encoder: TokenEncoder) -> np.ndarray:
    """The word's vector in each text, or zeros where the encoder does not see it as a word."""
    windows, starts = map(list, zip(*(word.excerpt(t, _WORDS_AROUND) for t in texts), strict=True))

    def encode() -> dict[str, np.ndarray]:
        found = encoder.encode(windows)
        owners, vectors = np.array(found.owners, int), np.zeros((len(texts), encoder.width), "f2")
        wanted = found.spans[:, 0] == np.array(starts)[owners]
        vectors[owners[wanted]] = found.vectors[wanted]
        return {"vectors": vectors}

    key = [encoder.room, windows, starts]
    return cached("encoded", encoder.cache_name, key, encode)["vectors"].astype(np.float32)
