"""What the public classes share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ..encoders.second import EncoderLike, Role, SecondEncoder
from ..store.components import Archives
from ..store.pipelines import blank_pipeline, save_pipeline
from ..text.vectors import TextVectors


class Fitted(ABC):
    """Something fitted. It never changes, so threads can share it and copies are itself."""

    @property
    @abstractmethod
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""

    @abstractmethod
    def _components(self) -> dict[str, Archives]:
        """The files of each component that it is saved as, by factory."""

    def save(self, path: str | Path) -> None:
        """Write a spaCy pipeline folder, which `load` and `spacy.load` both open.

        Args:
            path: The folder. Only an earlier save is ever replaced, and whole or not at all.

        Example:
            >>> import spacy
            >>> Cape.load(dim=8).save("small")
            >>> spacy.load("small").pipe_names
            ['cape_vectors']
        """
        save_pipeline(blank_pipeline(self.lang), Path(path), self._components())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def second_encoders(
    given: EncoderLike | None, texts: Sequence[str], role: Role = "encode"
) -> list[TextVectors]:
    """The user's encoder, if there is one. It is tried on the texts now, before any long work."""
    return [] if given is None else [SecondEncoder.of(given, texts, role)]
