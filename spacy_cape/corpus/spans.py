"""Spans of a few words from a packed corpus, for a teacher to encode."""

import zlib
from itertools import pairwise

import numpy as np

from .._util.kernels import kernel
from ..text.characters import UNSPACED, character_kinds
from ..text.index import scramble
from ..text.vocabulary import Bags
from .packed import PackedCorpus

_SHORTEST, _RANGE = 3, 8  # Lengths are log-uniform, from 3 words to 8 times as many.
_RARE = 100  # Words with fewer uses than this are all about equally favoured.


def draw_spans(corpus: PackedCorpus, count: int, seed: int) -> Bags:
    """Spans that favour rare words, in the corpus's word ids.

    A sentence's draw depends on its words and not on its place. So a corpus that has grown gives
    many of the same spans, which the teacher's cache already holds.
    """
    words = corpus.vocabulary.words
    marks = np.array([zlib.crc32(word.encode()) for word in words], dtype=np.uint64)
    rounds = max(-(-count // max(len(corpus.sentences) - 1, 1)), 1)
    drawn = [
        _one_a_sentence(corpus.words, corpus.sentences, marks, corpus.vocabulary.counts, state)
        for state in range(seed * rounds, (seed + 1) * rounds)
    ]
    spans, ranks = map(np.concatenate, zip(*drawn, strict=True))
    starts, ends = spans[np.argsort(ranks, kind="stable")[:count]].T
    return Bags.cut_from(corpus.words, starts, ends)


def span_texts(spans: Bags, words: list[str]) -> list[str]:
    """The spans as text again, without case or punctuation."""
    spelled = [words[word] for word in spans.ids.tolist()]
    return [_joined(spelled[start:end]) for start, end in pairwise(spans.offsets.tolist())]


def _joined(words: list[str]) -> str:
    """In scripts without spaces, words are overlapping pairs of characters."""
    kinds, text = character_kinds(), ""
    for word in words:
        if text and kinds[ord(word[0])] >= UNSPACED and not text[-1].isascii():
            text += word[next(n for n in range(len(word), -1, -1) if text.endswith(word[:n])) :]
        else:
            text += f" {word}" if text else word
    return text


@kernel
def _one_a_sentence(
    words: np.ndarray, sentences: np.ndarray, marks: np.ndarray, counts: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """A span around a random word of each sentence, and a rank that is low for a rare word.

    `marks` holds a hash of each word of the vocabulary, and `counts` its number of uses.
    """
    spans, ranks = np.empty((len(sentences) - 1, 2), np.int64), np.empty(len(sentences) - 1)
    uniform = np.empty(4)
    for sentence in range(len(spans)):
        start, end = sentences[sentence], sentences[sentence + 1]
        state = np.uint64(seed)
        for at in range(start, end):
            state += marks[words[at]]
        for draw in range(len(uniform)):
            state = scramble(state + np.uint64(0x9E3779B97F4A7C15))
            uniform[draw] = (state >> np.uint64(11)) / 2.0**53
        anchor = start + int(uniform[0] * (end - start))
        size = min(int(_SHORTEST * _RANGE ** uniform[1]), end - start)
        first = min(max(anchor - int(uniform[2] * size), start), end - size)
        spans[sentence] = first, first + size
        ranks[sentence] = uniform[3] * np.sqrt(counts[words[anchor]] + _RARE)
    return spans, ranks
