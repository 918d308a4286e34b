"""Renaming, merging and splitting themes. A text outside the edited themes keeps its own."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, count, zip_longest

import numpy as np

from ..corpus.analysed import Analysed
from ..errors import CapeError
from .model import NO_THEME, Division, Regrouping, ThemeFit, likeliest
from .results import Theme
from .tuning import TUNING


def named(fit: ThemeFit, names: Sequence[str]) -> ThemeFit:
    """With a name for each theme. Those with one name become one, and the largest come first."""
    groups: dict[str, list[int]] = {}
    for number, name in enumerate(names):
        groups.setdefault(name, []).append(number)
    themes = [_merged(name, [fit.themes[n] for n in own]) for name, own in groups.items()]
    themes.sort(key=lambda theme: -theme.size)
    places = {theme.name: number for number, theme in enumerate(themes)}
    numbers = np.array([places[name] for name in names], dtype=np.int32)
    moved = [Regrouping(numbers)] if (numbers != np.arange(len(names))).any() else []
    assignments = np.append(numbers, np.int32(NO_THEME))[fit.assignments]
    return replace(fit, edits=(*fit.edits, *moved), themes=tuple(themes), assignments=assignments)


def _merged(name: str, parts: list[Theme]) -> Theme:
    def in_turns(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
        every = dict.fromkeys(filter(None, chain(*zip_longest(*lists))))
        return tuple(every)[: max(map(len, lists))]

    keywords = in_turns([part.keywords for part in parts])
    examples = in_turns([part.examples for part in parts])
    return Theme(name, keywords, sum(p.size for p in parts), examples, all(p.mixed for p in parts))


def split(
    fit: ThemeFit,
    number: int,
    texts: Sequence[str],
    corpus: Analysed,
    parts: int | None,
    stop_words: Collection[str],
) -> ThemeFit:
    """Sizes and assignments are then those of these texts."""
    from .describing import described
    from .fitting import fit_rule, sampled

    inside = np.flatnonzero(likeliest(fit.probabilities(corpus)) == number)
    sample, size = sampled(fit.vectors, corpus.take(inside).distinct()[0], 0)
    if len(sample) < (parts or 2):
        raise CapeError(
            f"The theme {fit.themes[number].name!r} cannot be split in {parts or 2}, since only "
            f"{len(sample)} of these texts have it and differ in their words. Give more texts."
        )
    wanted = parts or (2 if len(sample) < 4 else None)
    rule = fit_rule(sample, wanted, size, 0, TUNING, sample[:0])
    others = [own for n, own in enumerate(fit.themes) if n != number]
    every = (*others, *[fit.themes[number]] * len(rule.biases))
    fit = replace(fit, edits=(*fit.edits, Division(number, rule)), themes=every)
    fit = replace(fit, assignments=likeliest(fit.probabilities(corpus)))
    sizes = np.bincount(fit.assignments + 1, minlength=len(every) + 1)[1:].tolist()
    kept = [replace(own, size=size) for own, size in zip(others, sizes, strict=False)]
    numbers = range(len(others), len(every))
    new, private = described(fit, texts, corpus, numbers, stop_words, TUNING)
    names = [own.name for own in kept]
    for part in new:
        choices = chain([part.name], (f"{part.name} ({n})" for n in count(2)))
        names.append(next(name for name in choices if name not in names))
    return named(replace(fit, themes=(*kept, *new), private=private), names)
