"""Themes against known classes, beside k-means and BERTopic: quality, keywords and CPU time."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.themes import Themes
from ...text.words import split_words
from .. import peers
from ..classifiers import some_test_rows
from ..context import CAPE, Context
from ..data.labelled import TOPICAL_SETS, files, labelled, named_rows
from ..results import Sheet, by_set

T = TypeVar("T")
_SETS = ("agnews", *TOPICAL_SETS, "20ng-body")
_TEXTS, _WARM_UP_TEXTS = 2000, 150
_LSA_AXES = 100
_TOPIC_SIZES = (10, 30, 60)  # BERTopic's min_topic_size; the first is its default


class Found(NamedTuple):
    labels: np.ndarray
    seconds: float
    keywords: Sequence[Sequence[str]] = ()


Rows = dict[str, Found]
Method = Callable[[list[str], int], Rows]  # from the texts and their number of classes


def themes(context: Context) -> Iterator[Sheet]:
    sets = context.each(_SETS, labelled)
    if not sets:
        return
    methods: dict[str, Method] = {"TF-IDF": _tfidf, "WordLlama": _wordllama}
    if context.full:
        methods["MiniLM"] = partial(_minilm, context)
    methods[CAPE] = partial(_ours, Cape(context.table))
    measured: dict[str, dict[str, dict[str, float]]] = {}
    for name, data in sets.items():
        rows = some_test_rows(data.test_labels, _TEXTS)
        texts, labels = [data.test[row] for row in rows], data.test_labels[rows]
        for peer, method in methods.items():
            if name == next(iter(sets)):  # Loads what the timings should leave out.
                context.attempt(peer, partial(method, texts[:_WARM_UP_TEXTS], 2))
            found = context.attempt(peer, partial(method, texts, len(set(labels)))) or {}
            for row, result in found.items():
                for measure, value in _measures(result, texts, labels).items():
                    measured.setdefault(measure, {}).setdefault(name, {})[row] = value
    for title, (note, digits) in _SHEETS.items():
        sheet = by_set(f"Themes: {title}", note, _SETS, measured.get(title, {}))
        yield sheet._replace(digits=digits)


def untidy(context: Context) -> Iterator[Sheet]:
    """Whether themes follow what tweets complain of, or whom they are sent to."""
    rows = [row for row in named_rows(files("airline", "*.csv")[0]) if row["negativereason"]]
    raw, fit = [row["text"] for row in rows], partial(Themes.fit, model=Cape(context.table))
    tidied = [re.sub(r"@\w+|https?://\S+", "", text) for text in raw]
    found = {"Themes, on tweets without handles and links": fit(tidied).assignments}
    count = len(set(found.setdefault("Themes, on raw tweets", fit(raw).assignments)))
    found["the same with clean=False"] = fit(raw, clean=False).assignments
    found |= {row: own.labels for row, own in _tfidf(raw, count).items()}
    scores = {
        name: [
            100 * normalized_mutual_info_score([row[column] for row in rows], labels)
            for column in ("negativereason", "airline")
        ]
        for name, labels in found.items()
    }
    note = f"NMI on {len(rows):,} negative tweets to airlines. k-means gets as many groups."
    yield Sheet("Themes in untidy text", note, ["with the complaint", "with the airline"], scores)


_SHEETS = {
    "NMI": (
        f"Against the classes of up to {_TEXTS:,} test texts a set. k-means is told their number, "
        "and keeps the best of ten starts. BERTopic is not, and its outliers are reassigned.",
        1,
    ),
    "number": ("How many groups each method gave.", 0),
    "CPU seconds": ("On one thread after a warm-up, with adapting and encoding.", 1),
    "keyword NPMI": ("Over pairs of a theme's ten keywords, by the texts that have both.", 3),
    "keyword diversity": ("The share of all themes' keywords that are distinct.", 2),
}


def _measures(found: Found, texts: list[str], labels: np.ndarray) -> dict[str, float]:
    measures = {
        "NMI": 100 * normalized_mutual_info_score(labels, found.labels),
        "number": len(set(found.labels.tolist()) - {-1}),
        "CPU seconds": found.seconds,
    }
    if words := [word.lower() for theme in found.keywords for word in theme]:
        measures["keyword NPMI"] = npmi(found.keywords, texts)
        measures["keyword diversity"] = len(set(words)) / len(words)
    return measures


def npmi(keywords: Sequence[Sequence[str]], texts: Sequence[str]) -> float:
    """The mean over themes: -1 if a theme's keywords never meet, and 1 if they always do."""

    def spaced(text: str) -> str:
        return f" {' '.join(split_words(text))} "

    def of_pair(first: np.ndarray, second: np.ndarray) -> float:
        both = (first & second).mean()
        if both in (0, 1):
            return 2 * both - 1
        return np.log(both / first.mean() / second.mean()) / -np.log(both)

    spelled = list(map(spaced, texts))
    means = []
    for theme in keywords:
        uses = [np.array([term in text for text in spelled]) for term in map(spaced, theme)]
        means.append(np.mean([of_pair(*pair) for pair in combinations(uses, 2)] or [0]))
    return float(np.mean(means))


def _timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    with threadpool_limits(1):
        started = time.process_time()
        return work(*arguments), time.process_time() - started


def _ours(cape: Cape, texts: list[str], count: int) -> Rows:
    """`Themes.fit` with its defaults, but with its first step done once for both rows."""
    adapted, adapting = _timed(partial(cape.adapt, list(dict.fromkeys(texts)), threads=1))
    rows = {}
    for row, number in {"number given": count, "number chosen": None}.items():
        fitted, seconds = _timed(partial(Themes.fit, texts, number, adapted, adapt=False))
        keywords = [theme.keywords for theme in fitted]
        rows[f"{CAPE} themes, {row}"] = Found(fitted.assignments, adapting + seconds, keywords)
    return rows


def _kmeans(name: str, vectors: Any, encoding: float, count: int) -> Rows:
    labels, seconds = _timed(KMeans(count, n_init=10, random_state=0).fit_predict, vectors)
    return {f"{name} + k-means": Found(labels, encoding + seconds)}


def _tfidf(texts: list[str], count: int) -> Rows:
    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2)
    counts, counting = _timed(vectorizer.fit_transform, texts)
    lsa = TruncatedSVD(min(_LSA_AXES, *counts.shape), random_state=0)
    reduced, reducing = _timed(lsa.fit_transform, counts)
    plain = _kmeans("TF-IDF", counts, counting, count)
    return plain | _kmeans("TF-IDF + LSA", unit_rows(reduced), counting + reducing, count)


def _wordllama(texts: list[str], count: int) -> Rows:
    vectors, seconds = _timed(peers.wordllama(), texts)
    return _kmeans("WordLlama", unit_rows(vectors), seconds, count)


def _minilm(context: Context, texts: list[str], count: int) -> Rows:
    vectors, seconds = _timed(peers.minilm(cached=False), texts)
    vectors = unit_rows(vectors)
    topics = context.attempt("BERTopic", partial(_bertopic, texts, vectors, seconds))
    return _kmeans("MiniLM", vectors, seconds, count) | (topics or {})


def _bertopic(texts: list[str], vectors: np.ndarray, encoding: float) -> Rows:
    """Its own UMAP is run once, and every row is charged for it."""
    make = peers.peer_module("bertopic").BERTopic
    umap = make().umap_model.set_params(random_state=0, n_jobs=1)
    reduced, reducing = _timed(umap.fit_transform, vectors)
    done = SimpleNamespace(fit=lambda *_, **__: None, transform=lambda _: reduced)

    def fit(size: int) -> tuple[np.ndarray, list[list[str]]]:
        words = CountVectorizer(stop_words="english")
        model = make(umap_model=done, vectorizer_model=words, min_topic_size=size)
        model.hdbscan_model.set_params(core_dist_n_jobs=1)
        topics, _ = model.fit_transform(texts, vectors)
        if min(topics) == -1 < max(topics):
            topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
            model.update_topics(texts, topics=topics, vectorizer_model=words)
        listed = model.get_topics().values()
        return np.array(topics), [[word for word, _ in topic if word] for topic in listed]

    rows = {}
    for size in (size for size in _TOPIC_SIZES if size < len(texts)):
        (labels, keywords), seconds = _timed(fit, size)
        found = Found(labels, encoding + reducing + seconds, keywords)
        rows[f"BERTopic on MiniLM, min_topic_size {size}"] = found
    return rows
