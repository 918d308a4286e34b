"""What every kind of classifier starts from: its texts as points and as n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..encoders.remembered import Remembered
from ..text.vectors import TextVectors
from ..text.words import has_words
from .kernel import directions
from .ngrams import Ngrams, Sparse, fit_ngrams
from .tuning import ClassifierTuning

MOST_NGRAMS = 200_000  # of each kind
_MOST_WEIGHTS = 8_000_000
_MOST_UNLABELLED = 12_000  # The graph takes time in the square of these.
_SHORT_TEXT_CHARS = 400  # Longer texts have words enough, and too many runs of characters.


class Features(NamedTuple):
    others: list[str]  # the unlabelled texts that are learnt from
    encoders: list[TextVectors]
    centres: list[np.ndarray]
    points: list[np.ndarray]  # for each encoder: the labelled texts, and then the others
    ngrams: tuple[Ngrams, ...]
    sparse: Sparse  # of the labelled texts

    @classmethod
    def of(
        cls,
        encoders: Sequence[TextVectors],
        texts: Sequence[str],
        unlabelled: Sequence[str],
        classes: int,
        random: np.random.Generator,
        tuning: ClassifierTuning,
        centring: float = 1,
    ) -> "Features":
        drawn = (unlabelled[row] for row in random.permutation(len(unlabelled))[:_MOST_UNLABELLED])
        others = list(filter(has_words, drawn))
        # The unlabelled texts are usually the next to be asked about, and a second encoder is slow.
        every = [encoders[0], *(Remembered(slow, [*texts, *others]) for slow in encoders[1:])]
        units = [unit_rows(encoder.encode([*texts, *others])) for encoder in every]
        centres = [rows.mean(axis=0) * centring for rows in units]
        kinds = {"words": tuning.words, "pairs": tuning.pairs}
        if sum(map(len, texts)) <= _SHORT_TEXT_CHARS * len(texts):
            kinds["characters"] = tuning.characters
        ngrams = fit_ngrams(texts, kinds, min(MOST_NGRAMS, _MOST_WEIGHTS // classes))
        return cls(others, every, centres, list(map(directions, units, centres)), *ngrams)
