"""What every kind of classifier starts from: its texts as points and as n-grams."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..text.privacy import IsPublic
from ..text.vectors import TextVectors, WordVectors
from .kernel import directions
from .ngrams import Ngrams, Sparse, fit_ngrams
from .tuning import ClassifierTuning

MOST_NGRAMS = 200_000  # of each kind
_MOST_WEIGHTS = 8_000_000
_MOST_UNLABELLED = 12_000  # The graph takes time in the square of these.
_SHORT_TEXT_CHARS = 400  # Longer texts have words enough, and too many runs of characters.


class Features(NamedTuple):
    labelled: Analysed
    others: Analysed  # the unlabelled texts that are learnt from
    both: Analysed
    centres: list[np.ndarray]
    points: list[np.ndarray]  # of both, for each encoder
    ngrams: tuple[Ngrams, ...]
    sparse: Sparse  # of the labelled texts
    is_public: IsPublic

    @classmethod
    def of(
        cls,
        encoders: Sequence[TextVectors],
        corpus: Analysed,
        count: int,
        classes: int,
        random: np.random.Generator,
        tuning: ClassifierTuning,
        centring: float = 1,
    ) -> "Features":
        """The first `count` texts are labelled."""
        drawn = count + random.permutation(len(corpus) - count)[:_MOST_UNLABELLED]
        both = corpus.take(np.r_[:count, drawn[corpus.take(drawn).has_words]])
        labelled = both[:count]
        units = [unit_rows(both.vectors(encoder)) for encoder in encoders]
        centres = [rows.mean(axis=0) * centring for rows in units]
        kinds = {"words": tuning.words, "pairs": tuning.pairs}
        if sum(map(len, labelled)) <= _SHORT_TEXT_CHARS * count:
            kinds["characters"] = tuning.characters
        is_public = both.publicity(cast(WordVectors, encoders[0]).vocabulary)
        ngrams = fit_ngrams(labelled, kinds, min(MOST_NGRAMS, _MOST_WEIGHTS // classes), is_public)
        points = list(map(directions, units, centres))
        return cls(labelled, both[count:], both, centres, points, *ngrams, is_public)
