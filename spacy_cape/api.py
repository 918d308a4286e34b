"""CAPE without Doc objects."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ._util.vectors import unit_rows
from ._util.workers import Workers
from .cape.table import Table
from .corpus.records import Corpus, Reading, checked_texts
from .pipeline.folders import blank_pipeline, load_table, save_pipeline
from .segment.results import Change, Segment

__all__ = ["Cape", "Change", "Segment"]
_TEXTS = "The texts must be a list or another iterable of str"


class Cape:
    """A model of word vectors. It never changes, so any number of threads can share it.

    Get one from `Cape.load` or `Cape.train`. What only some methods need is imported by them, which
    keeps the first `encode` quick.
    """

    def __init__(self, _table: Table) -> None:
        self._table = _table

    def __repr__(self) -> str:
        return f"<Cape {self.fingerprint}: {len(self.words):,} words, {self.dim} dimensions>"

    @classmethod
    def load(cls, model: str | Path = "default", *, dim: int | None = None) -> "Cape":
        """The bundled model, or a pipeline's. `dim` keeps only the first dimensions."""
        return cls(load_table(model).truncated(dim))

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        *,
        lang: str = "en",
        teacher: str | None = None,
        senses: bool = False,
        threads: int | None = None,
        gpu_id: int | None = None,
        **settings: Any,
    ) -> "Cape":
        """Learn from a file, a folder or texts. `settings` are those of training and of reading."""
        from .cape.machine import Machine
        from .pipeline.runs import train_table

        reading, settings = Reading.split_from(settings)
        machine = Machine(threads, gpu_id)
        return cls(train_table(corpus, reading, machine, settings, lang, teacher, senses))

    def adapt(
        self,
        corpus: Corpus,
        *,
        senses: bool = False,
        threads: int | None = None,
        gpu_id: int | None = None,
        **settings: Any,
    ) -> "Cape":
        """A new model that also knows this corpus's words and topics."""
        from .cape.machine import Machine
        from .pipeline.runs import adapt_table

        reading, settings = Reading.split_from(settings)
        machine = Machine(threads, gpu_id)
        return Cape(adapt_table(self._table, corpus, reading, machine, settings, senses))

    @property
    def dim(self) -> int:
        return self._table.dim

    @property
    def words(self) -> list[str]:
        return list(self._table.vocabulary.words)

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal vectors."""
        return self._table.fingerprint

    def encode(
        self, texts: Iterable[str], *, normalize: bool = False, threads: int | None = None
    ) -> np.ndarray:
        """The mean of each text's word vectors, as float32. No known word gives zeros."""
        vectors = self._table.encode(_listed(texts), Workers(threads).threads)
        return unit_rows(vectors) if normalize else vectors

    def variance(self, texts: Iterable[str]) -> np.ndarray:
        """How uncertain each text's topic is, in each dimension."""
        return self._table.variance(_listed(texts))

    def most_similar(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """The words nearest to a word or a text, with their cosines."""
        return self._table.most_similar(_listed([word])[0], n)

    def segment(
        self,
        text: str,
        *,
        max_chars: int | None = None,
        min_chars: int | None = None,
        max_length: int | None = None,
        min_length: int | None = None,
        length: Callable[[str], float] | None = None,
        n_segments: int | None = None,
        granularity: float = 1.0,
        units: Iterable[str | int] | None = None,
    ) -> list[Segment]:
        """Split a text where its topic changes. The segments join to the text exactly."""
        from .segment.limits import Limits
        from .segment.segmenter import segment

        limits = Limits.of(
            min_chars=min_chars,
            max_chars=max_chars,
            min_length=min_length,
            max_length=max_length,
            length=length,
            n_segments=n_segments,
        )
        return segment(self._table, text, limits, granularity, units)

    def segment_stream(self, sentences: Iterable[str]) -> Iterator[Change]:
        """Report each change of topic a few sentences after it, in bounded memory."""
        from .segment.stream import changes

        return changes(self._table, checked_texts(sentences, _TEXTS))

    def save(self, path: str | Path) -> None:
        """Write a spaCy pipeline that holds this model as its `cape_vectors`."""
        nlp = blank_pipeline(self._table.card.get("lang", "en"))
        component: Any = nlp.add_pipe("cape_vectors")
        component.table = self._table
        save_pipeline(nlp, Path(path))


def _listed(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, list) and set(map(type, texts)) <= {str}:
        return texts
    return list(checked_texts(texts, _TEXTS))
