"""The words and phrases that set each group of texts apart, as its texts write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from os.path import commonprefix

import numpy as np

from ..text.folding import fold
from ..text.vocabulary import running_total
from .analysed import Analysed
from .terms import Terms

_WORDS_IN_ALL, _WORDS_A_TEXT = 350_000, 500  # how much is read
_FEWEST_WORDS, _MOST_WORDS = 2000, 25_000  # of one group
_CHARS_A_TEXT = 3000
_RARE = 0.01  # Added to shares of texts, so that a word cannot win on two uses.
_PHRASE_BONUS = 1.5  # Phrases are rarer than words, and say more.
_SEEN_USES = 20  # of a term, to learn how it is written
_FOLDED = {"ss": "(?:ss|ß)", "i": "[iıİ]", " ": " +", "'": "['’]"}
NAME_TERMS = 3

# English forms that share too few letters with their word to be known by them.
_IRREGULAR = """
    paid:pay said:say laid:lay bought:buy brought:bring thought:think taught:teach caught:catch
    fought:fight sought:seek sold:sell told:tell held:hold found:find won:win ran:run met:meet
    led:lead fed:feed fled:flee sat:sit shot:shoot got:get left:leave felt:feel kept:keep
    slept:sleep ate:eat flew:fly flown:fly flies:fly grew:grow knew:know threw:throw drew:draw
    drove:drive rode:ride wrote:write broke:break spoke:speak stole:steal chose:choose woke:wake
    froze:freeze wore:wear tore:tear rose:rise fell:fall took:take gave:give came:come saw:see
    went:go began:begin sang:sing sung:sing sank:sink sunk:sink drank:drink drunk:drink rang:ring
    swam:swim stuck:stick struck:strike stood:stand hung:hang dying:die men:man women:woman
    feet:foot teeth:tooth mice:mouse geese:goose wives:wife knives:knife children:child
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())


@dataclass(frozen=True, eq=False)
class Usage:
    """How often each of some groups of texts uses each term."""

    terms: Terms
    sample: Analysed  # what was read of each group, end to end
    groups: list[np.ndarray]  # their rows in that

    @classmethod
    def of(
        cls, corpus: Analysed, groups: Sequence[np.ndarray], stop_words: Collection[str]
    ) -> "Usage":
        """Of a large group of rows, the first are read."""
        budget = np.clip(_WORDS_IN_ALL // max(len(groups), 1), _FEWEST_WORDS, _MOST_WORDS)
        lengths = corpus.lengths.clip(1, _WORDS_A_TEXT)
        read = [rows[: lengths[rows].cumsum().searchsorted(budget) + 1] for rows in groups]
        sample = corpus.take(np.concatenate([np.zeros(0, int), *read]))
        rows = [np.arange(*span) for span in pairwise(running_total(list(map(len, read))))]
        return cls(Terms.of(sample.tokens, stop_words, _WORDS_A_TEXT), sample, rows)

    def with_bridges(self) -> "Usage":
        return replace(self, terms=self.terms.with_bridges())

    def counts(self, groups: Iterable[int]) -> tuple[np.ndarray, int]:
        """How many texts of these groups have each term, and how many they are."""
        rows = np.concatenate([self.groups[group] for group in groups])
        return self.terms.uses[rows].sum(axis=0), len(rows)

    def ranked(self, inside: tuple[np.ndarray, int], among: tuple[np.ndarray, int]) -> np.ndarray:
        """The terms, by their parts of the divergence of some `counts` from the rest of others."""
        used = np.flatnonzero(inside[0])
        own = inside[0][used] / max(inside[1], 1)
        rest = (among[0][used] - inside[0][used]) / (among[1] - inside[1] or 1)
        scores = own * np.log((own + _RARE) / (rest + _RARE))
        scores[self.terms.is_phrase[used]] *= _PHRASE_BONUS
        return used[np.argsort(-scores, kind="stable")[: (scores > 0).sum()]]

    def keywords(self, ranked: np.ndarray, groups: Iterable[int], count: int) -> list[str]:
        spelt = ((term, self.terms.spelling(term)) for term in ranked.tolist())
        return self.as_written(_unrepeated(spelt, count), groups)

    def as_written(self, spellings: dict[int, str], groups: Iterable[int]) -> list[str]:
        """These terms, as the texts of these groups write them."""
        rows = np.concatenate([self.groups[group] for group in groups])
        holders = self.terms.uses[rows][:, list(spellings)].toarray().T
        return [
            _as_written(spelling, self.sample.take(rows[own > 0][:_SEEN_USES]))
            for spelling, own in zip(spellings.values(), holders, strict=True)
        ]


def keywords(
    corpus: Analysed, groups: Sequence[np.ndarray], stop_words: Collection[str], count: int
) -> list[list[str]]:
    """Up to `count` for each group of rows, the best first."""
    usage, numbers = Usage.of(corpus, groups, stop_words), range(len(groups))
    overall = usage.terms.uses.sum(axis=0), len(usage.sample)
    return [usage.keywords(usage.ranked(usage.counts([n]), overall), [n], count) for n in numbers]


def distinct_names(keywords: Sequence[Sequence[str]], kind: str) -> list[str]:
    """Each group's first keywords, and its number where they are none or another's."""
    names, taken = [], set()
    for number, words in enumerate(keywords, 1):
        name, parts = ", ".join(words[:NAME_TERMS]), frozenset(map(fold, words[:NAME_TERMS]))
        if not parts or parts in taken:
            name = f"{name} ({kind} {number})" if name else f"{kind} {number}"
        names.append(name)
        taken.add(parts)
    return names


def share_with(terms: Sequence[str], texts: Sequence[str]) -> float:
    """The share of the texts that have a word of any of these terms, in any of its forms."""
    words = [word.lower() for term in terms for word in term.split()]
    if not words or not texts:
        return 0.0
    stems = (re.escape(word[: max(len(word) - 2, 4)]) for word in words)
    found = re.compile("|".join(f"{stem}(?<![a-z]{stem})" for stem in stems)).search
    plain = (unicodedata.normalize("NFKC", text[:_CHARS_A_TEXT]).lower() for text in texts)
    return sum(map(bool, map(found, plain))) / len(texts)


def _unrepeated(ranked: Iterable[tuple[int, str]], count: int) -> dict[int, str]:
    """The first terms that share no word, in any of its forms, with an earlier one."""
    chosen: dict[int, str] = {}
    used: list[str] = []
    for term, spelling in ranked:
        if len(chosen) == count:
            break
        words = _words_of(spelling)
        if spelling and not any(_same_word(word, other) for word in words for other in used):
            chosen[term] = spelling
            used += words
    return chosen


def _words_of(term: str) -> list[str]:
    if "\u3400" <= term[:1] <= "\u9fff":
        return [term[at : at + 2] for at in range(len(term) - 1)]
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", term))
    return [_BASE_FORMS.get(word, word) for word in re.split("[ -]", bare)]


def _same_word(first: str, second: str) -> bool:
    """Whether they differ only in a short ending, which serves for most languages."""
    shorter, longer = sorted((len(first), len(second)))
    stem = len(commonprefix([first, second]))
    return first == second or stem >= max(3, shorter - 1 - (shorter > 5), longer - 4)


def _as_written(term: str, texts: Iterable[str]) -> str:
    """In lower case, unless the texts nearly always use capitals, as in names and German nouns."""
    # A plain class in front lets the engine skip ahead, which it cannot do while it ignores case.
    first = re.escape(term[0] + term[0].upper()[0] + "ıİ" * (term[0] == "i"))
    rest = re.sub("ss|.", lambda part: _FOLDED.get(part[0]) or re.escape(part[0]), term[1:])
    edge = "" if term[0] >= "\u0e00" else r"(?<![^\W_].)"  # Some scripts have no spaces.
    last_stop = r"\.?" * ("." in term)
    find = re.compile(f"[{first}]{edge}(?i:{rest}){last_stop}").findall
    forms = Counter(form for text in texts for form in find(unicodedata.normalize("NFKC", text)))
    usual = max(forms, key=lambda form: forms[form] * (4 if form.islower() else 1), default=term)
    return " ".join(usual.split())
