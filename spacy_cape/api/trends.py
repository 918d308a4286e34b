"""`find_trends`: what changed in a dated corpus, and when."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from .._util.periods import Timeline
from .._util.settings import settled, spelled_out
from ..encoders.joined import Joined
from ..encoders.second import EncoderLike
from ..readers.dates import column_days, read_days
from ..readers.ratings import column_ratings, read_ratings
from ..readers.records import Corpus, Reading
from ..readers.texts import listed_texts
from ..themes.settings import ThemeSettings
from ..themes.tuning import TUNING
from ..trends.results import Trend
from ..trends.settings import Dating
from .cape import Model
from .preparing import prepared


class _TrendSettings(ThemeSettings, Dating, total=False):
    pass


@spelled_out
def find_trends(
    texts: Corpus,
    dates: Iterable[Any] | str,
    model: Model = "default",
    *,
    ratings: Iterable[Any] | str | None = None,
    encoder: EncoderLike | None = None,
    ignore: Iterable[str] = (),
    **settings: Unpack[_TrendSettings],
) -> list[Trend]:
    """Find the subjects that appear, rise, fall or spike, and changes in ratings or tone.

    Args:
        texts: Texts, or the Path of a file or a folder.
        dates: For each text a date, a string or None. With a Path, it may be a column's name.
        model: A pipeline's folder or name, or a `Cape`.
        ratings: For each text a number or None. With a Path, it may be a column's name.
        encoder: A second encoder beside CAPE, as for `Themes.fit`.
        ignore: Words that must not shape or name a subject.
        **settings

    Returns:
        Each subject once, the surest first. The list is empty if nothing has changed.

    Example:
        >>> (trend,) = find_trends(Path("assets/sample/inbox.csv"), "date")
        >>> trend.date
        datetime.date(2025, 3, 24)
    """
    chosen = settled(_TrendSettings, settings)
    records = None
    if isinstance(texts, Path) and (isinstance(dates, str) or isinstance(ratings, str)):
        from ..readers.reader import read_records

        records = list(read_records(texts, Reading(), every_field=True))
    source = str(texts) if records else ""
    listed = [r.text for r in records] if records else listed_texts(texts)
    if records and isinstance(dates, str):
        days = column_days(records, dates, chosen, source)
    else:
        days = read_days(dates, chosen)
    if records and isinstance(ratings, str):
        ratings = column_ratings(records, ratings, {}, source)
    timeline = Timeline.of(days, len(listed), chosen["period"])
    timeline.check_span()
    stars = read_ratings(ratings, len(listed))
    return dated_trends(listed, timeline, stars, model, encoder, ignore, chosen)


def dated_trends(
    texts: list[str],
    timeline: Timeline,
    ratings: np.ndarray | None,
    model: Model,
    encoder: EncoderLike | None,
    ignore: Iterable[str],
    settings: ThemeSettings,
) -> list[Trend]:
    from ..trends.finding import trends_in

    ready = prepared(texts, model, encoder, ignore, settings, keep_slots=True)
    vectors = Joined.fit(ready.encoders, ready.corpus, TUNING.encoder_share)
    return trends_in(
        *(texts, ready.corpus, timeline, vectors, ready.stop_words, settings["seed"]),
        ratings=ratings,
        opinions=ready.opinions,
        keep_vectors=False,
    )
