"""Themes as one web page that needs nothing else: their list, and a map of the texts."""

import json
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from .layout import layout
from .model import NO_THEME, ThemeFit, centred, likeliest

_SHOWN_CHARS = 300
_GRID = 10_000  # Places are whole numbers, which are shorter to write.


def page(fit: ThemeFit, texts: Sequence[str]) -> str:
    fit = fit.remembering(texts)
    probabilities = fit.probabilities(texts)
    themes = likeliest(probabilities)
    rows = np.flatnonzero(themes != NO_THEME)
    shown = [texts[row] for row in rows.tolist()]
    places = layout(centred(fit.encode(shown), fit.rule.centre), themes[rows])
    x, y = np.rint(places * _GRID).astype(int).T.tolist()
    data = {
        "themes": [
            {"name": name, "keywords": keywords, "examples": list(map(excerpt, examples))}
            for name, keywords, _, examples in fit.themes
        ],
        "wordless": len(texts) - len(rows),
        "grid": _GRID,
        "x": x,
        "y": y,
        "row": (rows + 1).tolist(),
        "theme": themes[rows].tolist(),
        "percent": np.rint(100 * probabilities.max(axis=1)[rows]).astype(int).tolist(),
        "text": list(map(excerpt, shown)),
    }
    # With no "<" in it, no text can end the script element that holds the data.
    safe = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return files(__package__).joinpath("page.html").read_text("utf8").replace("{{data}}", safe)


def excerpt(text: str) -> str:
    line = " ".join(text.split(maxsplit=_SHOWN_CHARS))
    return line if len(line) <= _SHOWN_CHARS else f"{line[:_SHOWN_CHARS]}…"
