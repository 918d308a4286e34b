"""The constants of ranking. An index keeps those that it was built with."""

from typing import Any, NamedTuple


class SearchTuning(NamedTuple):
    """docs/search.md explains the method. `tune search` searches on from these values."""

    k1: float
    b: float
    # A stem counts 1. The word itself tells apart what the stemmer merges, and its first letters
    # find compounds and the forms that the stemmer misses, or all forms where there is no stemmer.
    word_weight: float
    start_weight: float
    start_letters: int
    stop_word_weight: float  # Not 0, since lists of stop words hold the likes of "name" and "top".
    vector_weight: float  # Keywords have the rest.
    encoder_share: float  # of the whole score, for a second encoder
    record_weight: float  # in a passage's score, of its whole record's
    feedback_passages: int
    feedback_weight: float
    feedback_temperature: float
    identifier_bonus: float  # more than scores otherwise differ by
    few_holders: int  # An identifier that so few records have is what a query is about,
    fewer_holders: int  # or so few, if it is shaped like an ordinary word, as mp3 and macOS are.
    respelling: int  # The fewest letters of a word that may be read as another, or 0 for none.
    # The weights of the signs in matching.py, which `tune match` searches on from,
    match_words: float
    match_cosine: float
    match_keyness: float
    match_needed: float  # and the sum at which a match is 0.5.


# What format 2 left to the code.
FORMAT_2 = SearchTuning(
    k1=1.2,
    b=0.75,
    word_weight=0.3,
    start_weight=0.3,
    start_letters=5,
    stop_word_weight=0.3,
    vector_weight=0.5,
    encoder_share=0.3,
    record_weight=0.5,
    feedback_passages=10,
    feedback_weight=1.5,
    feedback_temperature=0.15,
    identifier_bonus=2.0,
    few_holders=10,
    fewer_holders=3,
    respelling=0,
    match_words=8.6,
    match_cosine=11.0,
    match_keyness=2.4,
    match_needed=9.9,
)
TUNING = FORMAT_2._replace(respelling=4)  # for new indexes
FOREIGN_VECTOR_WEIGHT = 0.3  # under a model of another language
_WITHOUT_KEYNESS: dict[str, Any] = {
    "match_words": 9.6,
    "match_cosine": 15.0,
    "match_keyness": 0.0,
    "match_needed": 9.3,
}
_WORDS_FOR_A_LANGUAGE = 10**7  # A model of less text may well have learnt from the index's own.


def suited(tuning: SearchTuning, foreign: bool, words_learnt: int) -> SearchTuning:
    """Keyness needs a model whose counts stand for the texts' language in general."""
    if foreign:
        return tuning._replace(vector_weight=FOREIGN_VECTOR_WEIGHT, **_WITHOUT_KEYNESS)
    return tuning._replace(**_WITHOUT_KEYNESS) if words_learnt < _WORDS_FOR_A_LANGUAGE else tuning
