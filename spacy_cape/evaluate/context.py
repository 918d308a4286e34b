"""What a run of the suites shares: the model, the peers, and the list of what was skipped."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TypeVar

from ..api.cape import Cape, table_of
from ..cape.model.table import Table
from ..errors import CapeWarning
from ..store.tables import load_table
from . import peers
from .data.labelled import labelled
from .data.sources import Unavailable
from .peers import Encode

T = TypeVar("T")
CAPE = "CAPE"


@dataclass
class Context:
    model: str = "default"
    pipelines: tuple[str, ...] = ()
    full: bool = False
    max_chars: int | None = None
    sample: Path = Path("assets/sample")
    paper_model: str | None = None
    release: Path | None = None
    skipped: dict[str, Unavailable] = field(default_factory=dict)

    @cached_property
    def table(self) -> Table:
        return load_table(self.model)

    @cached_property
    def long_paper_model(self) -> Table | None:
        """From the workflow `paper`, which takes too long to run within a suite."""
        return load_table(self.paper_model) if self.paper_model else None

    def adapted(self, name: str) -> Table:
        """The model, adapted to a labelled set's training texts. The last few are kept."""
        return _adapted(self.table, name)

    def adapted_to(self, texts: Iterable[str]) -> Table:
        return table_of(Cape(self.table).adapt(texts, threads=1))

    def attempt(self, name: str, get: Callable[[], T]) -> T | None:
        try:
            return get()
        except Unavailable as error:
            self.skipped[name] = error
            return None

    def available(self, getters: dict[str, Callable[[], T]]) -> dict[str, T]:
        found = {name: self.attempt(name, get) for name, get in getters.items()}
        return {name: value for name, value in found.items() if value is not None}

    def each(self, names: Iterable[str], get: Callable[[str], T]) -> dict[str, T]:
        return self.available({name: partial(get, name) for name in names})

    def encoders(self, transformers: bool = True) -> dict[str, Encode]:
        """A trivial baseline, the peers that are installed, and then our model."""
        getters: dict[str, Callable[[], Encode]] = {
            f"random, d = {self.table.dim}": partial(peers.random_vectors, self.table.dim),
            "WordLlama": peers.wordllama,
        }
        for name in ("en_core_web_lg", *self.pipelines):
            getters[name] = partial(peers.spacy_pipeline, name)
        if self.full and transformers:
            getters["MiniLM"] = peers.minilm
        return {**self.available(getters), CAPE: self.table.encode}


@lru_cache(maxsize=16)
def _adapted(table: Table, name: str) -> Table:
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of other languages
        return table_of(Cape(table).adapt(labelled(name).train, threads=1))
