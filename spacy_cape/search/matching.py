"""Whether a hit is any good, on a scale that holds for every query."""

from itertools import pairwise
from math import log, log1p

import numpy as np

from ..text.vocabulary import Vocabulary
from .postings import AllPostings, Weighed
from .query import Query
from .tuning import SearchTuning

_PASSAGE_WORDS = 80  # in a usual one, which turns a word's frequency into an idf
_RIGHTLY_RESPELT = 0.75  # The word may be a real one that neither the model nor the corpus has.


def matches(
    rows: np.ndarray,
    cosines: np.ndarray,
    query: Query,
    terms: Weighed,
    postings: AllPostings,
    vocabulary: Vocabulary,
    tuning: SearchTuning,
) -> np.ndarray:
    """`cosines` are the query's with these passages."""
    words = query.words
    frequencies = _general_frequencies([word.text for word in words], vocabulary, tuning)
    rarities, keyness, heaviest = [], [], max(word.weight for word in words)
    for word, frequency in zip(words, frequencies, strict=True):
        # The corpus's own idf would play down the very words that show a query to belong there.
        rarities.append(word.weight * log1p(1 / (_PASSAGE_WORDS * frequency)))
        if word.weight == heaviest:  # How much commoner is it here than in the language?
            holders = max(map(terms.holders.__getitem__, word.found))
            keyness.append(log((holders + 0.5) / (frequency * postings.words + 0.5)))
    held = np.dot(rarities, postings.have([word.found for word in words], rows))
    odds = tuning.match_words / (sum(rarities) or 1) * held + tuning.match_cosine * cosines
    needed = tuning.match_needed - tuning.match_keyness * sum(keyness) / len(keyness)
    chances = np.exp(-np.logaddexp(0, needed - odds))  # the logistic curve
    return chances * _RIGHTLY_RESPELT if query.respelt else chances


def with_counts(tuning: SearchTuning, vocabulary: Vocabulary) -> SearchTuning:
    """Once they are noted, a word that the model forgets changes no other's frequency."""
    if tuning.words_learnt:
        return tuning
    usual = int(vocabulary.counts[len(vocabulary) // 2])
    return tuning._replace(words_learnt=max(vocabulary.total, 1), usual_count=max(usual, 1))


def _general_frequencies(
    words: list[str], vocabulary: Vocabulary, tuning: SearchTuning
) -> list[float]:
    """In the text that the model learnt from. A word that it lacks is as rare as its median."""
    (rows, offsets), noted = vocabulary.bags(words), with_counts(tuning, vocabulary)
    each = [vocabulary.counts.item(row) if row >= 0 else 0 for row in rows.tolist()]
    uses = (min(each[start:end], default=0) for start, end in pairwise(offsets.tolist()))
    return [(own + noted.usual_count) / noted.words_learnt for own in uses]
