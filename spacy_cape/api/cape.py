"""`Cape`: dense vectors for texts and words, and the segmenting that they allow."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, get_args

import numpy as np

from .._util.progress import log
from .._util.resources import Running
from .._util.settings import changed, part, settled, spelled_out
from .._util.vectors import unit_rows
from .._util.workers import Workers
from ..cape.model.table import Table
from ..cape.settings import Purpose, TrainingSettings
from ..errors import CapeError, check_choice
from ..readers.records import Corpus, Reading, checked_texts
from ..readers.texts import listed_texts
from ..segment.results import Change, Segment
from ..segment.settings import SegmentSettings
from ..store.components import Archives
from ..store.folders import bundled_names
from ..store.pipelines import check_language
from ..store.tables import TABLE_FILE, load_table
from ..text.words import tokenizer_of
from .base import Fitted

if TYPE_CHECKING:
    from ..cape.training.machine import Machine


class _TrainOptions(TrainingSettings, Reading, Running):
    pass


# What only some methods need is imported by them, which keeps the first `encode` quick.
class Cape(Fitted):
    """A model of word vectors. Get one from `Cape.load` or `Cape.train`.

    Example:
        >>> cats, kitten, bank = Cape.load().encode(
        ...     ["Feral cats avoid people.", "A stray kitten hid.", "The bank raised its rates."],
        ...     normalize=True,
        ... )
        >>> bool(cats @ kitten > cats @ bank)
        True
    """

    def __init__(self, _table: Table) -> None:
        self._table = _table

    def __repr__(self) -> str:
        return f"<Cape {self.fingerprint}: {len(self.words):,} words, {self.dim} dimensions>"

    @classmethod
    def load(cls, model: str | Path = "default", *, dim: int | None = None) -> "Cape":
        """Open a saved model.

        Args:
            model: A pipeline's folder, an installed pipeline, or a bundled model's name.
            dim: Keep only the first dimensions.

        Returns:
            The model.

        Example:
            >>> Cape.load("en_cape_wiki_1")
            <Cape db0f522585be1e20: 68,000 words, 384 dimensions>
        """
        return cls(load_table(model).truncated(dim))

    @classmethod
    @spelled_out
    def train(
        cls,
        corpus: Corpus,
        *,
        lang: str = "en",
        teacher: str | None = None,
        purpose: Purpose | None = None,
        senses: bool = False,
        checkpoint: str | Path | None = None,
        **settings: Unpack[_TrainOptions],
    ) -> "Cape":
        """Learn a new model from unlabelled text.

        Args:
            corpus: Texts, or the Path of a file, a folder or a packed corpus.
            lang: The language code of the pipeline that `save` writes. xx serves any.
            teacher: A Hugging Face sentence encoder to start from. It needs the senses extra.
                With "multilingual", a few hundred texts in any language are enough: the teacher's
                model is adapted to them.
            purpose: What the multilingual model is adapted for, as in `adapt`.
            senses: Read `bank$1`, as `Senses.tag` writes it, as one word.
            checkpoint: A file for the unfinished run. Delete it once the model is saved.
            **settings

        Returns:
            The model.

        Example:
            >>> Cape.train(Path("assets/sample/texts.csv"), dim=16, passages=2000).dim
            16
        """
        from ..cape.adapting.new_language import teach_and_adapt
        from ..cape.training.new_model import train
        from ..corpus.packing import packed
        from .teachers import MULTILINGUAL, load_teacher

        training, machine = _training(settings), _machine(settings, checkpoint)
        if purpose and teacher != MULTILINGUAL:
            raise CapeError(
                "purpose (--for) says what a model is adapted for, and this run adapts none. "
                "Leave it out, or start with --from default or --from multilingual."
            )
        check_language(lang)
        taught_by = load_teacher(teacher, machine.gpu_id) if teacher else None
        rule = machine.resumed().get("word_rule")
        tokenizer = tokenizer_of(rule) if rule else None
        with packed(
            corpus, part(Reading, settings), senses, _workers(settings), tokenizer
        ) as words:
            if taught_by and teacher == MULTILINGUAL:
                table = teach_and_adapt(words, training, machine, taught_by, purpose or "topics")
            else:
                table = train(words, training, machine, taught_by)
        return cls(replace(table, card={**table.card, "lang": lang}))

    @spelled_out
    def adapt(
        self,
        corpus: Corpus,
        *,
        purpose: Purpose = "topics",
        lang: str | None = None,
        senses: bool = False,
        checkpoint: str | Path | None = None,
        **settings: Unpack[_TrainOptions],
    ) -> "Cape":
        """Learn a corpus's words and topics, without labels. This model stays as it is.

        Args:
            corpus: Texts, or the Path of a file, a folder or a packed corpus.
            purpose: topics brings texts of one subject together, and search tells them apart.
            lang: The language code of the pipeline that `save` writes. By default, this model's.
            senses: Read `bank$1`, as `Senses.tag` writes it, as one word.
            checkpoint: A file for the unfinished run. Delete it once the model is saved.
            **settings

        Returns:
            A new model.

        Example:
            >>> texts = ["Install Zorvex.", "Restart Zorvex.", "Remove Zorvex."]
            >>> "zorvex" in Cape.load().adapt(texts).words
            True
        """
        from ..cape.adapting.adaptation import adapt
        from ..corpus.packing import packed

        training, machine = _training(settings), _machine(settings, checkpoint)
        check_choice("purpose", purpose, get_args(Purpose))
        table = _resumed_start(self._table, machine.resumed().get("start"))
        if lang and lang != self.lang:
            check_language(lang)
            table = table.expecting(lang)
        senses, tokenizer = senses or table.vocabulary.senses, table.vocabulary.tokenizer
        with packed(
            corpus, part(Reading, settings), senses, _workers(settings), tokenizer
        ) as words:
            table = adapt(table, words, training, machine, purpose)
        return Cape(replace(table, card={**table.card, "lang": lang or self.lang}))

    @property
    def dim(self) -> int:
        """The width of the vectors."""
        return self._table.dim

    @property
    def words(self) -> list[str]:
        """The words that have a vector of their own."""
        return list(self._table.vocabulary.words)

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal vectors."""
        return self._table.fingerprint

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._table.lang

    def encode(
        self,
        texts: Corpus,
        *,
        lang: str | None = None,
        normalize: bool = False,
        threads: int | None = None,
    ) -> np.ndarray:
        """Give each text the mean of its words' and pairs' vectors.

        Args:
            texts: Texts, or the Path of a file or a folder.
            lang: The language of all the texts. By default, each one's is found.
            normalize: Scale each row to unit length, so that dot products are cosines.
            threads: How many. By default, one for each core.

        Returns:
            A float32 array of shape (texts, `dim`).

        Example:
            >>> Cape.load().encode(["Feral cats avoid people.", "Bake the bread."]).shape
            (2, 384)
        """
        vectors = self._table.encode(listed_texts(texts), Workers(threads).threads, _code(lang))
        return unit_rows(vectors) if normalize else vectors

    def languages(self, texts: Corpus) -> list[str]:
        """Say which language each text is read in.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            A code for each text, which is xx for a language that the model cannot name. A model
            with no lexicon gives its own `lang`.

        Example:
            >>> Cape.load().languages(["The soup was cold.", "Die Suppe war kalt."])
            ['en', 'de']
        """
        return self._table.languages(listed_texts(texts))

    def tone(self, texts: Corpus) -> np.ndarray:
        """Say whether each text complains or praises.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            A float32 for each text, from -1 for a complaint to 1 for praise. It is near 0 for a
            text that has no opinion.

        Example:
            >>> (Cape.load().tone(["Very good!", "Not good at all."]) > 0).tolist()
            [True, False]
        """
        return self._table.tones(listed_texts(texts))

    def variance(self, texts: Corpus) -> np.ndarray:
        """Say how uncertain each text's topic is.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            Each text's variance S, as a float32 array of shape (texts, `dim`).

        Example:
            >>> short, long = Cape.load().variance(["Bread.", "Knead the dough and bake bread."])
            >>> bool(short[0] > long[0])
            True
        """
        return self._table.variance(listed_texts(texts))

    def most_similar(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """Find the words nearest to a word or a text.

        Args:
            word: The word or text. Its own words are left out of the answer. The model must
                know one of them.
            n: How many.

        Returns:
            Pairs of a word and its cosine, the nearest first.

        Example:
            >>> Cape.load().most_similar("guitars", n=1)[0][0]
            'guitar'
        """
        return self._table.most_similar(listed_texts([word])[0], n)

    def truncated(self, dim: int | None) -> "Cape":
        """Keep only the first dimensions, which carry most.

        Args:
            dim: How many, or None for all.

        Returns:
            A model with a fingerprint of its own.

        Example:
            >>> Cape.load().truncated(64).dim
            64
        """
        return Cape(self._table.truncated(dim))

    @spelled_out
    def segment(
        self,
        text: str,
        *,
        units: Iterable[str | int] | None = None,
        **settings: Unpack[SegmentSettings],
    ) -> list[Segment]:
        """Split a text where its topic changes.

        Args:
            text: The text.
            units: Your own sentences or turns, as pieces of the text or as offsets into it.
            **settings

        Returns:
            Segments that join to the text exactly, unless they `overlap`.

        Example:
            >>> text = Path("assets/sample/newsletter.txt").read_text("utf8")
            >>> [segment.start for segment in Cape.load().segment(text)]
            [0, 322, 648]
        """
        from ..segment.limits import Limits
        from ..segment.segmenter import segment
        from ..text.languages import conventions_of

        language = conventions_of(self.lang)
        return segment(self._table, text, Limits.of(settings), units, language=language)

    def segment_stream(self, sentences: Iterable[str]) -> Iterator[Change]:
        """Report each change of topic a few sentences after it, in bounded memory.

        Args:
            sentences: Sentences as they come. They need never end.

        Returns:
            An iterator of changes.

        Example:
            >>> sentences = Path("assets/sample/newsletter.txt").read_text("utf8").split(". ")
            >>> [change.sentence for change in Cape.load().segment_stream(sentences)]
            [6, 12]
        """
        from ..segment.stream import changes

        return changes(self._table, checked_texts(sentences, "The sentences must be an iterable"))

    def export(self, path: str | Path, format: Literal["word2vec", "spacy"] = "word2vec") -> None:
        """Write the word vectors for other tools. Variances and unknown words stay behind.

        Args:
            path: A file for word2vec, or a folder for spacy.
            format: word2vec text, or a spacy pipeline with `vocab.vectors`.

        Example:
            >>> Cape.load("en_cape_wiki_1", dim=2).export("vectors.txt")
            >>> Path("vectors.txt").read_text("utf8").splitlines()[0]
            '68000 2'
        """
        from ..store.exports import EXPORTERS

        check_choice("format", format, EXPORTERS)
        EXPORTERS[format](self._table, Path(path))

    def _components(self) -> dict[str, Archives]:
        return {"cape_vectors": {TABLE_FILE: self._table.to_archive()}}


Model = str | Path | Cape  # what a job takes as its `model`


def table_of(model: Model) -> Table:
    """The table behind a name, a folder or a `Cape`, for the other classes to build on."""
    return model._table if isinstance(model, Cape) else load_table(model)


def _code(lang: str | None) -> str | None:
    if lang is not None and not (isinstance(lang, str) and re.fullmatch("[a-z]{2,3}", lang)):
        raise CapeError(f"lang is {lang!r}. Give a code such as 'de', or leave it out.")
    return lang


def _resumed_start(table: Table, start: str | None) -> Table:
    """A run that began from the default model goes on from the one that was the default then."""
    if start not in (None, table.fingerprint) and table is load_table("default"):
        for name in bundled_names():
            if (earlier := load_table(name)).fingerprint == start:
                log.warning("The checkpoint's run began from %s, and goes on from that.", name)
                return earlier
    return table


def _training(settings: _TrainOptions) -> TrainingSettings:
    training = part(TrainingSettings, settings)
    settled(TrainingSettings, training)  # Fails now, and not after the corpus is read.
    return training


def _workers(settings: Running) -> Workers:
    return Workers(settings.get("threads"), settings.get("scheduler"))


def _machine(settings: Running, checkpoint: str | Path | None) -> "Machine":
    from ..cape.training.checkpoint import Checkpoint
    from ..cape.training.machine import Machine

    running = settled(Running, part(Running, settings))
    if checkpoint is not None:
        from ..store.upgrades import load

        kept = Checkpoint(Path(checkpoint), load, running["resume"], running["checkpoint_seconds"])
        return Machine(running["threads"], running["gpu_id"], kept)
    if needless := {"resume", "checkpoint_seconds"} & set(changed(Running, running)):
        raise CapeError(f"{min(needless)} needs checkpoint, the file that holds the run.")
    return Machine(running["threads"], running["gpu_id"])
