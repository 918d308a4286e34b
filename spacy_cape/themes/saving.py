"""Fitted themes as arrays and JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_below, check_numbers
from ..encoders.joined import Joined
from ..text.cleaning import Cleaner, wording
from ..text.vectors import TextVectors, fingerprint_of_all
from .model import NO_THEME, Discriminant, Division, Likeness, Regrouping, ThemeFit
from .results import theme

KIND = "set of themes"


def to_archive(fit: ThemeFit) -> archive.Archive:
    arrays = {**fit.rule._asdict(), "assignments": fit.assignments}
    edits: list[dict[str, Any]] = []
    for number, edit in enumerate(fit.edits):
        if isinstance(edit, Division):
            edits.append({"divided": edit.theme})
            arrays |= {f"{number}.{name}": array for name, array in edit.rule._asdict().items()}
        else:
            edits.append({"numbers": edit.numbers.tolist()})
    meta: dict[str, Any] = {
        "vectors": fingerprint_of_all(fit.vectors.encoders),
        "scales": list(fit.vectors.scales),
        "themes": [{**theme._asdict(), "mixed": theme.mixed} for theme in fit.themes],
        "cleaner": fit.cleaner.to_json(),
        "edits": edits,
        "repeated": list(fit.repeated),
    }
    if fit.likeness:
        arrays["points"] = fit.likeness.points
        meta |= {"least_likeness": fit.likeness.least, "points": len(fit.likeness.points)}
    return archive.Archive(KIND, meta, arrays)


def load(source: archive.Source, encoders: Sequence[TextVectors]) -> ThemeFit:
    return archive.load(source, KIND, lambda saved: _built(saved.meta, saved.arrays, encoders))


def _built(
    meta: dict[str, Any], arrays: dict[str, np.ndarray], encoders: Sequence[TextVectors]
) -> ThemeFit:
    if meta["vectors"] != fingerprint_of_all(encoders):
        raise ValueError("it was fitted over other vectors than those beside it")
    vectors = Joined(encoders, meta.get("scales", [1.0]))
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
        for number, edit in enumerate(meta.get("edits", ()))
    )
    likeness = None
    if "points" in meta:
        check_numbers("points", arrays["points"], meta["points"], vectors.dim)
        likeness = Likeness(arrays["points"], float(meta["least_likeness"]))
    cleaner = Cleaner(**meta.get("cleaner", {}))
    if not all(map(wording, cleaner.templates)):
        raise ValueError("it has a template without words")
    themes = tuple(theme(**fields) for fields in meta["themes"])
    assignments, repeated = arrays["assignments"], meta.get("repeated", ())
    fit = ThemeFit(cleaner, vectors, rule(""), edits, themes, assignments, likeness, repeated)
    check_numbers("themes", fit.scores(np.ones((1, vectors.dim))), 1, len(themes))
    check_below("assignments", assignments - NO_THEME, len(themes) + 1)
    return fit
