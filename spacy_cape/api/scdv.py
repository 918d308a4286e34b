"""`Scdv`: sparse document vectors, composed from word vectors and their clusters."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import scipy.sparse

from .._util.resources import Threads
from .._util.settings import part, settled, spelled_out
from .._util.workers import Workers
from ..cape.adapting.adaptation import adapt
from ..cape.model.sense_rows import with_senses
from ..cape.model.table import Table
from ..cape.training.machine import Machine
from ..corpus.packing import packed
from ..errors import CapeError, check_count
from ..readers.reader import read_documents
from ..readers.records import Corpus, Reading
from ..readers.texts import listed_texts
from ..scdv.model import ScdvFit
from ..scdv.plain_vectors import PlainVectors
from ..scdv.settings import ScdvOptions, ScdvSettings
from ..senses.tagger import Tagger
from ..store.components import Archives, Files
from ..store.folders import SavedComponent, SavedPipeline, bundled_name
from ..store.pipelines import blank_pipeline, load_pipeline
from ..store.scdv_fits import bundled_fit, fit_archives, read_fit
from ..text.words import PLAIN
from .base import Fitted
from .cape import Cape, Model, table_of
from .senses import Senses, inventory_of

if TYPE_CHECKING:
    from spacy.language import Language


class _ScdvFitOptions(ScdvOptions, Reading, Threads):
    pass


class Scdv(Fitted):
    """Sparse composite document vectors. Get a fit from `Scdv.fit` or `Scdv.load`.

    Example:
        >>> Scdv.load().encode(["Bake the bread.", "Jupiter has many moons."]).shape
        (2, 9984)
    """

    def __init__(self, _fit: ScdvFit, _lang: str, _senses: Senses | None = None) -> None:
        self._fit, self._lang, self._senses = _fit, _lang, _senses

    def __repr__(self) -> str:
        return f"<Scdv {self.fingerprint}: {self.dim:,} dimensions>"

    @classmethod
    def load(cls, model: str | Path = "default") -> "Scdv":
        """Open a saved fit.

        Args:
            model: The folder or name of a pipeline that has `scdv_doc`, or a bundled model's name.

        Returns:
            The fit.

        Example:
            >>> Scdv.load("en_cape_wiki_1").dim
            9984
        """
        if name := bundled_name(model):
            return cls(bundled_fit(name), "en")
        for component in SavedPipeline.find(model).made_by("scdv_doc"):
            return saved_scdv(model, component)
        raise CapeError(f"{model} holds no SCDV fit. Make one with: spacy cape fit-scdv CORPUS OUT")

    @classmethod
    @spelled_out
    def fit(
        cls,
        texts: Corpus,
        model: "Model | Senses | Language" = "default",
        *,
        lang: str | None = None,
        **settings: Unpack[_ScdvFitOptions],
    ) -> "Scdv":
        """Cluster a model's word vectors, and weigh the words by their use in these texts.

        Args:
            texts: Texts, or the Path of a file, a folder or a packed corpus.
            model: A pipeline's folder or name, or else a `Cape`, a `Senses` or a spaCy pipeline.
            lang: The language of the pipeline that `save` writes. By default, the model's.
            **settings

        Returns:
            The fit.

        Example:
            >>> Scdv.fit(Path("assets/sample/texts.csv"), clusters=8, dim=20, background=0).dim
            160
        """
        from ..cape.adapting.translation import translated
        from ..scdv.fitting import fit_scdv

        chosen = settled(_ScdvFitOptions, {"vectors": _vectors_in(model) or "cape", **settings})
        source = _source(model, chosen["vectors"])
        shape, reading = part(ScdvSettings, chosen), part(Reading, chosen)
        workers = Workers(chosen["threads"])
        if lang is not None:
            blank_pipeline(lang)  # Fails now, and not when the finished fit is saved.
        lang = lang or source.lang or "xx"
        senses = source if isinstance(source, Senses) else None
        if senses:
            texts, reading = Tagger(inventory_of(senses)).stream(read_documents(texts, reading)), {}
        if isinstance(source, Cape | Senses):
            vectors = table_of(source) if isinstance(source, Cape) else _sense_vectors(source)
        else:
            with packed(texts, reading, False, workers, tokenizer=PLAIN) as words:
                own = PlainVectors.of_vocab(source.vocab, set(words.vocabulary.words))
                return cls(fit_scdv(own, words, shape), lang)
        known = vectors.vocabulary
        with packed(texts, reading, known.senses, workers, known.tokenizer) as words:
            if chosen["adapt"] and isinstance(vectors, Table):
                machine = Machine(chosen["threads"])
                vectors = adapt(vectors, words, {"seed": shape["seed"]}, machine)
            if isinstance(vectors, Table):
                vectors, words = translated(vectors, words)
            fit = fit_scdv(vectors, words, shape, senses.fingerprint if senses else None)
        return cls(fit, lang, senses)

    @property
    def dim(self) -> int:
        """The width of the vectors."""
        return self._fit.width

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal vectors."""
        return self._fit.fingerprint

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    @property
    def senses(self) -> Senses | None:
        """The senses that texts are tagged with first, if the fit is over senses."""
        return self._senses

    def encode(self, texts: Corpus) -> scipy.sparse.csr_matrix:
        """Give each text its sparse vector.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            A float32 sparse matrix of shape (texts, `dim`), with rows of about unit length.

        Example:
            >>> vectors = Scdv.load().encode(["Bake the bread."])
            >>> 0 < vectors.nnz < vectors.shape[1] / 4
            True
        """
        return self._fit.transform(self._tagged(texts))

    def topics(self, texts: Corpus) -> np.ndarray:
        """Say how much of each text lies in each cluster of words.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            An array of shape (texts, clusters), whose rows sum to 1 where any word is known.

        Example:
            >>> Scdv.load().topics(["Bake the bread."]).shape
            (1, 60)
        """
        return self._fit.topics(self._tagged(texts))

    def top_words(self, n: int = 8) -> list[list[str]]:
        """List the most typical of each cluster's commonest words.

        Args:
            n: How many for each cluster.

        Returns:
            A list of words for each cluster.

        Example:
            >>> len(Scdv.load().top_words(3)[0])
            3
        """
        check_count("n", n)
        return self._fit.top_words(n)

    def _tagged(self, texts: Corpus) -> list[str]:
        return self._senses.tag(texts) if self._senses else listed_texts(texts)

    def _components(self) -> dict[str, Archives]:
        own = {"scdv_doc": fit_archives(self._fit)}
        if self._senses is None:
            return own
        return Senses(inventory_of(self._senses).without_texts(), self._lang)._components() | own


def fit_of(scdv: Scdv) -> ScdvFit:
    """What lies behind an `Scdv`. It takes texts that are already tagged."""
    return scdv._fit


def saved_scdv(model: str | Path, component: SavedComponent) -> Scdv:
    fit = read_fit(Files(component.folder))
    senses = Senses.load(model) if fit.senses else None
    if senses and senses.fingerprint != fit.senses:
        raise CapeError(
            f"The SCDV fit in {model} was made over other senses than those beside it. Fit it "
            f"again: python -m spacy cape fit-scdv CORPUS OUT --vectors senses --model {model}"
        )
    return Scdv(fit, SavedPipeline.find(model).lang, senses)


def _sense_vectors(senses: Senses) -> Table | PlainVectors:
    """The transformer's centres or, if only some words have one, CAPE's vectors with senses."""
    inventory = inventory_of(senses)
    light, entries = inventory.light, inventory.vocabulary
    if inventory.has_every_centre or not light or not isinstance(light.vectors, Table):
        return PlainVectors.of(entries, inventory.centres)
    return with_senses(light.vectors, *inventory.sense_topics())


def _vectors_in(model: object) -> str | None:
    """The one kind of vectors that an object has. A saved pipeline may have any."""
    if isinstance(model, Cape | Senses):
        return "cape" if isinstance(model, Cape) else "senses"
    return "vocab" if hasattr(model, "vocab") else None


def _source(model: Any, vectors: str) -> "Cape | Senses | Language":
    if isinstance(model, str | Path):
        loaders: dict[str, Any] = {"cape": Cape.load, "senses": Senses.load, "vocab": load_pipeline}
        return loaders[vectors](model)
    if (own := _vectors_in(model)) != vectors:
        other = f", or set vectors={own!r}" if own else ""
        raise CapeError(
            f"vectors is {vectors!r}, and the model is a {type(model).__name__}, which has none of "
            f"that kind. Give the name or folder of a pipeline that has them{other}."
        )
    return model
