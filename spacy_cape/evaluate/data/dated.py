"""Sets whose texts have real dates."""

import html
import re
from datetime import UTC, date, datetime
from functools import cache
from typing import NamedTuple

from .labelled import files, named_rows, read_text

_FIRST_TWEET_MS = 1288834974657  # A tweet's id holds its time since then, above 22 bits.


class Dated(NamedTuple):
    text: str
    day: date
    subject: str = ""


@cache
def crisis_tweets() -> list[Dated]:
    def day(tweet: str) -> date:
        return datetime.fromtimestamp(((int(tweet) >> 22) + _FIRST_TWEET_MS) / 1000, UTC).date()

    return [
        Dated(html.unescape(row[" Tweet Text"]), day(row["Tweet ID"]), path.parent.name)
        for path in files("crisislex", "**/*.csv")
        for row in named_rows(path)
    ]


@cache
def newswire() -> list[Dated]:
    story = re.compile(r"<DATE> *([\w-]+).*?<TEXT[^>]*>(.*?)</TEXT>", re.DOTALL)
    found = (pair for p in files("reuters", "**/*.sgm") for pair in story.findall(read_text(p)))
    return [
        Dated(
            html.unescape(re.sub("<[^>]*>", "\n", text)), datetime.strptime(day, "%d-%b-%Y").date()
        )
        for day, text in found
    ]
