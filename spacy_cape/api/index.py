"""`Index`: search by meaning and by keywords together."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Unpack

import numpy as np

from .._util.progress import log, progress
from .._util.resources import Threads
from .._util.settings import changed, settled, spelled_out
from ..encoders.second import EncoderLike
from ..errors import CapeError, LanguageWarning, check_count, warn, warn_ignored
from ..readers.records import Corpus
from ..readers.texts import listed_texts
from ..search.passages import Piece, checked_ids
from ..search.results import Hit, Id, Passage
from ..search.searcher import Searcher
from ..search.settings import IndexSettings
from ..search.terms import Analyser, has_stemmer
from ..search.tuning import FOREIGN, TUNING, SearchTuning
from ..store.components import Archives, Files
from ..store.encoders import read_second
from ..store.folders import SavedPipeline
from ..store.indexes import index_file, load_searcher, save_index
from ..store.pipelines import check_language
from ..text.languages import sample_of, stop_words
from ..text.words import has_words
from .base import Fitted, second_encoders
from .cape import Cape, Model, table_of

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
        encoder: EncoderLike | None = None,
        **settings: Unpack[_BuildOptions],
    ) -> "Index":
        """Adapt a model to the texts, and index their vectors and their words.

        Args:
            texts: Texts, or the Path of a file or a folder. Each is one record.
            ids: A different string or whole number for each text, which hits carry.
            model: A pipeline's folder or name, or a `Cape`.
            lang: The texts' language, for stems and stop words. By default, the model's.
            encoder: A second encoder beside CAPE: a sentence-transformers name or folder, or any
                object with `encode(texts)`.
            **settings

        Returns:
            The index.

        Example:
            >>> Index.build(["Bake the bread.", "Jupiter has moons."], ids=["loaf", "planet"])
            <Index: 2 records, 2 passages>
        """
        chosen, cape = settled(_BuildOptions, settings), Cape(table_of(model))
        if not chosen["adapt"]:
            idle = {"seed", "threads"}.intersection(changed(_BuildOptions, chosen))
            warn_ignored(sorted(idle), "adapting is turned off")
        records = listed_texts(texts)
        names = [None] * len(records) if ids is None else checked_ids(ids, len(records))
        language, foreign = _language(cape, records, lang)
        analyser = _analyser(language, FOREIGN if foreign else TUNING)
        with table_of(cape).language.judging_whole(records):
            pieces = _pieces(cape, records, chosen["max_chars"])
            second = second_encoders(encoder, [piece.text for piece in pieces], "encode_document")
            if chosen["adapt"]:
                cape = cape.adapt(
                    _documents(records, pieces),
                    purpose="search",
                    lang=language,
                    seed=chosen["seed"],
                    threads=chosen["threads"],
                )
            searcher = Searcher.of([table_of(cape), *second], analyser, pieces, names)
        return cls(cape, searcher, language)

    @classmethod
    def load(cls, path: str | Path, encoder: EncoderLike | None = None) -> "Index":
        """Open a saved index. Its vectors, keywords and texts are memory-mapped.

        Args:
            path: The folder that `save` or the `index` command wrote.
            encoder: The object that it was made with, or the new folder of a named encoder.

        Returns:
            The index.

        Example:
            >>> Index.build(["Bake the bread."]).save("recipes")
            >>> len(Index.load("recipes"))
            1
        """
        file, model = index_file(Path(path)), Cape.load(Path(path))
        encoders = [table_of(model), *read_second(Files(file.parent), encoder)]
        return cls(model, load_searcher(file, encoders), SavedPipeline.find(file.parent).lang)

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
        save_index(self._searcher, Path(path), self.lang)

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
        """Give each passage's vector under `model`, as the index holds it.

        Returns:
            A float32 array of shape (passages, `model.dim`), with rows of unit length.

        Example:
            >>> Index.build(["Bake the bread.", "Jupiter has moons."]).vectors().shape
            (2, 384)
        """
        return self._searcher.vectors[0].rows(slice(None))

    def _components(self) -> dict[str, Archives]:
        return self._model._components()


def _analyser(lang: str, tuning: SearchTuning) -> Analyser:
    check_language(lang)
    stemmer = {"nb": "no", "nn": "no"}.get(lang, lang)  # Snowball has one Norwegian.
    if has_stemmer(stemmer):
        return Analyser(stemmer, stop_words(lang), tuning)
    log.info("There is no stemmer for %r, so words are matched by their first letters.", lang)
    return Analyser(None, stop_words(lang), tuning)


def _pieces(model: Cape, records: list[str], max_chars: int) -> list[Piece]:
    """Short records whole, and long ones by their segments. What has no words is left out."""
    pieces = []
    with progress("Splitting", "characters", sum(map(len, records))) as advance:
        for number, text in enumerate(records):
            parts = [Piece(number, 0, text)]
            if len(text) > max_chars:
                least = max_chars // _SHORTEST_SHARE
                segments = model.segment(text, max_chars=max_chars, min_chars=least)
                parts = [Piece(number, segment.start, segment.text) for segment in segments]
            pieces += [part for part in parts if has_words(part.text)]
            advance(len(text))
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


def _language(model: Cape, records: list[str], lang: str | None) -> tuple[str, bool]:
    """The texts' language, and whether the model was made for another."""
    if lang not in (None, "xx") or model.lang != "en":
        return lang or model.lang, lang not in (None, "xx", model.lang) and model.lang != "xx"
    if not (guess := table_of(model).language.foreign_language(sample_of(records))):
        return lang or "en", False
    if lang is None:
        warn(
            f"The texts do not seem to be English, so stems and stop words are those of {guess!r}. "
            "Name their language with lang (--lang).",
            LanguageWarning,
        )
    return lang or guess, True
