"""Each language's stop words and abbreviations, and which languages some texts are in.

The lists are spaCy's. `scripts/bundle.py` copies them into languages.json, since importing spaCy
takes longer than a small job does, and so that a newer spaCy changes no result.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from .folding import fold
from .sentence_ends import SentenceRules
from .words import split_words

LISTS_FILE = Path(__file__).with_name("languages.json")
ANY_LANGUAGE = "xx"
_SAMPLED_TEXTS, _SAMPLED_CHARS = 300, 300
_FEWEST_WORDS = 8
# For a list to be of a language that the texts use, and of the one that they are mostly in:
_SOME_SHARE, _SOME_STOP_WORDS = 0.04, 5
_MAIN_SHARE, _MAIN_STOP_WORDS, _OVER_ENGLISH = 0.12, 3, 2
_WITH_OWN_SEGMENTER = (
    "ja",
    "ko",
    "th",
    "vi",
    "zh",
)  # spaCy's pipelines for these need another tool.
_FIRST_OTHER_SCRIPT = "\u0370"


@cache
def _lists() -> dict[str, dict[str, str]]:
    return json.loads(LISTS_FILE.read_bytes())["languages"]


def _listed(lang: str, kind: str, change: Callable[[str], str] = str) -> frozenset[str]:
    return frozenset(change(_lists().get(lang, {}).get(kind, "")).split("|")) - {""}


@cache
def stop_words(lang: str) -> frozenset[str]:
    """Folded. A language without a list has none."""
    return _listed(lang, "stop_words", fold)


@cache
def conventions_of(lang: str) -> SentenceRules:
    """Those of `lang`, and those of English, which turns up in texts of every language."""
    abbreviations = _listed("en", "abbreviations") | _listed(lang, "abbreviations")
    opening = {word.capitalize() for word in abbreviations if word.islower()}
    common = _listed("en", "stop_words", str.lower) | _listed(lang, "stop_words", str.lower)
    return SentenceRules(abbreviations | opening, common)


def sample_of(texts: Sequence[str]) -> list[str]:
    """The openings of texts from all over, so that no one text decides."""
    return [text[:_SAMPLED_CHARS] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1]]


def stop_words_of(texts: Sequence[str], lang: str) -> frozenset[str]:
    """English, `lang`, and each other language that the texts are in. One model may serve many."""
    uses = Counter(split_words(" ".join(sample_of(texts))))
    found = stop_words("en") | stop_words(lang)
    while other := _likeliest(uses, found, _SOME_SHARE * uses.total(), _SOME_STOP_WORDS):
        found |= stop_words(other)
    return found


def language_of(sample: str) -> str:
    """The main language: English unless the text shows another, and xx for one without a list."""
    words = [word for word in split_words(sample) if word.isalpha()]
    if len(words) < max(_FEWEST_WORDS, 2 * sample.count(",")):  # too short, or only a list
        return "en"
    uses = Counter(word for word in words if len(word) > 1 or not word.isascii())
    english = sum(uses[word] for word in uses.keys() & stop_words("en"))
    least = max(_MAIN_SHARE * len(words), _OVER_ENGLISH * english)
    if other := _likeliest(uses, frozenset(), least, _MAIN_STOP_WORDS):
        return pipeline_language(other)
    other_script = sum(word[0] >= _FIRST_OTHER_SCRIPT for word in words)
    return ANY_LANGUAGE if 2 * other_script > len(words) else "en"


def pipeline_language(lang: str) -> str:
    """The code of a pipeline that spaCy can make for it."""
    return ANY_LANGUAGE if lang in _WITH_OWN_SEGMENTER else lang


def _likeliest(uses: Counter[str], known: frozenset[str], least: float, kinds: int) -> str | None:
    """The language whose stop words, beyond the `known` ones, are used most, if that is enough."""

    def scored() -> Iterator[tuple[int, str]]:
        for lang in _lists():
            if len(used := uses.keys() & stop_words(lang) - known) >= kinds:
                yield sum(uses[word] for word in used), lang

    count, lang = max(scored(), key=lambda pair: pair[0], default=(0, None))
    return lang if count >= least else None
