"""Why a text got its label: the words whose loss matters most, and the nearest examples."""

import re

import numpy as np

from ..corpus.analysed import Analysed
from ..text.words import split_words
from .model import ClassifierFit
from .results import Explanation, LabelledText

_TRIED_WORDS, _SHOWN_WORDS, _SHOWN_EXAMPLES = 100, 5, 3
_LEAST_EFFECT = 0.05  # in log odds


def explanation(fit: ClassifierFit, text: str, column: int | None) -> Explanation:
    """For the label of this column, or else the likeliest."""
    words = list(dict.fromkeys(split_words(text)))[:_TRIED_WORDS]
    without = [re.sub(_pattern(word), " ", text, flags=re.IGNORECASE) for word in words]
    found, blank = fit.probabilities(corpus := Analysed.of([text, *without]))
    if blank[0] and column is None:
        return Explanation(None, 0.0, [], [], [])
    column = int(found[0].argmax()) if column is None else column
    chances = found[:, column].clip(1e-9, 1 - 1e-9)
    odds = np.log(chances / (1 - chances))
    effects = sorted(zip(words, (odds[0] - odds[1:]).tolist(), strict=True), key=lambda e: -e[1])
    nearest: list[LabelledText] = []
    if fit.examples and not blank[0]:
        likeness = np.sum(fit.cosines(corpus[:1]), axis=0)[0]
        order = np.argsort(-likeness, kind="stable")[:_SHOWN_EXAMPLES]
        nearest = [fit.examples.labelled[row] for row in order.tolist()]
    return Explanation(
        fit.labels[column],
        float(found[0, column]),
        [effect for effect in effects if effect[1] >= _LEAST_EFFECT][:_SHOWN_WORDS],
        [effect for effect in effects[::-1] if effect[1] <= -_LEAST_EFFECT][:_SHOWN_WORDS],
        nearest,
    )


def _pattern(word: str) -> str:
    """Scripts without spaces have no edges to a word."""
    return rf"(?<![^\W_]){re.escape(word)}(?![^\W_])" if word < "\u0e00" else re.escape(word)
