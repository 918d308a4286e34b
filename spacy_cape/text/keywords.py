"""The words and phrases that set each group of texts apart, as its texts write them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import groupby
from math import log
from os.path import commonprefix

from .folding import fold, mark_pattern

Term = tuple[str, ...]  # words in a row, or Chinese characters in a row

_CHARS_IN_ALL, _CHARS_A_TEXT = 2_000_000, 3000  # how much is read
_FEWEST_CHARS, _MOST_CHARS = 10_000, 150_000  # of one group
_MOST_WORDS, _MOST_CHARACTERS = 3, 7  # in a term
_LONGEST_WORD = 30
_BOUND = 0.6  # A term that is inside a longer one this often is only a piece of that.
_COHESION = 0.2  # A phrase is at least this common beside the rarer of any two parts of it.
_RARE = 0.01  # Added to shares of texts, so that a word cannot win on two uses.
_PHRASE_BONUS = 1.5  # Phrases are rarer than words, and say more.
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

_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_KATAKANA = "\u30a1-\u30fa\u30fc"
# Hiragana and these Chinese particles are grammar, and part the words around them.
_PARTICLES = re.compile("[\u3041-\u309f的了是在和与與及也都就而或被把这這那很吗嗎呢们們]")
_SPACED = "a-z0-9\u00c0-\u052f"  # Latin, Greek and Cyrillic. Chinese may touch an address.
_REST = r"[^\s\u3000-\u9fff]"
_DOMAINS = "com|org|net|edu|gov|info|(?-i:[a-z]{2})"
_NOT_PROSE = re.compile(
    rf"(?<![{_SPACED}])(?:[{_SPACED}.+_-]{{1,64}}(?:://|@|\.[a-z]{{2,}}/)|www\.){_REST}*"
    rf"|(?<![{_SPACED}.-])[{_SPACED}.-]+\.(?:{_DOMAINS})(?![{_SPACED}])"
    r"|&\w+;|\bquot;|</?[a-z][^<>\n]*>"  # markup
    r"|\b[a-z]+n['’]t\b",
    re.IGNORECASE,
)


def keywords(
    groups: Sequence[Sequence[str]], stop_words: Collection[str], count: int
) -> list[list[str]]:
    """Up to `count` for each group, the best first. Of a large group, the first texts are read."""
    budget = min(max(_CHARS_IN_ALL // max(len(groups), 1), _FEWEST_CHARS), _MOST_CHARS)
    stops = {fold(word).strip("'’‘") for word in stop_words}

    @cache
    def unit(written: str) -> str:
        return written.lower() if _is_han(written) or _is_telling(written, stops) else ""

    written = [[_tokens(text) for text in _within(group, budget)] for group in groups]
    units = [[tuple(map(unit, text)) for text in group] for group in written]
    counts = _count_terms(units)
    overall = sum(counts, Counter[Term]())
    whole = {term for term in _whole_terms(overall) if not _is_stop_phrase(term, stops)}
    texts = sum(map(len, units))
    found = []
    for own, group, originals in zip(counts, units, written, strict=True):
        scores = {
            term: _score(
                term, uses / len(group), (overall[term] - uses) / (texts - len(group) or 1)
            )
            for term, uses in own.items()
            if term in whole
        }
        ranked = sorted((term for term in scores if scores[term] > 0), key=lambda t: -scores[t])
        found.append(_as_written(_unrepeated(ranked, count), group, originals))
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


def _within(texts: Sequence[str], budget: int) -> Iterator[str]:
    for text in texts:
        if budget <= 0:
            return
        budget -= min(len(text), _CHARS_A_TEXT)
        yield text if len(text) <= _CHARS_A_TEXT else text[:_CHARS_A_TEXT].rsplit(" ", 1)[0]


@cache
def _token_pattern() -> re.Pattern[str]:
    """A word, a Chinese character, or anything else that ends a phrase."""
    letter = rf"[^\W{_HAN}{_KATAKANA}]"
    word = rf"{letter}+(?:(?![\0-,.-\x7f])(?:{mark_pattern()}+{letter}*|-{letter}+))*"
    signed = r"(?:[A-Z]\.){2,}|[A-Z]{1,4}&[A-Z]{1,4}\b|[A-Z](?:\+\+|#)"  # U.S., AT&T, C++
    return re.compile(rf"{signed}|(?:[DNO]['’](?=[A-Z]))?{word}|[{_KATAKANA}]+|[^ ]")


def _tokens(text: str) -> list[str]:
    prose = _NOT_PROSE.sub("|", unicodedata.normalize("NFKC", text))
    return _token_pattern().findall(_PARTICLES.sub("|", prose))


def _is_han(unit: str) -> bool:
    return "\u3400" <= unit[0] <= "\u9fff" or "\U00020000" <= unit[0] <= "\U0003134f"


def _is_telling(word: str, stops: Collection[str]) -> bool:
    """`mp3` is a word, and `3rd` and `x200` are numbers."""
    return (
        1 < len(word) <= _LONGEST_WORD
        and word[0].isalpha()
        and 2 * sum(map(str.isdigit, word)) < len(word)
        and fold(word) not in stops
    )


def _is_stop_phrase(term: Term, stops: Collection[str]) -> bool:
    """Chinese stop words show only once characters are joined. One may follow another."""
    text = "".join(term)
    pairs = ((text[:at], text[at:]) for at in range(1, len(text)) if len(text) > 2)
    return _is_han(text) and (text in stops or any(a in stops and b in stops for a, b in pairs))


def _count_terms(groups: list[list[Term]]) -> list[Counter[Term]]:
    """In how many of each group's texts each term is. Only terms that recur are extended."""
    runs = [[_runs(text) for text in group] for group in groups]
    counts = [Counter[Term]() for _ in groups]
    recurring: set[Term] = set()
    for length in range(1, _MOST_CHARACTERS + 1):
        level = Counter[Term]()
        for own, group in zip(counts, runs, strict=True):
            for text in group:
                text[:] = [run for run in text if _longest_term(run) >= length]
                terms = dict.fromkeys(_terms(text, length, recurring)).keys()
                own.update(terms)
                level.update(terms)
        recurring = {term for term, uses in level.items() if uses > 1}
    return counts


def _runs(text: Term) -> list[Term]:
    """Stretches of one script that no stop word or punctuation interrupts."""
    stretches = groupby(text, lambda unit: _is_han(unit) if unit else None)
    return [tuple(run) for script, run in stretches if script is not None]


def _longest_term(run: Term) -> int:
    return min(len(run), _MOST_CHARACTERS if _is_han(run[0]) else _MOST_WORDS)


def _terms(runs: list[Term], length: int, recurring: set[Term]) -> Iterator[Term]:
    for run in runs:
        shortest = 2 if _is_han(run[0]) else 1
        for start in range(len(run) - length + 1):
            term = run[start : start + length]
            if length <= shortest or (term[1:] in recurring and term[:-1] in recurring):
                yield term


def _whole_terms(counts: Counter[Term]) -> set[Term]:
    """Without `York`, which is a piece of `New York`, and without words that only chance joined."""
    pieces: set[Term] = set()
    whole = set()
    for term, uses in counts.items():
        if len(term) > 1 and uses > 1:
            pieces.update(part for part in (term[1:], term[:-1]) if uses >= _BOUND * counts[part])
        shortest = 2 if _is_han(term[0]) else 1
        splits = (min(counts[term[:at]], counts[term[at:]]) for at in range(1, len(term)))
        if (len(term) == shortest or (len(term) > shortest and uses > 1)) and all(
            uses >= _COHESION * rarer for rarer in splits
        ):
            whole.add(term)
    return whole - pieces


def _score(term: Term, inside: float, outside: float) -> float:
    """The term's part of the divergence of a group from the rest, given its share of each."""
    bonus = _PHRASE_BONUS if len(term) > 1 and not _is_han(term[0]) else 1
    return bonus * inside * log((inside + _RARE) / (outside + _RARE))


def _unrepeated(ranked: list[Term], count: int) -> list[Term]:
    """The first terms that share no word, in any of its forms, with an earlier one."""
    chosen: list[Term] = []
    used: list[str] = []
    for term in ranked:
        if len(chosen) == count:
            break
        words = _words_of(term)
        if not any(_same_word(word, other) for word in words for other in used):
            chosen.append(term)
            used += words
    return chosen


def _words_of(term: Term) -> list[str]:
    if _is_han(term[0]):
        return [first + second for first, second in zip(term, term[1:], strict=False)]
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", " ".join(term)))
    return [_BASE_FORMS.get(word, word) for word in re.split("[ -]", bare)]


def _same_word(first: str, second: str) -> bool:
    """Whether they differ only in a short ending, which serves for most languages."""
    shorter, longer = sorted((len(first), len(second)))
    stem = len(commonprefix([first, second]))
    return first == second or stem >= max(3, shorter - 1 - (shorter > 5), longer - 4)


def _as_written(terms: list[Term], units: list[Term], written: list[list[str]]) -> list[str]:
    """In lower case, unless the texts nearly always use capitals, as in names and German nouns."""
    by_first = {term[0]: term for term in terms}
    forms: dict[Term, Counter[str]] = defaultdict(Counter)
    for text, original in zip(units, written, strict=True):
        for at, first in enumerate(text):
            if (term := by_first.get(first)) and text[at : at + len(term)] == term:
                forms[term][" ".join(original[at : at + len(term)])] += 1

    def usual(term: Term) -> str:
        if _is_han(term[0]):
            return "".join(term)
        return max(forms[term], key=lambda form: forms[term][form] * (4 if form.islower() else 1))

    return list(map(usual, terms))
