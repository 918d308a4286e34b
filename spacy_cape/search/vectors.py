"""The passages' vectors, at a byte an entry, and their cosines with a query."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from .._kernels.scoring import whole_products
from .._util.arrays import check_array
from .._util.progress import progress
from .._util.vectors import quantised
from ..text.vectors import TextVectors
from .record_rows import RecordRows

_BLOCK = 512  # passages that are encoded at once


@dataclass(frozen=True, eq=False)
class Vectors:
    codes: np.ndarray
    scales: np.ndarray  # times its scale, a row has unit length
    shares: np.ndarray  # summed with these weights, a record's rows give its own unit vector

    @classmethod
    def of(
        cls, model: TextVectors, texts: Sequence[str], lengths: np.ndarray, record_rows: RecordRows
    ) -> "Vectors":
        """`lengths` are the texts' in words, which serve unless the model has `sizes`."""
        codes = np.empty((len(texts), model.dim), dtype=np.int8)
        steps, norms = np.empty((2, len(texts)), dtype=np.float32)
        with progress("Encoding", "passages", len(texts)) as advance:
            for start in range(0, len(texts), _BLOCK):
                block = slice(start, start + _BLOCK)
                codes[block], steps[block] = quantised(model.encode(list(texts[block])))
                norms[block] = np.linalg.norm(codes[block].astype(np.float32), axis=1)
                advance(len(norms[block]))
        shares = np.ones(len(texts), dtype=np.float32)
        for rows in map(record_rows.rows, record_rows.split.tolist()):
            sizes = model.sizes(list(texts[rows])) if hasattr(model, "sizes") else lengths[rows]
            weights = (steps[rows] * sizes).astype(np.float32)
            shares[rows] = weights * norms[rows] / (np.linalg.norm(weights @ codes[rows]) or 1)
        return cls(codes, 1 / np.maximum(norms, 1), shares)

    @classmethod
    def joined(cls, parts: Sequence["Vectors"]) -> "Vectors":
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(own, name) for own in parts]) for name in names))

    def only(self, rows: np.ndarray | slice) -> "Vectors":
        """The rows must make up whole records."""
        return Vectors(self.codes[rows], self.scales[rows], self.shares[rows])

    def __post_init__(self) -> None:
        check_array("vectors", self.codes, np.int8, -1, -1)
        check_array("scales", self.scales, np.float32, len(self.codes))
        check_array("shares", self.shares, np.float32, len(self.codes))

    def rows(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.codes[rows] * self.scales[rows, None]

    def products(self, query: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Each wanted row's dot product with the query, and 0 for the others."""
        # In whole numbers, which are several times as fast, and as fine as a sum can hold.
        finest = min(2**15 - 1, (2**31 - 1) // (128 * len(query)))
        step = np.abs(query).max() / finest or np.float32(1)
        whole = np.rint(query / step).astype(np.int16)
        return whole_products(self.codes, whole, wanted.view(np.uint8)) * self.scales * step
