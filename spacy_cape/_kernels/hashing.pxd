"""Hashes of words, and a table from a hash to a row. Saved models depend on the hashes."""

from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from .simd cimport prefetch


cdef extern from *:
    const uint64_t GOLDEN "0x9E3779B97F4A7C15ULL"  # 2⁶⁴ / φ, the usual multiplier of a hash

cdef struct Slot:
    uint64_t key  # A hash is odd, and an empty slot has 0.
    Py_ssize_t row

cdef struct HashTable:
    Slot* slots
    size_t mask  # one less than the number of slots
    size_t count


cdef inline uint64_t scramble(uint64_t state) noexcept nogil:
    """SplitMix64's output function."""
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
    state = (state ^ state >> 27) * 0x94D049BB133111EBULL
    return state ^ state >> 31


cdef inline uint64_t fnv_key(
    const uint8_t* word, Py_ssize_t size, Py_ssize_t without
) noexcept nogil:
    """Rule 1's hash of a word, less the byte at `without`."""
    cdef uint64_t state = 0xCBF29CE484222325ULL
    cdef Py_ssize_t at
    for at in range(size):
        if at != without:
            state = (state ^ word[at]) * 0x100000001B3ULL
    return scramble(state) | 1


cdef inline uint64_t eight_bytes(const uint8_t* data) noexcept nogil:
    cdef uint64_t block
    memcpy(&block, data, 8)
    return block


cdef inline uint64_t _mixed(uint64_t state, uint64_t block) noexcept nogil:
    block |= block >> 1 & ~block >> 2 & 0x2020202020202020ULL  # A to Z become small.
    state = (state ^ block) * GOLDEN
    return state ^ state >> 32


cdef inline uint64_t caseless_key(const uint8_t* word, Py_ssize_t size) noexcept nogil:
    """Rule 2's hash of a word. It reads up to eight bytes past the end."""
    cdef uint64_t state = 0, first, last, is_long
    while size > 16:
        state = _mixed(state, eight_bytes(word)) * GOLDEN
        word += 8
        size -= 8
    # Both endings are worked out, since a branch on a word's length is often mispredicted.
    is_long = -<uint64_t>(size > 8)
    first = _mixed(state, eight_bytes(word)) * GOLDEN
    last = eight_bytes(word + (is_long & 8)) & ~0ULL >> 8 * (-size & 7)
    return _mixed(first & is_long | state & ~is_long, last) | 1


# What `caseless_key` has made of a word's start, so that many endings can be tried on it.
cdef struct Stem:
    uint64_t state, block
    int bits  # of the last block, from 8 to 64


cdef inline Stem stem_of(const uint8_t* word, Py_ssize_t size) noexcept nogil:
    cdef uint64_t state = 0
    while size > 8:
        state, word, size = _mixed(state, eight_bytes(word)) * GOLDEN, word + 8, size - 8
    return Stem(state, eight_bytes(word) & ~0ULL >> 64 - 8 * size, 8 * size)


cdef inline uint64_t key_with(Stem stem, uint64_t ending) noexcept nogil:
    """The `ending` is up to seven bytes, with zeros after them."""
    cdef uint64_t first = _mixed(stem.state, stem.block | ending << stem.bits - 1 << 1)
    cdef uint64_t rest = ending >> 64 - stem.bits, is_long = -<uint64_t>(rest != 0)
    return _mixed(first * GOLDEN, rest) & is_long | first & ~is_long | 1


cdef inline Slot* _slot(const HashTable* table, uint64_t key) noexcept nogil:
    cdef size_t at = key >> 1 & table.mask
    while table.slots[at].key != key and table.slots[at].key != 0:
        at = (at + 1) & table.mask
    return &table.slots[at]


cdef inline void prefetch_slot(const HashTable* table, uint64_t key) noexcept nogil:
    prefetch(&table.slots[key >> 1 & table.mask])


cdef inline Py_ssize_t find(const HashTable* table, uint64_t key) noexcept nogil:
    """The key's row, or -1."""
    cdef Slot* slot = _slot(table, key)
    return slot.row if slot.key else -1


cdef inline int reserve(HashTable* table, size_t count) except -1 nogil:
    """Make room for so many keys, in slots that stay half empty. A table starts as zeros."""
    cdef HashTable larger = HashTable(NULL, 1, table.count)
    cdef size_t at
    while larger.mask < 2 * count:
        larger.mask = 2 * larger.mask + 1
    larger.slots = <Slot*>calloc(larger.mask + 1, sizeof(Slot))
    if larger.slots == NULL:
        raise MemoryError()
    for at in range(table.mask + 1 if table.slots else 0):
        if table.slots[at].key:
            _slot(&larger, table.slots[at].key)[0] = table.slots[at]
    free(table.slots)
    table[0] = larger
    return 0


cdef inline int insert(HashTable* table, uint64_t key, Py_ssize_t row) except -1 nogil:
    """Add the key, unless it is there."""
    cdef Slot* slot = _slot(table, key)
    if slot.key == 0:
        slot[0] = Slot(key, row)
        table.count += 1
        if 2 * table.count > table.mask:
            reserve(table, table.count)
    return 0
