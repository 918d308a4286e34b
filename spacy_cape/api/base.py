"""What the public classes share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ..corpus.analysed import Analysed
from ..encoders.second import EncoderLike, Role, SecondEncoder
from ..store.components import Archives
from ..store.pipelines import save_pipeline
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
        save_pipeline(self.lang, Path(path), self._components())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class FittedWithExamples(Fitted):
    """Something fitted that quotes some of its texts, until it is saved."""

    _corpus: Analysed | None = None  # what it was fitted on, so that nothing is analysed again

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_corpus": None}

    @abstractmethod
    def _components(self, keep_texts: bool = False) -> dict[str, Archives]: ...

    def save(self, path: str | Path, keep_texts: bool = False) -> None:
        """Write a spaCy pipeline folder, which `load` and `spacy.load` both open.

        It holds none of the texts, so it can be passed on, and it predicts just the same.

        Args:
            path: The folder. Only an earlier save is ever replaced, and whole or not at all.
            keep_texts: Also save the example texts, and what was set aside.

        Example:
            >>> themes = Themes.fit(["Bake the bread."])
            >>> themes.save("shared")
            >>> themes.save("ours", keep_texts=True)
            >>> Themes.load("shared")[0].examples, Themes.load("ours")[0].examples
            ((), ('Bake the bread.',))
        """
        save_pipeline(self.lang, Path(path), self._components(keep_texts))


def second_encoders(
    given: EncoderLike | None, texts: Sequence[str], role: Role = "encode"
) -> list[TextVectors]:
    """The user's encoder, if there is one. It is tried on the texts now, before any long work."""
    return [] if given is None else [SecondEncoder.of(given, texts, role)]
