"""The keyword baseline for search: bm25s, with Snowball stems and the language's stop words."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import Stemmer

from .data.judged import RANKS, TUNING_SETS, Judged, judged
from .peers import peer_module

_K1, _B = (1.2, 1.5, 2.0, 3.0), (0.6, 0.75, 0.9)
_CHINESE_OR_WORD = re.compile(r"([一-鿿]+)|([^\W一-鿿]+)")


class Bm25Settings(NamedTuple):
    """The defaults are those of bm25s."""

    k1: float = 1.5
    b: float = 0.75
    english_stop_words: str = "en"  # or its longer list, en_plus


def bm25_ndcg(data: Judged, lang: str, settings: Bm25Settings) -> float:
    return _ndcg(data, _tokens(data, lang, settings.english_stop_words), settings)


def tuned_bm25() -> Bm25Settings:
    """The settings with the best mean on the tuning sets."""
    totals: dict[Bm25Settings, float] = {}
    for data, stop_words in product(map(judged, TUNING_SETS), ("en", "en_plus")):
        tokens = _tokens(data, "en", stop_words)
        for settings in (Bm25Settings(k1, b, stop_words) for k1, b in product(_K1, _B)):
            totals[settings] = totals.get(settings, 0) + _ndcg(data, tokens, settings)
    return max(totals, key=totals.__getitem__)


def _ndcg(data: Judged, tokens: Sequence[Any], settings: Bm25Settings) -> float:
    documents, queries = tokens
    index = peer_module("bm25s").BM25(k1=settings.k1, b=settings.b)
    index.index(documents, show_progress=False)
    scores = (index.get_scores(q) if q else np.zeros(len(documents)) for q in queries)
    return data.ndcg(np.argsort(-row, kind="stable")[:RANKS] for row in scores)


def _tokens(data: Judged, lang: str, english_stop_words: str) -> list[list[list[str]]]:
    """Of the documents, and of the queries."""
    parts = data.documents, data.queries
    if lang == "zh":
        return [[_character_pairs(text) for text in texts] for texts in parts]
    options = {
        "stopwords": english_stop_words if lang == "en" else lang,
        "stemmer": Stemmer.Stemmer(lang),
        "return_ids": False,
        "show_progress": False,
    }
    return [peer_module("bm25s").tokenize(texts, **options) for texts in parts]


def _character_pairs(text: str) -> list[str]:
    """As Lucene's CJK analyser has them: other words stay whole, and so does a lone character."""
    tokens = []
    for run, word in _CHINESE_OR_WORD.findall(text.lower()):
        tokens += [word] if word else [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    return tokens
