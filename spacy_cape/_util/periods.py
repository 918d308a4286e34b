"""Days, weeks, months and so on, and which of them suits some dates."""

from typing import Literal, NamedTuple

import numpy as np

from ..errors import CapeError

_MOST_PERIODS, _MOST_ASKED_FOR = 150, 2000  # that are chosen, and that may be asked for
Period = Literal["auto", "day", "week", "month", "quarter", "year"]
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_MONDAY = np.datetime64("1970-01-05")


class Periods(NamedTuple):
    """Those that have a date in them, in order."""

    name: str
    starts: np.ndarray
    of_dates: np.ndarray  # each date's period, or -1 where it is missing

    @classmethod
    def of(cls, days: np.ndarray, period: str, most: int, fewest_texts: int = 5) -> "Periods":
        """`auto` takes the shortest of which there are at most `most`, with enough texts each.

        Dates that are only months or years are not counted by a shorter period.
        """
        known = ~np.isnat(days)
        names = ["day", "week", *_MONTHS]
        whole = [name for name in _MONTHS if (_first_days(days[known], name) == days[known]).all()]
        if whole and len(np.unique(days[known])) > 1:
            names = names[names.index(whole[-1]) :]
        for name in names if period == "auto" else (period,):
            starts, numbers = np.unique(_first_days(days[known], name), return_inverse=True)
            if len(starts) <= most and (
                len(starts) <= 12 or len(starts) * fewest_texts <= len(numbers)
            ):
                break
        of_dates = np.full(len(days), -1)
        of_dates[known] = numbers
        return cls(name, starts, of_dates)

    @property
    def labels(self) -> list[str]:
        days = self.starts.astype(str).tolist()
        if self.name == "quarter":
            return [f"{day[:4]} Q{(int(day[5:7]) + 2) // 3}" for day in days]
        return [day[: {"month": 7, "year": 4}.get(self.name)] for day in days]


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


def _first_days(days: np.ndarray, period: str) -> np.ndarray:
    if period in _MONTHS:
        months = days.astype("datetime64[M]")
        return (months - months.astype(int) % _MONTHS[period]).astype("datetime64[D]")
    return days - (days - _MONDAY).astype(int) % 7 if period == "week" else days
