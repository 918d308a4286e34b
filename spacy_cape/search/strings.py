"""Many strings in two arrays, which can stay in a memory-mapped file."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import check_array, check_offsets
from ..errors import CapeError
from ..text.vocabulary import running_total


class Strings(NamedTuple):
    data: np.ndarray  # UTF-8
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Strings":
        parts = [text.encode(errors="surrogatepass") for text in texts]
        return cls(np.frombuffer(b"".join(parts), np.uint8), running_total(list(map(len, parts))))

    @classmethod
    def of_json(cls, values: Iterable[Any]) -> "Strings":
        return cls.of("" if value is None else json.dumps(value) for value in values)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def check(self, name: str, size: int) -> None:
        check_array(name, self.data, np.uint8, -1)
        check_offsets(name, self.offsets, size, len(self.data))

    def only(self, kept: np.ndarray) -> "Strings":
        edges = self.offsets[np.flatnonzero(np.diff(kept, prepend=False, append=False))]
        runs = (self.data[start:end] for start, end in edges.reshape(-1, 2).tolist())
        data = np.concatenate([self.data[:0], *runs])
        return Strings(data, running_total(np.diff(self.offsets)[kept]))

    def text(self, row: int) -> str:
        start, end = self.offsets.item(row), self.offsets.item(row + 1)
        return _decoded(self.data[start:end]) if start < end else ""

    def value(self, row: int) -> Any:
        return _parsed(text) if (text := self.text(row)) else None

    def texts(self) -> list[str]:
        data, ends = self.data.tobytes(), self.offsets.tolist()
        return [_decoded(data[start:end]) for start, end in zip(ends, ends[1:], strict=False)]

    def values(self) -> list[Any]:
        return _parsed(f"[{','.join(text or 'null' for text in self.texts())}]")


def _decoded(data: Any) -> str:
    try:
        return str(data, "utf-8", "surrogatepass")
    except ValueError as error:
        raise CapeError("A text in the index is damaged. Build it again.") from error


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise CapeError("A record of the index is damaged. Build it again.") from error
