"""`Classifier` as users run it: with five labels a class, with names alone and with all labels."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.classifier import Classifier
from ...errors import CapeWarning
from .. import peers
from ..classifiers import TEST_TEXTS, accuracy, draw_shots, fit_svm, some_test_rows
from ..context import Context
from ..data.labelled import INTENT_SETS, TOPICAL_SETS, Labelled, labelled
from ..features import TF_IDF, tf_idf
from ..peers import Encode
from ..results import Sheet, by_set

OURS, MAJORITY = "Classifier", "majority class"
FEW_SETS = ("agnews", *TOPICAL_SETS, "20ng-body", *INTENT_SETS)
NAMED_SETS = ("agnews", "bbcsport", "20ng", "20ng-body")
ALL_SETS = (*FEW_SETS, "twitter", "recipe")
_QUICK_SETS = ("agnews", "bbcsport", "banking77")
_DRAWS, _BINS = 3, 10
_STRENGTHS = (0.1, 1.0, 10.0)
_COSTS = (0.4, 1.0, 2.5)
_PROMPTS = ("{}", "This text is about {}.")
# Plain names for the labels that are numbers or codes. Every row gets the same ones.
_NAMES = {
    "1": "world",
    "2": "sports",
    "3": "business",
    "4": "science and technology",
    "alt.atheism": "atheism",
    "comp.graphics": "computer graphics",
    "comp.os.ms-windows.misc": "Microsoft Windows",
    "comp.sys.ibm.pc.hardware": "PC hardware",
    "comp.sys.mac.hardware": "Mac hardware",
    "comp.windows.x": "X Window System",
    "misc.forsale": "for sale",
    "rec.autos": "cars",
    "rec.motorcycles": "motorcycles",
    "rec.sport.baseball": "baseball",
    "rec.sport.hockey": "hockey",
    "sci.crypt": "cryptography",
    "sci.electronics": "electronics",
    "sci.med": "medicine",
    "sci.space": "space",
    "soc.religion.christian": "Christianity",
    "talk.politics.guns": "gun politics",
    "talk.politics.mideast": "Middle East politics",
    "talk.politics.misc": "politics",
    "talk.religion.misc": "religion",
}


class _Scores(NamedTuple):
    accuracies: dict[str, float]
    calibration: float
    estimate: float | None = None  # the cross-validated accuracy that users are shown


def classifying(context: Context) -> Iterator[Sheet]:
    draws = _DRAWS if context.full else 1
    regimes = {
        "five labels a class": (
            FEW_SETS,
            lambda data: _few_labels(context, data, draws),
            f"Accuracy over {draws} draw{'s' * (draws > 1)} and up to {TEST_TEXTS:,} test "
            f"texts. {OURS} also sees the other training texts, unlabelled. Each peer has its best "
            "head for each set, chosen on the test texts: nearest mean, or ridge or an SVM at "
            "three strengths.",
        ),
        "names alone": (
            NAMED_SETS,
            lambda data: _names_alone(context, data),
            f"Accuracy on up to {TEST_TEXTS:,} test texts. {OURS} also sees the training texts, "
            "unlabelled. Each peer takes the nearest name, in its best form for each set, chosen "
            "on the test texts: bare or in a sentence, with the texts' vectors centred or not.",
        ),
        "all labels": (
            ALL_SETS,
            lambda data: _all_labels(context, data),
            "Accuracy on the whole test set. TF-IDF has a linear SVM at its best cost for each "
            "set, chosen on the test texts.",
        ),
    }
    results = {}
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of texts with no words
        for name, data in context.each(ALL_SETS if context.full else _QUICK_SETS, labelled).items():
            for regime, (names, score, _) in regimes.items():  # set by set, to adapt only once
                if name in names:
                    results[regime, name] = score(data)
    for regime, (names, _, note) in regimes.items():
        shown = [name for name in names if context.full or name in _QUICK_SETS]
        if found := {name: results[regime, name] for name in shown if (regime, name) in results}:
            yield from _sheets(f"Classifying with {regime}", note, shown, found)


def _sheets(
    title: str, note: str, names: Sequence[str], found: dict[str, _Scores]
) -> Iterator[Sheet]:
    yield by_set(title, note, names, {name: s.accuracies for name, s in found.items()})
    trust = {name: {"calibration error": s.calibration} for name, s in found.items()}
    for name, scores in found.items():
        if scores.estimate is not None:
            gap = scores.estimate - scores.accuracies[OURS] / 100
            trust[name]["cross-validated minus test accuracy"] = gap
    note = f"Expected calibration error over {_BINS} equal bins of confidence, from 0 to 1."
    yield by_set(f"{title}: confidence", note, names, trust)._replace(digits=3)


def _few_labels(context: Context, data: Labelled, draws: int) -> _Scores:
    test, truth = _some_tests(data)
    shots = [draw_shots(data.train_labels, 5, draw) for draw in range(draws)]
    rows = {MAJORITY: _majority(data, truth)}
    for name, encode in _peers(context, data).items():
        check = encode(test)
        heads = [
            _heads(encode([data.train[row] for row in drawn]), data.train_labels[drawn], check)
            for drawn in shots
        ]
        rows[name] = 100 * float((np.array(heads) == truth).mean(axis=(0, 2)).max())
    ours = []
    for drawn in shots:
        labels = data.labels_of(drawn)
        classifier = Classifier.fit(data.train, labels, None, _adapted(context, data), adapt=False)
        ours.append((*_judged(classifier, test, truth), classifier.accuracy or 0))
    rows[OURS], error, estimate = np.mean(ours, axis=0).tolist()
    return _Scores(rows, error, estimate)


def _names_alone(context: Context, data: Labelled) -> _Scores:
    (test, truth), classes = _some_tests(data), np.unique(data.train_labels)
    names = [_NAMES.get(label, label) for label in classes.tolist()]
    wanted = np.array(names)[np.searchsorted(classes, truth)]
    rows = {MAJORITY: _majority(data, truth)}
    for name, encode in _peers(context, data).items():
        check = encode(test)
        meanings = [encode([prompt.format(name) for name in names]) for prompt in _PROMPTS]
        cosines = [_dense(check @ meaning.T) for meaning in meanings]
        cosines += [found - found.mean(axis=0) for found in cosines]
        rows[name] = max(100 * float((classes[c.argmax(axis=1)] == truth).mean()) for c in cosines)
    classifier = Classifier.from_names(names, data.train, _adapted(context, data), adapt=False)
    rows[OURS], error = _judged(classifier, test, wanted)
    return _Scores(rows, error)


def _all_labels(context: Context, data: Labelled) -> _Scores:
    train, test = tf_idf(data)
    rows = {
        MAJORITY: _majority(data, data.test_labels),
        TF_IDF: max(accuracy(train, data.train_labels, test, data.test_labels, c) for c in _COSTS),
    }
    model = _adapted(context, data)
    classifier = Classifier.fit(data.train, data.train_labels, None, model, adapt=False)
    rows[OURS], error = _judged(classifier, data.test, data.test_labels)
    return _Scores(rows, error, classifier.accuracy)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """How far confidence is from accuracy in each bin, on average over the texts."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _judged(classifier: Classifier, texts: list[str], truth: np.ndarray) -> tuple[float, float]:
    found = classifier.predict_proba(texts)
    right = np.array(classifier.labels)[found.argmax(axis=1)] == truth
    return 100 * float(right.mean()), calibration_error(found.max(axis=1), right)


def _peers(context: Context, data: Labelled) -> dict[str, Callable[[list[str]], Any]]:
    """Each gives rows of unit length. TF-IDF takes its weights from all the training texts."""
    getters: dict[str, Callable[[], Encode]] = {"WordLlama": peers.wordllama}
    if context.full:
        getters["MiniLM"] = peers.minilm

    def at_unit_length(encode: Encode) -> Encode:
        return lambda texts: unit_rows(encode(texts))

    dense = {name: at_unit_length(encode) for name, encode in context.available(getters).items()}
    return {TF_IDF: TfidfVectorizer(sublinear_tf=True).fit(data.train).transform, **dense}


def _heads(train: Any, labels: np.ndarray, test: Any) -> list[np.ndarray]:
    """What each linear head predicts."""
    classes = np.unique(labels)
    means = unit_rows(_dense((classes[:, None] == labels).astype(np.float32) @ train))
    found = [classes[_dense(test @ means.T).argmax(axis=1)]]
    for strength in _STRENGTHS:
        ridge = RidgeClassifier(strength, fit_intercept=False, solver="cholesky")
        found += [
            head.predict(test)
            for head in (ridge.fit(train, labels), fit_svm(train, labels, 1 / strength))
        ]
    return found


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)


def _some_tests(data: Labelled) -> tuple[list[str], np.ndarray]:
    rows = some_test_rows(data.test_labels)
    return [data.test[row] for row in rows], data.test_labels[rows]


def _majority(data: Labelled, truth: np.ndarray) -> float:
    classes, counts = np.unique(data.train_labels, return_counts=True)
    return 100 * float((truth == classes[counts.argmax()]).mean())


def _adapted(context: Context, data: Labelled) -> Cape:
    """What the classifier would make for itself, but made once for all its fits."""
    return Cape(context.adapted(data.name))
