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

from .._util.progress import log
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
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_UNDECODED = re.compile("[\udc80-\udcff]")
_ASCII_LETTER = re.compile("[a-zA-Z]")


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


def decode_lines(stream: Any, name: str, encoding: str | None) -> Iterator[str]:
    """Lines that end in "\\n", whatever the file's own line ends and encoding are."""
    guessed = encoding or _detected(stream.peek(4096)[:4096])
    try:
        text = io.TextIOWrapper(stream, guessed, "strict" if encoding else "surrogateescape")
    except LookupError as error:
        raise CapeError(f"--encoding is {encoding!r}; use a name such as cp1251.") from error
    number, warned = 1, False
    try:
        while line := text.readline(MAX_RECORD_CHARS + 1):
            if len(line) > MAX_RECORD_CHARS:
                raise too_long(f"{name}, line {number}")
            if "\0" in line:
                raise Unreadable(
                    f"{name}, line {number}: this is binary data, not text. Remove the file, or "
                    "export it as text, CSV or JSON Lines."
                )
            if not line.isascii() and _UNDECODED.search(line):
                line = _as_windows_1252(line, f"{name}, line {number}")
                if not warned:
                    log.warning(
                        "%s, line %d is not UTF-8, so it is read as Windows-1252: %r. If that "
                        "looks wrong, name the encoding with --encoding.",
                        *(name, number, _first_accented(line)),
                    )
                warned = True
            yield line.removeprefix("\ufeff")
            number += 1
    except UnicodeError as error:
        raise Unreadable(
            f"{name}, line {number} or soon after: not valid {guessed} ({error}). "
            "Name the right encoding with --encoding."
        ) from error
    except STREAM_ERRORS as error:
        raise unreadable(f"{name}, line {number}", error) from error
    finally:
        if not stream.closed:
            text.detach()


def _detected(head: bytes) -> str:
    """Code pages are left out, since a short file gives too little to tell them apart by."""
    from chardet import detect

    found = detect(head, include_encodings=_UNICODE, no_match_encoding="utf-8")
    return found["encoding"] or "utf-8"


def _as_windows_1252(line: str, place: str) -> str:
    # Western text has an accent here and there. A line made of them is in another code page.
    stray = _UNDECODED.findall(line)
    if len(set(stray)) > 4 and len(stray) > len(_ASCII_LETTER.findall(line)):
        raise Unreadable(
            f"{place}: neither UTF-8 nor Windows-1252. If it is text and not binary data, "
            "name its encoding with --encoding."
        )
    # Files often mix the two encodings, which no library reads, so only stray bytes are converted.
    return _UNDECODED.sub(
        lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), line
    )


def _first_accented(line: str) -> str:
    start = max(next(at for at, char in enumerate(line) if not char.isascii()) - 20, 0)
    return line[start : start + 50].strip()
