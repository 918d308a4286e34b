"""What the four components share: saving their files, and finding their neighbours."""

import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe

from .._util.archive import Archive
from ..errors import CapeError


class Component(Pipe):
    files: ClassVar[tuple[str, ...]]

    def __init__(self, name: str, nlp: Language | None = None) -> None:
        self.name = name
        self._nlp = None if nlp is None else weakref.ref(nlp)

    def __getstate__(self) -> dict[str, Any]:
        self._archives()  # Settles which model this is while the pipeline can still be asked.
        return {**vars(self), "_nlp": None}

    def __reduce__(self) -> tuple:
        return type(self).__new__, (type(self),), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _archives(self) -> dict[str, Archive]:
        """What to save, by file name."""
        raise NotImplementedError

    def _restore(self, sources: dict[str, Path | bytes]) -> None:
        raise NotImplementedError

    def _pipeline(self) -> Language | None:
        return self._nlp() if self._nlp else None

    def _neighbours(self) -> list[Any]:
        nlp = self._pipeline()
        return [component for _, component in nlp.components] if nlp else []

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, archive in self._archives().items():
            archive.write(Path(path, name))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._restore({name: Path(path, name) for name in self.files})
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps({name: a.to_bytes() for name, a in self._archives().items()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        try:
            saved = srsly.msgpack_loads(data)
            sources = {name: saved[name] for name in self.files if saved}
        except (ValueError, KeyError, TypeError) as error:
            raise CapeError(f"The bytes of {self.name} are damaged. Save it again.") from error
        self._restore(sources)
        return self


def set_extension(name: str, *kinds: Any, **definition: Any) -> None:
    for kind in kinds:
        kind.set_extension(name, force=True, **definition)
