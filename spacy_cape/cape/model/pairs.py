"""The rows of common pairs of words, which are added to the rows of their words."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..._kernels.quantising import quantised
from ..._util.arrays import check_array, check_below
from ...corpus.pairs import NO_WORDS


@dataclass(frozen=True, eq=False)
class PairRows:
    words: np.ndarray  # each pair's two rows
    codes: np.ndarray
    scales: np.ndarray
    log_variances: np.ndarray

    @classmethod
    def of(cls, words: np.ndarray, means: np.ndarray, variances: np.ndarray) -> "PairRows":
        return cls(words, *quantised(means), np.log(variances).astype(np.float16))

    @classmethod
    def none(cls, dim: int, variance_width: int) -> "PairRows":
        return cls.of(NO_WORDS, np.zeros((0, dim)), np.zeros((0, variance_width)))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "PairRows | None":
        if "pair_words" not in arrays:
            return None
        return cls(*(arrays[f"pair_{field.name}"] for field in fields(cls)))

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {f"pair_{field.name}": getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.words)

    def check(self, words: int, dim: int, variance_width: int) -> None:
        """Kernels read these unchecked."""
        check_array("pairs", self.words, np.int32, -1, 2)
        check_below("pairs", self.words, words)
        check_array("pairs' codes", self.codes, np.int8, len(self), dim)
        check_array("pairs' scales", self.scales, np.float32, len(self))
        check_array("pairs' variances", self.log_variances, np.float16, len(self), variance_width)

    def means(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.codes[rows] * self.scales[rows, None]

    @cached_property
    def variances(self) -> np.ndarray:
        return np.exp(self.log_variances.astype(np.float32))

    def changed(self, rows: np.ndarray, means: np.ndarray, variances: np.ndarray) -> "PairRows":
        new = PairRows(self.words, self.codes.copy(), self.scales.copy(), self.log_variances.copy())
        new.codes[rows], new.scales[rows] = quantised(means)
        new.log_variances[rows] = np.log(variances)
        return new

    def truncated(self, dim: int) -> "PairRows":
        codes, log_variances = self.codes[:, :dim].copy(), self.log_variances[:, :dim].copy()
        return replace(self, codes=codes, log_variances=log_variances)
