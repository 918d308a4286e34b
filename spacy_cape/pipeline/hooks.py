"""How a Doc finds the model behind its vectors. Nothing is computed until it is read."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from .._util.vectors import unit_rows
from ..errors import CapeError

_models: WeakValueDictionary[str, Any] = WeakValueDictionary()


class Handle:
    """Stands for a model on a Doc. It pickles as a fingerprint, so that Docs stay small."""

    factory: ClassVar[str]  # also the handle's key among a Doc's hooks

    def __init__(self, model: Any) -> None:
        self.fingerprint: str = model.fingerprint
        self.model = _models.setdefault(self.fingerprint, model)

    def __getstate__(self) -> dict[str, str]:
        return {"fingerprint": self.fingerprint}

    @functools.cached_property
    def model(self) -> Any:
        model = _models.get(self.fingerprint) or self.bundled()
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
        doc.user_hooks[self.factory] = self  # type: ignore[assignment]
        if set_vector:
            doc.user_token_hooks.update(self._hooks)
            # Spans get no `vector_norm` hook: spaCy would return the vector in its place.
            doc.user_span_hooks.update(self._hooks)
            doc.user_hooks.update(self._hooks, vector_norm=self.vector_norm)
        return doc

    @functools.cached_property
    def _hooks(self) -> dict[str, Callable]:
        return {name: getattr(self, name) for name in ("vector", "has_vector", "similarity")}


def _detach(docs: Iterable[Doc]) -> Iterator[Doc]:
    """Take our hooks off, so that spaCy does not warn that it cannot send them."""
    for doc in docs:
        for hooks in (doc.user_hooks, doc.user_span_hooks, doc.user_token_hooks):
            for name, hook in list(hooks.items()):
                if isinstance(getattr(hook, "__self__", hook), Handle):
                    del hooks[name]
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


# Docs come back from `nlp.pipe(n_process=2)` as bytes, without hooks, and spaCy has no public place
# to restore them. The class is patched, since a component added with `source=` never meets its nlp.
if hasattr(Language, "_multiprocessing_pipe"):
    Language._multiprocessing_pipe = _reattaching(Language._multiprocessing_pipe)  # type: ignore[method-assign]
