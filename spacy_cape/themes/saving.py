"""Fitted themes as arrays and JSON."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_below, check_numbers
from ..corpus.cleaning import Cleaner
from ..encoders.joined import Joined
from ..text.vectors import TextVectors, fingerprint_of_all
from .model import NO_THEME, Discriminant, Division, Likeness, Regrouping, ThemeFit
from .results import Theme

KIND = "set of themes"


def to_archive(fit: ThemeFit, keep_texts: bool) -> archive.Archive:
    arrays = {**fit.rule._asdict(), "assignments": fit.assignments}
    edits: list[dict[str, Any]] = []
    for number, edit in enumerate(fit.edits):
        if isinstance(edit, Division):
            edits.append({"divided": edit.theme})
            arrays |= {f"{number}.{name}": array for name, array in edit.rule._asdict().items()}
        else:
            edits.append({"numbers": edit.numbers.tolist()})
    themes = fit.themes if keep_texts else _without_texts(fit)
    meta: dict[str, Any] = {
        "vectors": fingerprint_of_all(fit.vectors.encoders),
        "scales": list(fit.vectors.scales),
        "themes": list(map(asdict, themes)),
        "sets_apart": fit.sets_apart,
        "private": sorted(fit.private) if keep_texts else [],
        "cleaner": fit.cleaner.to_json(keep_texts),
        "edits": edits,
        "repeated_digests": list(fit.repeated),
    }
    if fit.likeness:
        arrays["points"] = fit.likeness.points
        meta |= {"least_likeness": fit.likeness.least, "points": len(fit.likeness.points)}
    return archive.Archive(KIND, meta, arrays)


def _without_texts(fit: ThemeFit) -> Iterator[Theme]:
    for number, own in enumerate(fit.themes, 1):
        words = tuple(word for word in own.keywords if word not in fit.private)
        gives_away = not fit.private.isdisjoint(re.split(r", | \(", own.name))
        yield replace(
            own, name=f"theme {number}" if gives_away else own.name, keywords=words, examples=()
        )


def from_archive(saved: archive.Archive, encoders: Sequence[TextVectors]) -> ThemeFit:
    meta, arrays = saved.meta, saved.arrays
    if meta["vectors"] != fingerprint_of_all(encoders):
        raise ValueError("it was fitted over other vectors than those beside it")
    vectors = Joined(encoders, meta["scales"])
    check_numbers("scales", np.array(vectors.scales), len(encoders))

    def rule(prefix: str) -> Discriminant:
        found = Discriminant(*(arrays[prefix + name] for name in Discriminant._fields))
        check_numbers("centre", found.centre, vectors.dim)
        check_numbers("biases", found.biases, -1)
        check_numbers("weights", found.weights, vectors.dim, len(found.biases))
        return found

    edits = tuple(
        Division(edit["divided"], rule(f"{number}."))
        if "divided" in edit
        else Regrouping(np.array(edit["numbers"]))
        for number, edit in enumerate(meta["edits"])
    )
    likeness = None
    if "points" in meta:
        check_numbers("points", arrays["points"], meta["points"], vectors.dim)
        likeness = Likeness(arrays["points"], float(meta["least_likeness"]))
    cleaner = Cleaner.of(**meta["cleaner"])
    themes = tuple(map(_theme, meta["themes"]))
    repeated = meta["repeated_digests"]
    assignments, private = arrays["assignments"], frozenset(meta["private"])
    fit = ThemeFit(
        cleaner,
        vectors,
        rule(""),
        edits,
        themes,
        assignments,
        likeness,
        repeated,
        private,
        bool(meta["sets_apart"]),
    )
    check_numbers("themes", fit.scores(np.ones((1, vectors.dim))), 1, len(themes))
    check_below("assignments", assignments - NO_THEME, len(themes) + 1)
    return fit


def _theme(fields: dict[str, Any]) -> Theme:
    lists: dict[str, Any] = {name: tuple(fields[name]) for name in ("keywords", "examples")}
    return Theme(**fields | lists)
