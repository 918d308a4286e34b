"""The classifier's settings. It chooses everything else by the labels that it has."""

from typing import Annotated, TypedDict

from .._util.settings import Setting


class ClassifierSettings(TypedDict, total=False):
    multi_label: Annotated[bool, Setting(False, "A text may have several labels, or none.")]
    adapt: Annotated[bool, Setting(True, "Adapt the model to the texts first.")]
    seed: Annotated[int, Setting(0, "For adapting, sampling and the folds.", high=2**31 - 1)]
