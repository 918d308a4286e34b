"""The day of each text, from a column or a list."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._util.progress import counted, log
from ..errors import CapeError, warn
from ..text.conventions import DateConventions
from ..text.values import Place, read_moments
from .records import Record
from .tables.cells import name_parts
from .tables.columns import column_names, column_values

_DATE_WORDS = {"date", "datetime", "day", "time", "timestamp", "created", "published", "sent"}


def column_days(
    records: Sequence[Record], column: str | None, conventions: DateConventions, source: str
) -> np.ndarray:
    """Without a name, the column is the one whose name says that it holds dates."""
    if column is None:
        names = column_names(records)
        likely = [name for name in names if _DATE_WORDS.intersection(name_parts(name))]
        if len(likely := ["ts"] if "ts" in names else likely) != 1:  # That is Slack's.
            raise CapeError(
                f"{source}: it is not plain which column holds the dates. The columns are "
                f"{', '.join(map(repr, names)) or '(none)'}. Name one with --date-column."
            )
        log.info("%s: the dates are in column %r.", source, column := likely[0])
    cells = column_values(records, column, "--date-column", source)
    return read_days(cells, conventions, lambda row: records[row].place)


def read_days(
    values: Iterable[Any], conventions: DateConventions, place: Place = "Date {}".format
) -> np.ndarray:
    """Each value's day, in its own time zone; NaT for a blank."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise CapeError(f"dates is {values!r:.40}. Give a list with a date for each text.")
    found = read_moments(cells := list(values), conventions, place)
    for row in found.unread[:1]:
        raise CapeError(
            f"{place(row)}: {cells[row]!r:.60} cannot be read as a date. Write it as 2024-03-31, "
            "or leave it blank."
        )
    if len(blank := np.flatnonzero(np.isnat(found.starts))):
        warn(
            f"No date is given for {counted(len(blank), 'texts')}, first at {place(blank[0])}. "
            "They belong to no period."
        )
    return found.starts.astype("datetime64[D]")
