"""spaCy's abbreviations and stop words, read from its files since importing it takes seconds."""

import re
from functools import cache

from ..text.sentence_ends import Conventions
from .stop_words import languages_folder, listed_stop_words

_ABBREVIATION = re.compile(r'"([^\W\d][^"\s]*)\."')


@cache
def conventions_of(lang: str) -> Conventions:
    """Those of `lang`, and those of English, which turns up in texts of every language."""
    abbreviations: set[str] = set()
    stop_words: set[str] = set()
    for code in {"en", lang}:
        if (file := languages_folder() / code / "tokenizer_exceptions.py").is_file():
            abbreviations.update(_ABBREVIATION.findall(file.read_text("utf8")))
        if (file := file.with_name("stop_words.py")).is_file():
            stop_words.update(map(str.lower, listed_stop_words(file)))
    opening = {word.capitalize() for word in abbreviations if word.islower()}
    return Conventions(frozenset(abbreviations | opening), frozenset(stop_words))
