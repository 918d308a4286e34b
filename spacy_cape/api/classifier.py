"""`Classifier`: a label for each text, from many examples, a few, or the labels' names alone."""

from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, Unpack

import numpy as np

from .._util.progress import counted
from .._util.settings import changed, settled, spelled_out
from ..cape.model.table import Table
from ..classify.explaining import explanation
from ..classify.labels import (
    Names,
    check_classes,
    described,
    label_key,
    numbered,
    numbered_lists,
    with_code_book,
)
from ..classify.model import ClassifierFit
from ..classify.results import Explanation, Report, Share
from ..classify.settings import ClassifierSettings
from ..classify.shares import ShareEstimator, Tally
from ..corpus.analysed import Analysed
from ..encoders.second import EncoderLike
from ..errors import CapeError, warn, warn_ignored
from ..readers.records import Corpus
from ..readers.texts import listed_texts
from ..store.classifiers import FACTORY, classifier_archives, is_fitted, read_classifier
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..text.words import has_words
from .base import FittedWithExamples, second_encoders
from .cape import Cape, Model, table_of

T = TypeVar("T")
_FEWEST_FOR_SCDV = 50  # unlabelled texts. With fewer, concepts are matched by CAPE's vectors.


class Classifier(FittedWithExamples):
    """Gives each text a label, or several. Get one from `Classifier.fit`, `from_names` or `load`.

    Example:
        >>> Classifier.from_names(["sport", "cooking"]).predict(["Bake the bread."])
        ['cooking']
    """

    def __init__(self, _fit: ClassifierFit, _lang: str, _corpus: Analysed | None = None) -> None:
        self._fit, self._lang, self._corpus = _fit, _lang, _corpus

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
        descriptions: Names | None = None,
        encoder: EncoderLike | None = None,
        **settings: Unpack[ClassifierSettings],
    ) -> "Classifier":
        """Learn from labelled texts, and from unlabelled ones beside them.

        Args:
            texts: Texts, or the Path of a file or a folder.
            labels: One for each text. None, NaN or a blank string marks a text as unlabelled.
                With `multi_label`, a list for each text, which is empty if it has no label.
            unlabelled: More texts of the same kind. They help most when labels are few.
            model: The CAPE model to start from: a name, a folder or a `Cape`.
            descriptions: A code book: a dict from labels to what they mean, or a list of labels.
                Its words count as evidence, and it may have labels that no text has yet.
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
        from ..classify.multilabel import fit_multilabel, worded_labels

        chosen, every = settled(ClassifierSettings, settings), listed_texts(texts)
        if chosen["multi_label"]:
            classes, given, targets = numbered_lists(labels)
        else:
            classes, targets = numbered(labels)
            given = targets >= 0
        if len(every) != len(targets):
            raise CapeError(
                f"There are {len(every):,} texts and {len(targets):,} labels. Give one label for "
                "each text, with None where it has none."
            )
        others = [*compress(every, ~given), *_listed(unlabelled)]
        usable = given & np.fromiter(map(has_words, every), bool, len(every))
        if left_out := int((given & ~usable).sum()):
            warn(f"Labelled texts with no words teach nothing, so {left_out:,} are left out.")
        examples, targets = list(compress(every, usable)), targets[usable]
        book = None
        if descriptions is not None:
            classes, book = with_code_book(classes, descriptions)
        if not chosen["multi_label"]:
            check_classes(classes, targets, bool(book))
            targets = np.append(targets, np.arange(len(book or ())))
        elif len(examples) < 2:
            raise CapeError("Fewer than two labelled texts have words. Label more of them.")
        else:
            targets = np.pad(targets, ((0, 0), (0, len(classes) - targets.shape[1])))
        second = second_encoders(encoder, examples)
        names = book or list(worded_labels(classes).values()) * chosen["multi_label"]
        corpus = Analysed.of([*examples, *names, *others])
        given_rows = np.r_[: len(examples), len(examples) + len(names) : len(corpus)]
        table = _adapted(model, corpus.take(given_rows), chosen)
        fit = (fit_multilabel if chosen["multi_label"] else fit_classifier)(
            *([table, *second], corpus, targets, classes, chosen["seed"]),
            records=np.flatnonzero(usable).tolist(),
            descriptions=book,
        )
        return cls(fit, table.lang, corpus)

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
        from ..classify.multilabel import fit_concepts

        chosen, meanings = settled(ClassifierSettings, settings), described(names)
        others, texts = _listed(unlabelled), list(meanings.values())
        if not others:
            idle = [name for name in changed(ClassifierSettings, chosen) if name != "multi_label"]
            warn_ignored(idle, "there are no unlabelled texts")
        composed = chosen["multi_label"] and len(others) >= _FEWEST_FOR_SCDV
        corpus = Analysed.of([*texts, *others])
        table = table_of(model) if composed else _adapted(model, corpus[len(texts) :], chosen)
        for name, vector in zip(meanings, table.encode(texts), strict=True):
            if not vector.any():
                raise CapeError(
                    f"The name {name!r} has no word that the model can read. Describe it, as in "
                    f'{{{name!r}: "football and tennis"}}.'
                )
        targets, classes = np.arange(len(texts)), list(meanings)
        encoders = [table, *second_encoders(encoder, texts)]
        if composed:
            from ..scdv.model import DenseScdv
            from .scdv import Scdv, fit_of

            adapt, seed = chosen["adapt"], chosen["seed"]
            scdv = Scdv.fit(others + texts, Cape(table), adapt=adapt, seed=seed, threads=1)
            encoders[0] = DenseScdv(fit_of(scdv))
        if chosen["multi_label"]:
            return cls(fit_concepts(encoders, classes, corpus), table.lang, corpus)
        fit = fit_classifier(encoders, corpus, targets, classes, chosen["seed"], from_names=True)
        return cls(fit, table.lang, corpus)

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
    def multi_label(self) -> bool:
        """Whether a text may have several labels."""
        return self._fit.multi_label

    @property
    def report(self) -> Report:
        """Each class's count, precision and recall, and the labels that look wrong."""
        return _present(self._fit.report, "report")

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    def predict(self, texts: Corpus, other: Any = None) -> list[Any]:
        """Give each text its likeliest label, or with `multi_label` a list of its labels.

        Args:
            texts: Texts, or the Path of a file or a folder.
            other: The label for a text that fits no class. It may be one of the classes.

        Returns:
            The labels. A text with no words to go by gets None, or an empty list.

        Example:
            >>> Classifier.from_names(["sport", "cooking"]).predict(["A goal!", "Add salt."])
            ['sport', 'cooking']
        """
        found = decisions(self, listed_texts(texts), other)
        blank = [number for number, decision in enumerate(found) if decision.label is None]
        warn_of_blanks(len(blank), f"text {blank[0]}" if blank else "")
        return [decision.label for decision in found]

    def predict_proba(self, texts: Corpus) -> np.ndarray:
        """Say how likely each label is for each text.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            An array of shape (texts, labels), whose rows sum to 1 unless `multi_label`.

        Example:
            >>> Classifier.from_names(["sport", "cooking"]).predict_proba([""]).tolist()
            [[0.5, 0.5]]
        """
        return self._fit.probabilities(self._read(texts))[0]

    def in_scope(self, texts: Corpus) -> np.ndarray:
        """Say whether each text fits any class.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            A number from 0 to 1 for each text. Below 0.5, `predict` gives it `other`.

        Example:
            >>> texts = ["Bake bread.", "Boil soup.", "Bake soup.", "Score a goal.", "Miss a goal."]
            >>> classifier = Classifier.fit(texts * 2, 2 * (["food"] * 3 + ["sport"] * 2))
            >>> (classifier.in_scope(["Boil soup.", "Mars has moons."]) > 0.5).tolist()
            [True, False]
        """
        every = self._read(texts)
        return _in_scope(self._fit, every, *self._fit.probabilities(every))

    def shares(self, texts: Corpus) -> dict[Any, Share]:
        """Estimate each class's share of the texts. Counting `predict`'s labels would be biased.

        Args:
            texts: Texts, or the Path of a file or a folder. Those with no words are left out.

        Returns:
            Each label's share, with a 90% interval.

        Example:
            >>> shares = Classifier.from_names(["sport", "cooking"]).shares(["A goal!", "Salt it."])
            >>> round(sum(share.estimate for share in shares.values()), 6)
            1.0
        """
        found, blank = self._fit.probabilities(self._read(texts))
        if blank.all():
            raise CapeError("No text has words, so there are no shares. Give some texts.")
        return shares_of(self, Tally.of(found[~blank]))

    def explain(self, text: str, label: Any = None) -> Explanation:
        """Say why a text gets its label.

        Args:
            text: The text.
            label: The label to explain. By default, the likeliest.

        Returns:
            The `label` and its `probability`; the `words_for` and `words_against` it, each with
            its effect on the log odds; and the `nearest` labelled examples, whose `text` is None
            if they were saved without `keep_texts`.

        Example:
            >>> Classifier.from_names(["sport", "cooking"]).explain("We bake it.").words_for[0][0]
            'bake'
        """
        if not isinstance(text, str):
            raise CapeError(f"The text is a {type(text).__name__}. Give one str at a time.")
        if label is not None and label not in self.labels:
            raise CapeError(f"There is no label {label!r}. They are: {self.labels!r:.200}.")
        return explanation(self._fit, text, None if label is None else self.labels.index(label))

    def _read(self, texts: Corpus) -> Analysed:
        listed = listed_texts(texts)
        return (self._corpus and self._corpus.find(listed)) or Analysed.of(listed)

    def _components(self, keep_texts: bool = False) -> dict[str, Archives]:
        return {FACTORY: classifier_archives(self._fit, keep_texts)}


class Decision(NamedTuple):
    label: Any
    confidence: float
    blank: bool  # The text gave nothing to go by.
    probabilities: np.ndarray
    stray: bool = False  # It fits no class, and has the label `other`.


def decisions(classifier: Classifier, texts: Sequence[str], other: Any = None) -> list[Decision]:
    fit, texts = classifier._fit, classifier._read(texts)
    found, blank = fit.probabilities(texts)
    labels, sure = fit.named(fit.decided(found)), fit.confidences(found).tolist()
    if not fit.multi_label:
        labels = [None if none else label for label, none in zip(labels, blank, strict=True)]
    decided = list(map(Decision, labels, sure, blank.tolist(), found))
    if other is not None:
        spelt = {label_key(label): label for label in fit.labels}.get(label_key(other), other)
        scope = _in_scope(fit, texts, found, blank).tolist()
        for row, (decision, inside) in enumerate(zip(decided, scope, strict=True)):
            if (inside < 0.5 or decision.label == []) and has_words(texts[row]):
                label = [spelt] if fit.multi_label else spelt
                chance = max(1 - inside, decision.confidence * (decision.label in (label, [])))
                decided[row] = Decision(label, chance, False, decision.probabilities, True)
    return decided


def shares_of(classifier: Classifier, tally: Tally) -> dict[Any, Share]:
    fit = classifier._fit
    none = np.zeros((0, len(fit.labels)))
    estimator = fit.estimator or ShareEstimator.fit(fit.shares, none, none, 0)
    return dict(zip(fit.labels, estimator.shares(tally, not fit.multi_label), strict=True))


def has_intervals(classifier: Classifier) -> bool:
    """Whether any held-out label says how far its shares may be off."""
    return bool((report := classifier._fit.report) and report.checked)


def _in_scope(
    fit: ClassifierFit, texts: Analysed, found: np.ndarray, blank: np.ndarray
) -> np.ndarray:
    scope = _present(fit.scope, "measure of which texts are in scope")
    return np.where(blank, 0, scope.probabilities(fit.signs(texts, found)))


def _present(part: T | None, name: str) -> T:
    if part is None:
        raise CapeError(f"This classifier was saved with no {name}. Fit it again.")
    return part


def warn_of_blanks(count: int, first: str) -> None:
    if count:
        warn(
            f"{counted(count, 'texts')} with no words to go by got no label. The first is {first}."
        )


def saved_classifier(model: str | Path, encoder: EncoderLike | None = None) -> Classifier | None:
    """The pipeline's classifier, if it has a fitted one."""
    for component in SavedPipeline.find(model).made_by(FACTORY):
        if is_fitted(files := Files(component.folder)):
            return Classifier(*read_classifier(files, encoder))
    return None


def _listed(texts: Corpus | None) -> list[str]:
    return [] if texts is None else listed_texts(texts)


def _adapted(model: Model, texts: Analysed, settings: ClassifierSettings) -> Table:
    table = table_of(model)
    if not settings["adapt"] or not texts:
        return table
    return table_of(Cape(table).adapt(texts, seed=settings["seed"]))
