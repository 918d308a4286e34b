"""From a file or standard input to lines of text: decompression and character encodings."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from ..errors import CapeError
from .records import MAX_RECORD_CHARS, MAX_UNPACKED_BYTES, Unreadable, too_long

STDIN = Path("-")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
STREAM_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_JUDGED_BYTES = 100_000_000  # The only accent of an English file may come late.


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def opened(path: Path) -> Any:
    return nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")


@contextmanager
def open_bytes(name: str, opener: Callable[[], Any]) -> Iterator[Any]:
    """A file's bytes, decompressed if they begin like gzip, bzip2 or xz."""
    with ExitStack() as stack:
        try:
            stream: Any = stack.enter_context(opener())
            stream = _buffered(stream)
            for magic, decompress in _DECOMPRESSORS.items():
                if re.match(magic, stream.peek(10)):
                    stream = _buffered(stack.enter_context(decompress(stream)))
                    break
            stream.peek(1)
        except STREAM_ERRORS as error:
            raise unreadable(f"{name}, line 1", error) from error
        yield stream


def _buffered(stream: Any) -> Any:
    """An archive's own `peek` shows only a few hundred bytes."""
    return stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)


@contextmanager
def seekable(stream: Any, name: str) -> Iterator[IO[bytes]]:
    """The stream if it is a plain file, and otherwise a temporary copy."""
    plain = isinstance(stream.raw, io.FileIO | io.BytesIO)
    if plain and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        while block := _block(stream, name):
            if copy.write(block) and not plain and copy.tell() > MAX_UNPACKED_BYTES:
                raise too_large(name, MAX_UNPACKED_BYTES)
        copy.seek(0)
        yield copy


def _block(stream: Any, name: str) -> bytes:
    try:
        return stream.read(1 << 20)
    except STREAM_ERRORS as error:
        raise unreadable(name, error) from error


def too_large(name: str, limit: int) -> CapeError:
    return Unreadable(
        f"{name} unpacks to more than the limit of {limit / 1e6:,.0f} MB. Unpack or split it first."
    )


def unreadable(place: str, error: Exception) -> CapeError:
    if isinstance(error, PermissionError):
        return Unreadable(f"{place}: permission denied. Make the file readable.")
    return Unreadable(
        f"{place}: the file is truncated or damaged ({error}). Copy or export it again."
    )


def decoded(data: bytes) -> str:
    return data.decode(encoding_of(data) or "utf-8", "replace")


def encoding_of(data: bytes) -> str | None:
    """None for what does not look like text."""
    from chardet import EncodingEra as Era
    from chardet import detect

    eras = Era.MODERN_WEB | Era.LEGACY_ISO | Era.LEGACY_MAC
    return detect(data, encoding_era=eras, max_bytes=_JUDGED_BYTES, prefer_superset=True)[
        "encoding"
    ]


def decode_lines(stream: Any, name: str, encoding: str | None) -> Iterator[str]:
    """Lines that end in "\\n", whatever the file's own line ends and encoding are."""
    number = 1
    try:
        head = stream.read(_JUDGED_BYTES)
        encoding = encoding or encoding_of(head)
        if not encoding and head.count(b"\0") > 1:
            raise Unreadable(f"{name} is binary data. Export it as text, CSV or JSON Lines.")
        text = io.TextIOWrapper(_Rejoined(head, stream), encoding or "utf-8")
        del head
        while line := text.readline(MAX_RECORD_CHARS + 1):
            if len(line) > MAX_RECORD_CHARS:
                raise too_long(f"{name}, line {number}")
            yield line.removeprefix("\ufeff")
            number += 1
    except LookupError as error:
        raise CapeError(f"--encoding is {encoding!r}; use a name such as cp1251.") from error
    except UnicodeError as error:
        raise Unreadable(
            f"{name}, line {number} or soon after: not valid {encoding or 'UTF-8'} ({error}). If "
            "it is text and not binary data, name its encoding with --encoding."
        ) from error
    except STREAM_ERRORS as error:
        raise unreadable(f"{name}, line {number}", error) from error


class _Rejoined(io.BytesIO):
    """What was read of a stream, which may be a pipe, and then its rest."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        super().__init__(head)
        self._rest = rest

    def read1(self, size: int | None = -1) -> bytes:
        return super().read1(size) or self._rest.read(size or -1)
