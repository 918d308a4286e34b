"""The passages' vectors, at a byte an entry, and a sketch of them at a bit an entry."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial

import numpy as np

from .._kernels.passage_vectors import SKETCHED_TOGETHER
from .._kernels.quantising import quantised
from .._util.arrays import check_array
from .._util.progress import progress
from .._util.vectors import lengths
from ..text.vectors import TextVectors, Toned
from .record_rows import RecordRows

SKETCHED_DIM = 192
_BLOCK, _FAST_BLOCK = 512, 8192  # passages that are encoded at once; the second by CAPE


@dataclass(frozen=True, eq=False)
class Vectors:
    codes: np.ndarray
    scales: np.ndarray  # times its scale, a row has unit length
    shares: np.ndarray  # summed with these weights, a record's rows give its own unit vector

    @classmethod
    def of(
        cls, model: TextVectors, texts: Sequence[str], words: np.ndarray, record_rows: RecordRows
    ) -> "Vectors":
        """`words` are the texts' lengths, which serve unless the model has `sizes`."""
        codes = np.empty((len(texts), model.dim), dtype=np.int8)
        steps, norms = np.empty((2, len(texts)), dtype=np.float32)
        encode, size = model.encode, _BLOCK
        if isinstance(model, Toned):
            encode, size = partial(model.encode, threads=None), _FAST_BLOCK
        with progress("Encoding", "passages", len(texts)) as advance:
            for start in range(0, len(texts), size):
                block = slice(start, start + size)
                codes[block], steps[block] = quantised(encode(list(texts[block])))
                norms[block] = lengths(codes[block].astype(np.float32))
                advance(len(norms[block]))
        shares = np.ones(len(texts), dtype=np.float32)
        for rows in map(record_rows.rows, record_rows.split.tolist()):
            sizes = model.sizes(list(texts[rows])) if hasattr(model, "sizes") else words[rows]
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

    @cached_property
    def sketch(self) -> np.ndarray:
        """The first entries' signs, as the kernel scans them. It is too quickly made to save."""
        codes = self.codes[:, :SKETCHED_DIM]
        (size, dim), together = codes.shape, SKETCHED_TOGETHER
        blocks, words = -(-size // together), -(-dim // 64)
        signs = np.zeros((blocks * together, 8 * words), np.uint8)
        signs[:size, : -(-dim // 8)] = np.packbits(codes > 0, axis=1, bitorder="little")
        return signs.view(np.uint64).reshape(blocks, together, words).transpose(0, 2, 1).copy()
