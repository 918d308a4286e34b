"""`find_trends`: what changed in a dated corpus, and when."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from .._util.periods import Periods
from .._util.settings import settled, spelled_out
from ..encoders.joined import Joined
from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..readers.dates import column_days, read_days
from ..readers.records import Corpus, Reading
from ..readers.texts import listed_texts
from ..themes.settings import ThemeSettings
from ..themes.tuning import TUNING
from ..trends.results import Trend
from ..trends.settings import Dating
from .cape import Model
from .preparing import prepared

_MOST_PERIODS = 150  # that are chosen
_MOST_ASKED_FOR = 2000  # The time of the search goes as their square.


class _TrendSettings(ThemeSettings, Dating, total=False):
    pass


class Timeline(NamedTuple):
    days: np.ndarray  # of each text, or NaT
    periods: Periods

    @classmethod
    def of(cls, days: np.ndarray, texts: int, period: str) -> "Timeline":
        if len(days) != texts:
            raise CapeError(
                f"There are {len(days)} dates for {texts} texts. Give each a date, or None."
            )
        periods = Periods.of(days, period, _MOST_PERIODS)
        if len(periods.starts) > _MOST_ASKED_FOR:
            raise CapeError(
                f"The dates fall in {len(periods.starts):,} {periods.name}s, and the limit is "
                f"{_MOST_ASKED_FOR:,}. Choose a longer period."
            )
        return cls(days, periods)

    def check_span(self) -> None:
        if len(self.periods.starts) < 2:
            raise CapeError(
                f"The dates fall within one {self.periods.name}, so nothing can be compared. Give "
                "texts of several, or a shorter period."
            )


@spelled_out
def find_trends(
    texts: Corpus,
    dates: Iterable[Any] | str,
    model: Model = "default",
    *,
    encoder: EncoderLike | None = None,
    ignore: Iterable[str] = (),
    **settings: Unpack[_TrendSettings],
) -> list[Trend]:
    """Find the subjects that appear, rise, fall or spike.

    Args:
        texts: Texts, or the Path of a file or a folder.
        dates: For each text a date, a string or None. With a Path, it may be a column's name.
        model: A pipeline's folder or name, or a `Cape`.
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
    if isinstance(dates, str) and isinstance(texts, Path):
        from ..readers.reader import read_records

        records = list(read_records(texts, Reading(), every_field=True))
        days = column_days(records, dates, chosen, str(texts))
        texts = [record.text for record in records]
    else:
        texts, days = listed_texts(texts), read_days(dates, chosen)
    timeline = Timeline.of(days, len(texts), chosen["period"])
    timeline.check_span()
    return dated_trends(texts, timeline, model, encoder, ignore, chosen)


def dated_trends(
    texts: list[str],
    timeline: Timeline,
    model: Model,
    encoder: EncoderLike | None,
    ignore: Iterable[str],
    settings: ThemeSettings,
) -> list[Trend]:
    from ..trends.finding import trends_in

    ready = prepared(texts, model, encoder, ignore, settings, keep_slots=True)
    vectors = Joined.fit(ready.encoders, ready.corpus, TUNING.encoder_share)
    return trends_in(texts, ready.corpus, *timeline, vectors, ready.stop_words, settings["seed"])
