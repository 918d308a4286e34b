"""Finding a corpus's templates, and the stock phrases that it repeats whatever the subject."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from .cleaning import (
    FEWEST_WITH_SLOTS,
    LONGEST_SLOT,
    Cleaner,
    Message,
    fills,
    parted,
    slots,
    wording,
)
from .opinions import is_verdict
from .sealing import EDGE_WORDS, Words

_SAMPLE, _SAMPLED_CHARS = 5000, 3000  # texts, and of either end of each
_LEAST_SHARE = 1 / 400  # What is rarer cannot make a theme.
_LEAST_WORDS_A_TEXT = 0.02  # on average, so that an occasional "Thanks!" is no boilerplate
_FEWEST_WITH_PHRASE, _FEWEST_OF_TEMPLATE = 4, 8
_NEARLY_ALL = 0.9
_SHARED_EDGE = 7  # words. Shorter openings are often just the usual way to ask something.
_RELATED = 0.08  # the mean cosine at which a phrase is part of what its texts are about
_COMPARED = 100


def sample_messages(texts: Sequence[str], cleaner: Cleaner) -> dict[str, Message]:
    """By their plain texts."""
    distinct = list(dict.fromkeys(texts))
    chosen = np.random.default_rng(0).permutation(len(distinct))[:_SAMPLE].tolist()
    plain = (cleaner.plain(_ends(distinct[row])) for row in chosen)
    return {text: Message(text) for text in plain}


def find_boilerplate(
    sample: list[Message], encoder: TextVectors
) -> tuple[dict[str, float], dict[str, float]]:
    """The templates, and then the stock phrases, each with its share of the messages."""
    least = _LEAST_SHARE * len(sample)
    forms = dict(_templates(sample, max(least, _FEWEST_OF_TEMPLATE)))
    template_of = Cleaner.of(templates=forms).template_of
    free = [message for message in sample if not (forms and template_of(message))]
    phrases = _phrases(free, max(least, _FEWEST_WITH_PHRASE), encoder)
    return (
        {template: count / len(sample) for template, count in forms.items()},
        {phrase: count / len(sample) for phrase, count in phrases},
    )


def _ends(text: str) -> str:
    if len(text) <= 2 * _SAMPLED_CHARS:
        return text
    return f"{text[:_SAMPLED_CHARS]}\n{text[-_SAMPLED_CHARS:]}"


def _templates(texts: list[Message], least: float) -> Iterator[tuple[str, int]]:
    """Messages of one template begin or end alike, unless a slot lies at each end."""
    words, groups = [message.words for message in texts], defaultdict(list)
    for row, own in enumerate(words):
        starts = {*range(LONGEST_SLOT + 1), len(own) - EDGE_WORDS}
        for key in {
            own,
            *(own[at : at + EDGE_WORDS] for at in starts if 0 <= at <= len(own) - EDGE_WORDS),
        }:
            groups[key].append(row)
    taken: set[int] = set()
    common = (key for key, rows in groups.items() if key and len(rows) >= least)
    for key in sorted(common, key=lambda key: (-len(groups[key]), key)):
        if len(rows := [row for row in groups[key] if row not in taken]) < least:
            continue
        uses = Counter(word for row in rows for word in set(words[row]))
        fixed = {word for word, count in uses.items() if count >= _NEARLY_ALL * len(rows)}
        typical = sorted(rows, key=lambda row: len(words[row]))[len(rows) // 2]
        kept = (t for t in texts[typical].text.split() if (own := wording(t)) and fixed >= set(own))
        template = wording(written := " ".join(kept))
        members = [row for row in rows if template and fills(template, texts[row])]
        if len(members) >= max(least, _NEARLY_ALL * len(rows)) and _has_short_slots(
            template, [words[row] for row in members]
        ):
            taken.update(members)
            yield written, len(members)


def _has_short_slots(template: Words, messages: list[Words]) -> bool:
    longest = [max(slots(template, words) or [0]) for words in messages]
    return len(template) < FEWEST_WITH_SLOTS or bool(np.median(longest) < LONGEST_SLOT)


def _phrases(texts: list[Message], least: float, encoder: TextVectors) -> list[tuple[str, int]]:
    """Each is much commoner than the rest of its texts, and has nothing to do with that."""
    written: dict[Words, str] = {}
    holders: dict[Words, list[int]] = defaultdict(list)
    for row, message in enumerate(texts):
        for words, clause in {words: clause for clause, words in message.clauses if words}.items():
            written.setdefault(words, clause)
            holders[words].append(row)
    if not (candidates := list(_candidates(texts, written, holders, least))):
        return []
    # A text's vector is a sum over its words, so each clause is encoded only once.
    vectors = encoder.encode(list(written.values()))
    centre = unit_rows(vectors[:_SAMPLE]).mean(axis=0)
    sums = {words: len(words) * vector for words, vector in zip(written, vectors, strict=True)}

    def stands_apart(phrase: str, hosts: set[Words], rests: list[tuple[Words, ...]]) -> bool:
        filled = list(filter(None, rests))
        if 2 * len(filled) < len(rests) or len(distinct := list(dict.fromkeys(filled))) < least:
            return False
        own = len(wording(phrase)) * encoder.encode([phrase])[0]
        others = [sum(sums[w] - own * (w in hosts) for w in rest) for rest in distinct[:_COMPARED]]
        own, *theirs = unit_rows(unit_rows(np.array([own, *others])) - centre)
        return bool(np.mean(theirs, axis=0) @ own < _RELATED + 0.1 / len(theirs) ** 0.5)

    # A verdict goes with any subject too, but it is what the text says.
    apart = (
        own for own in candidates if stands_apart(*own) and not is_verdict(own.phrase, encoder)
    )
    found = {own.phrase: len(own.rests) for own in apart}
    return sorted(found.items(), key=lambda pair: -pair[1])


class _Candidate(NamedTuple):
    phrase: str
    hosts: set[Words]  # the longer clauses that it opens or ends
    rests: list[tuple[Words, ...]]  # the clauses of each of its texts that are much rarer than it


def _candidates(
    texts: list[Message], written: dict[Words, str], holders: dict[Words, list[int]], least: float
) -> Iterator[_Candidate]:
    def rests(rows: Sequence[int]) -> Iterator[tuple[Words, ...]]:
        for row in rows:
            clauses = dict.fromkeys(words for _, words in texts[row].clauses if words)
            yield tuple(words for words in clauses if 2 * len(holders[words]) <= len(rows))

    for words, rows in holders.items():
        if len(rows) >= max(least, _LEAST_WORDS_A_TEXT * len(texts) / len(words)):
            yield _Candidate(" ".join(written[words].split()), set(), list(rests(rows)))
    for step, edge, members in _shared_edges(holders, least):
        phrase = " ".join(parted(written[members[0]], len(edge), step)[0])
        rows, hosts = sorted({row for words in members for row in holders[words]}), set(members)
        yield _Candidate(phrase, hosts, [() if hosts.isdisjoint(r) else r for r in rests(rows)])


def _shared_edges(
    holders: dict[Words, list[int]], least: float
) -> Iterator[tuple[int, Words, list[Words]]]:
    """Long openings and endings of clauses, as where a notice follows with no full stop."""
    for step in (1, -1):
        groups = defaultdict(list)
        for words in holders:
            if len(words) > _SHARED_EDGE:
                groups[words[::step][:_SHARED_EDGE]].append(words)
        for members in groups.values():
            if len(members) >= least:
                yield step, tuple(commonprefix([words[::step] for words in members])), members
