"""Spans of a few words from a packed corpus, for a teacher to encode."""

import zlib
from itertools import pairwise

import numpy as np

from .._kernels.sampling import span_in_each
from ..text.characters import UNSPACED, character_kinds
from ..text.vocabulary import Bags
from .packed import PackedCorpus


def draw_spans(corpus: PackedCorpus, count: int, seed: int) -> Bags:
    """Spans that favour rare words, in the corpus's word ids.

    A sentence's draw depends on its words and not on its place. So a corpus that has grown gives
    many of the same spans, which the teacher's cache already holds.
    """
    words = corpus.vocabulary.words
    counts = corpus.vocabulary.counts.astype(np.int64)
    hashes = np.array([zlib.crc32(word.encode()) for word in words], dtype=np.uint64)
    rounds = max(-(-count // max(len(corpus.sentences) - 1, 1)), 1)
    drawn = [
        span_in_each(corpus.words, corpus.sentences, hashes, counts, state)
        for state in range(seed * rounds, (seed + 1) * rounds)
    ]
    spans, ranks = map(np.concatenate, zip(*drawn, strict=True))
    starts, ends = spans[np.argsort(ranks, kind="stable")[:count]].T
    return Bags.cut_from(corpus.words, starts, ends)


def span_texts(spans: Bags, words: list[str]) -> list[str]:
    """The spans as text again, without case or punctuation."""
    spelled = [words[word] for word in spans.ids.tolist()]
    return [joined_words(spelled[start:end]) for start, end in pairwise(spans.offsets.tolist())]


def joined_words(words: list[str]) -> str:
    """In scripts without spaces, words are overlapping pairs of characters."""
    kinds, text = character_kinds(), ""
    for word in words:
        if text and kinds[ord(word[0])] >= UNSPACED and not text[-1].isascii():
            text += word[next(n for n in range(len(word), -1, -1) if text.endswith(word[:n])) :]
        else:
            text += f" {word}" if text else word
    return text
