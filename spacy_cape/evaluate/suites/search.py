"""Search on people's queries: `Index`, BM25, and the cosine of dense vectors alone."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.index import Index, scoring_whole
from ...errors import CapeWarning
from ..bm25 import Bm25Settings, bm25_ndcg, tuned_bm25
from ..context import CAPE, Context
from ..data.judged import ENGLISH_SETS, OTHER_LANGUAGES, RANKS, TUNING_SETS, Judged, judged
from ..peers import Encode
from ..results import Sheet, by_set

_ADAPTED, _INDEX = f"{CAPE}, adapted for search", "Index"


def search(context: Context) -> Iterator[Sheet]:
    note = f"nDCG@{RANKS}. Settings were chosen on {', '.join(TUNING_SETS)}."
    baselines = {"BM25": Bm25Settings()}
    if tuned := context.attempt("BM25, tuned", tuned_bm25):
        baselines["BM25, tuned"] = tuned
        note += (
            f" BM25 is bm25s with Snowball stems. Tuned, it has k1 = {tuned.k1}, b = {tuned.b} and "
            f"the English stop words {tuned.english_stop_words}."
        )

    def by_keywords(data: Judged, lang: str) -> dict[str, float]:
        return context.available(
            {row: partial(bm25_ndcg, data, lang, settings) for row, settings in baselines.items()}
        )

    scores = {
        name: by_keywords(data, "en") | _in_english(context, data)
        for name, data in context.each(ENGLISH_SETS, judged).items()
    }
    if scores:
        yield by_set("Search", f"{note} The rows between are cosines alone.", ENGLISH_SETS, scores)
    scores = {
        name: by_keywords(data, name[-2:]) | _in_language(context, data, name[-2:])
        for name, data in context.each(OTHER_LANGUAGES, judged).items()
    }
    if scores:
        note = f"nDCG@{RANKS}. For Chinese, BM25 has pairs of characters."
        yield by_set("Search in other languages", note, OTHER_LANGUAGES, scores)


def _in_english(context: Context, data: Judged) -> dict[str, float]:
    index = Index.build(data.documents, model=Cape(context.table), threads=1)
    encoders = {**context.encoders(), _ADAPTED: index.model.encode}
    cosines = {row: cosine_ndcg(encode, data) for row, encode in encoders.items()}
    forced = index_ndcg(scoring_whole(index, 0), data)
    return {**cosines, f"{_INDEX}, candidates forced": forced, _INDEX: index_ndcg(index, data)}


def _in_language(context: Context, data: Judged, lang: str) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of the language
        index = Index.build(data.documents, model=Cape(context.table), lang=lang, threads=1)
        return {_INDEX: index_ndcg(index, data)}


def index_ndcg(index: Index, data: Judged) -> float:
    return data.ndcg([hit.record for hit in index.search(query, RANKS)] for query in data.queries)


def cosine_ndcg(encode: Encode, data: Judged) -> float:
    cosines = unit_rows(encode(data.queries)) @ unit_rows(encode(data.documents)).T
    return data.ndcg(np.argsort(-cosines, axis=1, kind="stable")[:, :RANKS])
