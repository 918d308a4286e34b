"""What the bundled senses make of everyday sentences. Every text here is model-written."""

import csv
import re
from collections import Counter

import numpy as np
import pytest
import spacy
from support import ROOT, cli

from spacy_cape import CapeError, Senses

EVERYDAY = ROOT / "tests/fixtures/everyday_senses.csv"
CRANES = ["It was a crane.", "The crane nests in marshes, like other wading birds."]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_senses")
    return nlp


def tokens(nlp, text, word):
    return [token for token in nlp(text) if token.lower_ == word]


@pytest.fixture(scope="module")
def fitting(nlp):
    """How many everyday sentences get a sense whose name fits, in the test and the tuning part."""
    with EVERYDAY.open(encoding="utf8") as file:
        rows = list(csv.DictReader(file))
    right = Counter()
    for row in rows:
        doc, start = nlp(row["sentence"].replace("*", "")), row["sentence"].index("*")
        (token,) = (token for token in doc if token.idx == start)
        right[row["part"]] += token._.cape_sense_name in row["fitting"].split("|")
    assert Counter(row["part"] for row in rows) == {"tuning": 100, "test": 100}
    return right


def test_everyday_sentences_score_what_the_manual_says(fitting):
    manual = " ".join((ROOT / "docs/papers.md").read_text("utf8").split())
    assert f"{fitting['test']} get a sense whose name fits" in manual
    assert f"tuning, {fitting['tuning']} do" in manual


@pytest.mark.xfail(strict=True, reason="Senses are missing, and a short sentence can mislead.")
def test_85_everyday_sentences_get_a_sense_whose_name_fits(fitting):
    assert fitting["test"] >= 85


def test_one_sentence_can_hold_two_senses_of_a_word(nlp):
    text = "After fishing from the river bank, she paid the cheque into her bank."
    river, money = (token._.cape_sense_name for token in tokens(nlp, text, "bank"))
    assert "slope" in river and "financial" in money


def test_a_plural_shares_its_singulars_senses(nlp):
    senses = Senses.load()
    as_written = [s._replace(tag=s.tag.replace("$", "s$")) for s in senses.senses("crane")]
    assert senses.senses("cranes") == as_written != []
    for text in ("Two {} lifted the steel beams.", "The {} nested in the marsh."):
        one, many = (tokens(nlp, text.format(word), word)[0] for word in ("crane", "cranes"))
        assert one._.cape_sense == many._.cape_sense is not None


def test_a_doubtful_word_is_left_untagged(nlp):
    doubtful, sure = (tokens(nlp, text, "crane")[0]._.cape_sense_probability for text in CRANES)
    assert doubtful < 0.9 < sure <= 1
    expected = [False, True]
    careful = spacy.blank("en")
    careful.add_pipe("cape_senses", config={"min_probability": 0.9})
    for tagged in (
        Senses.load().tag(CRANES, min_probability=0.9),
        Senses.load(min_probability=0.9).tag(CRANES),
        [careful(text)._.cape_sense_text for text in CRANES],
        cli("tag", "-", "--min-probability", 0.9, stdin="\n".join(CRANES)).stdout.splitlines(),
    ):
        assert ["crane$" in text for text in tagged] == expected
    with pytest.raises(CapeError, match="min_probability"):
        Senses.load(min_probability=90)


def test_senses_are_few_and_each_has_a_short_name_of_its_own():
    senses = Senses.load()
    every = {own[0].tag: [sense.name for sense in own] for own in map(senses.senses, senses.words)}
    assert np.mean([len(names) for names in every.values()]) <= 4
    for names in every.values():
        assert len(set(names)) == len(names) and all(0 < len(name) <= 60 for name in names)


def test_words_that_only_vary_in_grammar_are_left_whole():
    assert not re.search(r"(sat|twice)\$", Senses.load().tag(["She sat down twice."])[0])


def test_a_bundle_is_small_and_its_card_describes_it():
    folder = ROOT / "spacy_cape/models" / (name := "en_senses_wiki_2")
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 8_000_000
    assert Senses.load(name).fingerprint in (folder / "README.md").read_text("utf8")


def test_the_component_can_be_made_without_min_probability(nlp):
    kind, blank = type(nlp.get_pipe("cape_senses")), spacy.blank("en")
    doc = kind(blank, "senses", None, "auto", False, -1)(blank(CRANES[0]))
    assert "crane$" in doc._.cape_sense_text
