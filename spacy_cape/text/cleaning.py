"""Taking out of a text what says nothing about its subject."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .words import has_words, split_words

Words = tuple[str, ...]
EDGE_WORDS = 4  # A passage this long is also found at either end of a longer sentence.
LONGEST_SLOT = 4  # words
FEWEST_WITH_SLOTS = 6  # words. A shorter template may vary only in its numbers.

_NAME = "A-Za-z0-9_\u00c0-\u052f"  # Not \w, since Chinese may touch an address.
_ADDRESS = re.compile(
    rf"\b(?:https?://|www\.|pic\.twitter\.com/)[!-~{_NAME}]+"
    rf"|(?<![{_NAME}.+-])[{_NAME}.+-]{{1,64}}@[{_NAME}-]+(?:\.[{_NAME}-]+)+"
    rf"|(?:\bRT )?(?<![{_NAME}])(?:@|/?u/)[{_NAME}]+(?:[.-][{_NAME}]+)*:?",
    re.ASCII,
)
_ADDRESS_SIGNS = ("@", "/", "www.")
_NUMBER = re.compile(r"\b[A-Z]{0,8}\d\w*", re.ASCII)
_SENTENCE_END = r"(?<=[.!?])(?<!\.[A-Z]\.)(?=\s)|(?<=[\n。！？])"
_SENTENCES, _CLAUSES = re.compile(_SENTENCE_END), re.compile(rf"{_SENTENCE_END}|(?<=[:|])(?=\s)")


def wording(text: str) -> Words:
    """What copies of a text share: its words, whatever their case, and not its numbers."""
    return tuple(split_words(_NUMBER.sub(" ", text)))


def sentences(text: str) -> list[str]:
    return _SENTENCES.split(text)


def clauses(text: str) -> list[str]:
    """Lines and sentences, and a form's labels apart from its answers. They join to the text."""
    return _CLAUSES.split(text)


def without_addresses(text: str) -> str:
    """A dash stands for each, so that the words on either side make no phrase."""
    return _ADDRESS.sub(" - ", text) if any(sign in text for sign in _ADDRESS_SIGNS) else text


def slots(template: Words, words: Words) -> list[int] | None:
    """How many other words lie around each of the template's, if the text has all in order."""
    lengths, at = [], 0
    for word in template:
        try:
            found = words.index(word, at)
        except ValueError:
            return None
        lengths.append(found - at)
        at = found + 1
    return [*lengths, len(words) - at]


def fills(template: Words, text: str, words: Words) -> bool:
    """Whether a text is the template with its slots filled, and no sentence of its own."""
    if len(template) < FEWEST_WITH_SLOTS or words == template:
        return words == template
    if len(words) > 1.5 * len(template) or (lengths := slots(template, words)) is None:
        return False
    own = (found for found in map(wording, sentences(text)) if len(found) > 1)
    return max(lengths) <= LONGEST_SLOT and not any(map(set(template).isdisjoint, own))


@dataclass(frozen=True, eq=False)
class Cleaner:
    """By default it changes nothing."""

    addresses: bool = False  # handles, links and e-mail addresses
    ignored: Sequence[str] = ()
    templates: Sequence[str] = ()  # Each stands for every message that fills it in.
    passages: Sequence[str] = ()  # signatures, disclaimers and the labels of forms
    _known: dict[str, str] = field(default_factory=dict, repr=False)

    def __call__(self, texts: Iterable[str]) -> list[str]:
        known = self._known
        return [known[text] if text in known else self._cleaned(text) for text in texts]

    def __reduce__(self) -> tuple:
        return Cleaner, tuple(self.to_json().values())

    def remembering(self, texts: Sequence[str]) -> "Cleaner":
        distinct = dict.fromkeys(texts)
        return replace(self, _known=dict(zip(distinct, self(distinct), strict=True)))

    def to_json(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("ignored", "templates", "passages")}
        return {"addresses": self.addresses, **lists}

    def _cleaned(self, text: str) -> str:
        if self.addresses:
            text = without_addresses(text)
        if self.templates and (template := self.template_of(text)):
            text = template
        elif self.passages:
            rest = "".join(map(self._trimmed, clauses(text)))
            text = rest if has_words(rest) else text
        return self._ignored.sub(" - ", text) if self.ignored else text

    def template_of(self, text: str) -> str | None:
        words = wording(text)
        likely = (
            pair
            for word in sorted(self._templates.keys() & words)
            for pair in self._templates[word]
        )
        return next((written for own, written in likely if fills(own, text, words)), None)

    def _trimmed(self, clause: str) -> str:
        words = wording(clause)
        whole, edges = self._passages
        if words in whole:
            return "\n"
        for step in (1, -1):
            for edge in edges.get((step, words[::step][:EDGE_WORDS]), ()):
                if words[::step][: len(edge)] == edge:
                    return self._trimmed(f" {' '.join(parted(clause, len(edge), step)[1])} ")
        return clause

    @cached_property
    def _ignored(self) -> re.Pattern[str]:
        """Scripts that are written without spaces show no end of a word."""
        words = sorted(self.ignored, key=len, reverse=True)
        either, letter = (
            "|".join(r"\s+".join(map(re.escape, w.split())) for w in words),
            r"[^\W\u0e00-\uffff]",
        )
        return re.compile(rf"(?<!{letter})(?:{either})(?:['’]s)?(?!{letter})", re.IGNORECASE)

    @cached_property
    def _templates(self) -> dict[str, list[tuple[Words, str]]]:
        """By each one's longest word."""
        found = defaultdict(list)
        for written in self.templates:
            words = wording(written)
            found[max(words, key=len)].append((words, written))
        return found

    @cached_property
    def _passages(self) -> tuple[set[Words], dict[tuple[int, Words], list[Words]]]:
        """Their wordings; and those read forwards and backwards, by their first words."""
        whole, edges = set(map(wording, self.passages)), defaultdict(list)
        for words in sorted(whole, key=lambda words: (-len(words), words)):
            for step in (1, -1) if len(words) >= EDGE_WORDS else ():
                edges[step, words[::step][:EDGE_WORDS]].append(words[::step])
        return whole, edges


def parted(clause: str, count: int, step: int) -> tuple[list[str], list[str]]:
    """What holds the first `count` words, or with a step of -1 the last; and the rest."""
    tokens, taken = clause.split()[::step], 0
    while count > 0 and taken < len(tokens):
        count -= len(wording(tokens[taken]))
        taken += 1
    return tokens[:taken][::step], tokens[taken:][::step]
