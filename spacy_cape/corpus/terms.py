"""The words and recurring phrases that could name a group of texts.

A unit is a word, a compound such as `top-up`, or one Chinese character. A term is a few units in a
row, with no punctuation among them, and no stop word unless it may bridge two others.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import scipy.sparse

from .._kernels.bags import number_keys
from ..text.characters import UNSPACED, character_kinds
from ..text.folding import fold
from ..text.vocabulary import Bags
from .spans import joined_words
from .tokens import Tokens

_MOST_WORDS, _MOST_CHARACTERS = 3, 7  # in a term
_LONGEST_WORD = 30
_BOUND = 0.6  # A term that is inside a longer one this often is only a piece of that.
_COHESION = 0.2  # A phrase is at least this common beside the rarer of any two parts of it.
_HAN = "[\u3400-\u9fff\U00020000-\U0003134f]"
_HAN_WORDS = re.compile(f"{_HAN}{{1,2}}")
# Hiragana and these Chinese particles are grammar, and part the words around them.
_GRAMMAR = re.compile(f"[\u3041-\u309f的了是在和与與及也都就而或被把这這那很吗嗎呢们們]|({_HAN})")
_COUNTRIES = map("".join, product(ascii_lowercase, repeat=2))
_DOMAINS = {"com", "org", "net", "edu", "gov", "info", *_COUNTRIES}
_NEGATORS = {"not", "no", "never", "too", "nicht", "kein", "keine", "pas", "não", "non", "не"}
_NO_TERMS = ("e.g", "i.e", "a.m", "p.m", "quot")
# The kinds of word. In a script without spaces, a word is a pair of characters.
_OTHER, _WORD, _IDEOGRAPH, _IDEOGRAPHS, _PAIR = range(5)
_SPACE, _LONG, _SLASHES = ord(" "), 0x80, 0x80 | ord("/")  # gaps, the last as in :// and </
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Terms:
    uses: scipy.sparse.csr_array  # a one for each text and term that it has
    is_phrase: np.ndarray
    _spans: np.ndarray  # the words of each term's first use
    _words: "_Words"
    _units: "_Units"
    _stops: Collection[str]

    @classmethod
    def of(cls, tokens: Tokens, stop_words: Collection[str], most_words: int) -> "Terms":
        """From the first `most_words` of each text."""
        stops = {fold(word).strip("'’‘") for word in (*stop_words, *_NO_TERMS)}
        words = _Words.of(tokens, most_words)
        return cls._found(words, _units(words, stops), stops, len(tokens.documents) - 1, False)

    def with_bridges(self) -> "Terms":
        """The same texts' terms, where *wait for hours* is one."""
        return self._found(self._words, self._units, self._stops, self.uses.shape[0], True)

    @classmethod
    def _found(
        cls, words: "_Words", units: "_Units", stops: Collection[str], size: int, bridges: bool
    ) -> "Terms":
        edges, keys, is_han, follows, bridging = units
        if not bridges:
            keys, bridging = keys * ~bridging, np.zeros_like(bridging)
        owners = words.owners[edges[:-1]]
        levels = _levels(keys, follows, is_han, owners.searchsorted(np.arange(size + 1)))
        spans, pairs, count = [], [], 0
        opens = ~bridging | words.are(_NEGATORS.__contains__)[edges[:-1]]
        wholes = _whole(levels, is_han, opens, ~bridging, 0 if bridges else _COHESION)
        for length, (level, whole) in enumerate(zip(levels, wholes, strict=True)):
            firsts, places = level.firsts[whole], np.flatnonzero(np.append(whole, False)[level.at])
            spans.append(np.c_[edges[firsts], edges[firsts + length + 1], [length] * len(firsts)])
            pairs.append([owners[places], count + whole.cumsum()[level.at[places]] - 1])
            count += len(firsts)
        every, (texts, terms) = np.vstack(spans).astype(int), np.hstack(pairs)
        uses = scipy.sparse.csr_array((np.ones(len(texts), bool), (texts, terms)), (size, count))
        is_phrase = (every[:, 2] > 0) & (words.kinds[every[:, 0]] != _IDEOGRAPH)
        return cls(uses.astype(np.float32), is_phrase, every[:, :2], words, units, stops)

    def spelling(self, term: int) -> str:
        """Folded. It is empty for Chinese stop words, which show once characters are joined."""
        text, stops = self._words.spelling(*self._spans[term]), self._stops
        if self._words.kinds[self._spans[term, 0]] == _IDEOGRAPH:
            halves = ({text[:at], text[at:]} for at in range(1, len(text)) if len(text) > 2)
            if text in stops or any(map(set(stops).issuperset, halves)):
                return ""
        return text if text not in stops else ""


@dataclass(frozen=True, eq=False)
class _Words:
    """The words that are read, end to end."""

    vocabulary: list[str]
    ids: np.ndarray
    gaps: np.ndarray
    kinds: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, most_words: int) -> "_Words":
        words, bags = tokens.vocabulary.words, tokens.bags
        kinds, owners = np.fromiter(map(_kind, words), np.int8, len(words))[bags.ids], bags.owners
        early = np.arange(len(owners)) - bags.offsets[owners] < most_words
        kept = early & (kinds != _IDEOGRAPHS)
        return cls(words, bags.ids[kept], tokens.gaps[kept], kinds[kept], owners[kept])

    def are(self, test: Callable[[str], object]) -> np.ndarray:
        return np.fromiter(map(test, self.vocabulary), bool, len(self.vocabulary))[self.ids]

    def spelling(self, start: int, end: int) -> str:
        words = [self.vocabulary[word] for word in self.ids[start:end].tolist()]
        if self.kinds[start] == _PAIR:
            return joined_words(words)
        gaps = ["", *(chr(gap) * (gap > 0) for gap in self.gaps[start + 1 : end].tolist())]
        return "".join(map(str.__add__, gaps, words))


def _kind(word: str) -> int:
    if word[0] < "\u0e00":
        return _WORD if word[0].isalnum() else _OTHER
    if len(word) == 2 and _HAN_WORDS.fullmatch(word):
        return _IDEOGRAPHS
    if grammar := _GRAMMAR.search(word):
        return _IDEOGRAPH if len(word) == 1 and grammar.lastindex else _OTHER
    return _PAIR if character_kinds()[ord(word[0])] == UNSPACED else _WORD * word[0].isalpha()


class _Units(NamedTuple):
    edges: np.ndarray  # their offsets among the words
    keys: np.ndarray  # a hash of each, or 0 if it can be in no term
    is_han: np.ndarray
    follows: np.ndarray  # whether it goes on a phrase
    bridging: np.ndarray  # whether it can only join two others


def _units(words: _Words, stops: Collection[str]) -> _Units:
    gaps, kinds = words.gaps, words.kinds
    letters = np.fromiter(map(len, words.vocabulary), np.int16, len(words.vocabulary))[words.ids]
    short, lone = letters <= 4, letters == 1
    alike = kinds == np.roll(kinds, 1)
    joined = (
        np.isin(gaps, [0, ord("-")])
        | ((gaps == ord("&")) & short & np.roll(short, 1))  # AT&T
        | ((gaps == ord(".")) & lone & np.roll(lone, 1))  # U.S.
        | ((gaps == ord("'")) & np.roll(words.are({"o"}.__contains__), 1))  # O'Brien
    )
    joined = alike & np.where(kinds == _WORD, joined, (kinds == _PAIR) & (gaps == 0))
    starts = np.flatnonzero(~joined)
    edges = np.append(starts, len(gaps))
    sizes = np.diff(edges)

    marks = np.random.default_rng(0).integers(2**64, size=len(words.vocabulary), dtype=np.uint64)
    places = (np.arange(len(gaps)) - starts.repeat(sizes)).astype(np.uint64)
    keys = np.add.reduceat(marks[words.ids] * (2 * places + 1) + gaps * joined, starts)
    is_han = kinds[starts] == _IDEOGRAPH
    is_stop = words.are(stops.__contains__)[starts]
    telling = (words.are(_is_telling) & ~lone & (letters <= _LONGEST_WORD))[starts] & ~is_stop
    compound = (sizes > 1) & (sizes < _LONGEST_WORD) & words.are(str.isalpha)[starts]
    prose = ~np.logical_or.reduceat(_not_prose(words), starts) & (kinds[starts] != _OTHER)
    stands = is_han | compound | (telling & (sizes == 1))
    bridging = ~stands & is_stop
    keys *= prose & (stands | bridging)
    follows = alike[starts] & (gaps[starts] == np.where(is_han, 0, _SPACE))
    return _Units(edges, keys, is_han, follows & (kinds[starts] != _PAIR), bridging)


def _is_telling(word: str) -> bool:
    """`mp3` is a word, and `3rd` and `x200` are numbers."""
    return word.isalpha() or (word[0].isalpha() and 2 * sum(map(str.isdigit, word)) < len(word))


def _not_prose(words: _Words) -> np.ndarray:
    """Addresses, markup, and the first half of `don't`."""
    gaps, after = words.gaps, np.roll(words.gaps, -1)
    last = gaps & ~np.uint8(_LONG)
    unbroken = ((gaps > _SPACE) & (gaps < _LONG) & (gaps != ord(","))) | (gaps == _SLASHES)
    chains = (~unbroken).cumsum()
    domain = (gaps == ord(".")) & words.are(_DOMAINS.__contains__)
    address = domain | (gaps == ord("@")) | words.are({"http", "https", "www"}.__contains__)
    return (
        np.isin(chains, chains[address])
        | (last == ord("<"))
        | (gaps == _SLASHES)
        | ((last == ord("&")) & ((gaps >= _LONG) | (after == ord(";")) | (after >= _LONG)))
        | ((after == ord("'")) & np.roll(words.are({"t"}.__contains__), -1))
    )


@dataclass(frozen=True, eq=False)
class _Level:
    """The terms of one length."""

    at: np.ndarray  # for each unit, the term that starts there, or -1
    firsts: np.ndarray  # for each term, where it first does
    counts: np.ndarray  # and how many texts have it

    def count_at(self, places: np.ndarray) -> np.ndarray:
        return np.append(self.counts, 0)[self.at[places]]


def _levels(
    keys: np.ndarray, follows: np.ndarray, is_han: np.ndarray, offsets: np.ndarray
) -> list[_Level]:
    """Only terms that recur are extended. The `offsets` divide the units into texts."""
    levels, places = [], np.flatnonzero(keys)
    hashes = keys[places]
    for length in range(1, _MOST_CHARACTERS + 1):
        terms, firsts = number_keys(hashes)  # A tie thus goes to the term that comes first.
        at = np.full(len(keys) + 1, -1, np.int32)
        at[places] = terms
        uses = Bags(terms, places.searchsorted(offsets)).distinct(len(firsts))[0]
        levels.append(level := _Level(at[:-1], places[firsts], np.bincount(uses.ids)))

        least = np.where(is_han[places], 1 + (length > 1), 2 + len(keys) * (length >= _MOST_WORDS))
        counts = np.append(level.counts, 0)
        kept = np.flatnonzero(np.minimum(counts[terms], counts[at[places + 1]]) >= least)
        kept = kept[follows[places[kept] + length]]
        places = places[kept]
        hashes = hashes[kept] * _MIX + keys[places + length]
    return levels


def _whole(
    levels: list[_Level], is_han: np.ndarray, opens: np.ndarray, closes: np.ndarray, cohesion: float
) -> list[np.ndarray]:
    """Without `York`, which is a piece of `New York`, and without words that only chance joined."""
    found: list[np.ndarray] = []
    for length, level in enumerate(levels, 1):
        firsts, counts, shortest = level.firsts, level.counts, 1 + is_han[level.firsts]
        whole = (length == shortest) | ((length > shortest) & (counts > 1))
        for head in range(1, length):
            parts = (
                levels[head - 1].count_at(firsts),
                levels[length - head - 1].count_at(firsts + head),
            )
            whole &= counts >= np.where(is_han[firsts], _COHESION, cohesion) * np.minimum(*parts)
        complete = opens[firsts] & closes[firsts + length - 1]
        for places in (firsts, firsts + 1) if found else ():
            shorter = levels[length - 2]
            bound = complete & (counts > 1) & (counts >= _BOUND * shorter.count_at(places))
            found[-1][shorter.at[places[bound]]] = False
        found.append(whole & complete)
    return found
