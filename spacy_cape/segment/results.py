"""What segmenting gives back."""

from typing import NamedTuple


class Segment(NamedTuple):
    """`text` is the input's [start:end]. `probability` is that of a topic starting at `start`."""

    start: int
    end: int
    text: str
    probability: float


class Change(NamedTuple):
    """A topic starts at this sentence, counted from 0, or one beside it, with this probability."""

    sentence: int
    probability: float
