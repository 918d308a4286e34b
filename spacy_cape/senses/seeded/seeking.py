"""Finding a word's uses in a corpus, and which of them fit each of its seeds."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from ..._util.vectors import unit_rows
from ..._util.workers import shards
from ...text.vectors import WordVectors
from ...text.vocabulary import Vocabulary
from ...text.words import PLAIN
from .glossary import Headword

_SHARD_CHARS = 5_000_000
_RELATED_WEIGHT = 0.7
_MOVES = 3
_WITNESSES = 4  # A seed is as well attested as so many of its best uses fit it.
_RARE_HANDICAP = 0.05
_NAME_SHARE, _NAME_USES, _NAME_FIT = 0.15, 30, 0.4


class WordUses(NamedTuple):
    """Sentences that use a word, in random order."""

    sentences: list[str]
    starts: np.ndarray  # of the word, in each
    topics: np.ndarray  # what each is about, apart from the word itself

    @property
    def capitals(self) -> np.ndarray:
        pairs = zip(self.sentences, self.starts.tolist(), strict=True)
        return np.array([sentence[start].isupper() for sentence, start in pairs], dtype=bool)

    def take(self, rows: Sequence[int]) -> "WordUses":
        chosen = np.array(rows, dtype=int)
        return WordUses(
            [self.sentences[row] for row in rows], self.starts[chosen], self.topics[chosen]
        )


class Concordance:
    def __init__(
        self, sentences: list[str], words: Sequence[Headword], vectors: WordVectors, seed: int
    ) -> None:
        forms = [form for word in words for form in word.forms]
        owners = np.array([n for n, word in enumerate(words) for _ in word.forms], dtype=np.int32)
        known = Vocabulary.of(forms, np.ones(len(forms)), tokenizer=PLAIN).known_bags
        blocks = (
            known(shard).renumbered(owners).matrix(len(words))
            for shard in shards(sentences, len, _SHARD_CHARS)
        )
        self._users = scipy.sparse.vstack(list(blocks), format="csc")
        self._users.sum_duplicates()
        self._sentences, self._numbers = sentences, {w.word: n for n, w in enumerate(words)}
        self._vectors, self._seed = vectors, seed

    def usage(self, word: Headword, most: int) -> WordUses:
        """A sentence's first word is passed over, since its vector says mostly that it is first."""
        first, end = self._users.indptr[self._numbers[word.word] :][:2]
        random = np.random.default_rng([self._seed, zlib.crc32(word.word.encode())])
        rows = random.permutation(self._users.indices[first:end])[:most]
        matches = map(word.pattern.search, dict.fromkeys(self._sentences[row] for row in rows))
        found = [match for match in matches if match and match.start() > 1]
        sentences, starts = [match.string for match in found], [match.start() for match in found]
        return WordUses(
            sentences, np.array(starts, int), topics_around(word, sentences, self._vectors)
        )


def topics_around(word: Headword, texts: Sequence[str], vectors: WordVectors) -> np.ndarray:
    pattern = word.pattern
    return unit_rows(vectors.encode([pattern.sub(" ", text) for text in texts]))


def seed_topics(word: Headword, vectors: WordVectors) -> np.ndarray:
    own = [" ".join([seed.name, seed.gloss, *seed.kinds, *seed.examples]) for seed in word.seeds]
    related = [" ".join(seed.related) for seed in word.seeds]
    return unit_rows(
        topics_around(word, own, vectors) + _RELATED_WEIGHT * topics_around(word, related, vectors)
    )


def fitting_uses(usage: WordUses, seeds: np.ndarray, count: int) -> list[np.ndarray]:
    """Each seed's best uses, of those that fit it best. It moves to them, and looks again."""
    directions = seeds
    for _ in range(_MOVES):
        best = _best_uses(usage, directions, count)
        drawn = [usage.topics[rows].sum(axis=0) / max(len(rows), 1) for rows in best]
        directions = unit_rows(seeds + np.array(drawn))
    return best


def ambiguity(word: Headword, usage: WordUses, seeds: np.ndarray) -> float:
    """How far apart two well-attested senses lie. A word's uses as a name count as a sense."""
    drawn = np.array([usage.topics[r].sum(axis=0) for r in _best_uses(usage, seeds, _WITNESSES)])
    rare = np.array([seed.rare for seed in word.seeds])
    fits = ((drawn * seeds).sum(axis=1) / _WITNESSES - _RARE_HANDICAP * rare).clip(0)
    apart = float((np.sqrt(np.minimum.outer(fits, fits)) * (1 - seeds @ seeds.T)).max())
    cases = np.array([usage.capitals, ~usage.capitals])
    if cases.sum(axis=1).min() < max(_NAME_SHARE * len(usage.sentences), _NAME_USES):
        return apart
    named, plain = unit_rows(cases @ usage.topics)
    return max(apart, _NAME_FIT**0.5 * float(1 - named @ plain))


def _best_uses(usage: WordUses, directions: np.ndarray, count: int) -> list[np.ndarray]:
    fits = usage.topics @ directions.T
    fits *= fits.argmax(axis=1)[:, None] == np.arange(len(directions))
    ranked = np.argsort(-fits, axis=0, kind="stable")[:count].T
    return [rows[fits[rows, seed] > 0] for seed, rows in enumerate(ranked)]
