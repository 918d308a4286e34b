"""The settings of reading dates and numbers. Commands import this at start-up, so it is light."""

from typing import Annotated, TypedDict

from .._util.settings import Setting


class DateConventions(TypedDict, total=False):
    day_first: Annotated[bool | None, Setting(None, "Whether 01/02/2024 is the first of February.")]
    year_first: Annotated[bool, Setting(False, "24/02/01 is the first of February 2024.")]


class Conventions(DateConventions, total=False):
    """Each is needed only for a column that could be read in two ways."""

    decimal_comma: Annotated[bool | None, Setting(None, "Whether 1,200 is one and a fifth.")]
