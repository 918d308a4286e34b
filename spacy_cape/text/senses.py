"""A sense of a word, and how it is written in text."""

from typing import NamedTuple


class Sense(NamedTuple):
    """One of a word's senses, which are numbered from 0 to 9.

    >>> str(Sense("bank", 1))
    'bank$1'
    >>> Sense.parse("bank$1")
    Sense(word='bank', number=1)
    """

    word: str
    number: int

    def __str__(self) -> str:
        return f"{self.word}${self.number}"

    @classmethod
    def parse(cls, entry: str) -> "Sense | None":
        """The sense that a vocabulary entry or a tagged token spells, or None for a plain word.

        In running text `US$5` is a price: `split_words` tells those from senses.
        """
        word, _, number = entry.rpartition("$")
        if word and len(number) == 1 and "0" <= number <= "9":
            return cls(word, int(number))
        return None
