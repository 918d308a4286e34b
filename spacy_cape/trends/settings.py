"""The settings of reading dates. Commands import this at start-up, so it stays light."""

from typing import Annotated

from .._util.periods import Period
from .._util.settings import Setting
from ..text.conventions import Conventions, DateConventions


class Dating(DateConventions, total=False):
    period: Annotated[Period, Setting("auto", "How long a period is.")]


class ColumnSettings(Dating, Conventions, total=False):
    """Of a table's dates and ratings."""
