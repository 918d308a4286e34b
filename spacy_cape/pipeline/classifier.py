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
    ) -> None:
        super().__init__(nlp, name, model)
        self._names, self._encoder = names, encoder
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
        classifier = self._found()
        return tuple(map(str, classifier.labels)) if classifier else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            found, labels = self.classifier.predict_proba([doc.text for doc in docs]), self.labels
            for doc, row in zip(docs, found.tolist(), strict=True):
                doc.cats.update(zip(labels, row, strict=True))
                yield doc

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
        rows = [(doc.text, _label(doc)) for doc in docs]
        texts, labels = [text for text, _ in rows], [label for _, label in rows]
        if self._names is not None and len(texts) > 1:  # spaCy makes up one if it is given none.
            warn_ignored(["names"] if any(labels) else [], "the examples have categories")
            if not any(labels):
                self._classifier = Classifier.from_names(
                    self._names, texts, self._start(), encoder=self._encoder, **settings
                )
                return
        if any(labels) or (len(texts) > 1 and self._found() is None):
            self._classifier = Classifier.fit(
                texts, labels, None, self._start(), encoder=self._encoder, **settings
            )
        else:
            warn_ignored(changed(ClassifierSettings, settings), f"{self.name} has nothing to fit")

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        return Scorer.score_cats(examples, "cats", labels=self.labels, multi_label=False)

    def _found(self) -> Classifier | None:
        if self._classifier is None and self._names is not None:
            self._classifier = Classifier.from_names(
                self._names, model=self._start(), encoder=self._encoder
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


def _label(doc: Doc) -> str | None:
    true = [label for label, value in doc.cats.items() if value >= 0.5]
    if len(true) > 1:
        raise CapeError(
            f"The example {doc.text[:40]!r} has the categories {', '.join(true)}. cape_classifier "
            "gives a text one; for several, use spaCy's textcat_multilabel."
        )
    return true[0] if true else None
