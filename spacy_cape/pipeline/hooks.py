"""How a Doc finds the model behind its vectors. Nothing is computed until it is read."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, _retokenize

from .._util.vectors import unit_rows
from ..errors import CapeError, warn
from .memo import forget, remembered

_HOOK_TABLES = ("user_hooks", "user_span_hooks", "user_token_hooks")

# Where an unpickled Doc looks for its model. By identity, since twins share a fingerprint.
_loaded: WeakValueDictionary[int, Any] = WeakValueDictionary()


class Handle:
    """Stands for a model on a Doc. It pickles as a fingerprint, so that Docs stay small.

    A subclass gives `factory`, `bundled` and `vector`. Its vectors of long items are remembered.
    """

    factory: ClassVar[str]  # also the handle's key among a Doc's hooks

    def __init_subclass__(cls, remembers: bool = True) -> None:
        if "vector" in vars(cls) and remembers:
            cls.vector = remembered(cls.vector)  # type: ignore[method-assign]

    def __init__(self, model: Any) -> None:
        self.fingerprint: str = model.fingerprint
        self.model = _loaded[id(model)] = model

    def __getstate__(self) -> dict[str, str]:
        return {"fingerprint": self.fingerprint}

    @functools.cached_property
    def model(self) -> Any:
        """Reached only by a handle that was unpickled."""
        for reference in _loaded.valuerefs():  # a snapshot, which other threads cannot change
            if (model := reference()) is not None and model.fingerprint == self.fingerprint:
                return model
        model = self.bundled()
        if model.fingerprint != self.fingerprint:
            raise CapeError(
                f"This Doc's vectors come from a model ({self.fingerprint}) that this process has "
                f"not loaded. Load its pipeline, and run {self.factory} on the Doc."
            )
        return model

    @classmethod
    def of(cls, item: Any) -> Any:
        """The handle on a Doc, or on a Span's or Token's Doc."""
        if handle := item.doc.user_hooks.get(cls.factory):
            return handle
        raise CapeError(
            f"This Doc has no {cls.factory} attached; saving a Doc leaves it behind. "
            f'Run the component on it: nlp.get_pipe("{cls.factory}")(doc)'
        )

    def bundled(self) -> Any:
        raise NotImplementedError

    def vector(self, item: Any) -> np.ndarray:
        raise NotImplementedError

    def has_vector(self, item: Any) -> bool:
        return bool(self.vector(item).any())

    def vector_norm(self, doc: Doc) -> float:
        return float(np.linalg.norm(self.vector(doc)))

    def similarity(self, item: Any, other: Any) -> float:
        return float(unit_rows(self.vector(item)) @ unit_rows(self.vector(other)))

    def attach(self, doc: Doc, set_vector: bool) -> Doc:
        forget(doc)
        # The tables are replaced and not updated, since `Span.as_doc` shares them between Docs.
        doc.user_hooks = {**doc.user_hooks, self.factory: self}  # type: ignore[dict-item]
        if set_vector:
            doc.user_token_hooks = doc.user_token_hooks | self.token_hooks
            # Spans get no `vector_norm` hook: spaCy would return the vector in its place.
            doc.user_span_hooks = doc.user_span_hooks | self._hooks
            doc.user_hooks.update(self._hooks, vector_norm=self.vector_norm)
        return doc

    @property
    def token_hooks(self) -> dict[str, Callable]:
        return self._hooks

    @functools.cached_property
    def _hooks(self) -> dict[str, Callable]:
        return {name: getattr(self, name) for name in ("vector", "has_vector", "similarity")}


def _take_off(doc: Doc) -> dict[str, dict]:
    """Leave a Doc with only the hooks that are not ours, and return its former tables."""
    tables = {table: getattr(doc, table) for table in _HOOK_TABLES}
    for table, hooks in tables.items():
        setattr(doc, table, {name: hook for name, hook in hooks.items() if not _is_ours(hook)})
    return tables


def _is_ours(hook: Any) -> bool:
    return isinstance(getattr(hook, "__self__", hook), Handle)


def _as_the_host_would(retokenize: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(retokenize)
    def unhooked(doc: Doc, *args: Any, **kwargs: Any) -> Any:
        ours = any(map(_is_ours, doc.user_hooks.values()))
        tables = _take_off(doc) if ours else {}
        try:
            return retokenize(doc, *args, **kwargs)
        finally:
            forget(doc)
            for table, hooks in tables.items():
                setattr(doc, table, hooks)

    return unhooked


def _detach(docs: Iterable[Doc]) -> Iterator[Doc]:
    """Take our hooks off, so that spaCy does not warn that it cannot send them."""
    for doc in docs:
        _take_off(doc)
        yield doc


def _reattaching(original: Callable[..., Iterator[Doc]]) -> Callable[..., Iterator[Doc]]:
    @functools.wraps(original)
    def pipe(nlp: Language, texts: Any, pipes: Any, *args: Any, **kwargs: Any) -> Iterator[Doc]:
        running: list[Any] = [getattr(step, "keywords", {}).get("proc") for step in pipes]
        ours = [component for component in running if hasattr(component, "cape_handle")]
        for component in ours:
            component.cape_handle()  # Loaded before the fork, the model is shared.
        for doc in original(nlp, texts, [*pipes, _detach] if ours else pipes, *args, **kwargs):
            for component in ours:
                component(doc)
            yield doc

    return pipe


def wrap(owner: Any, name: str, wrapper: Callable[[Any], Any], otherwise: str) -> None:
    """Wrap one of spaCy's private functions, or say what is lost without it."""
    if hasattr(owner, name):
        setattr(owner, name, wrapper(getattr(owner, name)))
    else:
        warn(f"This spaCy has no {name}, so {otherwise}. Upgrade spacy-cape, or use spaCy 3.8.")


# A merge writes `span.vector` into `vocab.vectors`, where the host's components read it, and either
# step can change a token's sense. spaCy signals neither, and `Doc.retokenize` cannot be replaced.
for _step in ("_merge", "_split"):
    wrap(_retokenize, _step, _as_the_host_would, "retokenizing may leave a Doc with stale vectors")

# Docs come back from `nlp.pipe(n_process=2)` as bytes, without hooks, and spaCy has no public place
# to restore them. The class is patched, since a component added with `source=` never meets its nlp.
wrap(Language, "_multiprocessing_pipe", _reattaching, "Docs from other processes lack our vectors")
