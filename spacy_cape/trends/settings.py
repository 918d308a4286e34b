"""The settings of reading dates. Commands import this at start-up, so it stays light."""

from typing import Annotated, TypedDict

from .._util.periods import Period
from .._util.settings import Setting


class Dating(TypedDict, total=False):
    period: Annotated[Period, Setting("auto", "How long a period is.")]
    day_first: Annotated[bool | None, Setting(None, "Whether 01/02/2024 is the first of February.")]
