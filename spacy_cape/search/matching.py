"""Whether a hit is any good, on a scale that holds for every query."""

from itertools import pairwise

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
    frequencies = _general_frequencies([word.text for word in query.words], vocabulary, tuning)
    weights = np.array([word.weight for word in query.words])
    # The corpus's own idf would play down the very words that show a query to belong there.
    rarities = weights * np.log1p(1 / (_PASSAGE_WORDS * frequencies))
    held = postings.have([word.found for word in query.words], rows)
    holders = np.array([max(map(terms.holders.__getitem__, word.found)) for word in query.words])
    # How much commoner each word is here than in the language.
    keyness = np.log((holders + 0.5) / (frequencies * postings.words + 0.5))
    odds = (
        tuning.match_words * (rarities @ held) / (rarities.sum() or 1)
        + tuning.match_cosine * cosines
        + tuning.match_keyness * keyness[weights == weights.max()].mean()
    )
    chances = np.exp(-np.logaddexp(0, tuning.match_needed - odds))  # the logistic curve
    return chances * _RIGHTLY_RESPELT if query.respelt else chances


def with_counts(tuning: SearchTuning, vocabulary: Vocabulary) -> SearchTuning:
    """Once they are noted, a word that the model forgets changes no other's frequency."""
    if tuning.words_learnt:
        return tuning
    usual = int(vocabulary.counts[len(vocabulary) // 2])
    return tuning._replace(words_learnt=max(vocabulary.total, 1), usual_count=max(usual, 1))


def _general_frequencies(
    words: list[str], vocabulary: Vocabulary, tuning: SearchTuning
) -> np.ndarray:
    """In the text that the model learnt from. A word that it lacks is as rare as its median."""
    (rows, offsets), counts = vocabulary.bags(words), vocabulary.counts
    each = np.where(rows < 0, 0, counts[rows]).tolist()
    uses = np.array([min(each[start:end], default=0) for start, end in pairwise(offsets.tolist())])
    noted = with_counts(tuning, vocabulary)
    return (uses + noted.usual_count) / noted.words_learnt
