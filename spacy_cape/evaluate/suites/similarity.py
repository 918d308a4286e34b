"""Paragraph retrieval, STS12-16 and concept matching."""

from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from ..._util.vectors import mean_reciprocal_rank, unit_rows
from ...api.cape import Cape
from ...api.classifier import Classifier
from ...api.scdv import Scdv, fit_of
from ...api.senses import Senses
from ..context import Context
from ..data.coded import CONCEPT_SETS, CodeBook, code_book
from ..data.prose import Pairs, articles, concept_pairs, retrieval_pairs, sts
from ..features import SCDV, SENSES
from ..peers import Encode
from ..results import Cell, Sheet, by_set, with_mean

_QUOTED_STS = (66.8, 64.1, 77.3, 78.0, 74.6)
_WIDTHS = (256, 128, 64)
_RESAMPLES = 200


def retrieval(context: Context) -> Iterator[Sheet]:
    pairs = retrieval_pairs(articles("wiki-test"))
    rows = _with_adapted(context, context.encoders())
    for dim in (dim for dim in _WIDTHS if dim < context.table.dim):
        rows[f"CAPE, first {dim} dimensions"] = context.table.truncated(dim).encode
    yield Sheet(
        "Paragraph retrieval",
        f"Two sentences from one paragraph of each of {len(pairs.first):,} unseen Wikipedia "
        "articles. Each first sentence ranks all the second ones, and ties count against it.",
        ["mean reciprocal rank"],
        {row: [paragraph_mrr(encode, pairs)] for row, encode in rows.items()},
        3,
    )


def paragraph_mrr(encode: Encode, pairs: Pairs) -> float:
    return mean_reciprocal_rank(encode(pairs.first), encode(pairs.second))


def similarity(context: Context) -> Iterator[Sheet]:
    years = sts()
    rows = {
        row: with_mean(
            [float(np.mean([_pearson(encode, p) for p in year])) for year in years.values()]
        )
        for row, encode in _with_adapted(context, with_scdv(context)).items()
    }
    yield Sheet(
        "Sentence similarity",
        "Pearson's r × 100 between cosines and gold scores, averaged over each year's sub-sets.",
        [*years, "mean"],
        {**rows, "quoted: the slides": with_mean(_QUOTED_STS)},
    )


def sense_similarity(context: Context) -> Iterator[Sheet]:
    """Both fits learn from the same unlabelled articles, and differ only in the senses."""
    texts = ["\n\n".join(map(" ".join, article)) for article in articles("wiki-dev")]
    subsets = sts()
    fits = {SCDV: Scdv.fit(texts, adapt=False), SENSES: Scdv.fit(texts, Senses.load(), adapt=False)}
    random = np.random.default_rng(0)
    # For each year, each fit's r on the pairs themselves and then on resamples of them.
    years = [np.mean([_resampled(fits, p, random) for p in year], 0) for year in subsets.values()]
    plain, tagged = np.array([*years, np.mean(years, axis=0)]).swapaxes(0, 1)
    rows: dict[str, list[Cell]] = {
        row: [f"{r[0]:{sign}.1f} ± {1.96 * r[1:].std():.1f}" for r in scores]
        for row, scores, sign in (
            (SCDV, plain, ""),
            (SENSES, tagged, ""),
            ("gain", tagged - plain, "+"),
        )
    }
    yield Sheet(
        "Sentence similarity with senses",
        "Pearson's r × 100, with 95% intervals from resampling the pairs. Both are fitted on "
        "development articles of Wikipedia, without adapting.",
        [*subsets, "mean"],
        rows,
    )


def _resampled(fits: dict[str, Scdv], pairs: Pairs, random: np.random.Generator) -> np.ndarray:
    count = len(pairs.scores)
    draws = [np.arange(count), *random.integers(count, size=(_RESAMPLES, count))]
    cosines = (_cosines(lambda t: fit.encode(t).toarray(), pairs) for fit in fits.values())  # noqa: B023
    return 100 * np.array(
        [[np.corrcoef(c[d], pairs.scores[d])[0, 1] for d in draws] for c in cosines]
    )


def concepts(context: Context) -> Iterator[Sheet]:
    books = context.each(CONCEPT_SETS, code_book)
    if scores := {name: _matched(context, book) for name, book in books.items()}:
        note = (
            "AUROC over all judged pairs of a text and a concept, from the concepts' names alone."
        )
        yield by_set("Matching a code book", note, CONCEPT_SETS, scores)
    if pairs := context.attempt("concept", concept_pairs):
        sheet = concept_sheet(pairs, with_scdv(context))
        yield sheet._replace(rows={**sheet.rows, "quoted: the slides": [58.9, 74.6]})


def _matched(context: Context, book: CodeBook) -> dict[str, float]:
    texts, concepts, truth = np.array(book.judgements).T
    words = TfidfVectorizer(sublinear_tf=True).fit(book.texts + book.concepts).transform
    found = {"TF-IDF": (words(book.texts) @ words(book.concepts).T).toarray()}
    for row, encode in context.encoders().items():
        found[row] = unit_rows(encode(book.texts)) @ unit_rows(encode(book.concepts)).T
    if context.full:
        models: dict[str, Cape | Senses] = {SCDV: Cape(context.table), SENSES: Senses.load()}
        for row, model in models.items():
            fit = Scdv.fit(book.texts + book.concepts, model, threads=1)
            found[row] = (fit.encode(book.texts) @ fit.encode(book.concepts).T).toarray()
    ours = Classifier.from_names(book.concepts, book.texts, Cape(context.table), multi_label=True)
    found["Classifier"] = ours.predict_proba(book.texts)
    return {row: 100 * roc_auc_score(truth, each[texts, concepts]) for row, each in found.items()}


def concept_sheet(pairs: Pairs, encoders: dict[str, Encode]) -> Sheet:
    truth = pairs.scores > 0
    guesses = {"always yes": np.ones_like(truth)}
    for row, encode in encoders.items():
        cosines, guesses[row] = _cosines(encode, pairs), np.empty_like(truth)
        for fit, check in StratifiedKFold(5, shuffle=True, random_state=0).split(cosines, truth):
            right = ((cosines[fit] >= cosines[fit, None]) == truth[fit]).mean(axis=1)
            guesses[row][check] = cosines[check] >= cosines[fit][right.argmax()]
    return Sheet(
        "Concept matching",
        "Whether a project teaches a concept, by a threshold on the cosine from five-fold "
        "cross-validation.",
        ["accuracy", "F1"],
        {row: [100 * (g == truth).mean(), 100 * f1_score(truth, g)] for row, g in guesses.items()},
    )


def with_scdv(context: Context) -> dict[str, Encode]:
    return {**context.encoders(), "SCDV, the bundled fit": fit_of(Scdv.load()).dense}


def _with_adapted(context: Context, rows: dict[str, Encode]) -> dict[str, Encode]:
    """What adapting to one corpus's topics costs on other text."""
    adapted = context.attempt("20ng", lambda: context.adapted("20ng"))
    return {**rows, "CAPE, adapted to 20 Newsgroups": adapted.encode} if adapted else rows


def _cosines(encode: Encode, pairs: Pairs) -> np.ndarray:
    return np.einsum("nd,nd->n", unit_rows(encode(pairs.first)), unit_rows(encode(pairs.second)))


def _pearson(encode: Encode, pairs: Pairs) -> float:
    return 100 * float(np.corrcoef(_cosines(encode, pairs), pairs.scores)[0, 1])
