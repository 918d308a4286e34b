"""What kind of character a code point is."""

import json
from functools import cache
from pathlib import Path

import numpy as np

OTHER, LETTER, MARK, UNSPACED, IDEOGRAPH, EMOJI, FLAG = range(7)


@cache
def character_kinds(emoji: bool = False) -> np.ndarray:
    """The kind of every code point, frozen so that a newer Python splits words the same way."""
    ranges = json.loads(Path(__file__).with_name("characters.json").read_bytes())
    lengths = np.diff([*ranges["starts"], 0x110000])
    kinds = np.repeat(np.array(ranges["kinds"], dtype=np.uint8), lengths)
    if emoji:
        for start, end in ranges["emoji"]:
            kinds[start:end] = EMOJI
        kinds[0x1F1E6:0x1F200] = FLAG  # Two of these letters name a country,
        kinds[0xE0020:0xE0080] = MARK  # and these tags a region.
    return kinds
