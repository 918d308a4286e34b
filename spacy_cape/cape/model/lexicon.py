"""The words of other languages, each as a mix of a few English rows."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..._kernels.reading import ENDINGS_SHAPE, LANGUAGES, MIX, key_filters
from ..._util.arrays import check_array, check_below
from ...text.languages import ANY_LANGUAGE

COST_STEPS = 8  # A cost is minus the log of a probability, in so many steps to 1.
WEIGHT_STEPS = 128  # A weight is kept as its root, in so many steps to 1.
BUCKETS = 1 << 16
_STRONGEST_PRIOR = -3.0  # the least cost of a language, where English costs 0
_FEWEST_TEXTS, _LEAST_SHARE = 3, 0.01  # for a corpus to be partly in a language


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The languages are English, those that have vectors, and those that are only recognised."""

    # For each language:
    spelling: np.ndarray  # its code, with a newline after it
    priors: np.ndarray  # its cost before a word is read
    unlisted: np.ndarray  # the cost of a word that it does not list; one for each of the kinds
    endings: np.ndarray  # its commonest, if it has vectors
    # For each entry, in the order of their keys, whose first 16 bits choose one of the `buckets`:
    tails: np.ndarray  # the next 16 bits
    languages: np.ndarray
    costs: np.ndarray
    anchors: np.ndarray  # places in `rows`
    weights: np.ndarray
    buckets: np.ndarray
    rows: np.ndarray  # of the English words that entries are made of
    row_costs: np.ndarray  # for each English word and last an unknown one: its own, and its rival's
    borrowed: np.ndarray  # what an English word costs more in another language

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Lexicon | None":
        if "lexicon_rows" not in arrays:
            return None
        return cls(*(arrays[f"lexicon_{field.name}"] for field in fields(cls)))

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {f"lexicon_{field.name}": getattr(self, field.name) for field in fields(self)}

    def __post_init__(self) -> None:
        # Kernels read these unchecked.
        count, entries = len(self.codes), len(self.tails)
        for name, dtype, *shape in (
            ("priors", np.int32, count),
            ("unlisted", np.int32, count),
            ("endings", np.uint8, -1, *ENDINGS_SHAPE),
            ("tails", np.uint16, entries),
            ("languages", np.uint8, entries),
            ("costs", np.uint8, entries),
            ("anchors", np.uint16, entries, MIX),
            ("weights", np.uint8, entries, MIX),
            ("buckets", np.uint32, BUCKETS + 1),
            ("rows", np.int32, -1),
            ("row_costs", np.uint8, -1, 2),
            ("borrowed", np.int32, 1),
        ):
            check_array(f"lexicon's {name}", getattr(self, name), dtype, *shape)
        check_below("lexicon's languages", self.languages, count)
        check_below("lexicon's anchors", self.anchors, len(self.rows))
        check_below("lexicon's buckets", self.buckets, entries + 1)
        if (self.buckets[1:] < self.buckets[:-1]).any():
            raise ValueError("its lexicon's buckets are out of order")
        check_below("lexicon's rows", self.rows, len(self.row_costs) - 1)
        if not 1 < len(self.endings) <= count <= LANGUAGES or self.endings[..., -1].any():
            raise ValueError("its lexicon's languages do not fit together")

    @cached_property
    def codes(self) -> list[str]:
        return self.spelling.tobytes().decode().split()

    @cached_property
    def filters(self) -> np.ndarray:
        return key_filters(self)

    @property
    def readable(self) -> list[str]:
        return self.codes[: len(self.endings)]

    def number(self, lang: str) -> int:
        return self.codes.index(lang if lang in self.codes else ANY_LANGUAGE)

    def mixes(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each one's rows, the nearest first, and their weights."""
        return self.rows[self.anchors[entries]], np.square(self.weights[entries] / WEIGHT_STEPS)

    def expecting(self, lang: str) -> "Lexicon":
        """With this language as a strong prior."""
        if lang not in self.readable[1:]:
            return self
        priors = self.priors.copy()
        priors[self.number(lang)] = COST_STEPS * _STRONGEST_PRIOR
        return replace(self, priors=priors)

    def in_use(self, found: np.ndarray) -> np.ndarray:
        """The numbers of the languages that more than a few of these texts are in."""
        counts = np.bincount(found)
        return np.flatnonzero(counts >= max(_FEWEST_TEXTS, _LEAST_SHARE * len(found)))

    def fitted(self, found: np.ndarray) -> "Lexicon":
        """With priors that follow a corpus's languages, which then decide its shortest texts."""
        counts, priors = np.bincount(found), self.priors.copy()
        for number in self.in_use(found):
            if 0 < number < len(self.endings):
                cost = max(np.log((counts[0] + 1) / counts[number]), _STRONGEST_PRIOR)
                priors[number] = min(priors[number], COST_STEPS * cost)
        return replace(self, priors=priors)
