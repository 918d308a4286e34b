"""Fitted themes as arrays and JSON."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import starmap
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_below, check_numbers
from ..corpus.cleaning import Cleaner
from ..encoders.joined import Joined
from ..text.vectors import TextVectors, fingerprint_of_all
from .model import NO_THEME, Likeness, ThemeFit, Unadapted
from .results import Theme
from .rules import Addition, Discriminant, Division, Edit, Inputs, Regrouping

KIND = "set of themes"
_UNDO = "undo."


def to_archive(fit: ThemeFit, keep_texts: bool) -> archive.Archive:
    arrays = {**fit.rule._asdict(), "assignments": fit.assignments}
    edits: list[dict[str, Any]] = []
    for number, edit in enumerate(fit.edits):
        if isinstance(edit, Regrouping):
            edits.append({"numbers": edit.numbers.tolist()})
        else:
            edits.append({"divided": edit.leaf} if isinstance(edit, Division) else {"added": True})
            arrays |= {f"{number}.{name}": array for name, array in edit.rule._asdict().items()}
    themes = fit.themes if keep_texts else _without_texts(fit.themes, fit.private)
    meta: dict[str, Any] = {
        "vectors": fingerprint_of_all(fit.vectors.encoders),
        "scales": list(fit.vectors.scales),
        "themes": list(map(asdict, themes)),
        "sets_apart": fit.sets_apart,
        "opinions": fit.opinions,
        "private": sorted(fit.private) if keep_texts else [],
        "cleaner": fit.cleaner.to_json(keep_texts),
        "edits": edits,
        "repeated_digests": list(fit.repeated),
    }
    if fit.likeness:
        arrays["points"] = fit.likeness.points
        meta |= {"least_likeness": fit.likeness.least, "points": len(fit.likeness.points)}
    if fit.unadapted:
        arrays["unadapted_points"] = fit.unadapted.points
        arrays |= {_UNDO + name: array for name, array in fit.unadapted.undo.items()}
    return archive.Archive(KIND, meta, arrays)


def _without_texts(themes: Sequence[Theme], private: frozenset[str]) -> Iterator[Theme]:
    for number, own in enumerate(themes, 1):
        gives_away = not private.isdisjoint(re.split(r", | \(", own.name))
        yield replace(
            own,
            name=f"theme {number}" if gives_away else own.name,
            keywords=tuple(word for word in own.keywords if word not in private),
            examples=(),
            subthemes=tuple(_without_texts(own.subthemes, private)),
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
        check_numbers("slopes", found.tone_slopes, len(found.biases))
        return found

    def edit(number: int, fields: dict[str, Any]) -> Edit:
        if "numbers" in fields:
            return Regrouping(np.array(fields["numbers"]))
        own = rule(f"{number}.")
        return Division(fields["divided"], own) if "divided" in fields else Addition(own)

    edits = tuple(starmap(edit, enumerate(meta["edits"])))
    likeness = None
    if "points" in meta:
        check_numbers("points", arrays["points"], meta["points"], vectors.dim)
        likeness = Likeness(arrays["points"], float(meta["least_likeness"]))
    unadapted = None
    if undo := {n.removeprefix(_UNDO): own for n, own in arrays.items() if n.startswith(_UNDO)}:
        width = vectors.dim - encoders[0].dim + undo["words_codes"].shape[1]
        check_numbers("points", arrays["unadapted_points"], meta["points"], width)
        unadapted = Unadapted(undo, arrays["unadapted_points"])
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
        bool(meta["opinions"]),
        unadapted,
    )
    scores = fit.scores(Inputs(np.ones((1, vectors.dim)), np.zeros(1)))
    check_numbers("themes", scores, 1, len(fit.parents))
    check_below("assignments", assignments - NO_THEME, len(themes) + 1)
    return fit


def _theme(fields: dict[str, Any]) -> Theme:
    lists: dict[str, Any] = {name: tuple(fields[name]) for name in ("keywords", "examples")}
    lists["subthemes"] = tuple(map(_theme, fields["subthemes"]))
    return Theme(**fields | lists)
