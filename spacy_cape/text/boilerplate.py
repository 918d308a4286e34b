"""Finding a corpus's templates, and the passages that it repeats whatever the subject."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonprefix

import numpy as np

from .._util.vectors import unit_rows
from .cleaning import (
    EDGE_WORDS,
    FEWEST_WITH_SLOTS,
    LONGEST_SLOT,
    Cleaner,
    Words,
    clauses,
    fills,
    parted,
    slots,
    without_addresses,
    wording,
)
from .vectors import TextVectors

_SAMPLE, _SAMPLED_CHARS = 5000, 3000  # texts, and of either end of each
_LEAST_SHARE = 1 / 400  # What is rarer cannot make a theme.
_LEAST_WORDS_A_TEXT = 0.02  # on average, so that an occasional "Thanks!" is no boilerplate
_FEWEST_WITH_PASSAGE, _FEWEST_OF_TEMPLATE = 4, 8
_NEARLY_ALL = 0.9
_SHARED_EDGE = 7  # words. Shorter openings are often just the usual way to ask something.
_RELATED = 0.08  # the mean cosine at which a passage is part of what its texts are about
_COMPARED = 100


def find_boilerplate(
    texts: Sequence[str], encoder: TextVectors
) -> tuple[dict[str, float], dict[str, float]]:
    """The templates, and then the passages, each with its share of the distinct texts."""
    distinct = list(dict.fromkeys(texts))
    chosen = np.random.default_rng(0).permutation(len(distinct))[:_SAMPLE].tolist()
    sample = list(dict.fromkeys(without_addresses(_ends(distinct[row])) for row in chosen))
    least = _LEAST_SHARE * len(sample)
    forms = dict(_templates(sample, max(least, _FEWEST_OF_TEMPLATE)))
    template_of = Cleaner(templates=list(forms)).template_of
    free = [text for text in sample if not (forms and template_of(text))]
    passages = _passages(free, max(least, _FEWEST_WITH_PASSAGE), encoder)
    return (
        {template: count / len(sample) for template, count in forms.items()},
        {passage: count / len(sample) for passage, count in passages},
    )


def _ends(text: str) -> str:
    if len(text) <= 2 * _SAMPLED_CHARS:
        return text
    return f"{text[:_SAMPLED_CHARS]}\n{text[-_SAMPLED_CHARS:]}"


def _templates(texts: list[str], least: float) -> Iterator[tuple[str, int]]:
    """Messages of one template begin or end alike, unless a slot lies at each end."""
    words, groups = list(map(wording, texts)), defaultdict(list)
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
        kept = (t for t in texts[typical].split() if (own := wording(t)) and fixed.issuperset(own))
        template = wording(written := " ".join(kept))
        members = [row for row in rows if template and fills(template, texts[row], words[row])]
        if len(members) >= max(least, _NEARLY_ALL * len(rows)) and _has_short_slots(
            template, [words[row] for row in members]
        ):
            taken.update(members)
            yield written, len(members)


def _has_short_slots(template: Words, messages: list[Words]) -> bool:
    longest = [max(slots(template, words) or [0]) for words in messages]
    return len(template) < FEWEST_WITH_SLOTS or bool(np.median(longest) < LONGEST_SLOT)


def _passages(texts: list[str], least: float, encoder: TextVectors) -> list[tuple[str, int]]:
    """Each is much commoner than the rest of its texts, and has nothing to do with that."""
    written: dict[Words, str] = {}
    holders: dict[Words, list[int]] = defaultdict(list)
    parts = []
    for row, text in enumerate(texts):
        parts.append({words: clause for clause in clauses(text) if (words := wording(clause))})
        for words, clause in parts[-1].items():
            written.setdefault(words, clause)
            holders[words].append(row)
    # Each candidate's texts, without it and without all else that is about as common.
    rests: dict[str, list[str]] = {}

    def rarer(row: int, count: int) -> str:
        return "".join(own for words, own in parts[row].items() if 2 * len(holders[words]) <= count)

    for words, rows in holders.items():
        if len(rows) >= max(least, _LEAST_WORDS_A_TEXT * len(texts) / len(words)):
            rests[" ".join(written[words].split())] = [rarer(row, len(rows)) for row in rows]
    for step, edge, members in _shared_edges(holders, least):
        passage = " ".join(parted(written[members[0]], len(edge), step)[0])
        rows = sorted({row for words in members for row in holders[words]})
        whole = [rarer(row, len(rows)) for row in rows]
        trimmed = zip(Cleaner(passages=[passage])(whole), whole, strict=True)
        rests[passage] = ["" if rest == text else rest for rest, text in trimmed]
    if not rests:
        return []
    centre = unit_rows(encoder.encode(list(written.values())[:_SAMPLE])).mean(axis=0)

    def stands_apart(passage: str, others: list[str]) -> bool:
        filled = [rest for rest in others if wording(rest)]
        if 2 * len(filled) < len(others) or len(distinct := list(dict.fromkeys(filled))) < least:
            return False
        own, *theirs = unit_rows(
            unit_rows(encoder.encode([passage, *distinct[:_COMPARED]])) - centre
        )
        return bool(np.mean(theirs, axis=0) @ own < _RELATED + 0.1 / len(theirs) ** 0.5)

    found = [(passage, len(rest)) for passage, rest in rests.items() if stands_apart(passage, rest)]
    return sorted(found, key=lambda pair: -pair[1])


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
