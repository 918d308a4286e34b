"""The segmenter's constants."""

from typing import NamedTuple

FINEST = 100.0  # words: the first guess at a topic's length, and where a sharpness applies


class SegmenterTuning(NamedTuple):
    """docs/methods.md explains each."""

    noise: float  # words that are as much noise as topic
    centring: float  # the share of the document's mean that is taken away
    ridge: float  # the higher, the less the noise within a topic is damped
    sharpness: float  # effective dimensions, for topics of 100 words
    contrast: float  # how far the separation of topics raises the log of that
    shortness: float  # the cost of a segment of the usual length; shorter ones cost more
    opener: float  # the weight of a first word's log odds
    usual: float  # words; the prior on a topic's length is the root of this times the text's
    trust: float  # the weight of that prior
    unity: float  # over the number of words, the log odds in favour of one topic
    sure: float  # the probability that a cut needs
    exactness: float  # how much the probability of its exact place adds
    longest: float  # words that a drifting text's topics last at most, on average
    stream_sharpness: float
    stream_price: float  # divides the prior odds of a change


# Chosen for the default model by the climb of scripts/tune_segmenter.py.
TUNING = SegmenterTuning(
    noise=200.0,
    centring=0.75,
    ridge=33.0,
    sharpness=50.0,
    contrast=2.0,
    shortness=0.33,
    opener=0.55,
    usual=600.0,
    trust=0.3,
    unity=6000.0,
    sure=0.7,
    exactness=0.15,
    longest=2200.0,
    stream_sharpness=90.0,
    stream_price=6.8,
)
