"""`Classifier` on labels as people give them: lopsided, several a text, wrong, and with strays."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.classifier import Classifier
from ...errors import CapeWarning
from .. import peers
from ..classifiers import TEST_TEXTS, draw_shots
from ..context import Context
from ..data.coded import CODED_SETS, CodedRows, coded
from ..data.labelled import STRAY, Labelled, labelled
from ..features import TF_IDF
from ..results import Sheet, by_set

OURS = "Classifier"
MIXED_SETS = ("nyt", "amazon-categories", "airline-complaints", "agnews", "banking77")
STRAY_SETS = ("curekart", "clinc150-strays")
_TEXTS, _RANDOM_ROWS, _FEW, _MANY = 1500, 100, 3, 30
_DRAWS, _QUICK_DRAWS = 5, 1
_COMPLAINTS = ("Late Flight", "Lost Luggage", "Cancelled Flight", "Customer Service Issue")
_CHECKED, _PLANTED = 1000, 50
_STRAY_EXAMPLES = 20  # of each class, at most, in a set that has thousands
Encode = Callable[[list[str]], Any]


def labelling(context: Context) -> Iterator[Sheet]:
    draws = range(_DRAWS if context.full else _QUICK_DRAWS)
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of rare classes
        warnings.filterwarnings("ignore", "The number of unique classes")
        sheets = [
            *_mixes(context, draws),
            _several(context, draws),
            *_strays(context),
            *filter(None, [context.attempt("airline", partial(_wrong_labels, context))]),
        ]
    yield from (sheet for sheet in sheets if sheet.rows)


def _peers(context: Context, texts: list[str]) -> dict[str, Encode]:
    found: dict[str, Encode] = {TF_IDF: TfidfVectorizer(sublinear_tf=True).fit(texts).transform}
    if context.full and (minilm := context.attempt("MiniLM", peers.minilm)):
        found["MiniLM"] = lambda texts: unit_rows(minilm(texts))
    return found


def _fitted(data: Labelled, rows: np.ndarray, model: Cape) -> Classifier:
    return Classifier.fit(data.train, data.labels_of(rows), model=model, adapt=False)


def _mixes(context: Context, draws: range) -> Iterator[Sheet]:
    accuracies, errors = {}, {}
    for name, whole in context.each(MIXED_SETS, labelled).items():
        data = whole.sampled(_TEXTS, TEST_TEXTS)
        accuracies[name], errors[name] = _mixed(context, data, draws)
    note = (
        f"Accuracy on up to {TEST_TEXTS:,} test texts, over {len(draws)} draws of labels among "
        f"{_TEXTS:,} texts. Peers have the best of six logistic heads, chosen on the test texts."
    )
    yield by_set("Any mix of labels", note, MIXED_SETS, accuracies)
    note = f"From {_RANDOM_ROWS} random rows. Errors are points of total variation."
    yield by_set("Shares of the classes", note, MIXED_SETS, errors)


def mixes_of(labels: np.ndarray, draw: int) -> dict[str, np.ndarray]:
    """The rows that are labelled in each way."""
    random, (classes, counts) = np.random.default_rng(draw), np.unique(labels, return_counts=True)
    few, many = draw_shots(labels, _FEW, draw), draw_shots(labels, _MANY, draw)
    raised = random.choice(classes[counts >= min(_MANY, counts.max())])
    return {
        f"{_FEW} a class": few,
        f"one class raised to {_MANY}": np.union1d(few, many[labels[many] == raised]),
        f"{_RANDOM_ROWS} random rows": random.permutation(len(labels))[:_RANDOM_ROWS],
    }


def _mixed(context: Context, data: Labelled, draws: range) -> list[dict[str, float]]:
    model, mixes = (
        Cape(context.adapted_to(data.train)),
        [mixes_of(data.train_labels, d) for d in draws],
    )
    classes, counts = np.unique(data.train_labels, return_counts=True)

    def right(predictions: list) -> float:
        return 100 * float((np.array(predictions) == data.test_labels).mean())

    rows = {"majority class": right([classes[counts.argmax()]])}
    features = {n: (e(data.train), e(data.test)) for n, e in _peers(context, data.train).items()}
    for way in mixes[0]:
        for peer, (train, test) in features.items():
            rows[f"{way}: {peer}"] = max(
                right(
                    [
                        head.fit(train[m[way]], data.train_labels[m[way]]).predict(test)
                        for m in mixes
                    ]
                )
                for head in (
                    LogisticRegression(C=cost, class_weight=weight, max_iter=1000)
                    for cost, weight in product((1, 10, 100), (None, "balanced"))
                )
            )
        fits = [_fitted(data, mix[way], model) for mix in mixes]
        rows[f"{way}: {OURS}"] = right([fit.predict(data.test) for fit in fits])
    judged = [
        _share_errors(f, data, data.train_labels[m[way]]) for f, m in zip(fits, mixes, strict=True)
    ]
    return [rows, {row: float(np.mean([one[row] for one in judged])) for row in judged[0]}]


def _share_errors(classifier: Classifier, data: Labelled, given: np.ndarray) -> dict[str, float]:
    classes, shares = np.unique(np.append(data.test_labels, given)), classifier.shares(data.test)

    def counted(labels: Any) -> np.ndarray:
        return (np.array(labels)[:, None] == classes).mean(axis=0)

    truth = counted(data.test_labels)
    estimate, low, high = np.array([shares.get(label, (0, 0, 0)) for label in classes]).T
    found = {
        "error of counting predictions": counted(classifier.predict(data.test)),
        "error of counting labels": counted(given),
        "error of shares": estimate,
    }
    held = ((low <= truth) & (truth <= high))[np.isin(classes, given)]
    errors = {row: 50 * float(np.abs(values - truth).sum()) for row, values in found.items()}
    return errors | {"% of 90% intervals that hold": 100 * float(held.mean())}


def micro_f1(said: np.ndarray, truth: np.ndarray) -> float:
    return float(200 * (said * truth).sum() / (said.sum() + truth.sum()))


def _several(context: Context, draws: range) -> Sheet:
    scores = {
        n: _coded(context, *parts, draws) for n, parts in context.each(CODED_SETS, coded).items()
    }
    note = (
        f"Micro-F1 from {_RANDOM_ROWS} random rows among {_TEXTS:,}, over {len(draws)} draws. Each "
        "peer has the ridge regression and the threshold that do best on the test texts."
    )
    return by_set("Several labels a text", note, CODED_SETS, scores)


def _coded(context: Context, train: CodedRows, test: CodedRows, draws: range) -> dict[str, float]:
    order = np.random.default_rng(0).permutation
    texts, lists = map(list, zip(*(train[n] for n in order(len(train))[:_TEXTS]), strict=True))
    asked, wanted = map(list, zip(*(test[n] for n in order(len(test))[:TEST_TEXTS]), strict=True))
    marks = MultiLabelBinarizer().fit(lists + wanted).transform
    known, truth = marks(lists), marks(wanted)
    drawn = [np.random.default_rng(draw).permutation(len(texts))[:_RANDOM_ROWS] for draw in draws]
    by_use = known.sum(axis=0).argsort()[::-1].argsort()
    rows = {
        "the commonest labels": max(
            micro_f1(np.tile(by_use <= n, (len(truth), 1)), truth) for n in range(5)
        )
    }
    for peer, encode in _peers(context, texts).items():
        own, other = encode(texts), encode(asked)

        def scored(kernel: str, penalty: float, d: np.ndarray) -> np.ndarray:
            head, mean = KernelRidge(alpha=penalty, kernel=kernel, gamma=1), known[d].mean(axis=0)
            return head.fit(own[d], known[d] - mean).predict(other) + mean  # noqa: B023

        heads = (
            [scored(*head, d) for d in drawn] for head in product(("linear", "rbf"), (0.1, 0.3, 1))
        )
        rows[peer] = max(
            float(np.mean([micro_f1(scores > cut, truth) for scores in found]))
            for found in heads
            for cut in np.arange(0.1, 0.55, 0.05)
        )
    fit = partial(Classifier.fit, texts, model=Cape(context.adapted_to(texts)), adapt=False)
    given = ([own if n in d else None for n, own in enumerate(lists)] for d in drawn)
    said = (marks(fit(labels, multi_label=True).predict(asked)) for labels in given)
    return rows | {OURS: float(np.mean([micro_f1(found, truth) for found in said]))}


def _strays(context: Context) -> Iterator[Sheet]:
    areas, accuracies = {}, {}
    for name, data in context.each(STRAY_SETS, labelled).items():
        rows = np.arange(len(data.train))
        if len(rows) > _TEXTS:
            rows = draw_shots(data.train_labels, _STRAY_EXAMPLES, 0)
        texts, inside = [data.train[row] for row in rows], data.test_labels != STRAY
        areas[name] = {"chance": 50.0}
        for peer, encode in _peers(context, texts).items():
            cosines = encode(data.test) @ encode(texts).T
            nearest = (cosines.toarray() if peer == TF_IDF else cosines).max(axis=1)
            areas[name][f"the nearest example by {peer}"] = 100 * roc_auc_score(inside, nearest)
        ours = Classifier.fit(texts, data.train_labels[rows], model=Cape(context.table))
        areas[name]["in_scope"] = 100 * roc_auc_score(inside, ours.in_scope(data.test))
        said = {
            "always other": STRAY,
            OURS: np.array(ours.predict(data.test)),
            f"{OURS} with other": np.array(ours.predict(data.test, other=STRAY)),
        }
        accuracies[name] = {r: 100 * float((data.test_labels == s).mean()) for r, s in said.items()}
    note = f"With no stray among the labels. CLINC150 has {_STRAY_EXAMPLES} labels a class."
    yield by_set("Texts that fit no class: AUROC", note, STRAY_SETS, areas)
    yield by_set("Texts that fit no class: accuracy", note, STRAY_SETS, accuracies)


def _wrong_labels(context: Context) -> Sheet:
    whole, random = labelled("airline-complaints"), np.random.default_rng(0)
    kept = random.permutation(np.flatnonzero(np.isin(whole.train_labels, _COMPLAINTS)))[:_CHECKED]
    texts, truth = [whole.train[row] for row in kept], whole.train_labels[kept]
    planted, noisy = range(min(_PLANTED, len(texts) // 5)), truth.copy()
    for row in planted:
        noisy[row] = random.choice([label for label in _COMPLAINTS if label != truth[row]])
    suspects = Classifier.fit(texts, noisy, model=Cape(context.table)).report.suspects
    found = sum(suspect.record in planted for suspect in suspects)
    note = f"{len(planted)} are planted among {len(texts):,} airline complaints of four kinds."
    return Sheet(
        "Wrong labels", note, ["listed", "planted ones"], {OURS: [len(suspects), found]}, 0
    )
