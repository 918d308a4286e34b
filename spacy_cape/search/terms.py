"""From words to the terms that they are found by, in one language."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import Stemmer

from .._util.archive import NewerFormat
from .tuning import SearchTuning

_STROKED = str.maketrans(dict(zip("łøđħŧðæœþ", [*"lodhtd", "ae", "oe", "th"], strict=True)))
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_PARTICLES = re.compile(
    "(?<=.)(?:에서|에게|한테|으로|부터|까지|처럼|보다|[이가을를은는의에로와과도만])+$"
)
_KOREAN_START = 2  # syllables, as most nouns and the roots of verbs have


class Term(NamedTuple):
    kind: str  # stem, word, start, name, or plain for a spelling without accents and separators
    text: str


@dataclass(frozen=True)
class Analyser:
    stemmer: str | None  # a language that Snowball knows
    stop_words: frozenset[str]
    tuning: SearchTuning

    def __post_init__(self) -> None:
        if self.stemmer is not None and not has_stemmer(self.stemmer):
            raise NewerFormat(
                f"The index needs a stemmer for {self.stemmer!r}, which PyStemmer "
                f"{Stemmer.version()} lacks. Upgrade it: pip install -U PyStemmer"
            )

    def terms(self, words: Iterable[str]) -> Iterator[tuple[Term, ...]]:
        """Each word's stem, the word itself and its start."""
        # A stemmer has state, so threads cannot share one.
        stem = Stemmer.Stemmer(self.stemmer, 0).stemWord if self.stemmer else self._start
        if self.stemmer == "tr":
            stem = partial(_turkish_stem, stem)
        for word in words:
            if _is_korean(word):
                root = _PARTICLES.sub("", word)
                root = (
                    root if len(root) >= min(len(word) - 1, _KOREAN_START) else word[:_KOREAN_START]
                )
                yield Term("stem", root), Term("word", word), Term("start", word[:_KOREAN_START])
            else:
                yield Term("stem", stem(word)), Term("word", word), Term("start", self._start(word))

    def _start(self, word: str) -> str:
        """A number or a code has no other forms."""
        return word if any(map(str.isdigit, word)) else word[: self.tuning.start_letters]


def _turkish_stem(stem: Callable[[str], str], word: str) -> str:
    """The stemmer needs the dotless i that folding took, so vowel harmony puts that back."""
    after = re.sub(r"(?<=[aou])[^eöü]*", lambda run: run[0].replace("i", "ı"), word)
    both = re.sub(r"^[^eöü]*?(?=[aou])", lambda run: run[0].replace("i", "ı"), after)
    return min((stem(own).replace("ı", "i") for own in (word, after, both)), key=len)


def _is_korean(word: str) -> bool:
    return "\uac00" <= word[-1:] <= "\ud7a3"


def unaccented(word: str) -> str:
    """As it is typed on a keyboard that lacks its letters."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_STROKED)
    return unicodedata.normalize("NFC", bare)


def has_stemmer(lang: str) -> bool:
    try:
        Stemmer.Stemmer(lang, 0)
    except KeyError:
        return False
    return True


def keys_of(terms: Iterable[Term]) -> np.ndarray:
    """64-bit hashes, which can be searched in a memory-mapped file as they lie."""
    spelled = (f"{kind} {text}".encode() for kind, text in terms)
    return np.frombuffer(
        b"".join(hashlib.blake2b(s, digest_size=8).digest() for s in spelled), "<i8"
    )
