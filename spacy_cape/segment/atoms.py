"""Tiny units pooled into atoms, so that the evidence takes memory in proportion to the text."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from .._util.kernels import kernel

_TINY, _CELL = 48, 80  # characters: the mean unit that needs pooling, and the mean atom
_FEW = 96  # So few units are never pooled.
_CHUNK = 1024


def atoms_of(units: Sequence[str], layout: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each atom's first unit, and its text."""
    lengths = np.fromiter(map(len, _each(units)), np.int32, len(units))
    if len(units) <= max(_FEW, lengths.sum() / _TINY):
        return np.arange(len(units)), list(_each(units))
    firsts, pieces = _likeliest_of_each_cell(lengths, layout), _each(units)
    counts = np.diff(firsts, append=len(units)).tolist()
    return firsts, ["".join(islice(pieces, count)) for count in counts]


def _each(units: Sequence[str]) -> Iterator[str]:
    return chain.from_iterable(units[at : at + _CHUNK] for at in range(0, len(units), _CHUNK))


@kernel
def _likeliest_of_each_cell(lengths: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Of the units that start in a cell, the one that the layout favours, or else the last."""
    firsts = np.zeros(lengths.sum() // _CELL + 2, dtype=np.int64)
    used, offset, cell = 0, 0, -1
    for unit in range(1, len(lengths)):
        offset += lengths[unit - 1]
        if offset // _CELL > cell:
            used, cell = used + 1, offset // _CELL
            firsts[used] = unit
        elif layout[unit] >= layout[firsts[used]]:
            firsts[used] = unit
    return firsts[: used + 1]
