"""The saved form of every model: named arrays and JSON in one checksummed safetensors file."""

import hashlib
import io
import json
import mmap
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from ..errors import CapeError
from .arrays import aligned_copy
from .files import atomic_file

FORMAT_VERSION = 4
Source = Path | bytes
_LONGEST_HEADER = 100_000_000  # safetensors' own limit
_DAMAGE = (ValueError, LookupError, TypeError, OverflowError, RecursionError, zlib.error)
_DTYPES = {"BOOL": "?", "I8": "i1", "U8": "u1"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (2, 4, 8)
}
_NAMES = {np.dtype(code): name for name, code in _DTYPES.items()}
T = TypeVar("T")


@dataclass(frozen=True)
class Archive:
    kind: str
    meta: dict[str, Any]
    arrays: dict[str, np.ndarray]
    extra: str | None = None  # what must be installed to use it
    sha256: str | None = field(default=None, compare=False)  # the digest, if it was loaded
    version: int = field(default=FORMAT_VERSION, compare=False)

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.kind, self.meta], sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
            digest.update(_bytes_of(array))
        return digest.hexdigest()

    def to_bytes(self) -> bytes:
        return b"".join(self._pieces(self.digest()))

    def write(self, path: Path, digest: str | None = None) -> None:
        """`digest` spares working that out again."""
        with atomic_file(path) as file:
            file.writelines(self._pieces(digest or self.digest()))

    def _pieces(self, digest: str) -> list[bytes | memoryview]:
        """The header, and views of the arrays. `safetensors` would copy them, at twice the time."""
        header = {"format_version": FORMAT_VERSION, "kind": self.kind, "meta": self.meta}
        ours = json.dumps({**header, "sha256": digest}, sort_keys=True)
        layout: dict[str, Any] = {"__metadata__": {"spacy_cape": ours}}
        body, end = [], 0
        # The widest types come first, which aligns them all.
        for name, array in sorted(self.arrays.items(), key=lambda a: (-a[1].itemsize, a[0])):
            body.append(_bytes_of(array))
            span = end, (end := end + array.nbytes)
            layout[name] = {
                "dtype": _NAMES[array.dtype],
                "shape": array.shape,
                "data_offsets": span,
            }
        text = json.dumps(layout, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        return [len(text).to_bytes(8, "little"), text, *body]


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def peek(source: Source) -> dict[str, Any]:
    """The header, unchecked and without the arrays. Empty if there is none to read."""
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            return dict(_header(file))
    except (OSError, *_DAMAGE):
        return {}


def _header(file: BinaryIO) -> dict[str, Any]:
    length = min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER)
    return json.loads(json.loads(file.read(length))["__metadata__"]["spacy_cape"])


def load(source: Source, kind: str, build: Callable[[Archive], T], mapped: bool = False) -> T:
    """Check a saved archive and build an object from it. Any failure names the file.

    If `mapped`, the arrays stay in the file, except on Windows, which could not then replace it.
    """
    name = source if isinstance(source, Path) else f"The serialised {kind}"
    try:
        header, arrays = _opened(name, source)
        if not mapped or sys.platform == "win32":
            arrays = {key: aligned_copy(array) for key, array in arrays.items()}
        archive = Archive(header["kind"], header["meta"], arrays)
        archive = replace(archive, sha256=header["sha256"], version=header["format_version"])
        if archive.kind != kind:
            raise ValueError(f"it holds a {archive.kind}, not a {kind}")
        aligned = all(array.flags.aligned for array in arrays.values())
        if not aligned or archive.digest() != header["sha256"]:
            raise ValueError("its checksum does not match")
        return build(archive)
    except (NewerFormat, _Unusable):
        raise
    except OSError as error:
        raise _Unusable(
            f"{name} cannot be read: {error.strerror}. Restore the file, or make the {kind} again."
        ) from error
    except _DAMAGE as e:
        raise _Unusable(
            f"{name} is damaged ({e}). Restore it from a copy, or make the {kind} again."
        ) from e


def _opened(name: object, source: Source) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header, and views of the arrays. `safetensors` would copy each of them, twice."""
    data = _mapped(source) if isinstance(source, Path) else source
    first = 8 + int.from_bytes(data[:8], "little")
    if first > min(len(data), _LONGEST_HEADER):
        raise ValueError("it has no header")
    layout = dict(json.loads(data[8:first]))
    header = json.loads(layout.pop("__metadata__")["spacy_cape"])
    check_version(name, header["format_version"])
    arrays, body = {}, np.frombuffer(data, np.uint8, offset=first)
    for key, entry in layout.items():
        start, end = entry["data_offsets"]
        arrays[key] = body[start:end].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
    if sum(array.nbytes for array in arrays.values()) != len(body):
        raise ValueError("its length is not that of its arrays")
    return header, arrays


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class _Unusable(CapeError):
    """A file that has been named already, though reading another led to it."""


class NewerFormat(CapeError):
    """A file from a later release, of ours or of a library."""


def check_version(name: object, version: int) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormat(
            f"{name} has format version {version}, and this spacy-cape reads up to "
            f"{FORMAT_VERSION}. Upgrade spacy-cape to open it."
        )
