"""Rule 2's look-up, with the two choices that need a vocabulary.

`vol-⏎cano` is one word and `well-⏎known` is two. `JavaScript` is one word and `sendEmail` is two.
Only the words that a model knows can tell them apart.
"""

import numpy as np

from .._util.kernels import inlined, kernel, leaf
from .._util.simd import eight_bytes
from .characters import LETTER, code_point
from .index import GOLDEN, find, prefetch_slot
from .scanning import scan_words
from .spans import find_words

MAX_WORD_BYTES = 100  # Anything longer is never learned, and stays an unknown word.
START, END, KEY, ROW = range(4)  # the columns of a `word_buffer`
_LONG_NAME = 3  # parts
_SHORTEST_PART = 3  # Shorter words turn up in any junk.
_CASE_BITS = np.uint64(0x2020202020202020)


@kernel
def word_buffer(offsets: np.ndarray) -> np.ndarray:
    """Room for the words of any one text. No text has more words than bytes."""
    longest = 0
    for text in range(len(offsets) - 1):
        longest = max(longest, offsets[text + 1] - offsets[text])
    return np.empty((longest + 1, 4), dtype=np.int64)


@leaf
def _mixed(state: np.uint64, block: np.uint64) -> np.uint64:
    block |= block >> np.uint64(1) & ~block >> np.uint64(2) & _CASE_BITS  # A to Z become small.
    state = (state ^ block) * GOLDEN
    return state ^ state >> np.uint64(32)


@inlined
def folded_key(data: np.ndarray, start: int, end: int) -> np.int64:
    """A hash of a word in padded data, eight bytes at a time. Never 0, the empty slot."""
    state = np.uint64(0)
    while end - start > 16:
        state = _mixed(state, eight_bytes(data, start)) * GOLDEN
        start += 8
    # Both endings are worked out, since a branch on a word's length is often mispredicted.
    long = end - start > 8
    first = _mixed(state, eight_bytes(data, start)) * GOLDEN
    last = eight_bytes(data, start + 8 * long) & ~np.uint64(0) >> np.uint64(8 * (start - end & 7))
    return np.int64(_mixed(first if long else state, last) | np.uint64(1))


@inlined
def read_words(
    data: np.ndarray,
    at: int,
    end: int,
    kinds: np.ndarray,
    senses: bool,
    index: np.ndarray,
    words: np.ndarray,
) -> int:
    """Write each word of data[at:end] into `words`, with row -1 if unknown, and count them."""
    count = scan_words(data, at, end, kinds, senses, words)
    count = _mend_breaks(data, kinds, index, words, count)
    for word in range(count):
        words[word, KEY] = folded_key(data, words[word, START], words[word, END])
        prefetch_slot(index, words[word, KEY])
    extra = 0
    for word in range(count):
        row = find(index, words[word, KEY])
        if row < 0:
            row = -_name_parts(data, words[word, START], words[word, END], index)
            extra += -row - 1
        words[word, ROW] = row
    if extra:
        _split_names(data, words, count, extra)
        for word in range(count + extra):
            words[word, ROW] = _row(data, words[word, START], words[word, END], index)
    return count + extra


@leaf
def written_words(
    data: np.ndarray,
    at: int,
    end: int,
    kinds: np.ndarray,
    senses: bool,
    rule: int,
    known: np.ndarray | None,
    words: np.ndarray,
) -> int:
    """The spans of the words, where there is no model yet. Broken words need `known`, an index.

    Only long names are split. A model thus never learns them, and so splits them too.
    """
    if rule == 1:
        return find_words(data, at, end, kinds, senses, rule, words)
    count = scan_words(data, at, end, kinds, senses, words)
    if known is not None:
        count = _mend_breaks(data, kinds, known, words, count)
    extra = 0
    for word in range(count):
        parts = _long_name_parts(data, words[word, START], words[word, END])
        words[word, ROW] = -parts
        extra += parts - 1
    if extra:
        _split_names(data, words, count, extra)
    return count + extra


@inlined
def _mend_breaks(
    data: np.ndarray, kinds: np.ndarray, index: np.ndarray, words: np.ndarray, count: int
) -> int:
    """Join words across a hyphen at a line's end, moving their bytes, and count what is left."""
    kept = min(count, 1)
    for word in range(1, count):
        first, hyphen = words[kept - 1, START], words[kept - 1, END]
        start, end = words[word, START], words[word, END]
        if (
            data[hyphen] == ord("-")
            and _is_break(data, first, hyphen, start, end, kinds)
            and _joins(data, first, hyphen, start, end, index)
        ):
            words[kept - 1, END] = hyphen + end - start
        else:
            words[kept, START], words[kept, END] = start, end
            kept += 1
    return kept


@leaf
def _is_break(
    data: np.ndarray, first: int, hyphen: int, start: int, end: int, kinds: np.ndarray
) -> bool:
    """Whether one line ends after the hyphen, with letters on both sides."""
    lines = 0
    for at in range(hyphen + 1, start):
        if data[at] == 10 or (data[at] == 13 and data[at + 1] != 10):
            lines += 1
        elif data[at] not in (9, 13, 32):
            return False
    return (
        lines == 1
        and hyphen - first + end - start <= MAX_WORD_BYTES
        and min(data[hyphen - 1], data[start]) > ord("9")
        and kinds[code_point(data, first)[0]] == kinds[code_point(data, start)[0]] == LETTER
    )


@leaf
def _joins(
    data: np.ndarray, first: int, hyphen: int, start: int, end: int, index: np.ndarray
) -> bool:
    """Move the second half up to the first, unless only the halves are known words."""
    halves = min(_row(data, first, hyphen, index), _row(data, start, end, index)) >= 0
    size = end - start
    for at in range(size):
        data[hyphen + at] = data[start + at]
    if not halves or _row(data, first, hyphen + size, index) >= 0:
        for at in range(hyphen + size, end):
            data[at] = ord(" ")
        data[hyphen + size] = data[end] if data[end] == ord("-") else ord(" ")  # It may go on.
        data[end] = ord(" ") if data[end] == ord("-") else data[end]
        return True
    for at in range(size - 1, -1, -1):
        data[start + at] = data[hyphen + at]
    data[start - 1] = ord(" ")
    return False


@leaf
def _row(data: np.ndarray, start: int, end: int, index: np.ndarray) -> int:
    return find(index, folded_key(data, start, end))


@leaf
def _is_small(data: np.ndarray, at: int, end: int) -> bool:
    return at < end and 97 <= data[at] <= 122


@inlined
def _part_end(data: np.ndarray, start: int, end: int) -> int:
    """Where the next part of a name starts: `get|URLs|For|HTTP|Server`."""
    for at in range(start + 1, end):
        if 65 <= data[at] <= 90:
            plural = data[at + 1] == ord("s") and not _is_small(data, at + 2, end)
            if _is_small(data, at - 1, end) or (_is_small(data, at + 1, end) and not plural):
                return at
    return end


@inlined
def _name_parts(data: np.ndarray, start: int, end: int, index: np.ndarray) -> int:
    """How many words an unknown word is: its parts, if known ones make up a third of it."""
    if end - start > MAX_WORD_BYTES or _part_end(data, start, end) == end:
        return 1
    at, parts, known = start, 0, 0
    while at < end:
        after = _part_end(data, at, end)
        if after - at >= _SHORTEST_PART and _row(data, at, after, index) >= 0:
            known += after - at
        at, parts = after, parts + 1
    return parts if 3 * known >= end - start else 1


@inlined
def _long_name_parts(data: np.ndarray, start: int, end: int) -> int:
    """The parts of `sendResetEmail`, and 1 for `JavaScript` or `LaTeX`."""
    at, parts = start, 0
    while at < end:
        after = _part_end(data, at, end)
        if after - at == 1:
            return 1
        at, parts = after, parts + 1
    return parts if parts >= _LONG_NAME and end - start <= MAX_WORD_BYTES else 1


@leaf
def _split_names(data: np.ndarray, words: np.ndarray, count: int, extra: int) -> None:
    """Replace each word whose row is -n by its n parts, from the back to make room."""
    for word in range(count - 1, -1, -1):
        start, end, parts = words[word, START], words[word, END], max(-words[word, ROW], 1)
        extra -= parts - 1
        for place in range(word + extra, word + extra + parts):
            after = _part_end(data, start, end) if parts > 1 else end
            words[place, START], words[place, END] = start, after
            start = after
