"""Themes as one web page that needs nothing else: findings, themes, texts and a map."""

import base64
import html
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib.resources import files
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._util.periods import Timeline
from ..corpus.analysed import Analysed
from ..corpus.points import Points
from ..text.privacy import masked
from .model import NO_THEME, STRAY, ThemeFit
from .results import Theme, ThemeChange

if TYPE_CHECKING:
    from ..trends.results import Trend

_GRID = 10_000  # Places are whole numbers, which are shorter to write.
_SCRIPTS = ("data", "search", "figures", "charts", "map", "report")
_FIRST_TEXTS, _BATCH = 5, 1024
_COMPRESSION = 3  # Higher levels take twice the time, to save a tenth.


class Extras(NamedTuple):
    """What a page may show beside the themes."""

    title: str
    groups: Mapping[str, Sequence[str]]
    timeline: Timeline | None
    ratings: np.ndarray | None
    changes: Sequence[ThemeChange] | None = None
    trends: Sequence["Trend"] | None = None
    other: str | None = None  # the name for strays
    rating_before: float | None = None  # the baseline's mean


def page(fit: ThemeFit, texts: Sequence[str], corpus: Analysed, extras: Extras) -> str:
    from .map import map_places

    placed = fit.placed(corpus, extras.other is not None)
    rows = np.flatnonzero(placed.leaves != NO_THEME)
    themes = np.where(placed.themes == STRAY, len(fit.themes), placed.themes)[rows]
    leaves = np.where(placed.leaves == STRAY, len(fit.parents), placed.leaves)[rows]
    points = Points.of(corpus.take(rows), fit.vectors.of, fit.rule.centre)
    corpus.forget_vectors(fit.vectors.encoders[0])  # A second encoder's are slow to get again.
    shown: dict[str, int] = {}
    numbers = [shown.setdefault(texts[row], len(shown)) for row in rows.tolist()]
    with ThreadPoolExecutor(1) as helper:
        # Masking holds the interpreter, and on the helper it would hold up each step of the map.
        packed_texts = helper.submit(_packed, b"".join(_masked_list(list(shown))))
        x, y = np.rint(map_places(points, themes) * _GRID).astype(int).T.tolist()
    listed = [*fit.themes, *([Theme(extras.other)] if extras.other is not None else [])]
    changes = [*(extras.changes or ()), *[None] * len(listed)]
    data: dict[str, Any] = {
        "themes": list(map(_theme, listed, changes)),
        "opinions": fit.opinions,
        "compared": extras.changes is not None,
        "ratingBefore": extras.rating_before,
        "unplaced": len(texts) - len(rows),
        "grid": _GRID,
        "x": x,
        "y": y,
        "row": (rows + 1).tolist(),
        "leaf": leaves.tolist(),
        "text": numbers,
        "typicalOfTheme": _percent(_typicality(points, themes)),
        "typicalOfLeaf": _percent(_typicality(points, leaves)),
        "tone": _percent(placed.tones[rows]) if fit.has_tone else None,
        "groupings": [_grouping(title, own, rows) for title, own in extras.groups.items()],
    }
    if (ratings := extras.ratings) is not None:
        data["rating"] = [None if isnan(own) else own for own in ratings[rows].tolist()]
        rest = np.delete(ratings, rows)
        data["otherRatings"] = [int((~np.isnan(rest)).sum()), float(np.nansum(rest))]
    if extras.timeline and len((periods := extras.timeline.periods).starts):
        days = extras.timeline.days[rows]
        data |= {"periods": periods.labels, "period": periods.of_dates[rows].tolist()}
        data |= {"starts": periods.starts.astype(int).tolist(), "unit": periods.name}
        data["day"] = np.where(np.isnat(days), 0, days.astype(int)).tolist()
    if extras.trends is not None:
        data["trends"] = [_trend(trend, rows, points) for trend in extras.trends]
    first = _first_dots(data, themes)
    data["firstTexts"] = {numbers[dot]: masked(texts[rows[dot]].strip()) for dot in first}
    parts = {
        "title": html.escape(extras.title),
        "style": _asset("style.css"),
        "script": "\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
        "data": _packed(_json(data)),
        "texts": packed_texts.result(),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _asset("frame.html"))


def _first_dots(data: dict[str, Any], themes: np.ndarray) -> Iterator[int]:
    """Those whose texts the findings may open with."""
    order = np.argsort(np.negative(data["typicalOfTheme"]), kind="stable")
    for theme in np.unique(themes):
        yield from order[themes[order] == theme][:_FIRST_TEXTS].tolist()
    for trend in data.get("trends", ()):
        yield from trend["dots"][:_FIRST_TEXTS]


def _asset(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text("utf8")


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _masked_list(texts: list[str]) -> Iterator[bytes]:
    """As JSON, a piece at a time."""
    yield b"["
    for start in range(0, len(texts), _BATCH):
        some = [masked(text.strip()) for text in texts[start : start + _BATCH]]
        yield b"," * (start > 0) + _json(some)[1:-1]
    yield b"]"


def _packed(data: bytes) -> str:
    """In Base64, so no text can end the element that holds it."""
    return base64.b64encode(zlib.compress(data, _COMPRESSION)).decode()


def _percent(values: np.ndarray) -> list[int]:
    return np.rint(100 * values).astype(int).tolist()


def _typicality(points: Points, groups: np.ndarray) -> np.ndarray:
    """Each one's cosine with the mean of its group."""
    found = np.zeros(len(points))
    for rows in (np.flatnonzero(groups == group) for group in np.unique(groups)):
        found[rows] = points.typicality(rows)
    return found


def _grouping(title: str, groups: Sequence[str], rows: np.ndarray) -> dict[str, Any]:
    names, numbers = np.unique(np.array(groups, dtype=object), return_inverse=True)
    # Groups that are masked alike, such as customers' addresses, are told apart by a number.
    shown = [
        name if masked(name) == name else f"{masked(name)} {n}" for n, name in enumerate(names, 1)
    ]
    return {"title": title, "names": shown, "of": numbers[rows].tolist()}


def _named(subject: "Theme | Trend") -> dict[str, Any]:
    return {"name": masked(subject.name), "keywords": list(map(masked, subject.keywords))}


def _theme(theme: Theme, change: ThemeChange | None) -> dict[str, Any]:
    changes = change.subthemes if change else [None] * len(theme.subthemes)
    figures = change and {
        "story": change.story,
        "probability": change.probability,
        **{key: value for key, value in asdict(change).items() if key.endswith("_before")},
    }
    return {
        **_named(theme),
        "mixed": theme.mixed,
        "general": theme.general,
        "new": theme.new and change is not None,
        "change": figures,
        "parts": list(map(_theme, theme.subthemes, changes)),
    }


def _trend(trend: "Trend", rows: np.ndarray, points: Points) -> dict[str, Any]:
    dots = np.flatnonzero(np.isin(rows, trend.records))
    typicality = points.typicality(dots)
    return {
        **_named(trend),
        **{name: getattr(trend, name) for name in ("story", "measure")},
        "overall": not trend.examples,
        "day": int(np.datetime64(trend.date).astype(int)),
        "days": [int(np.datetime64(step.date).astype(int)) for step in trend.changes],
        "dots": dots[np.argsort(-typicality, kind="stable")].tolist(),
    }
