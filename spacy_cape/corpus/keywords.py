"""The words and phrases that set each group of texts apart, as its texts write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from os.path import commonprefix

import numpy as np

from ..text.folding import fold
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


def keywords(
    corpus: Analysed, groups: Sequence[np.ndarray], stop_words: Collection[str], count: int
) -> list[list[str]]:
    """Up to `count` for each group of rows, the best first. Of a large one, the first are read."""
    budget = np.clip(_WORDS_IN_ALL // max(len(groups), 1), _FEWEST_WORDS, _MOST_WORDS)
    lengths = corpus.tokens.bags.lengths.clip(1, _WORDS_A_TEXT)
    read = [rows[: lengths[rows].cumsum().searchsorted(budget) + 1] for rows in groups]
    sample = corpus.take(np.concatenate([np.zeros(0, int), *read]))
    terms = Terms.of(sample.tokens, stop_words, _WORDS_A_TEXT)
    overall, found, end = terms.uses.sum(axis=0), [], 0
    for rows in read:
        texts = np.arange(end, end := end + len(rows))
        uses = terms.uses[texts].sum(axis=0)
        inside, outside = (
            uses / max(len(rows), 1),
            (overall - uses) / (len(sample) - len(rows) or 1),
        )
        # Each term's part of the divergence of the group from the rest.
        scores = inside * np.log((inside + _RARE) / (outside + _RARE))
        scores[terms.is_phrase] *= _PHRASE_BONUS
        ranked = np.argsort(-scores, kind="stable")[: (scores > 0).sum()]
        chosen = _unrepeated(((term, terms.spelling(term)) for term in ranked.tolist()), count)
        holders = terms.uses[texts][:, list(chosen)].toarray().T
        found.append(
            [
                _as_written(spelling, sample.take(texts[own > 0][:_SEEN_USES]))
                for spelling, own in zip(chosen.values(), holders, strict=True)
            ]
        )
    return found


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
    found = re.compile(f"(?<![a-z])(?:{'|'.join(stems)})").search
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
    pattern = re.sub("ss|.", lambda part: _FOLDED.get(part[0]) or re.escape(part[0]), term)
    edge = "" if term[0] >= "\u0e00" else r"(?<![^\W_])"  # Some scripts have no spaces.
    last_stop = r"\.?" * ("." in term)
    find = re.compile(edge + pattern + last_stop, re.IGNORECASE).findall
    forms = Counter(form for text in texts for form in find(unicodedata.normalize("NFKC", text)))
    usual = max(forms, key=lambda form: forms[form] * (4 if form.islower() else 1), default=term)
    return " ".join(usual.split())
