"""Whether a corpus is one of opinions, and which of its texts give a verdict and nothing else."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from .._util.vectors import unit_rows
from ..text.privacy import texts_using
from ..text.vectors import TextVectors
from .analysed import Analysed

if TYPE_CHECKING:
    import scipy.sparse

_PRAISE = """good great excellent nice best awesome amazing perfect wonderful fantastic super love
    like happy satisfied thanks ok fine cool"""
_COMPLAINT = "bad worst terrible horrible poor awful useless hate disappointed rubbish"
_NO_SUBJECT = """very really overall service experience app application product job work company
    recommend enjoyed useful brilliant wow sucks"""
_COURTESIES = "thanks, thank you, best, best wishes, kind regards, have a great day, sorry, love"
_SAMPLE, _FEWEST = 2000, 20
_TONED = 0.4
_LEAST_PRAISE, _LEAST_COMPLAINT = 0.1, 0.04  # Mere politeness reads as praise.
_VERDICT_VARIANCE = 1.9  # News, papers and requests have about 1, and reviews 2 to 5.
_VERDICT_COSINE = 0.6  # of a word of opinion, with the span of those above
_EVERYWHERE = 0.1  # In so many texts, the commonest word is what they all review: *hotel*.


def holds_opinions(corpus: Analysed, model: TextVectors, general: TextVectors) -> bool:
    """Whether the texts both praise and complain, and differ most in saying so.

    Tone alone cannot tell: reports of wins and defeats have it too. Nor can a model that is
    adapted to such reports, so that is left to the `general` one.
    """
    sample = corpus.take(np.flatnonzero(corpus.has_words)[:: len(corpus) // _SAMPLE + 1])
    if len(sample) < _FEWEST:
        return False
    tones = sample.tones(model)
    if (tones > _TONED).mean() < _LEAST_PRAISE or (tones < -_TONED).mean() < _LEAST_COMPLAINT:
        return False
    good, bad = (_directions(words, general).mean(axis=0) for words in (_PRAISE, _COMPLAINT))
    points = unit_rows(general.encode(list(sample)))  # `vectors` would make room for all texts.
    spread = (points @ unit_rows(good - bad)).var()
    return bool(spread > _VERDICT_VARIANCE * points.var(axis=0).mean())


def subject_words(
    corpus: Analysed, model: TextVectors, stop_words: Collection[str]
) -> "scipy.sparse.csr_array":
    """Each text's words that say more than "very good app", with their shares of the text."""
    words, bags = corpus.tokens.vocabulary.words, corpus.tokens.bags
    vectors = model.encode(words)
    verdicts = np.linalg.qr(_directions(f"{_PRAISE} {_COMPLAINT} {_NO_SUBJECT}", model).T)[0]
    empty = np.linalg.norm(unit_rows(vectors) @ verdicts, axis=1) > _VERDICT_COSINE
    empty |= np.array([word in stop_words or not word[0].isalnum() for word in words], bool)
    using = texts_using([bags], len(words)) * ~empty
    empty[using.argmax()] |= using.max() > _EVERYWHERE * len(corpus)
    weights, uses = np.linalg.norm(vectors, axis=1), bags.matrix(len(words))
    uses.data = (weights * ~empty)[bags.ids] / bags.sums(weights).clip(1e-9)[bags.owners]
    return uses


def is_verdict(phrase: str, model: TextVectors) -> bool:
    """ "Highly recommend" is one, and "Have a great day" only a courtesy."""
    courtesies = unit_rows(model.encode(_COURTESIES.split(", ")))
    verdicts = _directions(f"{_PRAISE} {_COMPLAINT} recommend", model)
    own = unit_rows(model.encode([phrase]))[0]
    return bool((verdicts @ own).max() > max((courtesies @ own).max(), _VERDICT_COSINE) + 1e-3)


def _directions(words: str, model: TextVectors) -> np.ndarray:
    return unit_rows(model.encode(words.split()))
