"""What the jobs ask of a source of vectors, so that CAPE's table is one source among others."""

from collections.abc import Collection, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from .._util.archive import Archive
from .vocabulary import Bags, Vocabulary


class Encoder(Protocol):
    """Anything that turns texts into vectors. The jobs take one as their `encoder`.

    Example:
        >>> class Vowels:
        ...     def encode(self, texts):
        ...         return [[text.count(vowel) for vowel in "aeiou"] for text in texts]
        >>> len(Themes.fit(["Bake the bread.", "Jupiter has moons."], 2, encoder=Vowels()))
        2
    """

    def encode(self, texts: list[str], /) -> ArrayLike:
        """Give each text a vector.

        Args:
            texts: The texts.

        Returns:
            A row of numbers for each text, all of one width.

        Example:
            >>> Cape.load().encode(["A Cape is an encoder too."]).shape
            (1, 384)
        """


class TextVectors(Protocol):
    """An encoder that a job can rely on, and that can be saved beside what was fitted over it."""

    @property
    def dim(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal vectors."""

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """One float32 row for each text, with zeros for one that has no words."""

    def to_archive(self) -> Archive: ...


class WordVectors(TextVectors, Protocol):
    """Vectors that also list their words."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    def means(self, rows: np.ndarray | slice) -> np.ndarray:
        """The vectors of these rows of the vocabulary."""

    def known_bags(self, texts: Sequence[str]) -> Bags:
        """Each text's words as those rows."""


class AdaptedVectors(WordVectors, Protocol):
    """Vectors that can forget the words which they took from the user's texts."""

    @property
    def own_words(self) -> Collection[str]: ...

    def without(self, words: Sequence[str]) -> "AdaptedVectors": ...


@runtime_checkable
class Toned(Protocol):
    """Vectors that may also know each text's tone."""

    @property
    def has_tone(self) -> bool: ...

    def tones(self, texts: Sequence[str]) -> np.ndarray: ...

    def encode(
        self, texts: Sequence[str], threads: int | None = 1, *, tones: np.ndarray | None = None
    ) -> np.ndarray:
        """It also fills any `tones`."""


@runtime_checkable
class Polyglot(Protocol):
    """Vectors that may read other languages through English words."""

    @property
    def has_lexicon(self) -> bool: ...

    def languages(self, texts: Sequence[str]) -> list[str]: ...

    def languages_in(self, vocabulary: Vocabulary, texts: Bags) -> np.ndarray:
        """Each text's code."""

    @property
    def readable(self) -> list[str]: ...

    def glosses(self, words: Sequence[str], lang: str) -> list[list[str]]: ...


def polyglot(model: object) -> Polyglot | None:
    return model if isinstance(model, Polyglot) and model.has_lexicon else None


def fingerprint_of_all(encoders: Sequence[TextVectors]) -> str:
    return " ".join(encoder.fingerprint for encoder in encoders)
