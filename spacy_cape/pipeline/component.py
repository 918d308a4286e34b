"""What the components share: saving their files, and finding their neighbours."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from thinc.api import Model

from ..errors import CapeError, warn_ignored
from ..store.components import Archives, Files, write_files
from ..store.folders import SavedPipeline

C = TypeVar("C")


class Component(Pipe):
    """Wraps one public class. A subclass says what it saves, and how it takes that back."""

    _lang = "xx"  # its pipeline's, once pickling has parted them

    def __init__(self, nlp: Language, name: str, model: str | None = None) -> None:
        self.name, self._source = name, model
        # A sourced component never meets its new pipeline, so it keeps asking its first one.
        self._nlp: Language | None = nlp

    def __getstate__(self) -> dict[str, Any]:
        self._archives()  # Settles which model this is, while the pipeline can still be asked.
        return {**vars(self), "_nlp": None, "_lang": self.lang}

    def __reduce__(self) -> tuple:
        return type(self).__new__, (type(self),), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _archives(self) -> Archives:
        raise NotImplementedError

    def _restore(self, files: Files) -> None:
        raise NotImplementedError

    @property
    def lang(self) -> str:
        return (self._nlp and self._nlp.lang) or self._lang

    def neighbours(self, kind: type[C]) -> list[C]:
        """The pipeline's components of a kind: the last first, and disabled ones after the rest."""
        if (nlp := self._nlp) is None:
            return []
        found = [named for named in reversed(nlp.components) if isinstance(named[1], kind)]
        found.sort(key=lambda named: named[0] in nlp.disabled)
        return [cast(C, component) for _, component in found]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_files(Path(path), self._archives())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._restore(Files(Path(path)))
        self._check_source(Path(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps({name: a.to_bytes() for name, a in self._archives().items()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        try:
            saved = {name: bytes(part) for name, part in srsly.msgpack_loads(data).items()}
        except (ValueError, AttributeError, TypeError) as error:
            raise CapeError(f"The bytes of {self.name} are damaged. Save it again.") from error
        self._restore(Files(saved))
        return self

    def _check_source(self, folder: Path) -> None:
        """`spacy.load` takes a `model` setting in place of the saved one, and it comes too late."""
        if self._source not in (None, "default") and (folder.parent / "config.cfg").is_file():
            for saved in SavedPipeline.find(folder.parent).components:
                if saved.folder == folder and saved.settings.get("model") != self._source:
                    reason = f"{self.name} keeps what {folder} holds, until nlp.replace_pipe"
                    warn_ignored(["model"], reason)


def set_extension(name: str, *kinds: Any, **definition: Any) -> None:
    for kind in kinds:
        kind.set_extension(name, force=True, **definition)


def has_layer(pipe: Any, name: str) -> bool:
    model = getattr(pipe, "model", None)
    return isinstance(model, Model) and any(node.name == name for node in model.walk())
