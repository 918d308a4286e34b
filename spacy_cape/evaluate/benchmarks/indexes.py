"""What it costs to build, update and filter an index, and one of a million passages."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from sklearn.cluster import KMeans

from ..._util.vectors import unit_rows
from ...api.index import Index, scoring_whole
from ...api.themes import Themes
from ...search.metadata import Where
from ..context import Context
from ..peers import model2vec_engine, peer_module
from ..results import Cell, Sheet
from .jobs import paragraphs_of_articles, queries_from
from .measuring import fastest, median_milliseconds, python

_PASSAGES, _ADDED, _MANY = 100_000, 100, 1_000_000
_CORPORA = "wiki-train"
_TURNS, _EXACT = 2, "exact first ten, %"
_BY_MEANS = "model2vec's engine and k-means"
_PEERS = {"Index.build": "bm25s", "Themes.fit": _BY_MEANS}
_OURS = """
import json, sys
from spacy_cape import Index
Index.build(json.load(open(sys.argv[1])), model=sys.argv[3]).save(sys.argv[2])
"""
_BM25S = """
import bm25s, json, sys, Stemmer
options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("en"), "show_progress": False}
index = bm25s.BM25(backend="auto")  # Numba, where it is installed, which is its fastest.
index.index(bm25s.tokenize(json.load(open(sys.argv[1])), **options), show_progress=False)
index.save(sys.argv[2])
"""


def updating(context: Context) -> Iterator[Sheet]:
    texts = [text for _, text in islice(paragraphs_of_articles(), _PASSAGES + _ADDED)]
    ids, metadata = (
        range(len(texts)),
        [{"n": n, "team": f"team {n % 10}"} for n in range(len(texts))],
    )
    old, new = slice(-_ADDED), slice(-_ADDED, None)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        Index.build(texts[old], ids[old], context.model, metadata=metadata[old]).save(folder)
        built = time.perf_counter()
        Index.load(folder).add(texts[new], ids[new], metadata[new]).save(folder)
        seconds = {"build and save": built - started}
        seconds[f"load, add {_ADDED} and save"] = time.perf_counter() - built
        index, started = Index.load(folder), time.perf_counter()
        index.remove(ids[:: len(ids) // _ADDED][:_ADDED]).save(folder)
        seconds[f"remove {_ADDED} from all over it and save"] = time.perf_counter() - started
        search = Index.load(folder).search
        wheres: dict[str, Where] = {
            "a value, in 10%": {"team": "team 3"},
            "a range, in 90%": {"n": {"gte": len(texts) // 10}},
        }
        searches = {
            f"filtered by {name}": partial(search, where=own) for name, own in wheres.items()
        }
        times = median_milliseconds({"plain": search, **searches}, queries_from(texts))
    note = f"On {len(texts[old]):,} of Wikipedia's paragraphs."
    yield Sheet("Updating an index", note, ["seconds", "ratio"], _with_ratios(seconds), [2, 3])
    yield Sheet("A filtered query", note, ["milliseconds", "ratio"], _with_ratios(times), 2)


def building(context: Context) -> Iterator[Sheet]:
    """In one process, from a list of texts."""
    bm25s, stemmer = peer_module("bm25s"), peer_module("Stemmer").Stemmer("en")
    texts = [text for _, text in islice(paragraphs_of_articles(), _PASSAGES)]
    engine = context.attempt(_BY_MEANS, partial(model2vec_engine, context.table.dim))
    made = dict[str, Any]()

    def by_keywords() -> None:
        words = bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)
        bm25s.BM25().index(words, show_progress=False)

    jobs: dict[str, Callable[[], object]] = {
        "Index.build": lambda: made.update(index=Index.build(texts, model=context.model)),
        "bm25s": by_keywords,
        "Themes.fit": lambda: made.update(themes=Themes.fit(texts, model=context.model)),
    }
    if engine is not None:
        k_means = partial(KMeans, random_state=0)
        jobs[_BY_MEANS] = lambda: k_means(len(made["themes"])).fit(unit_rows(engine.encode(texts)))
    seconds = fastest(jobs, _TURNS)
    rows: dict[str, list[Cell]] = {}
    for row, own in seconds.items():
        peer = seconds.get(_PEERS.get(row, row))
        rows[row] = [own, peer and own / peer, None]
    rows["Index.build"][-1] = _found_exactly(made["index"], queries_from(texts))
    note = f"On {len(texts):,} of Wikipedia's paragraphs, as the best of {_TURNS}."
    yield Sheet("Building", note, ["seconds", "times the peer", _EXACT], rows, (1, 2, 1))


def _found_exactly(index: Index, queries: list[str]) -> float:
    """The share of the first hits of a search that scores every passage."""
    exact = scoring_whole(index, sys.maxsize)
    hits = [[{hit.record for hit in own.search(q)} for own in (index, exact)] for q in queries]
    return 100 * sum(len(ours & best) for ours, best in hits) / sum(len(best) for _, best in hits)


def million(context: Context) -> Iterator[Sheet]:
    bm25s, stemmer = peer_module("bm25s"), peer_module("Stemmer").Stemmer("en")
    texts = [text for _, text in islice(paragraphs_of_articles(_CORPORA), _MANY)]
    count, queries = len(texts), queries_from(texts)
    with tempfile.TemporaryDirectory() as name:
        source, ours, theirs = (Path(name, file) for file in ("texts.json", "ours", "theirs"))
        source.write_text(json.dumps(texts))
        del texts
        costs = (
            python("-c", _OURS, source, ours, context.model),
            python("-c", _BM25S, source, theirs),
        )
        peer = bm25s.BM25.load(theirs)

        def by_keywords(query: str) -> object:
            words = bm25s.tokenize(query, stopwords="en", stemmer=stemmer, show_progress=False)
            return peer.retrieve(words, k=10, show_progress=False)

        index = Index.load(ours)
        times = median_milliseconds({"Index": index.search, "bm25s": by_keywords}, queries)
        exact = {"Index": _found_exactly(index, queries)}
        sizes = [sum(f.stat().st_size for f in own.rglob("*")) / 1e6 for own in (ours, theirs)]
    rows: dict[str, list[Cell]] = {
        row: [*cost, size, times[row], exact.get(row)]
        for row, cost, size in zip(times, costs, sizes, strict=True)
    }
    note = f"On {count:,} of Wikipedia's paragraphs. bm25s keeps neither texts nor vectors."
    yield Sheet(
        "A million passages",
        note,
        ["seconds to build", "peak MB", "MB on disk", "ms a query", _EXACT],
        rows,
        (0, 0, 0, 1, 1),
    )


def _with_ratios(values: dict[str, float]) -> dict[str, list[Cell]]:
    return {name: [value, value / next(iter(values.values()))] for name, value in values.items()}
