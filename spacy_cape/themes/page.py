"""Themes as one web page that needs nothing else: their texts, a map, and how they change."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.periods import Periods
from ..corpus.analysed import Analysed
from ..text.privacy import masked
from .map import map_places
from .model import NO_THEME, STRAY, ThemeFit, centred
from .results import Theme

if TYPE_CHECKING:
    from ..trends.results import Trend

_SHOWN_CHARS = 300
_GRID = 10_000  # Places are whole numbers, which are shorter to write.


def page(
    fit: ThemeFit,
    texts: Sequence[str],
    corpus: Analysed,
    groups: Mapping[str, Sequence[str]],
    periods: Periods | None,
    trends: Sequence["Trend"] | None,
    other: str | None,
) -> str:
    themes, confidences = np.array(fit.placed(corpus, other is not None)).reshape(-1, 2).T
    rows = np.flatnonzero(themes != NO_THEME)
    own = np.where(themes == STRAY, len(fit.themes), themes)[rows].astype(int)
    listed = [*fit.themes, *([Theme(other)] if other else [])]
    shown = [texts[row] for row in rows.tolist()]
    places = map_places(centred(fit.vectors.of(corpus.take(rows)), fit.rule.centre), own)
    x, y = np.rint(places * _GRID).astype(int).T.tolist()
    data: dict[str, Any] = {
        "themes": [{**_named(t), "mixed": t.mixed} for t in listed],
        "wordless": len(texts) - len(rows),
        "grid": _GRID,
        "x": x,
        "y": y,
        "row": (rows + 1).tolist(),
        "theme": own.tolist(),
        "percent": np.rint(100 * confidences[rows]).astype(int).tolist(),
        "text": list(map(excerpt, shown)),
    }
    data["groupings"] = [_grouping(title, own, rows) for title, own in groups.items()]
    if periods and len(periods.starts):
        data |= {"periods": periods.labels, "period": periods.of_dates[rows].tolist()}
        data |= {"starts": periods.starts.astype(str).tolist(), "unit": periods.name}
    if trends is not None:
        data["trends"] = [_trend(trend, rows) for trend in trends]
    # With no "<" in it, no text can end the script element that holds the data.
    safe = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    frame, script = (
        files(__package__).joinpath(f"page.{end}").read_text("utf8") for end in ("html", "js")
    )
    return frame.replace("{{script}}", script).replace("{{data}}", safe)


def _grouping(title: str, groups: Sequence[str], rows: np.ndarray) -> dict[str, Any]:
    names, numbers = np.unique(np.array(groups, dtype=object), return_inverse=True)
    # Groups that are masked alike, such as customers' addresses, are told apart by a number.
    shown = [
        name if masked(name) == name else f"{masked(name)} {n}" for n, name in enumerate(names, 1)
    ]
    return {"title": title, "names": shown, "of": numbers[rows].tolist()}


def _named(subject: "Theme | Trend") -> dict[str, Any]:
    return {"name": masked(subject.name), "keywords": list(map(masked, subject.keywords))}


def _trend(trend: "Trend", rows: np.ndarray) -> dict[str, Any]:
    return {
        **_named(trend),
        "story": trend.story,
        "dates": [str(step.date) for step in trend.changes],
        "dots": np.flatnonzero(np.isin(rows, trend.records)).tolist(),
    }


def excerpt(text: str) -> str:
    line = masked(" ".join(text.split(maxsplit=_SHOWN_CHARS)[:_SHOWN_CHARS]))
    return line if len(line) <= _SHOWN_CHARS else f"{line[:_SHOWN_CHARS]}…"
