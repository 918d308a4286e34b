"""A large index scores only some candidates, and gives the hits of scoring them all."""

import json
import pickle

import numpy as np
import pytest
from support import cli, made_up_corpus

from spacy_cape import Index
from spacy_cape.api.index import scoring_whole
from spacy_cape.search import scoring

TEXTS = [line for text in made_up_corpus(500) for line in text.split("\n\n")][:1500]
TEXTS[700] += " The code is ERR-4021."
TEXTS[900] += " Purple monkeys dance."
QUERIES = [" ".join([*text.split()[2:7], "today"]) for text in TEXTS[::50]]


@pytest.fixture(scope="module")
def exact():
    metadata = [{"n": n} for n in range(len(TEXTS))]
    index = Index.build(TEXTS[:1000], metadata=metadata[:1000], adapt=False)
    return index.add(TEXTS[1000:], metadata=metadata[1000:])


@pytest.fixture(scope="module")
def large(exact):
    return scoring_whole(exact, 300)


def records(hits):
    return [hit.record for hit in hits]


def test_few_are_scored_and_nearly_all_hits_stay(exact, large, monkeypatch):
    expected = [set(records(exact.search(query))) for query in QUERIES]
    scored, scores = [], scoring.Scorer.scores

    def counted(self, ranking):
        scored.append(len(ranking.among.rows))
        return scores(self, ranking)

    monkeypatch.setattr(scoring.Scorer, "scores", counted)
    found = [set(records(large.search(query))) for query in QUERIES]
    assert np.mean(list(map(len, map(set.intersection, found, expected)))) >= 9.7
    assert max(scored) <= 200


def test_hits_that_share_no_word_with_the_query_stay_too(exact, large):
    queries = "astronaut", "cuisine", "athletics", "taxation", "guitarist", "rainstorm"
    assert not any(query in text for query in queries for text in TEXTS)
    kept = [set(records(large.search(q))) & set(records(exact.search(q))) for q in queries]
    assert np.mean(list(map(len, kept))) >= 9.5


def test_identifiers_and_phrases_come_first_however_unlike_the_rest_they_are(large):
    about = " ".join([*TEXTS[3].split()[:30], "today"])
    assert large.search(f"{about} ERR-4021")[0].record == 700
    assert large.search(f'{about} "purple monkeys"')[0].record == 900


def test_a_narrow_filter_and_an_unwanted_word_are_exact(exact, large):
    for query in QUERIES[:5]:
        where = {"n": {"gte": 900, "lt": 1150}}
        assert large.search(query, where=where) == exact.search(query, where=where)
        unwanted = f'{query} -"{query.split()[0]}"'
        assert large.search(unwanted) == exact.search(unwanted)


def test_a_wide_filter_holds_for_candidates_and_identifiers(large):
    hits = large.search(f"{QUERIES[0]} ERR-4021", 30, where={"n": {"gt": 700}})
    assert len(hits) == 30 and min(records(hits)) > 700


def test_similar_records_are_the_same(exact, large):
    assert records(large.similar(5, 3)) == records(exact.similar(5, 3))


def test_a_few_long_records_do_not_crowd_out_the_rest():
    books = [f"Bread {n} is baked in the oven. " * 1000 for n in range(3)]
    index = Index.build([*books, *TEXTS[:300]], adapt=False, max_chars=200)
    assert len(scoring_whole(index, 0).search("bread is baked in the oven")) == 10


def test_an_index_pickles_after_it_has_searched(large):
    hits = large.search(QUERIES[0])
    assert pickle.loads(pickle.dumps(large)).search(QUERIES[0]) == hits


def test_a_file_of_queries_shares_scans_and_gives_each_its_own_hits(large, tmp_path, monkeypatch):
    queries = [*QUERIES[:3], "...", *QUERIES[3:6]]
    expected = [(n, hit.record) for n, query in enumerate(queries) for hit in large.search(query)]
    (tmp_path / "queries.txt").write_text("\n".join(queries))
    scans, candidates = [], scoring.Scorer.candidates

    def counted(self, rankings, *rest):
        scans.append(len(rankings))
        return candidates(self, rankings, *rest)

    monkeypatch.setattr(scoring.Scorer, "candidates", counted)
    monkeypatch.setattr(Index, "load", lambda *_: large)
    lines = cli("search", tmp_path, "--queries", tmp_path / "queries.txt").stdout.splitlines()
    assert [(row["query"], row["record"]) for row in map(json.loads, lines)] == expected
    assert scans == [6]
