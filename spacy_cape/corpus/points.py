"""Texts' directions at a byte an entry, for jobs that go over all of them many times."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._kernels.bags import add_rows
from .._kernels.quantising import quantised
from .._kernels.scoring import row_products
from .._util.vectors import centred, unit_rows
from .analysed import Analysed

_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Points:
    codes: np.ndarray
    scales: np.ndarray  # Times its scale, a row has unit length.

    @classmethod
    def of(
        cls, texts: Analysed, vectors_of: Callable[[Analysed], np.ndarray], centre: np.ndarray
    ) -> "Points":
        """How each text's direction differs from the centre."""
        codes, scales = np.empty((len(texts), len(centre)), "i1"), np.empty(len(texts), "f4")
        for rows, batch in texts.batches(_BLOCK):
            codes[rows], scales[rows] = quantised(centred(vectors_of(batch), centre))
        return cls(codes, scales)

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.codes[rows] * self.scales[rows, None]

    def centre(self, rows: np.ndarray) -> np.ndarray:
        """The direction of their sum."""
        total = np.zeros((1, self.codes.shape[1]), np.float32)
        add_rows(self.codes, self.scales, rows.astype(np.int32), np.array([0, len(rows)]), total)
        return unit_rows(total[0])

    def cosines(self, direction: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Of these rows, or of all."""
        rows = np.arange(len(self), dtype=np.int32) if rows is None else rows.astype(np.int32)
        return row_products(self.codes, direction, rows) * self.scales[rows]

    def typicality(self, rows: np.ndarray) -> np.ndarray:
        """Each one's cosine with their centre."""
        return self.cosines(self.centre(rows), rows)
