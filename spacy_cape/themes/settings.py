"""The settings of finding themes. Commands import this at start-up, so it stays light."""

from typing import Annotated, TypedDict

from .._util.settings import Setting

MOST_THEMES = 1000


class ThemeSettings(TypedDict, total=False):
    adapt: Annotated[bool, Setting(True, "Adapt the model to the texts first.")]
    clean: Annotated[
        bool, Setting(True, "Set aside handles, links, signatures, disclaimers and templates.")
    ]
    seed: Annotated[int, Setting(0, "A seed always gives the same result.", 0, 2**31 - 1)]
