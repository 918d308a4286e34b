"""Tiny units pooled into atoms, so that the evidence takes memory in proportion to the text."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from .._kernels.segmenting import likeliest_of_each_cell

_TINY, _CELL = 48, 80  # characters: the mean unit that needs pooling, and the mean atom
_FEW = 96  # So few units are never pooled.
_CHUNK = 1024


def atoms_of(units: Sequence[str], layout: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each atom's first unit, and its text."""
    lengths = np.fromiter(map(len, _each(units)), np.int32, len(units))
    if len(units) <= max(_FEW, lengths.sum() / _TINY):
        return np.arange(len(units)), list(_each(units))
    firsts, pieces = likeliest_of_each_cell(lengths, layout, _CELL), _each(units)
    counts = np.diff(firsts, append=len(units)).tolist()
    return firsts, ["".join(islice(pieces, count)) for count in counts]


def _each(units: Sequence[str]) -> Iterator[str]:
    return chain.from_iterable(units[at : at + _CHUNK] for at in range(0, len(units), _CHUNK))
