"""Texts as arrays of word ids, divided into sentences, paragraphs and documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._kernels.bags import number_spelled
from .._util.workers import Workers, shards
from ..text.sentences import split_paragraphs, split_sentences
from ..text.vocabulary import Bags, Vocabulary, running_total
from ..text.words import NEWEST, Tokenizer

_SHARD_CHARS = 4_000_000


@dataclass(frozen=True, eq=False)
class Tokens:
    """Each level holds offsets into the one before it. A text is a document."""

    vocabulary: Vocabulary
    ids: np.ndarray
    gaps: np.ndarray  # what lies before each word, as `Splitter.number_words` says
    sentences: np.ndarray
    paragraphs: np.ndarray
    documents: np.ndarray

    @classmethod
    def of(
        cls, texts: Iterable[str], senses: bool = False, tokenizer: Tokenizer = NEWEST
    ) -> "Tokens":
        every = list(tokenised_shards(texts, senses, tokenizer, Workers()))
        return cls.joined(every) if len(every) > 1 else [*every, _shard([], senses, tokenizer)][0]

    @classmethod
    def joined(cls, every: list["Tokens"]) -> "Tokens":
        spellings = np.concatenate([shard.vocabulary.spelling for shard in every])
        numbers, spelling = number_spelled(spellings)
        firsts = running_total([len(shard.vocabulary) for shard in every])
        ids = np.concatenate([numbers[at:][s.ids] for s, at in zip(every, firsts, strict=False)])
        counts = np.bincount(numbers, np.concatenate([s.vocabulary.counts for s in every]))
        levels = (
            running_total(np.concatenate([np.diff(getattr(shard, name)) for shard in every]))
            for name in ("sentences", "paragraphs", "documents")
        )
        vocabulary = replace(every[0].vocabulary, spelling=spelling, counts=counts.astype(np.int64))
        return cls(vocabulary, ids, np.concatenate([shard.gaps for shard in every]), *levels)

    @cached_property
    def bags(self) -> Bags:
        """Each text's words."""
        return Bags(self.ids, self.sentences[self.paragraphs[self.documents]])

    def take(self, texts: np.ndarray) -> "Tokens":
        """These texts, with only the words that they use."""
        levels: list[np.ndarray] = []
        for offsets in (self.documents, self.paragraphs):
            texts, cut = Bags.spanning(offsets[texts], offsets[texts + 1])
            levels.insert(0, cut)
        ids, sentences = Bags(self.ids, self.sentences).take(texts)
        gaps = Bags(self.gaps, self.sentences).take(texts).ids
        counts = np.bincount(ids, minlength=len(self.vocabulary))
        used = np.flatnonzero(counts)
        vocabulary = replace(self.vocabulary.select(used), counts=counts[used])
        numbers = (counts > 0).cumsum(dtype=np.int32) - 1
        return Tokens(vocabulary, numbers[ids], gaps, sentences, *levels)

    def filled_levels(self, rows: np.ndarray) -> list[np.ndarray]:
        """The words as `rows`, less those that get -1, and each level less its empty members."""
        ids, offsets = Bags(self.ids, self.sentences).renumbered(rows)
        levels = [ids]
        for above in (self.paragraphs, self.documents, None):
            filled = np.diff(offsets) > 0
            levels.append(offsets[np.append(True, filled)])
            offsets = running_total(filled)[above]
        return levels


def tokenised_shards(
    texts: Iterable[str], senses: bool, tokenizer: Tokenizer, workers: Workers
) -> Iterator[Tokens]:
    """Each under a vocabulary of its own."""
    work = shards(texts, lambda text: len(text) + 1, _SHARD_CHARS)
    return workers.map(partial(_shard, senses=senses, tokenizer=tokenizer), work)


def _shard(texts: Sequence[str], senses: bool, tokenizer: Tokenizer) -> Tokens:
    sentences: list[str] = []
    paragraphs, documents = [0], [0]
    for text in texts:
        for paragraph in split_paragraphs(text):
            sentences += split_sentences(paragraph)
            paragraphs.append(len(sentences))
        documents.append(len(paragraphs) - 1)
    ids, offsets, spelling, gaps = tokenizer.splitter(senses).number_words(sentences)
    vocabulary = Vocabulary(spelling, np.bincount(ids), senses, tokenizer)
    return Tokens(vocabulary, ids, gaps, offsets, np.array(paragraphs), np.array(documents))
