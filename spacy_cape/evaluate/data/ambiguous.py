"""CoarseWSD-20: sentences that use an ambiguous word, each with its sense."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .labelled import files, read_text

TUNING_WORDS = 8  # The first in alphabetical order. Results are reported on the others.
_OCCURRENCES = 250


class AmbiguousWord(NamedTuple):
    word: str
    sentences: list[str]
    starts: list[int]  # of the word, in each sentence
    senses: np.ndarray


@cache
def ambiguous_words() -> list[AmbiguousWord]:
    """For each word, a seeded sample of its training and test sentences."""
    words = []
    for folder in (path.parent for path in files("coarsewsd", "**/train.data.txt")):
        lines, gold = (
            [
                line
                for part in ("train", "test")
                for line in read_text(folder / f"{part}.{kind}.txt").rstrip("\n").split("\n")
            ]
            for kind in ("data", "gold")
        )
        drawn = np.random.default_rng(0).permutation(len(lines))[:_OCCURRENCES]
        rows = [lines[number].split("\t") for number in drawn]
        starts = [sum(len(t) + 1 for t in text.split(" ")[: int(at)]) for at, text in rows]
        senses = np.array(gold, dtype=int)[drawn]
        words.append(AmbiguousWord(folder.name, [text for _, text in rows], starts, senses))
    return words
