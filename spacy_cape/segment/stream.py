"""Topic changes in sentences as they come, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._util.vectors import unit_rows
from ..cape.bocd import OnlineBocd
from .evidence import TUNING, SentenceVectors, read_sentences
from .results import Change

_SPREAD, _DIMENSIONS = 0.15, 60  # A stream has no whole document to infer these from.
_MEMORY, _PRIOR_SENTENCES = 100, 10  # of the running mean
_WAIT = 3  # sentences of a new topic, before it is reported
_SURE = 0.7


def run_lengths(model: SentenceVectors, sentences: Iterable[str]) -> Iterator[OnlineBocd]:
    """The detector, after each sentence."""
    bocd = OnlineBocd(model.dim, 1 / TUNING.run_length, _DIMENSIONS / model.dim)
    mean, usual = np.zeros(model.dim), 0.0
    for seen, sentence in enumerate(sentences, 1):
        (x,), (reliability,), (cue,) = read_sentences(model, [sentence])
        usual += (reliability - usual) / min(seen, _MEMORY)
        precision = reliability / usual if reliability else 1e-6
        centred = unit_rows(x - mean) * np.sqrt(model.dim / precision)
        bocd.observe(
            centred * (reliability > 0), np.array(1 / precision), _SPREAD, TUNING.opener * cue
        )
        mean += (x - mean) / min(seen + _PRIOR_SENTENCES, _MEMORY)
        yield bocd


def changes(model: SentenceVectors, sentences: Iterable[str]) -> Iterator[Change]:
    reported = 0
    for bocd in run_lengths(model, sentences):
        start = int(bocd.starts[bocd.probabilities.argmax()])
        probability = float(bocd.probabilities[np.abs(bocd.starts - start) <= 1].sum())
        if start >= reported + _WAIT and bocd.seen - start >= _WAIT and probability >= _SURE:
            reported = start
            yield Change(start, min(probability, 1.0))
