"""`Index`: search by meaning and by keywords together."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

import numpy as np

from .._util.progress import counted, log
from .._util.resources import Threads
from .._util.settings import changed, settled, spelled_out
from .._util.workers import shards
from ..cape.model.table import Table
from ..corpus.analysed import Analysed
from ..corpus.languages import CorpusLanguages
from ..encoders.second import EncoderLike
from ..errors import CapeError, LanguageWarning, check_between, check_count, warn, warn_ignored
from ..readers.records import Corpus, Reading
from ..search.history import Edit, History
from ..search.metadata import Filter, Where
from ..search.parts import Parts, encoded
from ..search.records import Entry, key_of
from ..search.reranking import DEPTH, Reranker, reranked
from ..search.results import Hit, Id, Passage
from ..search.searcher import Question, Searcher
from ..search.senses import wanted_senses
from ..search.settings import IndexSettings
from ..search.terms import Analyser
from ..search.tuning import TUNING, SearchTuning, suited
from ..store.components import Archives
from ..store.index_saving import save_index
from ..store.indexes import SavedIndex, load_index
from ..store.pipelines import check_language
from ..text.conventions import Conventions
from ..text.languages import pipeline_language, sample_of
from ..text.vectors import polyglot
from ..text.vocabulary import running_total
from .base import Fitted, second_encoders
from .cape import Cape, Model, table_of
from .indexing import Given
from .updating import differences

if TYPE_CHECKING:
    from ..senses.inventory import Inventory
    from .senses import Senses

_ONE_SUBJECT_CHARS = 8000
_QUERIES_A_SCAN = 8
_NEW_SHARE, _FEWEST_NEW = 0.4, 20  # of the passages. With more, a rebuild ranks better.


class _BuildOptions(IndexSettings, Threads):
    pass


class Index(Fitted):
    """Texts that can be searched. Get one from `Index.build` or `Index.load`.

    Example:
        >>> index = Index.build(Path("assets/sample/texts.csv"))
        >>> index.search("the biggest planet", n=1)[0].text
        'Jupiter is the largest planet in the solar system. ...'
    """

    def __init__(self, _saved: SavedIndex) -> None:
        self._saved, self._searcher = _saved, _saved.searcher
        self._model = Cape(cast(Table, _saved.searcher.encoders[0]))

    def __repr__(self) -> str:
        return f"<Index: {len(self):,} records, {self._searcher.postings.size:,} passages>"

    def __len__(self) -> int:
        return len(self._searcher.parts.keys)

    @classmethod
    @spelled_out
    def build(
        cls,
        texts: Corpus,
        ids: Iterable[Id] | None = None,
        model: Model = "default",
        *,
        metadata: Iterable[Where | None] | None = None,
        lang: str | None = None,
        encoder: EncoderLike | None = None,
        **settings: Unpack[_BuildOptions],
    ) -> "Index":
        """Adapt a model to the texts, and index their vectors and their words.

        Args:
            texts: Texts, or the Path of a file or a folder. Each is one record.
            ids: A different string or whole number for each text, which hits carry. The files
                of a folder are named by their paths.
            model: A pipeline's folder or name, or a `Cape`.
            metadata: A dict for each text, which hits carry and `where` filters by. A table's
                other columns and a file's `path` are kept by themselves.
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
        chosen = settled(_BuildOptions, settings)
        return built(Given.of(texts, ids, metadata), model, lang, encoder, chosen)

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
        return cls(load_index(Path(path), encoder))

    def save(self, path: str | Path) -> None:
        """Write a folder that `load` opens, and whose model `Cape.load` and `spacy.load` open.

        Args:
            path: The folder. Only an earlier index is ever replaced, and whole or not at all.
                What others have saved there since this one was loaded is kept.

        Example:
            >>> import spacy
            >>> Index.build(["Bake the bread."]).save("recipes")
            >>> spacy.load("recipes").pipe_names
            ['cape_vectors']
        """
        save_index(self._saved, Path(path))

    @property
    def lang(self) -> str:
        """The language code of the texts, and of the pipeline that `save` writes."""
        return self._saved.lang

    @property
    def model(self) -> Cape:
        """The model that made the passages' vectors, and that queries need."""
        return self._model

    def add(
        self,
        texts: Corpus,
        ids: Iterable[Id] | None = None,
        metadata: Iterable[Where | None] | None = None,
    ) -> "Index":
        """Index more texts, after the others. One whose id is there already replaces that record.

        Args:
            texts: Texts, or the Path of a file or a folder.
            ids: Each text's. They are needed if the other records have ids.
            metadata: A dict for each text.

        Returns:
            A new index, which shares what it can with this one. This one is unchanged.

        Example:
            >>> Index.build(["Bake the bread."], ["loaf"]).add(["Jupiter has moons."], ["planet"])
            <Index: 2 records, 2 passages>
        """
        return self._changed([], Given.of(texts, ids, metadata))

    def remove(self, ids: Iterable[Id]) -> "Index":
        """Take records out, with the words that only they used. Those after them move up.

        Args:
            ids: Their ids, or their numbers if the index has no ids.

        Returns:
            A new index. This one is unchanged.

        Example:
            >>> Index.build(["Bake the bread.", "Jupiter."], ["loaf", "planet"]).remove(["loaf"])
            <Index: 1 records, 1 passages>
        """
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise CapeError(f"ids is {ids!r:.40}. Give a list, such as [{ids!r:.40}].")
        return self._changed(self._keys(list(ids)), Given([], None, []))

    @spelled_out
    def search(
        self,
        query: str,
        n: int = 10,
        *,
        where: Filter | None = None,
        per_record: int = 1,
        min_match: float | None = None,
        reranker: Reranker | str | Path | None = None,
        senses: "Senses | str | Path" = "default",
        **settings: Unpack[Conventions],
    ) -> list[Hit]:
        """Find the passages that answer a query best.

        Args:
            query: A question, some keywords or an identifier. Passages that have a "quoted phrase"
                come first, and those that have a -word come last. `strike$0` asks for one sense.
            n: How many hits, at most.
            where: What a record's metadata must be. For each name, a value, a list of values, or
                a dict with any of `gt`, `gte`, `lt`, `lte`, `prefix` and `not`. Of a list of such
                dicts, any one must hold.
            per_record: How many of one record's passages may be hits.
            min_match: Leave out the hits whose `match` is lower. 0.5 suits most indexes.
            reranker: A cross-encoder's name or folder, or any object with `predict(pairs)`. It
                puts the first 30 hits, or `n` if that is more, in its own order.
            senses: Those that a query's tags are of: a name, a folder or a `Senses`.
            **settings

        Returns:
            The hits, best first. A query with no words has none.

        Example:
            >>> index = Index.build(["E4012 is a jam.", "E4021 is no ink."], ids=["jam", "ink"])
            >>> [hit.id for hit in index.search("is E4021 a jam?")]
            ['ink', 'jam']
        """
        if not isinstance(query, str):
            raise CapeError(f"The query is a {type(query).__name__}. Give one str at a time.")
        options = where, per_record, min_match, reranker, senses
        return next(self._search_each([query], n, *options, **settings))

    def _search_each(
        self,
        queries: Iterable[str],
        n: int,
        where: Filter | None,
        per_record: int,
        min_match: float | None,
        reranker: Reranker | str | Path | None,
        senses: "Senses | str | Path" = "default",
        **settings: Unpack[Conventions],
    ) -> Iterator[list[Hit]]:
        check_count("n", n)
        check_count("per_record", per_record)
        check_between("min_match", min_match or 0, 0, 1)
        allowed, searcher = self._allowed(where, settings), self._searcher
        count = int(n) if reranker is None else max(int(n), DEPTH)
        asked = (Question(*wanted_senses(own, partial(_light_senses, senses))) for own in queries)
        for questions in shards(asked, lambda _: 1, _QUERIES_A_SCAN):
            found = searcher.search(questions, count, allowed, int(per_record))
            for (query, _), hits in zip(questions, found, strict=True):
                for wrong, right in hits[0].respelt.items() if hits else ():
                    log.info("No record has %r, so it is read as %r.", wrong, right)
                kept = [hit for hit in hits if hit.match >= (min_match or 0)]
                if reranker is not None:
                    step = searcher.tuning.identifier_bonus
                    kept = reranked(query, kept, _reranker(reranker), step)[:n]
                yield kept

    @spelled_out
    def similar(
        self, id: Id, n: int = 10, *, where: Filter | None = None, **settings: Unpack[Conventions]
    ) -> list[Hit]:
        """Find the records that are most like one of them.

        Args:
            id: Its id, or its number if the index has no ids.
            n: How many, at most.
            where: As for `search`.
            **settings

        Returns:
            The best passage of each, best first, and none of the record itself.

        Example:
            >>> index = Index.build(["Bake the bread.", "Jupiter has moons.", "Knead the dough."])
            >>> index.similar(0, n=1)[0].text
            'Knead the dough.'
        """
        check_count("n", n)
        return self._searcher.similar(self._keys([id])[0], int(n), self._allowed(where, settings))

    def passages(self) -> Iterator[Passage]:
        """Go through all that is indexed, as for a vector database.

        Returns:
            The passages, in the order of their records and of `vectors`.

        Example:
            >>> [passage.record for passage in Index.build(["Bread.", "", "Moons."]).passages()]
            [0, 2]
        """
        return map(self._searcher.passage, range(self._searcher.postings.size))

    def vectors(self) -> np.ndarray:
        """Give each passage's vector under `model`, as the index holds it.

        Returns:
            A float32 array of shape (passages, `model.dim`), with rows of unit length.

        Example:
            >>> Index.build(["Bake the bread.", "Jupiter has moons."]).vectors().shape
            (2, 384)
        """
        return self._searcher.vectors(np.arange(self._searcher.postings.size))

    def _components(self) -> dict[str, Archives]:
        return self._model._components()

    @property
    def _has_ids(self) -> bool | None:
        """None while it has no records."""
        first = next((e for part in self._searcher.parts for e in part.passages.entries()), None)
        return first.id is not None if first else None

    def _keys(self, ids: list[Id]) -> list[int]:
        known = self._searcher.parts.keys
        names = [int(n) if isinstance(n, Integral) else str(n) for n in ids]
        if self._has_ids:
            keys = list(map(key_of, names))
            missing = np.flatnonzero(~np.isin(np.array(keys, np.int64), known)).tolist()
        else:
            missing = [
                at for at, n in enumerate(names) if isinstance(n, str) or not 0 <= n < len(known)
            ]
        if missing:
            advice = '7 and "7" are two ids' if self._has_ids else "It has no ids, so give numbers"
            raise CapeError(f"The index has no record {ids[missing[0]]!r:.60}. {advice}.")
        return keys if self._has_ids else known[np.array(names, np.intp)].tolist()

    def _allowed(self, where: Filter | None, conventions: Conventions) -> np.ndarray:
        return self._searcher.allowed(where, settled(Conventions, conventions) if where else {})

    def _changed(self, removed: list[int], given: Given) -> "Index":
        searcher, saved = self._searcher, self._saved
        if given.texts and self._has_ids == (given.ids is None):
            have, advice = ("have", "Give") if self._has_ids else ("have no", "Leave out")
            raise CapeError(f"The index's records {have} ids. {advice} ids for the new ones too.")
        if not removed and not given.texts:
            return self
        with table_of(self._model).language.judging_whole(given.texts):
            entries = given.entries(self._model, saved.max_chars, adapted_to=False)
            added = list(
                encoded(entries, _analysed(entries), searcher.encoders, searcher.parts.analyser)
            )
        keys = np.array([*removed, *(entry.key for entry in entries)], np.int64)
        searcher = searcher.changed(keys, added)
        new, every = searcher.parts.count_new()
        if (
            entries
            and new >= max(_NEW_SHARE * every, _FEWEST_NEW)
            and table_of(self._model).card.get("purpose") == "search"
        ):
            warn(
                f"{new / every:.0%} of the passages were added after the model was adapted. The "
                "index would rank better if it were built again."
            )
        return Index(saved._replace(searcher=searcher, history=saved.history.after(keys)))


def built(
    given: Given, model: Model, lang: str | None, encoder: EncoderLike | None, chosen: _BuildOptions
) -> Index:
    if not chosen["adapt"]:
        idle = {"seed", "threads"}.intersection(changed(_BuildOptions, chosen))
        warn_ignored(sorted(idle), "adapting is turned off")
    cape = Cape(table_of(model))
    with table_of(cape).language.judging_whole(given.texts):
        entries = given.entries(cape, chosen["max_chars"], adapted_to=True)
        if not (texts := _analysed(entries)):
            raise CapeError(
                "The texts have no words to index. Check the file, and its text column."
            )
        language, foreign = _language(cape, texts, lang)
        check_language(language)
        tuning = suited(TUNING, foreign, table_of(cape).vocabulary.total)
        second = second_encoders(encoder, texts, "encode_document")
        if chosen["adapt"]:
            cape = cape.adapt(
                _documents(given.texts, entries, texts),
                purpose="search",
                min_count=1,  # The index holds the texts anyway, and erases their words with them.
                lang=language,
                seed=chosen["seed"],
                threads=chosen["threads"],
            )
        encoders, analyser = [table_of(cape), *second], _analyser(language, tuning, cape)
        parts = Parts(tuple(encoded(entries, texts, encoders, analyser)), analyser)
    history = History((Edit.new(),))
    return Index(SavedIndex(Searcher(encoders, parts), history, language, chosen["max_chars"]))


search_each = Index._search_each


def scoring_whole(index: Index, passages: int) -> Index:
    """The same index, which draws candidates only among more than so many passages."""
    searcher = replace(index._searcher, most_scored_whole=passages)
    return Index(index._saved._replace(searcher=searcher))


def updated(index: Index, path: Path, reading: Reading) -> Index:
    """With the files that have changed read again, and without those that have gone."""
    removed, given = differences(index._searcher.parts, path, reading)
    after = index._changed(removed, given)
    files, dropped = (
        len({source and source.path for source in given.sources or ()}),
        len(index) + len(given.texts) - len(after),
    )
    log.info(
        "Read %s from %s that changed, and dropped %s.",
        counted(len(given.texts), "records"),
        counted(files, "files"),
        counted(dropped, "old records"),
    )
    return after


def _light_senses(senses: "Senses | str | Path") -> "Inventory":
    from .senses import Senses, inventory_of

    return inventory_of(senses if isinstance(senses, Senses) else Senses.load(senses)).tagged_by(
        "light"
    )


def _reranker(given: Reranker | str | Path) -> Reranker:
    if isinstance(given, str | Path):
        from ..encoders.pretrained import cross_encoder

        return cross_encoder(str(given))
    if not callable(getattr(given, "predict", None)):
        raise CapeError(
            f"The reranker is a {type(given).__name__}. Give a cross-encoder's name, or an object "
            "with a method predict(pairs)."
        )
    return given


def _analyser(lang: str, tuning: SearchTuning, model: Cape) -> Analyser:
    analyser = Analyser.of(lang, tuning, polyglot(table_of(model)))
    if analyser.stemmer is None:
        log.info("There is no stemmer for %r, so words are matched by their first letters.", lang)
    return analyser


def _analysed(entries: list[Entry]) -> Analysed:
    return Analysed.of(chunk.text for entry in entries for chunk in entry.chunks)


def _documents(records: list[str], entries: list[Entry], passages: Analysed) -> Analysed:
    """What to adapt to. A record of a few pages has one subject, and a longer one has many."""
    sizes: list[int] = []
    for text, count in zip(records, (len(entry.chunks) for entry in entries), strict=True):
        sizes += [count] if len(text) <= _ONE_SUBJECT_CHARS else [1] * count
    return passages.joined(running_total(sizes))


def _language(model: Cape, texts: Analysed, lang: str | None) -> tuple[str, bool]:
    """The texts' language, and whether the model was made for another."""
    if (table := table_of(model)).lexicon and lang in (None, "xx", *table.readable):
        (main, _), *_ = CorpusLanguages.of(texts, table).counted()
        if main in table.readable:
            own = model.lang if main == "en" else pipeline_language(main)
            return lang or own, (lang or main) not in ("en", "xx")
    if lang not in (None, "xx") or model.lang != "en":
        return lang or model.lang, lang not in (None, "xx", model.lang) and model.lang != "xx"
    if not (guess := table_of(model).language.foreign_language(sample_of(texts))):
        return lang or "en", False
    guess = pipeline_language(guess)
    if lang is None:
        warn(
            f"The texts do not seem to be English, so stems and stop words are those of {guess!r}. "
            "Name their language with lang (--lang).",
            LanguageWarning,
        )
    return lang or guess, True
