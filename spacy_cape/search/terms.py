"""From words to the terms that they are found by, in one language."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import Stemmer

from .._util.archive import NewerFormat
from ..text.languages import ANY_LANGUAGE, stop_words
from ..text.vectors import Polyglot
from ..text.vocabulary import Bags, Vocabulary
from .tuning import SearchTuning

_STROKED = str.maketrans(dict(zip("łøđħŧðæœþ", [*"lodhtd", "ae", "oe", "th"], strict=True)))
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_PARTICLES = re.compile(
    "(?<=.)(?:에서|에게|한테|으로|부터|까지|처럼|보다|[이가을를은는의에로와과도만])+$"
)
_COMPOUNDING = {"da", "de", "fi", "hu", "nb", "nl", "sv"}
_MODIFIER, _HEAD, _LONGEST = 4, 5, 50  # the letters of a compound's parts at least, and at most
_KOREAN_START = 2  # syllables, as most nouns and the roots of verbs have
_UNUSED_HASH = hashlib.blake2b(digest_size=8)  # Copying one is quicker than making one.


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
        if self._reader is None:
            return np.full(len(texts.lengths), self.lang)
        return self._reader.languages_in(vocabulary, texts)

    @cached_property
    def _reader(self) -> Polyglot | None:
        """The model, if it is to say which language each text is in."""
        reads = self.model and self.lang in (ANY_LANGUAGE, *self.model.readable)
        return self.model if reads else None

    def for_text(self, text: str) -> "Analyser":
        return self.in_language(self._reader.languages([text])[0]) if self._reader else self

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
        words = list(words)
        for word, stem in zip(words, self._stems(words), strict=True):
            yield Term("stem", stem), Term("word", word), Term("start", self._start(word))

    def indexed(self, words: list[str]) -> Iterator[tuple[str, list[str], np.ndarray]]:
        """All that the words are found by: each kind of term, its texts, and the word of each."""
        each = np.arange(len(words))
        yield "stem", self._stems(words), each
        yield "word", words, each
        yield "start", list(map(self._start, words)), each
        if self.model is not None and self.lang != "en":
            heads, glosses = list(map(self.heads, words)), self.glosses(words)
            yield "head", self._stems(list(chain(*heads))), each.repeat(list(map(len, heads)))
            yield "gloss", list(chain(*glosses)), each.repeat(list(map(len, glosses)))

    def _stems(self, words: list[str]) -> list[str]:
        # A stemmer has state, so threads cannot share one.
        stem = Stemmer.Stemmer(self.stemmer, 0).stemWord if self.stemmer else self._start
        if self.stemmer == "tr":
            stem = partial(_turkish_stem, stem)
        return [stem(w) if w.isascii() or not _is_korean(w) else _korean_stem(w) for w in words]

    def _start(self, word: str) -> str:
        """A number or a code has no other forms."""
        if not word.isascii() and _is_korean(word):
            return word[:_KOREAN_START]
        is_code = not word.isalpha() and any(map(str.isdigit, word))
        return word if is_code else word[: self.tuning.start_letters]


def _korean_stem(word: str) -> str:
    root = _PARTICLES.sub("", word)
    return root if len(root) >= min(len(word) - 1, _KOREAN_START) else word[:_KOREAN_START]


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
    return _hashed([f"{kind} {text}" for kind, text in terms])


def keys_of_kind(kind: str, texts: Iterable[str]) -> np.ndarray:
    return _hashed(map(f"{kind} ".__add__, texts))


def _hashed(spellings: Iterable[str]) -> np.ndarray:
    digests = []
    for spelling in spellings:
        (state := _UNUSED_HASH.copy()).update(spelling.encode())
        digests.append(state.digest())
    return np.frombuffer(b"".join(digests), "<i8")
