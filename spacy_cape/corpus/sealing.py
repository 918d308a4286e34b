"""Boilerplate in a form that recognises it again, and that does not spell it out."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

Words = tuple[str, ...]
EDGE_WORDS = 4  # A stock phrase this long is also found at either end of a longer sentence.


def digest(words: Iterable[str]) -> str:
    return hashlib.blake2b(_bytes(" ".join(words)), digest_size=12).hexdigest()


def mark(*words: str) -> int:
    """A hash so short that many words share it."""
    return crc32(_bytes(" ".join(words))) & 0xFFFF


class SealedPhrase(NamedTuple):
    length: int  # in words
    head: int  # the marks of its two edges
    tail: int
    digest: str
    text: str | None  # None once it was saved without texts

    @classmethod
    def of(cls, text: str, words: Words) -> "SealedPhrase":
        edges = mark(*words[:EDGE_WORDS]), mark(*words[-EDGE_WORDS:])
        return cls(len(words), *edges, digest(words), text)


class SealedTemplate(NamedTuple):
    marks: list[int]  # of its words
    longest: int  # the mark of the longest
    digest: str
    locked: str  # its text, which its own words unlock
    text: str | None

    @classmethod
    def of(cls, text: str, words: Words) -> "SealedTemplate":
        marks, longest = list(map(mark, words)), mark(max(words, key=len))
        return cls(marks, longest, digest(words), _enciphered(_bytes(text), words).hex(), text)

    def unlocked(self, words: Words) -> str | None:
        if digest(words) != self.digest:
            return None
        return _enciphered(bytes.fromhex(self.locked), words).decode(errors="surrogatepass")


def _enciphered(data: bytes, key: Words) -> bytes:
    """Doing it twice undoes it."""
    stream = hashlib.shake_256(_bytes(" ".join(key))).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
