"""CAPE as a vocabulary's own vectors, where spaCy's lexemes and static-vector layers look."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import srsly
from spacy.attrs import ORTH
from spacy.language import Language
from spacy.strings import StringStore, get_string_id
from spacy.vectors import BaseVectors, Vectors
from spacy.vocab import Vocab

from ..cape.model.table import Table
from ..errors import CapeError
from ..store.components import Files, is_link, write_files
from ..store.tables import TABLE_FILE, bundled_origin, load_table, read_table
from .cape_handle import CapeHandle
from .component import has_layer

REGISTERED = "spacy-cape.Vectors.v1"
_OWN_FILE, _SPACYS_FILES = "set_vectors.msgpack", ("vectors", "key2row", "vectors.cfg")


class Provider(Protocol):
    """The `cape_vectors` component."""

    @property
    def is_settled(self) -> bool: ...

    def cape_handle(self) -> CapeHandle: ...


class VocabVectors(BaseVectors):
    """A vector for any word. Its model is the one named, or `cape_vectors`', or the default."""

    attr, mode, name = ORTH, "cape", None
    is_full = False
    key2row: dict[int, int] = {}  # No lexeme has a row.

    def __init__(self, vocab: Vocab, model: str | None = None) -> None:
        self._stores, self._source = [vocab.strings], model
        self._vocab: Vocab | None = vocab
        self._provider: Provider | None = None
        self._handle: CapeHandle | None = None
        self._set: dict[int, np.ndarray] = {}  # by `Vocab.set_vector`
        self._is_own = model is not None  # Its table is no component's.
        self._was_read = False  # A network may have learnt from it.

    @classmethod
    def install(cls, vocab: Vocab, provider: Provider, nlp: Language | None) -> None:
        """Unless the vocabulary has vectors of its own, or a network reads those that it has."""
        there: Any = vocab.vectors
        if type(there) is Vectors and not there.size:
            vocab.vectors = there = cls(vocab)
        if not isinstance(there, cls) or there._is_own:
            return
        pipes = (pipe for _, pipe in (nlp.components if nlp else ()))
        if not (there._was_read and any(has_layer(pipe, "static_vectors") for pipe in pipes)):
            there._provider, there._handle = provider, None
        if nlp and nlp._config["nlp"]["vectors"].get("@vectors") != REGISTERED:
            nlp._config["nlp"]["vectors"] = {"@vectors": REGISTERED, "model": None}

    @property
    def strings(self) -> StringStore:
        return self._stores[0]

    @strings.setter
    def strings(self, store: StringStore) -> None:
        """Vocabs may share vectors, and an unpickled one first gives a store that it drops."""
        if not any(store is own for own in self._stores):
            self._stores = [*self._stores, store]

    @property
    def handle(self) -> CapeHandle:
        if self._provider:
            return self._provider.cape_handle()
        if self._handle is None:
            self._handle = CapeHandle(load_table(self._source or "default"))
        return self._handle

    def __getitem__(self, key: int | str) -> np.ndarray:
        key = self.strings.add(key) if isinstance(key, str) else key
        if (vector := self._set.get(key)) is None:
            vector = self.handle.words([key], self._text_of)[key]
        return vector.copy()

    def __contains__(self, key: int | str) -> bool:
        is_word = isinstance(key, str) or self._store_of(key) is not None
        return is_word and bool(self[key].any())

    def get_batch(self, keys: Any) -> np.ndarray:
        listed = keys.tolist() if hasattr(keys, "tolist") else list(map(self.strings.add, keys))
        self._was_read, words = True, self.handle.words(listed, self._text_of)
        rows = [self._set[key] if key in self._set else words[key] for key in listed]
        return np.array(rows, np.float32).reshape(len(listed), self.shape[1])

    def add(self, key: int | str, *, vector: Any = None) -> int:
        """A merge gives spaCy's vector of a span that has no words, which need not be kept."""
        if vector is not None and (np.any(vector) or key in self):
            if np.shape(vector) != self.shape[1:]:
                raise CapeError(
                    f"The vector has the shape {np.shape(vector)}, and cape_vectors' are "
                    f"{self.shape[1]} wide. Set your own vectors before you add that component."
                )
            self._set[get_string_id(key)] = np.array(vector, np.float32)
        return -1

    def keys(self) -> list[int]:
        return list(map(get_string_id, self.handle.model.vocabulary.words))

    def __iter__(self) -> Iterator[int]:
        return iter(self.keys())

    def __len__(self) -> int:
        return self.shape[0]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, VocabVectors) and self.handle.fingerprint == other.handle.fingerprint
        )

    __hash__ = object.__hash__

    @property
    def shape(self) -> tuple[int, int]:
        """spaCy asks while it loads a pipeline, whose config may name a folder that has gone."""
        try:
            return self.handle.model.codes.shape
        except CapeError:
            if self._provider.is_settled if self._provider else self._handle:
                raise
            return 0, 0

    @property
    def vectors_length(self) -> int:
        return self.shape[1]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def n_keys(self) -> int:
        return len(self)

    @property
    def data(self) -> np.ndarray:
        """Only to say that the vectors are NumPy's."""
        return np.zeros((0, self.shape[1]), np.float32)

    def __reduce__(self) -> tuple:
        """Every pickled Doc has it, so a table that another process can find is only named."""
        handle = self.handle
        is_findable = not self._is_own or bundled_origin(handle.model) is not None
        state = vars(self) | {"_vocab": None, "_provider": None, "_handle": handle}
        return (
            type(self).__new__,
            (type(self),),
            state | {"_table": None if is_findable else handle.model},
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if table := state.pop("_table"):
            state["_handle"] = CapeHandle(table)
        self.__dict__.update(state)

    def to_disk(self, path: str | Path, **_: Iterable[str]) -> None:
        write_files(path := Path(path), {TABLE_FILE: self.handle.model.to_archive()})
        srsly.write_msgpack(path / _OWN_FILE, self._state())
        for name in _SPACYS_FILES:
            (path / name).unlink(missing_ok=True)

    def from_disk(self, path: str | Path, **keywords: Any) -> Self:
        path = Path(path)
        if not self._gives_way(
            Vectors(strings=self.strings).from_disk(path, **keywords)
        ) and TABLE_FILE in Files(path):
            follows = self._provider is not None and is_link(path / TABLE_FILE)
            table = None if follows else read_table(Files(path)[TABLE_FILE])
            self._restore(srsly.read_msgpack(path / _OWN_FILE), table)
        return self

    def to_bytes(self, **_: Iterable[str]) -> bytes:
        table = b"" if self._provider else self.handle.model.to_archive().to_bytes()
        return srsly.msgpack_dumps({"cape": table, **self._state()})

    def from_bytes(self, data: bytes, **keywords: Any) -> Self:
        if "cape" not in (state := srsly.msgpack_loads(data)):
            self._gives_way(Vectors(strings=self.strings).from_bytes(data, **keywords))
        else:
            self._restore(state, Table.load(state["cape"]) if state["cape"] else None)
        return self

    def _text_of(self, key: int) -> str:
        return (self._store_of(key) or self.strings)[key]

    def _store_of(self, key: Any) -> StringStore | None:
        return next((store for store in self._stores if key in store), None)

    def _state(self) -> dict[str, Any]:
        return {"set": list(self._set.items())}

    def _restore(self, state: dict[str, Any], table: Table | None) -> None:
        self._set, self._was_read = {key: np.array(own) for key, own in state["set"]}, True
        if table is not None:
            self._provider, self._handle, self._is_own = None, CapeHandle(table), True

    def _gives_way(self, saved: Vectors) -> bool:
        """A component is made before its host's vectors are loaded, and cannot know of them."""
        if saved.size:
            if self._vocab is None:
                raise CapeError(
                    "A pipeline that was unpickled cannot load other vectors. Load it anew."
                )
            self._vocab.vectors = saved
        return bool(saved.size)
