"""An index in use: with typos in the queries, with texts that come later, and with no answer."""

import random
import re
import warnings
from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np
from sklearn.metrics import roc_auc_score

from ...api.cape import Cape
from ...api.index import Index
from ...errors import CapeWarning
from ..bm25 import bm25_ndcg, tuned_bm25
from ..context import Context
from ..data.judged import ENGLISH_SETS, RANKS, Judged, judged
from ..results import Sheet, by_set

_STEPS, _QUERIES = 10, 100


def living(context: Context) -> Iterator[Sheet]:
    sets, scores, areas = context.each(ENGLISH_SETS, judged), {}, {}
    settings = context.attempt("BM25, tuned", tuned_bm25) if context.full else None
    for name, data in sets.items():
        slipped = data._replace(queries=list(map(with_typo, data.queries)))
        ids = range(len(data.documents))
        index = Index.build(data.documents, ids, Cape(context.table), threads=1)
        scores[name] = {
            "Index": _ndcg(index, data),
            "Index, with a typo": _ndcg(index, slipped),
            "Index, built on half and given the rest": _ndcg(_grown(data, context), data),
        }
        if settings:
            scores[name]["BM25, tuned"] = bm25_ndcg(data, "en", settings)
            scores[name]["BM25, with a typo"] = bm25_ndcg(slipped, "en", settings)
        others = [
            q for other in sets.values() if other is not data for q in other.queries[:_QUERIES]
        ]
        if others:
            areas[name] = _told_apart(index, data.queries[:_QUERIES], others)
    if scores:
        yield by_set("Search with typos and updates", f"nDCG@{RANKS}.", ENGLISH_SETS, scores)
        note = f"AUROC of the first hit, on up to {_QUERIES} queries of each set."
        yield by_set("A set's own queries against the others'", note, ENGLISH_SETS, areas)


def with_typo(query: str) -> str:
    """A letter of its longest word is lost, added, changed or swapped with the next."""
    draw, word = random.Random(query), max(re.findall("[A-Za-z]+", query), key=len)
    at, letter = draw.randrange(max(len(word) - 1, 1)), draw.choice(ascii_lowercase)
    pair = word[at : at + 2]
    slip = draw.choice([pair[1:], letter + pair, letter + pair[1:], pair[::-1]])
    return query.replace(word, word[:at] + slip + word[at + 2 :], 1)


def _ndcg(index: Index, data: Judged) -> float:
    return data.ndcg([int(hit.id or 0) for hit in index.search(q, RANKS)] for q in data.queries)


def _grown(data: Judged, context: Context) -> Index:
    first, later = np.array_split(np.random.default_rng(0).permutation(len(data.documents)), 2)
    index = Index.build([data.documents[n] for n in first], first, Cape(context.table), threads=1)
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # to build it again
        for rows in np.array_split(later, _STEPS):
            index = index.add([data.documents[n] for n in rows], rows)
    return index


def _told_apart(index: Index, own: list[str], others: list[str]) -> dict[str, float]:
    hits, truth = (
        [index.search(query, 1)[0] for query in own + others],
        [1] * len(own) + [0] * len(others),
    )
    areas = {
        n: 100 * roc_auc_score(truth, [getattr(hit, n) for hit in hits]) for n in ("score", "match")
    }
    passed = np.array([hit.match >= 0.5 for hit in hits])
    return {
        "chance": 50.0,
        **areas,
        "% of its own with a match of 0.5": 100 * passed[: len(own)].mean(),
        "% of the others' with that": 100 * passed[len(own) :].mean(),
    }
