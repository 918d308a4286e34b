"""Senses, negated filters, rerankers and snippets. The texts are model-written."""

import json
import random
import tracemalloc

import pytest
import spacy
from support import cli

from spacy_cape import CapeError, Index, Senses

TEXTS = [
    "The union called a strike over wages, and the workers walked out of the factory.",
    "Miners voted for a strike after the employers cut their pay.",
    "An air strike by bombers destroyed the enemy base.",
    "Missile strikes hit the military targets at dawn.",
    "The orchestra played a symphony.",
]
TAGS = [["a"], ["a", "b"], ["b"], [], ["c"]]
METADATA = [
    {"team": team, "year": 2020 + n, "tags": TAGS[n]} if team else {"year": 2020 + n}
    for n, team in enumerate(["ops", "hr", "dev", None, "Ops"])
]


@pytest.fixture(scope="module")
def index():
    return Index.build(TEXTS, metadata=METADATA)


def records(hits):
    return [hit.record for hit in hits]


def tag_in(text):
    return next(word for word in Senses.load().tag([text])[0].split() if word.startswith("strike$"))


def test_a_query_asks_for_one_sense(index):
    for meant in ({0, 1}, {2, 3}):
        hits = index.search(tag_in(TEXTS[min(meant)]))
        assert set(records(hits[:2])) == meant and hits[2].record == 4  # Other senses come last.
        assert hits[0].text in TEXTS and "**strike" in hits[0].snippet
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    with pytest.raises(CapeError, match=r"no sense strike\$9\. strike\$0 is"):
        index.search("strike$9")
    assert index.search("symphony$5")[0].record == 4


@pytest.mark.parametrize(
    ("text", "word", "is_tagged"),
    [
        ("Prices fell at Target stores across the country.", "Target", False),
        ("Target stores will close early on Sunday.", "Target", False),
        ("Oil giant Shell reported record profits.", "Shell", False),
        ("She bought a coat at Gap yesterday.", "Gap", False),
        ("Target practice with rifles starts at noon.", "Target", True),
        ("The Bank of England raised interest rates.", "Bank", True),
        ("The probe passed Mercury on its way to the Sun.", "Mercury", True),
        ("prices fell at target stores.", "target", True),
    ],
)
def test_a_capitalised_use_that_fits_no_sense_is_a_name(text, word, is_tagged, tmp_path):
    Senses.load().save(tmp_path / "saved")
    for senses in (Senses.load(), Senses.load(tmp_path / "saved")):
        assert (f"{word}$" in senses.tag([text])[0]) == is_tagged


def test_the_senses_memory_of_words_is_bounded():
    (nlp := spacy.blank("en")).add_pipe("cape_senses")
    tag = nlp.get_pipe("cape_senses").fitted.tag
    draw, sizes = random.Random(0), []
    tag(["bank"])
    tracemalloc.start()
    for _ in range(3):
        words = ["".join(draw.choices("bcdfghjklm", k=9)) for _ in range(32_000)]
        tag([f"bank {' '.join(words[at : at + 20])}" for at in range(0, len(words), 20)])
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] < sizes[1] + 2e6 and sizes[2] < 20e6


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ({"team": {"not": "ops"}}, [1, 2, 3]),
        ({"team": {"not": ["ops", "hr"]}}, [2, 3]),
        ({"tags": {"not": "a"}}, [2, 3, 4]),
        ({"year": {"gte": 2021, "not": {"gt": 2022}}}, [1, 2]),
        ({"team": {"not": {"not": "hr"}}}, [1]),
        ({"team": ["hr", {"not": {"prefix": ""}}, {"not": ["ops", "hr", None]}]}, [1, 2]),
        ([{"team": "hr"}, {"year": {"gte": 2023}}], [1, 3, 4]),
        ([], []),
    ],
)
def test_not_and_alternatives(index, where, wanted):
    assert sorted(records(index.search("strike", where=where))) == wanted


class Shortest:
    def predict(self, pairs):
        self.queries = {query for query, _ in pairs}
        return [-len(text) for _, text in pairs]


def test_a_reranker_orders_the_first_hits(index):
    hits = index.search("wages strike", 2, reranker=(reranker := Shortest()))
    assert records(hits) == [4, 3] and hits[0].score == -len(TEXTS[4])
    assert reranker.queries == {"wages strike"} and "**strikes**" in hits[1].snippet
    assert records(index.search('"the workers" -orchestra', reranker=reranker)) == [0, 3, 2, 1, 4]


def test_a_bad_reranker_is_explained(index, tmp_path):
    short = type("Short", (), {"predict": lambda *_: [1.0]})()
    for given, message in (
        (3, "predict"),
        (short, "one finite"),
        (tmp_path, "could not be loaded"),
    ):
        with pytest.raises(CapeError, match=message):
            index.search("strike", reranker=given)


def test_the_command_negates_and_reranks(index, tiny_encoder, tmp_path):
    index.save(tmp_path / "index")
    options = "--where", "team!=ops", "--where", "team!=h*", "--where", "year>=2021"
    plain, reranked = (
        [
            json.loads(n)
            for n in cli(
                "search", tmp_path / "index", "strike", *options, *more
            ).stdout.splitlines()
        ]
        for more in ((), ("--reranker", tiny_encoder))
    )
    assert {hit["record"] for hit in plain} == {hit["record"] for hit in reranked} == {2, 3}
    assert {hit["score"] for hit in plain}.isdisjoint(hit["score"] for hit in reranked)


def test_a_snippet_of_markdown_is_plain_text():
    page = (
        '## Set _up_ `spacy` {id="setup"}\n\n**Natural Language Processing** '
        "with [a *guide*](http://a.b/c), "
        "`__init__` and snake_case_name, where 2 * 3 * 4."
    )
    (hit,) = Index.build([page + "\n\n" + "More words here. " * 200], max_chars=400).search(
        "processing", 1
    )
    assert hit.snippet.startswith(
        "Set up spacy Natural Language **Processing** with a guide, __init__ and snake_case_name, "
        "where 2 * 3 * 4."
    )
    assert hit.headings == ("Set up spacy",)
