"""From words to the terms that they are found by, in one language."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import Stemmer

from .._util.archive import NewerFormat
from ..text.languages import ANY_LANGUAGE, stop_words
from ..text.vectors import Polyglot
from ..text.vocabulary import Bags, Vocabulary, count_words
from .tuning import SearchTuning

_STROKED = str.maketrans(dict(zip("łøđħŧðæœþ", [*"lodhtd", "ae", "oe", "th"], strict=True)))
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_PARTICLES = re.compile(
    "(?<=.)(?:에서|에게|한테|으로|부터|까지|처럼|보다|[이가을를은는의에로와과도만])+$"
)
_COMPOUNDING = {"da", "de", "fi", "hu", "nb", "nl", "sv"}
_MODIFIER, _HEAD, _LONGEST = 4, 5, 50  # the letters of a compound's parts at least, and at most
_KOREAN_START = 2  # syllables, as most nouns and the roots of verbs have


class Term(NamedTuple):
    # stem, word, start or name; plain for a spelling without accents and separators; head for the
    # stem of a compound's last part; gloss for the stem of a foreign word's English one
    kind: str
    text: str


@dataclass(frozen=True)
class Analyser:
    stemmer: str | None  # a language that Snowball knows
    stop_words: frozenset[str]
    tuning: SearchTuning
    model: Polyglot | None = None  # With one, each text is analysed in its own language.
    lang: str = "en"

    def __post_init__(self) -> None:
        if self.stemmer is not None and not has_stemmer(self.stemmer):
            raise NewerFormat(
                f"The index needs a stemmer for {self.stemmer!r}, which PyStemmer "
                f"{Stemmer.version()} lacks. Upgrade it: pip install -U PyStemmer"
            )

    @classmethod
    def of(cls, lang: str, tuning: SearchTuning, model: Polyglot | None) -> "Analyser":
        stemmer = {"nb": "no", "nn": "no"}.get(lang, lang)  # Snowball has one Norwegian.
        return cls(stemmer if has_stemmer(stemmer) else None, stop_words(lang), tuning, model, lang)

    def in_language(self, lang: str) -> "Analyser":
        """A text in a language that the model lacks is taken to be in the index's own."""
        if self.model is None or lang == self.lang or lang not in self.model.readable:
            return self
        return self.of(lang, self.tuning, self.model)

    def languages_in(self, vocabulary: Vocabulary, texts: Bags) -> np.ndarray:
        if self.model is None or self.lang not in (ANY_LANGUAGE, *self.model.readable):
            return np.full(len(texts.lengths), self.lang)
        return self.model.languages_in(vocabulary, texts)

    def for_text(self, text: str) -> "Analyser":
        return self.in_language(self.languages_in(*count_words([text])).item())

    def glosses(self, words: Sequence[str]) -> list[list[str]]:
        """The English stems that each word stands for. Stop words stand for none."""
        if self.model is None or self.lang == "en" or self.lang not in self.model.readable:
            return [[] for _ in words]
        stems, idle = Stemmer.Stemmer("en", 0).stemWords, stop_words("en")
        return [
            stems([g for g in own if g not in idle]) for own in self.model.glosses(words, self.lang)
        ]

    @property
    def compounds(self) -> bool:
        return self.model is not None and self.lang in _COMPOUNDING

    def heads(self, word: str) -> list[str]:
        """The endings of a word that may be the last part of a compound."""
        if not (self.compounds and word.isalpha()):
            return []
        return [word[at:] for at in range(_MODIFIER, min(len(word), _LONGEST) - _HEAD + 1)]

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

    def indexed(self, words: Sequence[str]) -> Iterator[tuple[Term, ...]]:
        """All that each word is found by."""
        if self.model is None or self.lang == "en":
            yield from self.terms(words)
            return
        heads = list(map(self.heads, words))
        stems = (Term("head", stem.text) for stem, *_ in self.terms(chain(*heads)))
        for own, count, glosses in zip(
            self.terms(words), map(len, heads), self.glosses(words), strict=True
        ):
            more = *islice(stems, count), *(Term("gloss", gloss) for gloss in glosses)
            yield *own, *more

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
