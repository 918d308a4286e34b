"""What a query asks for: its terms, identifiers, phrases, and what it does not want."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..text.folding import fold_but_capitals
from ..text.words import split_words
from .identifiers import chains_in, is_code, numbers_in, unjoined
from .postings import AllPostings, Found
from .respelling import respelt
from .terms import Analyser, Term, unaccented

_QUOTED = r'["“„«]([^"“”«»]+)["”“»]'
_UNWANTED = re.compile(rf"(?<!\S)-(?:{_QUOTED}|([^\W\d_]\w+)(?![^\s,.;:?!]))")
_CAPITALS = re.compile(r"\b[A-Z]{2,4}\b")
_SETTING = re.compile(r"\b(?:on|in|with|for|using|under|from|to|as|via) +$")  # "... on macOS"
_MOST_RESPELT = 10
_LONGEST_TYPED = 40  # words. A longer query was pasted, and its quotes are only punctuation.


class Word(NamedTuple):
    """One of a query's words, with the lists of all that would count as having it."""

    text: str
    weight: float
    found: list[Found]


class Query(NamedTuple):
    text: str  # for the encoders: folded, respelt, and without what is unwanted
    terms: list[Found]
    weights: list[float]
    words: list[Word]
    identifiers: list[np.ndarray]  # for each, the rows that have it
    phrases: list[list[str]]
    unwanted: list[list[str]]  # words and phrases
    respelt: dict[str, str]
    marked: frozenset[Term]  # what a hit's words are highlighted for
    analyser: Analyser  # of its language


def parsed(
    query: str,
    analyser: Analyser,
    postings: AllPostings,
    unknown: Callable[[list[str]], list[str]],
    is_abroad: bool = False,
) -> Query:
    """`unknown` picks out the words that the model lacks. `is_abroad` says that some passages are
    in another language than the query."""
    written, typed = fold_but_capitals(query), len(split_words(query)) <= _LONGEST_TYPED
    written, unwanted = _without_unwanted(written, postings) if typed else (written, [])
    text = written.lower()
    phrases = list(filter(None, map(split_words, re.findall(_QUOTED, text)))) if typed else []
    corrections = dict(_corrections(text, phrases, analyser, postings, unknown))
    for wrong, right in corrections.items():
        text = re.sub(rf"(?<!\w){re.escape(wrong)}(?!\w)", right, text)
    words, tuning = split_words(text), analyser.tuning
    # IT and US are no pronouns, unless all is in capitals.
    capitals = set() if written.isupper() and len(words) > 1 else set(_CAPITALS.findall(written))
    acronyms = [
        Term("name", name) for name in sorted(capitals) if name.lower() in analyser.stop_words
    ]
    chains = {chain: at for at, chain in chains_in(text)}
    names = list(_identifiers(text, chains, postings))
    joined = [*chains, *numbers_in(text)]
    others = {bare for name in joined if (bare := unaccented(unjoined(name))) != name}
    extra = [*acronyms, *(Term("name", name) for name, _ in names)]
    extra += [Term(kind, bare) for bare in sorted(others) for kind in ("word", "plain")]
    own = [
        (*terms, Term("plain", word))
        for word, terms in zip(words, analyser.terms(words), strict=True)
    ]
    related = list(_related(words, [terms[0].text for terms in own], analyser, is_abroad))
    found = postings.find(term for terms in (*own, extra, *related) for term in terms)
    each = [tuning.stop_word_weight if word in analyser.stop_words else 1.0 for word in words]
    kinds = (1.0, tuning.word_weight, tuning.start_weight, 1.0)
    weights = [*(weight * kind for weight in each for kind in kinds), *[1.0] * len(extra)]
    telling = [terms for terms, weight in zip(own, each, strict=True) if weight == 1] or own
    of_words = [[found[4 * n], found[4 * n + 3]] for n in range(len(words))]
    for n, terms in enumerate(related):
        for term in terms:
            of_words[n].append(found[len(weights)])
            weights.append(
                each[n] * (tuning.head_weight if term.kind == "head" else tuning.gloss_weight)
            )
    return Query(
        text,
        found,
        weights,
        list(map(Word, words, each, of_words)),
        _foremost(text, names, acronyms, analyser, postings),
        phrases,
        unwanted,
        corrections,
        frozenset([*(term for terms in telling for term in (terms[0], terms[3])), *extra]),
        analyser,
    )


def _related(
    words: list[str], stems: list[str], analyser: Analyser, is_abroad: bool
) -> Iterator[list[Term]]:
    """The terms that find each word within compounds, and in other languages."""
    for word, stem, glosses in zip(words, stems, analyser.glosses(words), strict=True):
        terms = [Term("head", stem)] * analyser.compounds
        if is_abroad and analyser.lang == "en":
            terms += [Term("gloss", stem)] * (word not in analyser.stop_words)
        elif is_abroad:
            terms += [Term(kind, gloss) for gloss in glosses for kind in ("gloss", "stem")]
        yield terms


def _without_unwanted(query: str, postings: AllPostings) -> tuple[str, list[list[str]]]:
    unwanted = []

    def taken(found: re.Match[str]) -> str:
        if len(postings.holders(Term("name", found[0].lower()))):  # a flag, such as -rf
            return found[0]
        unwanted.append(split_words(found[0]))
        return ""

    rest = _UNWANTED.sub(taken, query)
    return (rest, list(filter(None, unwanted))) if split_words(rest) else (query, [])


def _corrections(
    text: str,
    phrases: list[list[str]],
    analyser: Analyser,
    postings: AllPostings,
    unknown: Callable[[list[str]], list[str]],
) -> Iterator[tuple[str, str]]:
    shortest = analyser.tuning.respelling
    words = [
        word
        for word in dict.fromkeys(split_words(text))
        if word.isalpha() and len(word) >= shortest > 0
    ]
    words = [word for word in unknown(words) if not any(word in phrase for phrase in phrases)]
    for word, (stem, *_) in zip(words[:_MOST_RESPELT], analyser.terms(words), strict=False):
        forms = stem, Term("plain", unaccented(word)), Term("word", unaccented(word))
        if not any(postings.find(forms)) and (other := respelt(word, postings)):
            yield word, other


def _identifiers(
    text: str, chains: dict[str, int], postings: AllPostings
) -> Iterator[tuple[str, bool]]:
    """Each, and whether it only says where or with what. Capitals are the corpus's to show."""
    for chain, found in zip(chains, postings.find(Term("name", c) for c in chains), strict=True):
        if is_code(chain) or (chain.isalnum() and found):
            yield chain, bool(_SETTING.search(text[max(chains[chain] - 10, 0) : chains[chain]]))


def _foremost(
    text: str,
    names: list[tuple[str, bool]],
    acronyms: list[Term],
    analyser: Analyser,
    postings: AllPostings,
) -> list[np.ndarray]:
    """The holders of each identifier that the query is about."""

    def holders(name: str) -> np.ndarray:
        exact = postings.holders(Term("name", name), Term("word", name))
        bare = unaccented(unjoined(name))
        return exact if len(exact) else postings.holders(Term("plain", bare), Term("word", bare))

    found, tuning = [], analyser.tuning
    first = next(chains_in(text), (0, ""))[1]
    if first and not re.search(r"[\w+#]", text.replace(first, "", 1)):  # It has nothing else.
        found.append(postings.holders(*acronyms) if acronyms else holders(first))
        names = [(name, False) for name, _ in names if name != first]
    named = {word for name, _ in names for word in split_words(name)}
    rest = set(split_words(text)) - named - analyser.stop_words
    for name, is_setting in names:
        rows = holders(name)
        most = tuning.few_holders if is_code(name) else 0 if is_setting else tuning.fewer_holders
        if not rest or np.count_nonzero(np.diff(postings.records[rows], prepend=-1)) <= most:
            found.append(rows)
    return found
