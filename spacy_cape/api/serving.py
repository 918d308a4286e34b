"""An index that a service searches and changes, and that keeps up with its folder."""

import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..search.results import Hit, Id
from ..store.index_parts import LIST_FILE
from ..store.indexes import identity
from .index import Index


class ServedIndex:
    def __init__(self, index: Index | str | Path, encoder: EncoderLike | None = None) -> None:
        self._folder = None if isinstance(index, Index) else Path(index).absolute()
        self._encoder, self._lock, self._seen = encoder, threading.RLock(), self._stamp()
        self._index = index if isinstance(index, Index) else Index.load(index, encoder)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @property
    def index(self) -> Index:
        """As it was last saved. While its folder is being swapped, it is the one before."""
        if self._folder and self._stamp() not in (self._seen, ()):
            with self._lock:
                if (stamp := self._stamp()) != self._seen:
                    self._index, self._seen = Index.load(self._folder, self._encoder), stamp
        return self._index

    def add(
        self, texts: Sequence[str], ids: Sequence[Id | None], metadata: Sequence[Any]
    ) -> list[Id]:
        """Their ids, which are made up where they are None."""
        with self._lock:
            if self.index._has_ids is False:  # Its records go by their numbers.
                self._change(lambda index: index.add(texts, None, metadata))
                return list(range(len(self._index) - len(texts), len(self._index)))
            filled = _filled(ids)
            self._change(lambda index: index.add(texts, filled, metadata))
            return filled

    def delete(self, ids: Iterable[Id]) -> None:
        """Each is a record's id, or that of one of its passages."""
        if isinstance(ids, str):
            raise CapeError(f"ids is {ids!r:.40}. Give a list, such as [{ids!r:.40}].")
        with self._lock:
            self._change(lambda index: index.remove([_record_of(own, index) for own in ids]))

    def _change(self, change: Callable[[Index], Index]) -> None:
        self._index = change(self.index)
        if self._folder:
            self._index.save(self._folder)

    def _stamp(self) -> tuple[int, ...]:
        return identity(self._folder / LIST_FILE) if self._folder else ()


def index_of(
    texts: Sequence[str],
    ids: Sequence[Id | None],
    metadata: Sequence[Any],
    settings: dict[str, Any],
) -> Index:
    """It takes those of the `settings` that are `Index.build`'s, and leaves the others."""
    own = {
        name: settings.pop(name) for name in signature(Index.build).parameters if name in settings
    }
    return Index.build(texts, _filled(ids), metadata=metadata, **own)


def passage_id(hit: Hit) -> str:
    return f"{hit.record if hit.id is None else hit.id}#{hit.start}"


def _filled(ids: Sequence[Id | None]) -> list[Id]:
    return [uuid.uuid4().hex if own is None else own for own in ids]


def _record_of(name: Id, index: Index) -> Id:
    """The frameworks spell every id as a string."""
    record = str(name).rpartition("#")[0]
    numbers = (int(own) for own in (str(name), record) if own.isdecimal())
    for choice in (name, record, *numbers):
        try:
            index._keys([choice])
        except CapeError:
            continue
        return choice
    return name
