"""Filling the sample: from all of a corpus, or from as little as its commonest words need."""

from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np

from ..text.words import can_have_senses
from .cache import encoded_shards
from .choosing import Chooser, counted_sentences
from .encoder import TokenEncoder
from .sample import Sample
from .settings import SenseSettings

_MAX_WORDS = 100_000
_LOOKS = ((1, 40), (0.3, 100), (0.1, 250))  # a share of the words, and sentences for each
_FAVOUR_FOR_COMMON = 0.2


def gather_all(
    sample: Sample, texts: Iterable[str], encoder: TokenEncoder, stop_words: Collection[str]
) -> dict[str, int]:
    """Encode every text. Returns the counts of the sampled words, the commonest first."""
    for shard, occurrences in encoded_shards(texts, encoder, stop_words):
        sample.add(shard, occurrences)
    return {word: count for word, count in sample.counts.most_common(_MAX_WORDS) if count > 1}


def gather_commonest(
    sample: Sample,
    texts: Iterable[str],
    encoder: TokenEncoder,
    stop_words: Collection[str],
    settings: SenseSettings,
) -> dict[str, int]:
    """Encode a few sentences for each word, and then more for those that look most divided."""
    counts, sentences = counted_sentences(texts, settings["seed"])
    content = (w for w, _ in counts.most_common() if w not in stop_words and can_have_senses(w))
    words = list(islice(content, settings["words"]))
    if not sentences or not words:
        return {}
    chooser, only = Chooser(sentences, words, settings["seed"]), frozenset(words)
    for share, uses in _LOOKS:
        worth = np.array([_division(sample, w) * counts[w] ** _FAVOUR_FOR_COMMON for w in words])
        wanted = min(uses, settings["sample"]) * (worth >= np.quantile(worth, 1 - share))
        for shard, occurrences in encoded_shards(chooser.until(wanted), encoder, stop_words):
            sample.add(shard, occurrences, only)
    return {word: counts[word] for word in words if sample.counts[word]}


def _division(sample: Sample, word: str) -> float:
    """How much more alike two uses are to the encoder when their contexts are alike.

    Plain variance would favour adverbs and names, which vary with their place in a sentence.
    """
    if sample.counts[word] < 3:
        return 0
    uses = sample.read(word)
    pairs = np.triu_indices(len(uses.vectors), 1)
    centred = (rows - rows.mean(axis=0) for rows in (uses.vectors, uses.topics))
    encoded, topical = ((rows @ rows.T)[pairs] for rows in centred)
    return float(np.cov(encoded, topical)[0, 1] / max(topical.std(), 1e-9))
