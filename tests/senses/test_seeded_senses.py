"""Senses that start from a glossary. Every text here is model-written."""

import json
import random
import re

import numpy as np
import pytest
from bundle import abridged
from scipy.special import softmax
from support import SAMPLE, cli, write_jsonl

from spacy_cape import CapeError, CapeWarning, Senses
from spacy_cape._kernels.scoring import best_rules
from spacy_cape._util.vectors import unit_rows
from spacy_cape.api.cape import table_of
from spacy_cape.api.senses import inventory_of
from spacy_cape.senses.contexts import Contexts, Words
from spacy_cape.senses.light import fit_sharpness
from spacy_cape.senses.seeded.evidence import SenseEvidence
from spacy_cape.senses.seeded.glossary import Seed, read_glossary
from spacy_cape.senses.seeded.grouping import NAME, sense_groups
from spacy_cape.senses.seeded.seeking import WordUses
from spacy_cape.senses.seeded.tuning import TUNING

GLOSSARY = SAMPLE / "glossary.csv"
AROUND = {
    "port": ("firewall server connection network blocked", "usb cable laptop hdmi plugged"),
    "charge": ("refund card invoice billed money", "battery phone power drained electric"),
}
EVERY_WORD = 0.999  # At this τ, an encoder of random weights merges only uses in the same place.


def uses(word, sense):
    around, opening = AROUND[word][sense].split(), ("The", "And then the")[sense]
    draw = random.Random(word)
    return [f"{opening} {word} and {' '.join(draw.sample(around, 4))}." for _ in range(12)]


TEXTS = [text for word in AROUND for sense in (0, 1) for text in uses(word, sense)]


@pytest.fixture(scope="module")
def seeded(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeded")
    options = "--seeds", GLOSSARY, "--encoder", tiny_encoder, "--tau", EVERY_WORD
    cli("fit-senses", write_jsonl(folder / "texts.jsonl", TEXTS), folder / "out", *options)
    return Senses.load(folder / "out")


def names_in(senses, text):
    tags = re.findall(r"(\w+)\$(\d)", senses.tag([text])[0])
    return [senses.senses(word)[int(number)].name for word, number in tags]


def test_a_glossarys_words_get_its_senses_and_no_other_word_does(seeded):
    assert seeded.tagger == "light" and set(seeded.words) == {"port", "ports", "charge", "charges"}
    assert names_in(seeded, "Which ports does the router's firewall open?") == ["network port"]
    assert names_in(seeded, "My headphone plug is stuck in the port.") == ["socket"]
    assert names_in(seeded, "Why is there a charge of ten dollars?") == ["payment"]
    examples = {sense.name: sense.examples for sense in seeded.senses("charge")}
    assert examples["battery"] and all("refund" not in text for text in examples["battery"])


def test_senses_are_abridged_for_the_bundle_and_tag_as_before(seeded):
    whole = inventory_of(seeded)
    small = abridged(whole)
    assert len(small.to_archive().to_bytes()) < len(whole.to_archive().to_bytes())
    assert max(map(len, small.examples.values())) == 2 < max(map(len, whole.examples.values()))
    assert len(np.unique(small.centres)) < len(np.unique(whole.centres)) / 3
    assert small.light.tags(TEXTS) == whole.light.tags(TEXTS)
    found = whole.load_encoder().encode(TEXTS)
    assert small.nearest(TEXTS, found) == whole.nearest(TEXTS, found)


def test_a_gloss_stands_in_for_a_sense_that_the_corpus_lacks(tiny_encoder):
    texts = uses("charge", 0)
    senses = Senses.fit(texts, tiny_encoder, seeds=GLOSSARY, tau=EVERY_WORD)
    shares = [(sense.name, sense.share, bool(sense.examples)) for sense in senses.senses("charge")]
    assert shares == [("payment", 1, True), ("battery", 0, False)]
    assert names_in(senses, "The battery holds its charge for a day.") == ["battery"]
    assert names_in(senses, "Plug the cable into the USB port.") == ["socket"]


def test_senses_that_cannot_be_told_apart_are_reported(tiny_encoder, tmp_path):
    glossary = tmp_path / "twice.csv"
    glossary.write_text("word,gloss\ncharge,money that is billed\ncharge,money that was billed\n")
    corpus = write_jsonl(tmp_path / "texts.jsonl", uses("charge", 0))
    options = "--seeds", glossary, "--encoder", tiny_encoder, "--tau", 0.5
    said = cli("fit-senses", corpus, tmp_path / "out", *options).stderr
    assert "could not be told apart" in said and Senses.load(tmp_path / "out").words == []


def test_a_word_that_the_corpus_lacks_is_named(tiny_encoder, tmp_path):
    corpus = write_jsonl(tmp_path / "texts.jsonl", uses("charge", 0) + uses("charge", 1))
    options = "--seeds", GLOSSARY, "--encoder", tiny_encoder, "--tau", EVERY_WORD
    assert "lacks 1 word: port." in cli("fit-senses", corpus, tmp_path / "out", *options).stderr


def test_words_chooses_the_most_ambiguous(tiny_encoder, tmp_path):
    glossary = tmp_path / "more.csv"
    alike = "refund,,money that is paid back,\nrefund,,money that was paid back,\n"
    glossary.write_text(GLOSSARY.read_text().replace("\n", f"\n{alike}", 1))
    senses = Senses.fit(TEXTS, tiny_encoder, seeds=glossary, words=2, min_count=2, tau=EVERY_WORD)
    assert {"port", "charge"} <= set(senses.words)
    with pytest.raises(CapeError, match="Lower --min-count"):
        Senses.fit(TEXTS, tiny_encoder, seeds=glossary, words=2, min_count=999)


def test_a_setting_that_seeds_have_no_use_for_gets_a_warning(tiny_encoder):
    with pytest.warns(CapeWarning, match="clarity has no effect"):
        Senses.fit(TEXTS, tiny_encoder, seeds=GLOSSARY, clarity=0.9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,gloss\nport,a harbour\nport,\n", "line 3: there is no gloss"),
        ("word,meaning\nport,a harbour\nport,a wine\n", "there is no gloss"),
        ("word,gloss\nport,a harbour\nhot dog,a snack\n", "line 3: 'hot dog' cannot have senses"),
        ("word,gloss\n", "bad.csv"),
    ],
)
def test_a_bad_glossary_is_named_before_any_work(text, message, tmp_path):
    (tmp_path / "bad.csv").write_text(text)
    options = "--seeds", tmp_path / "bad.csv", "--encoder", tmp_path / "never loaded"
    said = cli("fit-senses", SAMPLE / "texts.csv", tmp_path / "out", *options, code=1).stderr
    assert message in " ".join(said.split()) and "bad.csv" in said


def test_plurals_are_regular_unless_given_and_belong_to_one_word(tmp_path):
    forms = {"body": [], "match": [], "mouse": ["mice"], "arm": [], "arms": []}
    rows = ({"word": word, "gloss": "a thing", "forms": own} for word, own in forms.items())
    (tmp_path / "g.jsonl").write_text("\n".join(map(json.dumps, rows)))
    english, other = (read_glossary(tmp_path / "g.jsonl", english) for english in (True, False))
    assert [word.forms[1:] for word in english][:4] == [("bodies",), ("matches",), ("mice",), ()]
    assert [word.forms[1:] for word in other] == [(), (), ("mice",), (), ()]


NEAR_0, VAGUE = 16, 17


def grouped(clusters, seeds):
    """A cluster is 20 uses: their axis to the transformer, their topic's axis, and their spelling.

    The topic of seed n is axis n. `NEAR_0` has a cosine of 0.8 with axis 0, and `VAGUE` uses each
    have a topic of their own.
    """
    draw, axes = np.random.default_rng(0), np.eye(18, 40, dtype="f4")
    axes[NEAR_0] = 0.8 * axes[0] + 0.6 * axes[NEAR_0]
    seen, topics, spellings = (np.repeat(column, 20) for column in zip(*clusters, strict=True))
    vectors = unit_rows(axes[seen] + draw.normal(0, 0.05, (len(seen), 40)).astype("f4"))
    about = axes[topics]
    about[topics == VAGUE] = np.eye(40)[20:][: (topics == VAGUE).sum()]
    used = WordUses(spellings.tolist(), np.zeros(len(seen), int), about)
    own = axes[: len(seeds)]
    evidence = SenseEvidence(used, np.ones(len(seen), bool), vectors, own, own, 0 * own)
    return {(*sorted(g.votes),): len(g.uses) for g in sense_groups(seeds, evidence, 0.7, TUNING)}


def test_the_transformer_confirms_seeds_merges_them_and_adds_to_them():
    two = [Seed("first"), Seed("second")]
    assert grouped([(0, 0, "word"), (1, 1, "word")], two) == {(0,): 20, (1,): 20}
    assert list(grouped([(0, 0, "word"), (0, 1, "word")], two).values()) == [40]
    assert grouped([(0, 0, "word"), (1, 0, "word"), (2, 1, "word")], two) == {(0,): 40, (1,): 20}
    assert grouped([(0, 0, "word"), (1, 9, "Word")], two[:1]) == {(0,): 20, (NAME,): 20}
    assert list(grouped([(0, 0, "word"), (1, 9, "word")], two[:1]).values()) == [20, 20]


def test_a_sense_inside_anothers_cluster_leaves_it_if_the_transformer_sees_a_difference():
    seeds = [Seed("germ"), Seed("program", rare=True)]
    assert grouped([(0, 0, "word"), (NEAR_0, 1, "word")], seeds) == {(0,): 20, (1,): 20}
    assert grouped([(0, 0, "word"), (0, 1, "word")], seeds) == {(0,): 40}


def test_a_cluster_with_no_seed_and_no_topic_is_a_sense_only_as_a_name():
    assert grouped([(0, 0, "word"), (1, VAGUE, "word")], [Seed("one")]) == {(0,): 20}
    assert grouped([(0, 0, "word"), (1, VAGUE, "Word")], [Seed("one")]) == {(0,): 20, (NAME,): 20}


def test_an_unused_seed_is_kept_unless_it_is_rare():
    seeds = [Seed("used"), Seed("common"), Seed("rare", rare=True)]
    assert grouped([(0, 0, "word")], seeds) == {(0,): 20, (1,): 0}


def test_words_beyond_a_repeat_count_for_less(cape):
    words = ["river", "bank", "mud", "and", "loan", "banks", "money"]
    weights = {
        "river": 1,
        "mud": 1,
        "and": 2**-0.5,
        "loan": 0.25 * 3**-0.5,
        "money": 0.25 * 5**-0.5,
    }
    expected = np.array(list(weights.values())) @ cape.encode(list(weights))
    contexts = Contexts(table_of(cape), {"banks": "bank"}, 0.25)
    found = contexts.at(Words.of([" ".join(words)]), np.array([1]))[0, : len(expected)]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


def test_a_tags_probability_is_the_softmax_of_its_words_rules():
    draw = np.random.default_rng(0)
    contexts, codes = draw.normal(size=(9, 37)).astype("f4"), draw.integers(-15, 16, (6, 37), "i1")
    scales, biases, capitals = draw.uniform(0, [[0.03], [1], [1]], (3, 6)).astype("f4")
    signs, firsts = draw.integers(-1, 2, 9).astype("f4"), np.arange(9) % 2 * 3
    found = best_rules(contexts, signs, firsts, firsts + 3, codes, scales, biases, capitals)
    every = contexts @ codes.T * scales + biases + np.outer(signs, capitals)
    odds = softmax(np.take_along_axis(every, firsts[:, None] + np.arange(3), axis=1), axis=1)
    np.testing.assert_allclose(found, [odds.argmax(axis=1), odds.max(axis=1)], atol=1e-5)


@pytest.mark.parametrize("sharpness", [1.5, 7])
def test_calibration_finds_the_sharpness_that_drew_the_senses(sharpness):
    draw = np.random.default_rng(0)
    scores = draw.normal(0, 0.4, (5000, 3))
    senses = (sharpness * scores + draw.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_sharpness([(scores, senses)]) == pytest.approx(sharpness, rel=0.1)
