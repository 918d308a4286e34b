"""Renaming, merging and dividing themes. A text outside the edited themes keeps its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, zip_longest
from typing import NamedTuple

import numpy as np

from .model import NO_THEME, ThemeFit, leaves_of
from .results import Theme
from .rules import Discriminant, Division, Regrouping


class Leaf(NamedTuple):
    theme: Theme
    columns: list[int]  # of the scores, which it is the best of


class Branch(NamedTuple):
    theme: Theme
    leaves: list[Leaf]


def branches(fit: ThemeFit) -> list[Branch]:
    columns = count()
    return [
        Branch(
            theme, [Leaf(replace(own, subthemes=()), [next(columns)]) for own in leaves_of(theme)]
        )
        for theme in fit.themes
    ]


def arranged(
    fit: ThemeFit, tree: Iterable[Branch], by_size: bool = True
) -> tuple[ThemeFit, np.ndarray]:
    """With these themes, and each former leaf's new number."""
    themes, every = [], []
    for theme, leaves in sorted(tree, key=lambda branch: -branch.theme.size * by_size):
        leaves = sorted(leaves, key=lambda leaf: -leaf.theme.size * by_size)
        parts = tuple(leaf.theme for leaf in leaves) if len(leaves) > 1 else ()
        themes.append(replace(theme, subthemes=parts))
        every += leaves
    numbers = np.empty(sum(len(leaf.columns) for leaf in every), np.int32)
    for number, leaf in enumerate(every):
        numbers[leaf.columns] = number
    edits, moves = fit.edits, numbers
    if edits and isinstance(last := edits[-1], Regrouping):  # Two in a row are one.
        edits, moves = edits[:-1], numbers[last.numbers]
    if (moves != np.arange(len(moves))).any():
        edits = (*edits, Regrouping(moves))
    new = replace(fit, edits=edits, themes=tuple(themes))
    firsts = np.unique(fit.parents, return_index=True)[1]
    moved = np.append(new.parents[numbers[firsts]], np.int32(NO_THEME))
    return replace(new, assignments=moved[fit.assignments]), numbers


def named(fit: ThemeFit, names: Mapping[int | tuple[int, int], str]) -> ThemeFit:
    """A key is a theme's number, with that of a sub-theme if it is one.

    Siblings with one name become one, and merged themes are the new one's sub-themes.
    """
    groups: dict[str, list[Branch]] = {}
    for number, (theme, leaves) in enumerate(branches(fit)):
        parts: dict[str, list[Leaf]] = {}
        for part, leaf in enumerate(leaves):
            parts.setdefault(names.get((number, part), leaf.theme.name), []).append(leaf)
        merged = [
            Leaf(_merged(name, [o.theme for o in own], fit), [c for o in own for c in o.columns])
            for name, own in parts.items()
        ]
        groups.setdefault(names.get(number, theme.name), []).append(Branch(theme, merged))
    tree = (
        Branch(_merged(name, [o.theme for o in own], fit), [x for o in own for x in o.leaves])
        for name, own in groups.items()
    )
    return arranged(fit, tree)[0]


def _merged(name: str, parts: Sequence[Theme], fit: ThemeFit) -> Theme:
    def in_turns(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
        every = dict.fromkeys(filter(None, chain(*zip_longest(*lists))))
        return tuple(every)[: max(map(len, lists))]

    if len(parts) == 1:
        return replace(parts[0], name=name)
    rated, total = sum(p.rated for p in parts), sum(theme.rated for theme in fit.themes)
    # A theme's impact times the number of other ratings is how far its own fall short in all.
    shortfall = sum((p.impact or 0) * (total - p.rated) for p in parts)
    return Theme(
        name,
        in_turns([part.keywords for part in parts]),
        sum(part.size for part in parts),
        in_turns([part.examples for part in parts]),
        mixed=all(part.mixed for part in parts),
        general=all(part.general for part in parts),
        new=all(part.new for part in parts),
        tone=_mean([(part.tone, part.size) for part in parts]),
        rating=_mean([(part.rating, part.rated) for part in parts]),
        rated=rated,
        impact=shortfall / (total - rated) if 0 < rated < total else None,
    )


def _mean(weighted: list[tuple[float | None, int]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None and weight]
    return sum(v * w for v, w in known) / sum(w for _, w in known) if known else None


def divided(fit: ThemeFit, number: int, rule: Discriminant, keeps_parent: bool) -> ThemeFit:
    """The parts replace a theme or its sub-themes. They have no names yet, and no figures."""
    tree = branches(fit)
    theme, leaves = tree.pop(number)
    whole = Leaf(theme, [column for leaf in leaves for column in leaf.columns])
    fit = arranged(fit, [*tree, Branch(theme, [whole])], by_size=False)[0]
    parts, last = (Theme(""),) * len(rule.biases), len(fit.themes) - 1
    themes = (*fit.themes[:last], *([replace(theme, subthemes=parts)] if keeps_parent else parts))
    fit = replace(fit, edits=(*fit.edits, Division(len(fit.parents) - 1, rule)), themes=themes)
    tree = branches(fit)
    return arranged(fit, [*tree[:number], *tree[last:], *tree[number:last]], by_size=False)[0]
