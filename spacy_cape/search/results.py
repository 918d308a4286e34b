"""What an index gives back."""

from typing import NamedTuple

Id = str | int


class Hit(NamedTuple):
    """A record that answers a query, with its best passage.

    Attributes:
        record: The record's place among the indexed texts, counted from 0.
        id: Its id, or None if the index has none.
        score: At most 1, plus 2 for each of the query's identifiers that the passage holds.
        start: The offset of the passage's first character in the record.
        end: The offset after its last.
        text: The record's [start:end].

    Example:
        >>> Index.build(["Bake the bread.", "Jupiter has moons."]).search("a planet", n=1)
        [Hit(record=1, id=None, score=..., start=0, end=18, text='Jupiter has moons.')]
    """

    record: int
    id: Id | None
    score: float
    start: int
    end: int
    text: str


class Passage(NamedTuple):
    """A record, or a part of a long one, that has a vector of its own.

    Attributes:
        record: The record's place among the indexed texts, counted from 0.
        id: Its id, or None if the index has none.
        start: The offset of the passage's first character in the record.
        end: The offset after its last.
        text: The record's [start:end].

    Example:
        >>> next(Index.build(["Bake the bread."], ids=["loaf"]).passages())
        Passage(record=0, id='loaf', start=0, end=15, text='Bake the bread.')
    """

    record: int
    id: Id | None
    start: int
    end: int
    text: str
