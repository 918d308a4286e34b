"""The transformers that teach the bundled model. They run in 8 bits, and each text only once."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from spacy_cape._util.workers import shards, usable_cores
from spacy_cape.evaluate.peers import MINILM, SENTIMENT
from spacy_cape.senses.cache import cached
from spacy_cape.senses.int8 import Int8Encoder
from spacy_cape.senses.pretrained import quietly
from spacy_cape.senses.sentences import SentenceEncoder

ENGLISH = MINILM
_SHARD_CHARS, _BATCH_PIECES, _LONGEST = 100_000, 768, 64


def vectors(teacher: str, texts: Sequence[str]) -> np.ndarray:
    return _by_shard(_vectors, teacher, texts).astype(np.float32)


def sentiment(texts: Sequence[str]) -> np.ndarray:
    """The log odds that each text is positive."""
    return _by_shard(_sentiment, SENTIMENT, texts)


def _by_shard(run: Callable, teacher: str, texts: Sequence[str]) -> np.ndarray:
    every = shards(texts, lambda text: len(text) + 10, _SHARD_CHARS)
    return np.concatenate(Parallel(usable_cores())(delayed(_kept)(run, teacher, s) for s in every))


def _kept(run: Callable, teacher: str, texts: list[str]) -> np.ndarray:
    make = partial(run, teacher, texts)
    return cached("taught", teacher, texts, lambda: {"values": make()})["values"]


@cache
def _encoder(teacher: str) -> Int8Encoder:
    return Int8Encoder.load(teacher)


@cache
def _classifier(teacher: str) -> Any:
    from transformers import AutoModelForSequenceClassification

    with quietly():
        return AutoModelForSequenceClassification.from_pretrained(teacher)


def _vectors(teacher: str, texts: list[str]) -> np.ndarray:
    return SentenceEncoder(_encoder(teacher)).encode(texts).astype(np.float16)


def _sentiment(teacher: str, texts: list[str]) -> np.ndarray:
    import torch

    encoder, whole = _encoder(teacher), _classifier(teacher)
    ids = encoder.tokenizer(texts, truncation=True, max_length=_LONGEST)["input_ids"]
    firsts = np.empty((len(texts), encoder.width), np.float32)
    by_length = sorted(range(len(ids)), key=lambda row: len(ids[row]))
    for batch in shards(by_length, lambda row: len(ids[row]), _BATCH_PIECES):
        firsts[batch] = encoder.forward([ids[row] for row in batch])[:, 0]
    with torch.inference_mode():
        logits = whole.classifier(whole.pre_classifier(torch.from_numpy(firsts)).relu()).numpy()
    return logits[:, 1] - logits[:, 0]
