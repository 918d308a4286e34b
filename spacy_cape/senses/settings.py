"""The settings of sense induction."""

from typing import Annotated, Literal, TypedDict

from .._util.settings import Setting

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_WINDOW = 128
TAGGERS = ("auto", "light", "transformer")


class SenseSettings(TypedDict, total=False):
    tau: Annotated[
        float | None,
        Setting(None, "Senses' centres have a cosine below this. By default, calibrated.", -1, 1),
    ]
    method: Annotated[
        Literal["merge", "grow"], Setting("merge", "How a word's number of senses is found.")
    ]
    clarity: Annotated[
        float,
        Setting(
            0.0, "Merge rare senses, and those that topics tell apart less surely than this.", 0, 1
        ),
    ]
    words: Annotated[
        int | None,
        Setting(None, "Encode only enough sentences for so many of the commonest words.", 1),
    ]
    min_count: Annotated[int, Setting(10, "Rarer words get one sense.", 2)]
    sample: Annotated[int, Setting(250, "How many of a word's occurrences are clustered.", 2)]
    window: Annotated[
        int, Setting(DEFAULT_WINDOW, "How many word pieces the encoder reads at once.", 8)
    ]
    int8: Annotated[bool, Setting(False, "Run the encoder in 8 bits: twice as fast on a CPU.")]
    seed: Annotated[int, Setting(0, "A seed always gives the same senses.")]
