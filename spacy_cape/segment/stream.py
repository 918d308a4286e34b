"""Topic changes in sentences as they come, in bounded memory."""

import math
from collections.abc import Iterable, Iterator

from .._kernels.segmenting import OpenRuns
from .evidence import SentenceVectors, UnitVectors, read
from .results import Change
from .tuning import FINEST, TUNING, SegmenterTuning

_WAIT = 3  # sentences of a new topic, before it is reported
_SURE = 0.7
_LEARNING = 1 / 3  # the weight of the last topic's length


def changes(model: SentenceVectors, sentences: Iterable[str]) -> Iterator[Change]:
    return changes_in((read(model, [sentence]) for sentence in sentences), model.dim, TUNING)


def changes_in(
    readings: Iterable[UnitVectors], dim: int, tuning: SegmenterTuning
) -> Iterator[Change]:
    runs = OpenRuns(dim, tuning.noise)
    seen, reported, length, since = 0, 0, FINEST, 0.0
    for reading in readings:
        for direction, words, precision, opener in zip(*reading, strict=True):
            log_odds = tuning.opener * opener - math.log(tuning.stream_price * length)
            sharpness = tuning.stream_sharpness * FINEST / length
            start, probability = runs.observe(direction, words, precision, log_odds, sharpness)
            seen, since = seen + 1, since + words
            if start >= reported + _WAIT and seen - start >= _WAIT and probability >= _SURE:
                # Topics are expected to last about as long as the last few did.
                reported, length, since = start, length * (since / length) ** _LEARNING, 0.0
                yield Change(start, min(probability, 1.0))
