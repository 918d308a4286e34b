"""The constants of ranking. An index keeps those that it was built with."""

from typing import Any, NamedTuple


class SearchTuning(NamedTuple):
    """docs/methods.md explains them. `scripts/tune.py search` searches on from them."""

    k1: float = 1.2
    b: float = 0.75
    # A stem counts 1. The word itself tells apart what the stemmer merges, and its first letters
    # find compounds and the forms that the stemmer misses, or all forms where there is no stemmer.
    word_weight: float = 0.3
    start_weight: float = 0.3
    start_letters: int = 5
    stop_word_weight: float = 0.3  # Not 0, since such lists hold the likes of "name" and "top".
    head_weight: float = 0.5  # of a word as the last part of a compound,
    gloss_weight: float = 1.0  # and of a word of another language that means the same
    vector_weight: float = 0.5  # Keywords have the rest.
    encoder_share: float = 0.3  # of the whole score, for a second encoder
    record_weight: float = 0.5  # in a passage's score, of its whole record's
    feedback_passages: int = 10
    feedback_weight: float = 1.5
    feedback_temperature: float = 0.15
    identifier_bonus: float = 2.0  # more than scores otherwise differ by
    few_holders: int = 10  # An identifier that so few records have is what a query is about,
    fewer_holders: int = 3  # or so few, if it is shaped like a word, as mp3 and macOS are.
    respelling: int = 4  # The fewest letters of a word that may be read as another, or 0 for none.
    # The weights of the signs in matching.py, which `scripts/tune.py match` searches on from,
    match_words: float = 8.6
    match_cosine: float = 11.0
    match_keyness: float = 2.4
    match_needed: float = 9.9  # and the sum at which a match is 0.5.
    # The size of the model's text and its median word's count, or 0 until it forgets a word.
    words_learnt: int = 0
    usual_count: int = 0


TUNING = SearchTuning()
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
