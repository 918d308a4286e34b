"""`Index`: search by meaning and by keywords together."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Unpack

import numpy as np

from .._util.progress import log, progress
from .._util.resources import Threads
from .._util.settings import changed, settled, spelled_out
from ..cape.language import looks_foreign
from ..corpus.records import Corpus
from ..corpus.texts import listed_texts
from ..errors import CapeError, check_count, warn
from ..search.passages import Piece, checked_ids
from ..search.results import Hit, Id, Passage
from ..search.searcher import FOREIGN_VECTOR_WEIGHT, VECTOR_WEIGHT, Searcher
from ..search.settings import IndexSettings
from ..search.terms import Analyser, has_stemmer
from ..store.components import Archives
from ..store.folders import SavedPipeline
from ..store.indexes import index_file, load_searcher, save_index
from ..store.pipelines import blank_pipeline
from ..text.folding import fold
from ..text.words import split_words
from .base import Fitted
from .cape import Cape, Model, table_of

_SAMPLED_RECORDS, _SAMPLED_CHARS = 64, 20_000
_GUESSED_LANGUAGES = ("ar", "da", "de", "es", "fi", "fr", "it", "nl", "pl", "pt", "ru", "sv", "tr")
_STOP_WORD_SHARE = 0.2
_ONE_SUBJECT_CHARS = 8000
_SHORTEST_SHARE = 4  # A passage is at least a quarter of the longest, where the text allows.


class _BuildOptions(IndexSettings, Threads):
    pass


class Index(Fitted):
    """Texts that can be searched. Get one from `Index.build` or `Index.load`.

    Example:
        >>> index = Index.build(Path("assets/sample/texts.csv"))
        >>> index.search("the biggest planet", n=1)[0].text
        'Jupiter is the largest planet in the solar system. ...'
    """

    def __init__(self, _model: Cape, _searcher: Searcher, _lang: str) -> None:
        self._model, self._searcher, self._lang = _model, _searcher, _lang

    def __repr__(self) -> str:
        return f"<Index: {len(self):,} records, {len(self._searcher.passages):,} passages>"

    def __len__(self) -> int:
        return self._searcher.passages.record_count

    @classmethod
    @spelled_out
    def build(
        cls,
        texts: Corpus,
        ids: Iterable[Id] | None = None,
        model: Model = "default",
        *,
        lang: str | None = None,
        **settings: Unpack[_BuildOptions],
    ) -> "Index":
        """Adapt a model to the texts, and index their vectors and their words.

        Args:
            texts: Texts, or the Path of a file or a folder. Each is one record.
            ids: A different string or whole number for each text, which hits carry.
            model: A pipeline's folder or name, or a `Cape`.
            lang: The texts' language, for stems and stop words. By default, the model's.
            **settings

        Returns:
            The index.

        Example:
            >>> Index.build(["Bake the bread.", "Jupiter has moons."], ids=["loaf", "planet"])
            <Index: 2 records, 2 passages>
        """
        chosen, cape = settled(_BuildOptions, settings), Cape(table_of(model))
        idle = {"seed", "threads"}.intersection(changed(_BuildOptions, chosen))
        if idle and not chosen["adapt"]:
            raise CapeError(f"{min(idle)} is for adapting, which is turned off. Leave one out.")
        records = listed_texts(texts)
        names = [None] * len(records) if ids is None else checked_ids(ids, len(records))
        language, foreign = _language(cape, records, lang)
        analyser, pieces = _analyser(language), _pieces(cape, records, chosen["max_chars"])
        weight = FOREIGN_VECTOR_WEIGHT if foreign else VECTOR_WEIGHT
        if chosen["adapt"]:
            cape = cape.adapt(
                _documents(records, pieces),
                purpose="search",
                lang=language,
                seed=chosen["seed"],
                threads=chosen["threads"],
            )
        return cls(cape, Searcher.of(table_of(cape), analyser, weight, pieces, names), language)

    @classmethod
    def load(cls, path: str | Path) -> "Index":
        """Open a saved index. Its vectors, keywords and texts are memory-mapped.

        Args:
            path: The folder that `save` or the `index` command wrote.

        Returns:
            The index.

        Example:
            >>> Index.build(["Bake the bread."]).save("recipes")
            >>> len(Index.load("recipes"))
            1
        """
        file, model = index_file(Path(path)), Cape.load(Path(path))
        return cls(
            model, load_searcher(file, table_of(model)), SavedPipeline.find(file.parent).lang
        )

    def save(self, path: str | Path) -> None:
        """Write a folder that `load` opens, and whose model `Cape.load` and `spacy.load` open.

        Args:
            path: The folder. Only an earlier index is ever replaced, and whole or not at all.

        Example:
            >>> import spacy
            >>> Index.build(["Bake the bread."]).save("recipes")
            >>> spacy.load("recipes").pipe_names
            ['cape_vectors']
        """
        save_index(self._searcher, Path(path), self.lang, self._components())

    @property
    def lang(self) -> str:
        """The language code of the texts, and of the pipeline that `save` writes."""
        return self._lang

    @property
    def model(self) -> Cape:
        """The model that made the passages' vectors, and that queries need."""
        return self._model

    def search(self, query: str, n: int = 10) -> list[Hit]:
        """Find the records that answer a query best.

        Args:
            query: A question, some keywords or an identifier.
            n: How many records, at most.

        Returns:
            One hit a record, best first. A query with no words has none.

        Example:
            >>> index = Index.build(["E4012 is a jam.", "E4021 is no ink."], ids=["jam", "ink"])
            >>> [hit.id for hit in index.search("is E4021 a jam?")]
            ['ink', 'jam']
        """
        if not isinstance(query, str):
            raise CapeError(f"The query is a {type(query).__name__}. Give one str at a time.")
        check_count("n", n)
        return self._searcher.search(query, int(n))

    def passages(self) -> Iterator[Passage]:
        """Go through all that is indexed, as for a vector database.

        Returns:
            The passages, in the order of their records and of `vectors`.

        Example:
            >>> [passage.record for passage in Index.build(["Bread.", "", "Moons."]).passages()]
            [0, 2]
        """
        passages = self._searcher.passages
        return (passages[row] for row in range(len(passages)))

    def vectors(self) -> np.ndarray:
        """Give each passage's vector, as the index holds it.

        Returns:
            A float32 array of shape (passages, `model.dim`), with rows of unit length.

        Example:
            >>> Index.build(["Bake the bread.", "Jupiter has moons."]).vectors().shape
            (2, 384)
        """
        return self._searcher.vectors.rows(slice(None))

    def _components(self) -> dict[str, Archives]:
        return self._model._components()


def _analyser(lang: str) -> Analyser:
    stop_words = _stop_words(lang)
    stemmer = {"nb": "no", "nn": "no"}.get(lang, lang)  # Snowball has one Norwegian.
    if has_stemmer(stemmer):
        return Analyser(stemmer, stop_words)
    log.info("There is no stemmer for %r, so words are matched by their first letters.", lang)
    return Analyser(None, stop_words)


def _pieces(model: Cape, records: list[str], max_chars: int) -> list[Piece]:
    """Short records whole, and long ones by their segments. What has no words is left out."""
    pieces = []
    with progress("Splitting", "records", len(records)) as advance:
        for number, text in enumerate(records):
            parts = [Piece(number, 0, text)]
            if len(text) > max_chars:
                least = max_chars // _SHORTEST_SHARE
                segments = model.segment(text, max_chars=max_chars, min_chars=least)
                parts = [Piece(number, segment.start, segment.text) for segment in segments]
            pieces += [part for part in parts if _has_words(part.text)]
            advance(1)
    if not pieces:
        raise CapeError("The texts have no words to index. Check the file, and its text column.")
    if empty := len(records) - len({piece.record for piece in pieces}):
        log.info("%d record(s) have no words, so no query will find them.", empty)
    return pieces


def _documents(records: list[str], pieces: list[Piece]) -> Iterator[str]:
    """What to adapt to. A record of a few pages has one subject, and a longer one has many."""
    for record, parts in groupby(pieces, lambda piece: piece.record):
        if len(records[record]) <= _ONE_SUBJECT_CHARS:
            yield records[record]
        else:
            yield from (part.text for part in parts)


def _has_words(text: str) -> bool:
    first = text[:1]  # It nearly always settles the matter.
    return (first.isascii() and first.isalnum()) or bool(split_words(text))


def _language(model: Cape, records: list[str], lang: str | None) -> tuple[str, bool]:
    """The texts' language, and whether the model was made for another."""
    if lang not in (None, "xx") or model.lang != "en":
        return lang or model.lang, lang not in (None, "xx", model.lang) and model.lang != "xx"
    spread = records[:: len(records) // _SAMPLED_RECORDS + 1]
    sample = " ".join(text[: _SAMPLED_CHARS // len(spread)] for text in spread)
    if not looks_foreign(sample, table_of(model).vocabulary):
        return lang or "en", False
    if lang is None:
        lang = _likeliest_language(split_words(sample))
        warn(
            f"The texts do not seem to be English, so stems and stop words are those of {lang!r}. "
            "Name their language with lang (--lang)."
        )
    return lang, True


def _likeliest_language(words: list[str]) -> str:
    """The one whose stop words make up most of the words, or xx if none's make up many."""
    uses = {lang: sum(map(_stop_words(lang).__contains__, words)) for lang in _GUESSED_LANGUAGES}
    best = max(uses, key=uses.__getitem__)
    return best if uses[best] >= _STOP_WORD_SHARE * len(words) else "xx"


@cache
def _stop_words(lang: str) -> frozenset[str]:
    return frozenset(map(fold, blank_pipeline(lang).Defaults.stop_words))
