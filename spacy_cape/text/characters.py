"""What kind of character a code point is, and how kernels read one from UTF-8."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from .._util.kernels import leaf

OTHER, LETTER, MARK, UNSPACED, IDEOGRAPH, EMOJI, FLAG = range(7)
JOINER = 0x200D


@cache
def character_kinds(rule: int = 1) -> np.ndarray:
    """The kind of every code point, frozen so that a newer Python splits words the same way."""
    ranges = json.loads(Path(__file__).with_name("characters.json").read_bytes())
    lengths = np.diff([*ranges["starts"], 0x110000])
    kinds = np.repeat(np.array(ranges["kinds"], dtype=np.uint8), lengths)
    if rule > 1:
        for start, end in ranges["emoji"]:
            kinds[start:end] = EMOJI
        kinds[0x1F1E6:0x1F200] = FLAG  # Two of these letters name a country,
        kinds[0xE0020:0xE0080] = MARK  # and these tags a region.
    return kinds


@leaf
def code_point(data: np.ndarray, at: int) -> tuple[int, int]:
    """The character at a byte offset, and the offset of the next one."""
    lead = np.int64(data[at])
    if lead < 0x80:
        return lead, at + 1  # type: ignore[return-value]
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = lead & (0x7F >> size)
    for offset in range(at + 1, at + size):
        point = point << 6 | np.int64(data[offset]) & 0x3F
    return point, at + size  # type: ignore[return-value]
