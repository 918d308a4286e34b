"""What else a query can ask of an index: one sense of a word, and a reranker's order."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import mode

import numpy as np

from ...api.cape import Cape
from ...api.index import Index
from ...errors import CapeError
from ...store.inventories import DEFAULT_SENSES, bundled_inventory
from ..context import Context
from ..data.ambiguous import TUNING_WORDS, AmbiguousWord, ambiguous_words
from ..data.judged import ENGLISH_SETS, RANKS, Judged, judged
from ..peers import MissingPeer
from ..results import Sheet, by_set
from .senses import senses_at

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_RERANKED_QUERIES = 50


def sense_search(context: Context) -> Iterator[Sheet]:
    """Half of a word's sentences say which tag a user would ask by, and the rest are searched."""
    words = ambiguous_words()
    texts = [text for word in words for text in word.sentences[1::2]]
    truth = np.array([f"{word.word} {sense}" for word in words for sense in word.senses[1::2]])
    index = Index.build(texts, model=Cape(context.table), threads=1)

    def precision(query: str, meant: str) -> float:
        return 100 * float((truth[[h.record for h in index.search(query, RANKS)]] == meant).mean())

    scores = {}
    for part, some in {
        "tuning": words[:TUNING_WORDS],
        "test": words[TUNING_WORDS:],
        "all": words,
    }.items():
        asked = [(w.word, tag, f"{w.word} {k}") for w in some for k, tag in _tags(w).items()]
        scores[f"{part} words"] = {
            "the plain word": float(np.mean([precision(word, own) for word, _, own in asked])),
            "word$k": float(np.mean([precision(tag, own) for _, tag, own in asked])),
        }
    rows = {row: [own[row] for own in scores.values()] for row in ("the plain word", "word$k")}
    note = f"Precision at {RANKS} on CoarseWSD-20, as the mean over its senses."
    yield Sheet("Searching for a sense", note, list(scores), rows)


def _tags(word: AmbiguousWord) -> dict[int, str]:
    """For each true sense, the commonest tag of its uses. A word with no senses stays plain."""
    inventory = bundled_inventory(DEFAULT_SENSES)
    said, truth = senses_at(word, inventory.light_tags(word.sentences))[::2], word.senses[::2]
    tags = {k: mode(said[truth == k].tolist() or [0]) for k in np.unique(word.senses).tolist()}
    has_senses = bool(inventory.senses_of(word.word))
    return {k: f"{word.word}${tag}" if has_senses else word.word for k, tag in tags.items()}


def reranking(context: Context) -> Iterator[Sheet]:
    scores, times = {}, {}
    for name, data in context.each(ENGLISH_SETS, judged).items():
        index = Index.build(data.documents, model=Cape(context.table), threads=1)
        rows = {"Index": None, "Index with the reranker": RERANKER}
        found = context.available({r: partial(_timed, index, data, own) for r, own in rows.items()})
        scores[name], times[name] = ({r: own[n] for r, own in found.items()} for n in (0, 1))
    if scores:
        note = f"On up to {_RERANKED_QUERIES} queries a set, with {RERANKER}."
        yield by_set(f"Reranking: nDCG@{RANKS}", note, ENGLISH_SETS, scores)
        yield by_set("Reranking: milliseconds a query", note, ENGLISH_SETS, times)._replace(
            digits=0
        )


def _timed(index: Index, data: Judged, reranker: str | None) -> tuple[float, float]:
    some = data.sampled(_RERANKED_QUERIES)
    try:
        index.search("warm up", reranker=reranker)
    except CapeError as error:
        raise MissingPeer(str(error)) from error
    started = time.perf_counter()
    found = [[h.record for h in index.search(q, RANKS, reranker=reranker)] for q in some.queries]
    return some.ndcg(found), 1000 * (time.perf_counter() - started) / len(found)
