"""A CAPE model as a Doc sees it, and what it remembers of Docs and of words."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc, Token

from .._util.vectors import unit_rows
from ..cape.model.table import Table
from ..errors import CapeError
from ..store.folders import bundled_names
from ..store.tables import load_table
from .hooks import Handle
from .memo import remembered

_MOST_WORDS = 20_000  # whose vectors are kept, for all languages together


class _BesideAHost(np.ndarray):
    """A vector of another width than its vocabulary's. spaCy may compare it with one of those."""

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if (
            function is np.dot
            and len({np.shape(own) for own in arguments[:2] if np.ndim(own) == 1}) > 1
        ):
            raise CapeError(
                "One of these has CAPE's vector and the other has its pipeline's own. Make both "
                'with nlp(text), or run nlp.get_pipe("cape_vectors") on the other.'
            )
        return super().__array_function__(function, types, arguments, keywords)


class CapeHandle(Handle, remembers=False):
    factory = "cape_vectors"

    def bundled(self) -> Table:
        tables = map(load_table, reversed(bundled_names()))
        return next((t for t in tables if t.fingerprint == self.fingerprint), load_table("default"))

    def vector(self, item: Any) -> np.ndarray:
        if not isinstance(item, Doc):
            return _typed(self._of_part(item), item)
        return _typed(self._of_doc(item)[0].copy(), item)

    def token_vector(self, token: Token) -> np.ndarray:
        if (words := self._doc_words.get(doc := token.doc)) is None:
            # One call for all its words costs far less than a call for each.
            words = self.words(
                doc.to_array(ORTH).tolist(), doc.vocab.strings.__getitem__, self.language(doc)
            )
            self._doc_words[doc] = words
        if (vector := words.get(token.orth)) is None:  # Tokens were merged since.
            vector = self._of_part(token)
        return vector.copy()

    def similarity(self, item: Any, other: Any) -> float:
        return float(self._direction(item).dot(self._direction(other)))

    def language(self, item: Any) -> str | None:
        """A Span or a Token has its Doc's."""
        if (doc := getattr(item, "doc", None)) is None:
            return None
        if (known := self._languages.get(doc)) is None:
            known = self._languages[doc] = self.model.languages([doc.text])[0]
        return known

    def words(
        self, keys: Sequence[int], text_of: Callable[[int], str], lang: str | None = None
    ) -> dict[int, np.ndarray]:
        """The vectors of at least these. They must not be written to."""
        known = self._words.setdefault(lang, {})
        if new := list(set(keys).difference(known)):
            if len(new) + sum(map(len, self._words.values())) > _MOST_WORDS:
                self._words.clear()
                self._doc_words.clear()
                known, new = self._words.setdefault(lang, {}), list(set(keys))
            vectors = self.model.encode(list(map(text_of, new)), lang=lang)
            known.update(zip(new, vectors, strict=True))
        return known

    @cached_property
    def token_hooks(self) -> dict[str, Callable]:
        return self._hooks | {"vector": self.token_vector}

    def _of_doc(self, doc: Doc) -> tuple[np.ndarray, np.ndarray]:
        """Its vector, and that at unit length. Retokenizing changes neither."""
        if (known := self._docs.get(doc)) is None:
            vector = self.model.encode_one(doc.text)
            known = self._docs[doc] = vector, unit_rows(vector)
        return known

    @remembered
    def _of_part(self, item: Any) -> np.ndarray:
        return self.model.encode_one(item.text, self.language(item))

    def _direction(self, item: Any) -> np.ndarray:
        return self._of_doc(item)[1] if isinstance(item, Doc) else unit_rows(self._of_part(item))

    @cached_property
    def _docs(self) -> WeakKeyDictionary[Doc, tuple[np.ndarray, np.ndarray]]:
        return WeakKeyDictionary()

    @cached_property
    def _languages(self) -> WeakKeyDictionary[Doc, str]:
        return WeakKeyDictionary()

    @cached_property
    def _doc_words(self) -> WeakKeyDictionary[Doc, dict[int, np.ndarray]]:
        return WeakKeyDictionary()

    @cached_property
    def _words(self) -> dict[str | None, dict[int, np.ndarray]]:
        return {}


def _typed(vector: np.ndarray, item: Any) -> np.ndarray:
    return vector if item.vocab.vectors_length in (0, len(vector)) else vector.view(_BesideAHost)
