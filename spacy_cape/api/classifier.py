"""`Classifier`: a label for each text, from many examples, a few, or the labels' names alone."""

from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from .._util.progress import counted
from .._util.settings import changed, settled, spelled_out
from ..cape.model.table import Table
from ..classify.labels import Names, check_classes, described, numbered
from ..classify.model import ClassifierFit
from ..classify.settings import ClassifierSettings
from ..encoders.second import EncoderLike
from ..errors import CapeError, warn, warn_ignored
from ..readers.records import Corpus
from ..readers.texts import listed_texts
from ..store.classifiers import FACTORY, classifier_archives, is_fitted, read_classifier
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..text.words import has_words
from .base import Fitted, second_encoders
from .cape import Cape, Model, table_of


class Classifier(Fitted):
    """Gives each text one label. Get one from `Classifier.fit`, `from_names` or `load`.

    Example:
        >>> Classifier.from_names(["sport", "cooking"]).predict(["Bake the bread."])
        ['cooking']
    """

    def __init__(self, _fit: ClassifierFit, _lang: str) -> None:
        self._fit, self._lang = _fit, _lang

    def __repr__(self) -> str:
        return f"<Classifier of {len(self.labels):,} labels>"

    @classmethod
    @spelled_out
    def fit(
        cls,
        texts: Corpus,
        labels: Iterable[Any],
        unlabelled: Corpus | None = None,
        model: Model = "default",
        *,
        encoder: EncoderLike | None = None,
        **settings: Unpack[ClassifierSettings],
    ) -> "Classifier":
        """Learn from labelled texts, and from unlabelled ones beside them.

        Args:
            texts: Texts, or the Path of a file or a folder.
            labels: One for each text. None, NaN or a blank string marks a text as unlabelled.
            unlabelled: More texts of the same kind. They help most when labels are few.
            model: The CAPE model to start from: a name, a folder or a `Cape`.
            encoder: A second encoder beside CAPE: a sentence-transformers name or folder, or any
                object with `encode(texts)`.
            **settings

        Returns:
            The classifier.

        Example:
            >>> texts = ["Bake the bread.", "Boil the soup.", "Mars has moons.", "Stars shine."]
            >>> Classifier.fit(texts, ["food", "food", "sky", "sky"]).predict(["Fry the onions."])
            ['food']
        """
        from ..classify.fitting import fit_classifier

        chosen, every = settled(ClassifierSettings, settings), listed_texts(texts)
        classes, targets = numbered(labels)
        if len(every) != len(targets):
            raise CapeError(
                f"There are {len(every):,} texts and {len(targets):,} labels. Give one label for "
                "each text, with None where it has none."
            )
        others = [*compress(every, targets < 0), *_listed(unlabelled)]
        usable = (targets >= 0) & np.fromiter(map(has_words, every), bool, len(every))
        if left_out := int(((targets >= 0) & ~usable).sum()):
            warn(f"Labelled texts with no words teach nothing, so {left_out:,} are left out.")
        examples, targets = list(compress(every, usable)), targets[usable]
        check_classes(classes, targets)
        second, table = (
            second_encoders(encoder, examples),
            _adapted(model, examples + others, chosen),
        )
        fit = fit_classifier([table, *second], examples, targets, classes, others, chosen["seed"])
        return cls(fit, table.lang)

    @classmethod
    @spelled_out
    def from_names(
        cls,
        names: Names,
        unlabelled: Corpus | None = None,
        model: Model = "default",
        *,
        encoder: EncoderLike | None = None,
        **settings: Unpack[ClassifierSettings],
    ) -> "Classifier":
        """Classify by what the labels mean, with no examples.

        Args:
            names: The labels, or a dict from each label to its description.
            unlabelled: Texts of the kind to classify. They show what the names mean there.
            model: The CAPE model to start from: a name, a folder or a `Cape`.
            encoder: A second encoder beside CAPE: a sentence-transformers name or folder, or any
                object with `encode(texts)`.
            **settings

        Returns:
            The classifier.

        Example:
            >>> names = {"IT": "computers and software", "HR": "salaries, hiring and holidays"}
            >>> Classifier.from_names(names).predict(["My laptop will not boot."])
            ['IT']
        """
        from ..classify.fitting import fit_classifier

        chosen, meanings = settled(ClassifierSettings, settings), described(names)
        others, texts = _listed(unlabelled), list(meanings.values())
        if not others:
            warn_ignored(changed(ClassifierSettings, chosen), "there are no unlabelled texts")
        table = _adapted(model, others, chosen)
        for name, vector in zip(meanings, table.encode(texts), strict=True):
            if not vector.any():
                raise CapeError(
                    f"The name {name!r} has no word that the model can read. Describe it, as in "
                    f'{{{name!r}: "football and tennis"}}.'
                )
        targets, classes = np.arange(len(texts)), list(meanings)
        encoders = [table, *second_encoders(encoder, texts)]
        fit = fit_classifier(encoders, texts, targets, classes, others, chosen["seed"], True)
        return cls(fit, table.lang)

    @classmethod
    def load(cls, model: str | Path, encoder: EncoderLike | None = None) -> "Classifier":
        """Open a saved classifier.

        Args:
            model: The folder or name of a pipeline that has `cape_classifier`.
            encoder: The object that it was made with, or the new folder of a named encoder.

        Returns:
            The classifier.

        Example:
            >>> Classifier.from_names(["sport", "cooking"]).save("sorter")
            >>> Classifier.load("sorter").labels
            ['sport', 'cooking']
        """
        if (classifier := saved_classifier(model, encoder)) is None:
            raise CapeError(
                f"{model} holds no classifier. Make one with: spacy cape classify INPUT OUT "
                "--save FOLDER"
            )
        return classifier

    @property
    def labels(self) -> list[Any]:
        """The labels, in the order of `predict_proba`'s columns."""
        return list(self._fit.labels)

    @property
    def accuracy(self) -> float | None:
        """The cross-validated accuracy, from 0 to 1. None if fewer than ten labels can say."""
        return self._fit.accuracy

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    def predict(self, texts: Corpus) -> list[Any]:
        """Give each text its likeliest label.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            The labels. A text with no words gets the commonest one, with a warning.

        Example:
            >>> Classifier.from_names(["sport", "cooking"]).predict(["A goal!", "Add salt."])
            ['sport', 'cooking']
        """
        found = decisions(self, listed_texts(texts))
        blank = [number for number, decision in enumerate(found) if decision.blank]
        warn_of_blanks(self, len(blank), f"text {blank[0]}" if blank else "")
        return [decision.label for decision in found]

    def predict_proba(self, texts: Corpus) -> np.ndarray:
        """Say how likely each label is for each text.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            An array of shape (texts, labels), whose rows sum to 1.

        Example:
            >>> Classifier.from_names(["sport", "cooking"]).predict_proba([""]).tolist()
            [[0.5, 0.5]]
        """
        return self._fit.probabilities(listed_texts(texts))[0]

    def _components(self) -> dict[str, Archives]:
        return {FACTORY: classifier_archives(self._fit)}


class Decision(NamedTuple):
    label: Any
    confidence: float
    blank: bool  # The text gave nothing to go by.


def decisions(classifier: Classifier, texts: Sequence[str]) -> list[Decision]:
    found, blank = classifier._fit.probabilities(texts)
    labels = map(classifier.labels.__getitem__, found.argmax(axis=1).tolist())
    return list(map(Decision, labels, found.max(axis=1).tolist(), blank.tolist()))


def warn_of_blanks(classifier: Classifier, count: int, first: str) -> None:
    if count:
        commonest = classifier.labels[classifier._fit.shares.argmax()]
        warn(
            f"{counted(count, 'texts')} with no words to go by got {commonest!r}, the commonest "
            f"label, with its share as the confidence. The first is {first}."
        )


def saved_classifier(model: str | Path, encoder: EncoderLike | None = None) -> Classifier | None:
    """The pipeline's classifier, if it has a fitted one."""
    for component in SavedPipeline.find(model).made_by(FACTORY):
        if is_fitted(files := Files(component.folder)):
            return Classifier(*read_classifier(files, encoder))
    return None


def _listed(texts: Corpus | None) -> list[str]:
    return [] if texts is None else listed_texts(texts)


def _adapted(model: Model, texts: list[str], settings: ClassifierSettings) -> Table:
    table = table_of(model)
    if not settings["adapt"] or not texts:
        return table
    # On one thread, so that the same rows always get the same labels.
    return table_of(Cape(table).adapt(texts, seed=settings["seed"], threads=1))
