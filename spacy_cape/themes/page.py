"""Themes as one web page that needs nothing else: their texts, a map, and how they change."""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.periods import Periods
from .layout import layout
from .model import NO_THEME, STRAY, ThemeFit, centred
from .results import theme

if TYPE_CHECKING:
    from ..trends.results import Trend

_SHOWN_CHARS = 300
_GRID = 10_000  # Places are whole numbers, which are shorter to write.


def page(
    fit: ThemeFit,
    texts: Sequence[str],
    groups: Sequence[str] | None,
    periods: Periods | None,
    trends: Sequence["Trend"] | None,
    other: str | None,
) -> str:
    themes, confidences = np.array(fit.placed(texts, other is not None)).reshape(-1, 2).T
    rows = np.flatnonzero(themes != NO_THEME)
    own = np.where(themes == STRAY, len(fit.themes), themes)[rows].astype(int)
    listed = [*fit.themes, *([theme(other, (), 0, ())] if other else [])]
    shown = [texts[row] for row in rows.tolist()]
    places = layout(centred(fit.encode(shown), fit.rule.centre), own)
    x, y = np.rint(places * _GRID).astype(int).T.tolist()
    data: dict[str, Any] = {
        "themes": [{"name": t.name, "keywords": t.keywords, "mixed": t.mixed} for t in listed],
        "wordless": len(texts) - len(rows),
        "grid": _GRID,
        "x": x,
        "y": y,
        "row": (rows + 1).tolist(),
        "theme": own.tolist(),
        "percent": np.rint(100 * confidences[rows]).astype(int).tolist(),
        "text": list(map(excerpt, shown)),
    }
    if groups is not None:
        numbers = {name: number for number, name in enumerate(sorted(set(groups)))}
        data |= {"groups": list(numbers), "group": [numbers[groups[row]] for row in rows.tolist()]}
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


def _trend(trend: "Trend", rows: np.ndarray) -> dict[str, Any]:
    return {
        "name": trend.name,
        "keywords": trend.keywords,
        "story": trend.story,
        "dates": [str(step.date) for step in trend.changes],
        "dots": np.flatnonzero(np.isin(rows, trend.records)).tolist(),
    }


def excerpt(text: str) -> str:
    line = " ".join(text.split(maxsplit=_SHOWN_CHARS))
    return line if len(line) <= _SHOWN_CHARS else f"{line[:_SHOWN_CHARS]}…"
