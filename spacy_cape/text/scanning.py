"""`find_words` under rule 2, 64 bytes at a time wherever the text is plain ASCII."""

import numpy as np

from .._util.kernels import inlined, leaf
from .._util.simd import LANES, bit_length, bytes_between, lowest_bit
from .spans import find_words

_ONE = np.uint64(1)


@inlined
def scan_words(
    data: np.ndarray, at: int, end: int, kinds: np.ndarray, senses: bool, spans: np.ndarray
) -> int:
    """Write the byte span of each word in data[at:end] into `spans`, and count them."""
    count = 0
    while at < end:
        inside = _bits_below(end - at)
        letters = bytes_between(data, at, 65, 90) | bytes_between(data, at, 97, 122)
        letters = (letters | bytes_between(data, at, 48, 57)) & inside
        signs = bytes_between(data, at, 35, 36) | bytes_between(data, at, 43, 43)  # #, $ and +
        special = (signs | bytes_between(data, at, 128, 255)) & inside
        # Up to the last divider before anything special, the words are the runs of letters.
        plain = bit_length(~letters & _bits_below(lowest_bit(special)))
        if plain == 0:
            space = at
            while space < end and data[space] != ord(" "):
                space += 1
            count += find_words(data, at, space, kinds, senses, 2, spans[count:])
            at = space + 1
            continue
        letters &= _bits_below(plain)
        starts, ends = letters & ~(letters << _ONE), ~letters & letters << _ONE
        while starts:
            place = np.uint64(count)  # Unsigned, so that it is not checked for counting backwards.
            spans[place, 0], spans[place, 1] = at + lowest_bit(starts), at + lowest_bit(ends)
            starts &= starts - _ONE
            ends &= ends - _ONE
            count += 1
        at += plain
    return count


@leaf
def _bits_below(place: int) -> np.uint64:
    return ~np.uint64(0) if place >= LANES else (_ONE << np.uint64(place)) - _ONE
