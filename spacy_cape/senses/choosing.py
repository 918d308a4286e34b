"""Choosing few sentences of a large corpus that use each of its common words often enough."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy.sparse

from .._util.progress import progress
from .._util.workers import shards
from ..text.sentences import split_paragraphs, split_sentences
from ..text.vocabulary import Vocabulary, count_words
from ..text.words import PLAIN

_POOL, _SHARD_CHARS = 2_000_000, 5_000_000
_WORDS_A_SENTENCE = range(7, 41)
# With more, fewer sentences are needed, but they are less like the rest of the corpus.
_CANDIDATES_A_CHOICE = 16


def counted_sentences(
    texts: Iterable[str], seed: int, most: int = _POOL, lengths: range = _WORDS_A_SENTENCE
) -> tuple[Counter[str], list[str]]:
    """Every word's count, and a uniform sample of the sentences that have so many words."""
    counts: Counter[str] = Counter()
    pool: list[str] = []
    draw, seen = random.Random(seed), 0
    with progress("Counting", "texts") as advance:
        for shard in shards(texts, len, _SHARD_CHARS):
            words = count_words(shard, tokenizer=PLAIN)[0]
            counts.update(dict(zip(words.words, words.counts.tolist(), strict=True)))
            for sentence in _sentences(shard, lengths):
                seen += 1
                if len(pool) < most:
                    pool.append(sentence)
                elif (slot := draw.randrange(seen)) < most:
                    pool[slot] = sentence
            advance(len(shard))
    return counts, pool


def _sentences(texts: Iterable[str], lengths: range) -> Iterator[str]:
    for paragraph in (paragraph for text in texts for paragraph in split_paragraphs(text)):
        for sentence in map(str.strip, split_sentences(paragraph)):
            if sentence.count(" ") + 1 in lengths:
                yield sentence


class Chooser:
    """Hands out each sentence at most once. `words` are the commonest first."""

    def __init__(self, sentences: list[str], words: Sequence[str], seed: int) -> None:
        known = Vocabulary.of(words, np.ones(len(words)), tokenizer=PLAIN).known_bags
        blocks = (known(shard).matrix(len(words)) for shard in shards(sentences, len, _SHARD_CHARS))
        uses = scipy.sparse.vstack(list(blocks), format="csr")
        uses.sum_duplicates()
        uses.data[:] = 1
        self._sentences, self._random = sentences, np.random.default_rng(seed)
        self._uses, self._users = uses, uses.tocsc()
        self._costs = np.fromiter(map(len, sentences), np.float32, len(sentences))
        self._had = np.zeros(len(words), dtype=np.int64)
        # Sentences from one template differ in names and numbers, and count as one.
        digests = uses @ self._random.random(len(words))
        self._free = np.zeros(len(sentences), dtype=bool)
        self._free[np.unique(digests, return_index=True)[1]] = True

    def until(self, wanted: np.ndarray) -> list[str]:
        """More sentences, until each word is in its wanted number of them or has no more.

        Rare words choose first, and prefer sentences with many words that are still wanted.
        """
        chosen = []
        for word in reversed(range(len(wanted))):
            if (missing := wanted[word] - self._had[word]) <= 0:
                continue
            rows = self._users.indices[self._users.indptr[word] : self._users.indptr[word + 1]]
            rows = self._random.permutation(rows[self._free[rows]])
            rows = rows[: missing * _CANDIDATES_A_CHOICE]
            worth = self._uses[rows] @ np.sqrt((wanted - self._had).clip(0)) / self._costs[rows]
            rows = rows[np.argsort(-worth, kind="stable")[:missing]]
            self._free[rows] = False
            self._had += np.bincount(self._uses[rows].indices, minlength=len(wanted))
            chosen += [self._sentences[row] for row in rows]
        return chosen
