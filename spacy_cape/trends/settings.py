"""The settings of reading dates. Commands import this at start-up, so it stays light."""

from typing import Annotated

from .._util.periods import Period
from .._util.settings import Setting
from ..text.conventions import DateConventions


class Dating(DateConventions, total=False):
    period: Annotated[Period, Setting("auto", "How long a period is.")]
