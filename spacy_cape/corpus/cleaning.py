"""Taking out of a text what says nothing about its subject."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

from .._kernels.sentences import cut_at
from ..text.mojibake import repaired
from ..text.privacy import EMAIL, NAME_LETTERS
from ..text.words import has_words, split_words
from .sealing import EDGE_WORDS, SealedPhrase, SealedTemplate, Words, digest, mark

LONGEST_SLOT = 4  # words
FEWEST_WITH_SLOTS = 6  # words. A shorter template may vary only in its numbers.

_ADDRESS = re.compile(
    rf"\b(?:https?://|www\.|pic\.twitter\.com/)[!-~{NAME_LETTERS}]+"
    rf"|{EMAIL}"
    rf"|(?:\bRT )?(?<![{NAME_LETTERS}])(?:@|/?u/)[{NAME_LETTERS}]+(?:[.-][{NAME_LETTERS}]+)*:?",
    re.ASCII,
)
# As \b[A-Z]{0,8}\d\w*, with a class in front that lets the engine skip ahead.
_NUMBER = re.compile(r"[A-Z\d](?<!\w.)(?:(?<=\d)|[A-Z]{0,7}\d)\w*", re.ASCII)
# Lines and sentences, and a form's labels apart from its answers.
_CLAUSE_END = re.compile(r"[.!?:|\n。！？](?:(?<=[\n。！？])|(?<!\.[A-Z]\.)(?=\s))")


def wording(text: str) -> Words:
    """What copies of a text share: its words, whatever their case, and not its numbers."""
    return tuple(split_words(_NUMBER.sub(" ", text)))


class Message:
    """A text whose words are found once, clause by clause, if they are asked for."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def clauses(self) -> list[tuple[str, Words]]:
        """Each with its wording. They join to the text."""
        starts = [0, *(end.end() for end in _CLAUSE_END.finditer(self.text))]
        return [(clause, wording(clause)) for clause in cut_at(self.text, starts)]

    @cached_property
    def words(self) -> Words:
        return tuple(chain.from_iterable(words for _, words in self.clauses))

    def sentences(self) -> Iterator[Words]:
        words: Words = ()
        for clause, own in self.clauses:
            words += own
            if not clause.endswith((":", "|")):
                yield words
                words = ()
        yield words


def without_addresses(text: str) -> str:
    """A dash stands for each, so that the words on either side make no phrase."""
    has_path = "/" in text and ("u/" in text or "://" in text or "com/" in text)
    return _ADDRESS.sub(" - ", text) if has_path or "@" in text or "www." in text else text


def slots(template: Sequence, words: Sequence) -> list[int] | None:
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


def fills(template: Sequence, message: Message, key: Callable[[str], Any] = str) -> bool:
    """Whether a message is the template with its slots filled, and no sentence of its own.

    The template has each word's `key`.
    """
    words = list(map(key, message.words))
    if len(template) < FEWEST_WITH_SLOTS or words == list(template):
        return words == list(template)
    if len(words) > 1.5 * len(template) or (lengths := slots(template, words)) is None:
        return False
    own = (map(key, sentence) for sentence in message.sentences() if len(sentence) > 1)
    return max(lengths) <= LONGEST_SLOT and not any(map(set(template).isdisjoint, own))


@dataclass(frozen=True, eq=False)
class Cleaner:
    """By default it changes nothing."""

    addresses: bool = False  # handles, links and e-mail addresses
    ignored: Sequence[str] = ()
    templates: Sequence[SealedTemplate] = ()  # Each stands for every message that fills it in.
    phrases: Sequence[SealedPhrase] = ()  # signatures, disclaimers and the labels of forms
    repairs: bool = False  # garbled text

    @classmethod
    def of(
        cls,
        addresses: bool = False,
        ignored: Sequence[str] = (),
        templates: Iterable[Any] = (),
        phrases: Iterable[Any] = (),
        repairs: bool = False,
    ) -> "Cleaner":
        """Each template and phrase is a text, or as `to_json` sealed it."""

        def sealed(kind: Any, given: Iterable[Any]) -> list[Any]:
            return [kind.of(o, wording(o)) if isinstance(o, str) else kind(*o, None) for o in given]

        return cls(
            addresses,
            ignored,
            sealed(SealedTemplate, templates),
            sealed(SealedPhrase, phrases),
            repairs,
        )

    def __call__(
        self, texts: Iterable[str], read: Mapping[str, Message] | None = None
    ) -> list[str]:
        """`read` has the messages whose words may be known already, by their `plain` texts."""
        cleaned = map(self.plain, texts)
        if self.templates or self.phrases:
            messages = ((read or {}).get(text) or Message(text) for text in cleaned)
            cleaned = map(self.without_boilerplate, messages)
        return [self._ignored.sub(" - ", text) if self.ignored else text for text in cleaned]

    def to_json(self, keep_texts: bool) -> dict[str, Any]:
        def listed(sealed: Sequence[Any]) -> list[Any]:
            return [own.text if keep_texts and own.text else own[:-1] for own in sealed]

        return {
            "addresses": self.addresses,
            "ignored": list(self.ignored),
            "templates": listed(self.templates),
            "phrases": listed(self.phrases),
            "repairs": self.repairs,
        }

    def plain(self, text: str) -> str:
        text = repaired(text) if self.repairs else text
        return without_addresses(text) if self.addresses else text

    def without_boilerplate(self, message: Message) -> str:
        if self.templates and (template := self.template_of(message)):
            return template
        rest = "".join(self._trimmed(*clause) for clause in message.clauses)
        return rest if has_words(rest) else message.text

    def template_of(self, message: Message) -> str | None:
        words = message.words
        own = list(map(mark, words))
        by_word = sorted(
            {pair for pair in zip(words, own, strict=True) if pair[1] in self._templates}
        )
        for template in (template for _, key in by_word for template in self._templates[key]):
            if fills(template.marks, message, mark):
                gaps = (slots(template.marks, own) or ())[:-1]
                fixed = (words[end - 1] for end in accumulate(gap + 1 for gap in gaps))
                if written := template.unlocked(tuple(fixed)):
                    return written
        return None

    def _trimmed(self, clause: str, words: Words) -> str:
        whole, edges = self._phrases
        if len(words) in whole and digest(words) in whole[len(words)]:
            return "\n"
        for step in (1, -1):
            for phrase in edges.get((step, mark(*_edge(words, EDGE_WORDS, step))), ()):
                if digest(_edge(words, phrase.length, step)) == phrase.digest:
                    edge, rest = map(" ".join, parted(clause, phrase.length, step))
                    return self._trimmed(f" {rest} ", without_edge(words, len(wording(edge)), step))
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
    def _templates(self) -> dict[int, list[SealedTemplate]]:
        """By the mark of each one's longest word."""
        found = defaultdict(list)
        for template in self.templates:
            found[template.longest].append(template)
        return found

    @cached_property
    def _phrases(self) -> tuple[dict[int, set[str]], dict[tuple[int, int], list[SealedPhrase]]]:
        """Their digests by their lengths; and they, the longest first, by each edge's mark."""
        whole, edges = defaultdict(set), defaultdict(list)
        for phrase in sorted(self.phrases, key=lambda phrase: -phrase.length):
            whole[phrase.length].add(phrase.digest)
            if phrase.length >= EDGE_WORDS:
                edges[1, phrase.head].append(phrase)
                edges[-1, phrase.tail].append(phrase)
        return whole, edges


def _edge(words: Words, count: int, step: int) -> Words:
    return words[:count] if step == 1 else words[-count:]


def without_edge(words: Words, count: int, step: int) -> Words:
    return words[::step][count:][::step]


def parted(clause: str, count: int, step: int) -> tuple[list[str], list[str]]:
    """What holds the first `count` words, or with a step of -1 the last; and the rest."""
    tokens, taken = clause.split()[::step], 0
    while count > 0 and taken < len(tokens):
        count -= len(wording(tokens[taken]))
        taken += 1
    return tokens[:taken][::step], tokens[taken:][::step]
