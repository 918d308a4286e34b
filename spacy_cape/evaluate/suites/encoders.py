"""What a sentence encoder adds to each job, beside that encoder alone."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.classifier import Classifier
from ...api.index import Index
from ...api.themes import Themes
from ...errors import CapeWarning
from ...text.vectors import Encoder
from .. import peers
from ..bm25 import bm25_ndcg, tuned_bm25
from ..classifiers import TEST_TEXTS, some_test_rows
from ..context import Context
from ..data.judged import ENGLISH_SETS, RANKS, Judged, judged
from ..data.labelled import TOPICAL_SETS, Labelled, labelled
from ..results import Sheet, by_set
from .search import cosine_ndcg, index_ndcg

_CLASSIFIED_SETS = ("cr", "airline-sentiment", "trec", "agnews")
_THEMED_SETS = ("agnews", *TOPICAL_SETS)
_LABELS, _TRAINING_TEXTS, _DRAWS, _THEMED_TEXTS = 300, 1500, 3, 2000
_COSTS = (1, 3, 10, 30, 100)


def encoders(context: Context) -> Iterator[Sheet]:
    names = {"MiniLM": peers.MINILM, "mpnet": peers.MPNET}
    found = context.available({row: partial(peers.cached_encoder, n) for row, n in names.items()})
    small = {row: encoder for row, encoder in found.items() if row == "MiniLM"}
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of rare classes
        sets = context.each(_CLASSIFIED_SETS, labelled)
        scores = {name: classified(context, d, found, _LABELS, _DRAWS) for name, d in sets.items()}
    note = (
        f"Accuracy from {_LABELS} random labels among {_TRAINING_TEXTS:,} texts, over {_DRAWS} "
        f"draws and up to {TEST_TEXTS:,} test texts. Each logistic head has its best cost for "
        "each set, chosen on the test texts."
    )
    yield by_set("Classifying with an encoder", note, _CLASSIFIED_SETS, scores)
    sets = context.each(_THEMED_SETS, labelled)
    scores = {name: _themed(context, data, small) for name, data in sets.items()}
    note = f"NMI on up to {_THEMED_TEXTS:,} test texts, with the number of classes given."
    yield by_set("Themes with an encoder", note, _THEMED_SETS, scores)
    collections = context.each(ENGLISH_SETS, judged)
    scores = {name: _searched(context, data, small) for name, data in collections.items()}
    yield by_set("Search with an encoder", f"nDCG@{RANKS}.", ENGLISH_SETS, scores)


def _beside(job: str, found: dict[str, Encoder]) -> dict[str, Encoder | None]:
    return {job: None, **{f"{job} with {name}": encoder for name, encoder in found.items()}}


def _directions(encoder: Encoder, texts: list[str]) -> np.ndarray:
    return unit_rows(np.asarray(encoder.encode(texts)))


def classified(
    context: Context, whole: Labelled, found: dict[str, Encoder], count: int, times: int
) -> dict[str, float]:
    data = whole.sampled(_TRAINING_TEXTS, TEST_TEXTS)
    draws = [np.random.default_rng(n).permutation(len(data.train))[:count] for n in range(times)]

    def right(predictions: list) -> float:
        return 100 * float((np.array(predictions) == data.test_labels).mean())

    classes, counts = np.unique(data.train_labels, return_counts=True)
    rows = {"majority class": right([classes[counts.argmax()]])}
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)).fit(data.train).transform
    features = {"TF-IDF": words, **{n: partial(_directions, e) for n, e in found.items()}}
    for name, encode in features.items():
        train, test = encode(data.train), encode(data.test)
        heads = (LogisticRegression(C=cost, max_iter=1000) for cost in _COSTS)
        rows[f"{name}, logistic head"] = max(
            right([head.fit(train[d], data.train_labels[d]).predict(test) for d in draws])
            for head in heads
        )
    model = Cape(context.adapted_to(data.train))
    for row, encoder in _beside("Classifier", found).items():
        given = (data.labels_of(d) for d in draws)
        fit = partial(Classifier.fit, data.train, model=model, encoder=encoder, adapt=False)
        rows[row] = right([fit(labels).predict(data.test) for labels in given])
    return rows


def _themed(context: Context, data: Labelled, found: dict[str, Encoder]) -> dict[str, float]:
    chosen = some_test_rows(data.test_labels, _THEMED_TEXTS)
    texts, labels = [data.test[row] for row in chosen], data.test_labels[chosen]
    count, model = len(set(labels)), Cape(context.adapted_to(dict.fromkeys(texts).keys()))
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(texts)
    features = {"TF-IDF": words, **{name: _directions(e, texts) for name, e in found.items()}}
    means = KMeans(count, n_init=10, random_state=0)
    groups = {f"{name} + k-means": means.fit_predict(rows) for name, rows in features.items()}
    for row, encoder in _beside("Themes", found).items():
        groups[row] = Themes.fit(texts, count, model, encoder=encoder, adapt=False).assignments
    return {row: 100 * normalized_mutual_info_score(labels, own) for row, own in groups.items()}


def _searched(context: Context, data: Judged, found: dict[str, Encoder]) -> dict[str, float]:
    rows = context.available({"BM25, tuned": lambda: bm25_ndcg(data, "en", tuned_bm25())})
    for name, encoder in found.items():
        rows[name] = cosine_ndcg(lambda texts: _directions(encoder, list(texts)), data)  # noqa: B023
    plain = Index.build(data.documents, model=Cape(context.table), threads=1)
    rows["Index"] = index_ndcg(plain, data)
    for name, encoder in found.items():
        index = Index.build(data.documents, model=plain.model, encoder=encoder, adapt=False)
        rows[f"Index with {name}"] = index_ndcg(index, data)
    return rows
