"""Where sentences end, and how surely, by general cues and a language's abbreviations."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple


class SentenceRules(NamedTuple):
    """What is known of a language."""

    abbreviations: frozenset[str] = frozenset()  # as written, without the last full stop
    stop_words: frozenset[str] = frozenset()  # in lower case


class Doubt(IntEnum):
    NONE = 0
    SLIGHT = 1  # `in the U.S. The`
    SOME = 2  # `in Rome. Pasta`, which looks like `Capt. Hook`
    MUCH = 3  # `Acme Inc. Sales`


_WIDE_STOPS = "。！？｡．"
_STOPS = f".!?…؟۔।॥።։။។{_WIDE_STOPS}"
_FOOTNOTE = r" ?\[\^?[\w ,–-]{1,20}\](?![(\[]\D)|[⁰¹²³⁴-⁹†‡]|<sup>[^<]{1,20}</sup>"
_CLOSER = rf"[\"'”’“‘»«›)\]*_`~」』）】]|[ \xa0\u202f][»›](?!\w)|</\w{{1,8}}>|{_FOOTNOTE}"
_BARE_FOOTNOTE = r"(?<=[a-z)]{3}\.)\d{1,3}(?:[,–-]\d{1,3}){0,5}(?=\s+[A-Z])"
_OPENERS = r"[\"'“‘„«»(\[*_¿¡—–>\s-]{0,8}+"
# One character class leads, which lets the engine skip ahead quickly.
_END = re.compile(
    rf"[{_STOPS}](?![{_STOPS}])"
    rf"(?:(?<=[{_WIDE_STOPS}])(?P<wide>[」』）】”’)*]{{0,4}}+(?:{_FOOTNOTE}){{0,4}}+)\s*+"
    rf"|(?P<closers>{_BARE_FOOTNOTE}|(?:{_CLOSER}){{0,12}}+)\s[\s>]*+)"
    rf"(?={_OPENERS}(?P<next>\w{{1,30}}+\.?|\S)|\S)"
)
_LAST_STOP = re.compile(rf"[{_STOPS}](?:{_BARE_FOOTNOTE}|(?:{_CLOSER}){{0,12}}+)\Z")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.-?)+[^\W\d]{1,2}")
_NO_VOWEL = re.compile(r"[B-DF-HJ-NP-TV-Zb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,4}")
_NUMBER = re.compile(r"\d{1,3}(?:\.\d\d?){0,3}|[IVX]{1,5}")
_REACH = 40  # how far back a word is looked for
_SHORT = 4  # Most abbreviations have no more letters.


def sentence_ends(
    text: str, start: int, end: int, language: SentenceRules
) -> Iterator[tuple[int, Doubt]]:
    """Where each sentence of text[start:end] but the first may start."""
    # Where nothing is capitalised, a lower-case letter says nothing against a sentence start.
    cased, opened = not text[start:end].islower(), start
    for match in _END.finditer(text, start, end):
        stop, after = match.span()
        before = text[max(stop - _REACH, opened) : stop]
        following = match["next"] or text[after]
        if following[0].isupper() and text[stop] == "." and _is_plain(before, language):
            doubt: Doubt | None = Doubt.NONE
        elif match["wide"] is not None:
            doubt = _after_wide_stop(before, text[stop], match["wide"], following)
        elif following in "&,;:)=+/%.":
            continue
        elif text[stop] == "." and not before.endswith("."):
            doubt = _after_full_stop(before, following, cased, language)
        elif cased and following.islower():
            doubt = None if match["closers"] else Doubt.MUCH
        else:
            doubt = Doubt.SLIGHT if text[stop] in ".…" else Doubt.NONE
        if doubt is not None:
            opened = after if doubt <= Doubt.SLIGHT else opened
            yield after, doubt


def ends_in_a_stop(line: str) -> bool:
    return not line[-1:].isalpha() and bool(_LAST_STOP.search(line[-_REACH:]))


def _is_plain(before: str, language: SentenceRules) -> bool:
    """Whether the last word is too long to be an unknown abbreviation, as most are."""
    word = before.rpartition(" ")[2]
    return len(word) > _SHORT + 1 and word.isalpha() and word not in language.abbreviations


def _after_wide_stop(before: str, stop: str, closers: str, following: str) -> Doubt | None:
    if closers and following[0] in "とっ、，":  # The sentence goes on after a quotation.
        return None
    if stop == "．" and before[-1:].isdigit():
        is_label = before.rsplit(None, 1)[-1].isdigit()
        return None if is_label or following[0].isdigit() else Doubt.SLIGHT
    return Doubt.NONE


def _after_full_stop(
    before: str, following: str, cased: bool, language: SentenceRules
) -> Doubt | None:
    """None if no sentence ends here. `before` goes back no farther than its sentence."""
    words = before.rsplit(None, 2)
    if not words or before[-1].isspace():  # as in tokenised text
        return Doubt.NONE if words else None
    word = words[-1].lstrip("([\"'“‘„«*_").rpartition("’")[2] or words[-1]
    # A capital says little, since names have one. On a word like `The` it says much.
    opens = following[0].isupper() and following.lower() in language.stop_words
    lower = cased and following.islower()  # `iPhone` is not
    if _NUMBER.fullmatch(word):
        line = before.rpartition("\n")[2].split()
        if len(words) == 1 or words[-2].endswith(":") or lower:  # a list's number, or an ordinal
            return None
        if words[-2].endswith(".") and words[-2][0].islower() and not opens:
            return None
        if len(line) == 1 or not opens:
            return Doubt.SOME if "." not in word else Doubt.SLIGHT
        return Doubt.NONE
    if _is_abbreviation(word, words, language):
        after_name = len(words) > 1 and words[-2][0].isupper()
        is_title = word.istitle() and "." not in word and not (after_name and len(word) > 1)
        if opens:
            leads_on = (is_title and len(word) > 1) or (word.islower() and "." in word)
            return Doubt.SOME if leads_on else Doubt.SLIGHT
        return None if is_title or following[0].isdigit() or following.islower() else Doubt.MUCH
    if lower:
        return None if word.istitle() and len(word) <= _SHORT else Doubt.MUCH
    if following[0].isdigit() and word.isalpha():
        is_listed = following.endswith(".") and word in language.stop_words  # `Open it. 2. Shut`
        return Doubt.SLIGHT if is_listed or len(word) > _SHORT + 2 else Doubt.SOME
    if len(word) <= _SHORT + following.endswith(".") and word.istitle() and not opens:
        return (
            Doubt.SOME if word.isalpha() and word.lower() not in language.stop_words else Doubt.NONE
        )
    return Doubt.NONE


def _is_abbreviation(word: str, words: list[str], language: SentenceRules) -> bool:
    if word in language.abbreviations:
        return True
    if len(word) > _SHORT + 1 and "." not in word:
        return False
    return bool(
        (len(word) == 1 and word.lower() != word.upper())
        or words[-2:] == ["et", "al"]
        or _DOTTED.fullmatch(word)
        or _NO_VOWEL.fullmatch(word)
    )
