"""The `cape_classifier` component."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from .._util.settings import changed
from ..api.cape import Model
from ..api.classifier import Classifier, saved_classifier
from ..classify.labels import Names
from ..classify.settings import ClassifierSettings
from ..encoders.second import EncoderLike
from ..errors import CapeError, warn_ignored
from ..store.classifiers import FACTORY, is_fitted, read_classifier
from ..store.components import Archives, Files
from .component import Component
from .neighbours import pipelines_cape


class CapeClassifier(Component):
    """Sets `doc.cats` by a `Classifier`, which is its `classifier`."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None,
        names: Names | None,
        encoder: EncoderLike | None,
        multi_label: bool,
    ) -> None:
        super().__init__(nlp, name, model)
        self._names, self._encoder = names, encoder
        self._multi_label, self._added = multi_label, list[str]()
        self._classifier: Classifier | None = None

    @property
    def classifier(self) -> Classifier:
        if (classifier := self._found()) is None:
            raise CapeError(
                f"{self.name} is not fitted. Call nlp.initialize with examples that have cats, or "
                'add it with config={"names": [...]} or config={"model": FOLDER}.'
            )
        return classifier

    @property
    def labels(self) -> tuple[str, ...]:
        try:
            classifier = self._found()
        except CapeError:  # spaCy asks before it restores this, when its source may have gone.
            classifier = None
        return tuple(map(str, classifier.labels)) if classifier else tuple(self._added)

    def add_label(self, label: str) -> int:
        """Declare a label, which `initialize` then learns from its examples or else its name."""
        if not isinstance(label, str):
            raise CapeError(f"The label is {label!r:.40}. Give a str.")
        if label in self.labels:
            return 0
        if self._found() is not None:
            raise CapeError(
                f"{self.name} is fitted, so it cannot take the label {label!r}. Call "
                "nlp.initialize with examples of every label."
            )
        self._added.append(label)
        return 1

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated([doc])[0]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                yield from self._annotated(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)

    def _annotated(self, docs: list[Doc]) -> list[Doc]:
        found, labels = self.classifier.predict_proba([doc.text for doc in docs]), self.labels
        for doc, row in zip(docs, found.tolist(), strict=True):
            doc.cats.update(zip(labels, row, strict=True))
        return docs

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        adapt: bool = True,
        seed: int = 0,
    ) -> None:
        """Fit on the examples that have a category, with the others as unlabelled texts."""
        self._nlp = nlp or self._nlp
        settings = ClassifierSettings(adapt=adapt, seed=seed)
        docs = (example.reference for example in (get_examples() if get_examples else ()))
        rows = [(doc.text, _label(doc, self._multi_label)) for doc in docs]
        texts, labels = [text for text, _ in rows], [label for _, label in rows]
        given: dict[str, Any] = {
            **settings,
            "encoder": self._encoder,
            "multi_label": self._multi_label,
        }
        labelled, names = any(labels), self._names or self._added
        warn_ignored(["names"] if labelled and self._names else [], "the examples have categories")
        unlabelled = texts if len(texts) > 1 else []  # spaCy makes up one if it is given none.
        if names and not labelled and (unlabelled or self._added):
            self._classifier = Classifier.from_names(names, unlabelled, self._start(), **given)
        elif labelled or (unlabelled and self._found() is None):
            used = {one for own in labels for one in (own if isinstance(own, list) else [own])}
            for label in (label for label in self._added if label not in used):
                texts.append(label.replace("_", " "))
                labels.append([label] if self._multi_label else label)
            self._classifier = Classifier.fit(texts, labels, None, self._start(), **given)
        else:
            warn_ignored(changed(ClassifierSettings, settings), f"{self.name} has nothing to fit")

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        fit, labels = self.classifier._fit, self.labels
        return Scorer.score_cats(
            examples, "cats", labels=labels, multi_label=fit.multi_label, threshold=fit.threshold
        )

    def _found(self) -> Classifier | None:
        if self._classifier is None and self._names is not None:
            self._classifier = Classifier.from_names(
                self._names,
                model=self._start(),
                encoder=self._encoder,
                multi_label=self._multi_label,
            )
        elif self._classifier is None and self._source:
            self._classifier = saved_classifier(self._source, self._encoder)
        return self._classifier

    def _start(self) -> Model:
        return self._source or pipelines_cape(self) or "default"

    def _archives(self) -> Archives:
        classifier = self._found()
        return classifier._components()[FACTORY] if classifier else {}

    def _restore(self, files: Files) -> None:
        self._classifier = (
            Classifier(*read_classifier(files, self._encoder)) if is_fitted(files) else None
        )


def _label(doc: Doc, several: bool) -> Any:
    true = [label for label, value in doc.cats.items() if value >= 0.5]
    if several:
        return true if doc.cats else None
    if len(true) > 1:
        raise CapeError(
            f"The example {doc.text[:40]!r} has the categories {', '.join(true)}. cape_classifier "
            'gives a text one. For several, as in textcat_multilabel, set "multi_label": true.'
        )
    return true[0] if true else None
