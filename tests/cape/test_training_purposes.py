"""What adapting does for topics, and what it does for search."""

import random

import numpy as np
import pytest
from support import cli, cosine, made_up_corpus, topic_word, write_jsonl

from spacy_cape import Cape, CapeError

NAMES = ["zorvex", "quillbit", "marnex7", "vuxly", "draxio", "plinqa"]
RARE_NAMES = ["magenta", "hibernate", "oracle", "apache", "excel", "sphinx"]
VERBS = ["install", "upgrade", "configure", "debug", "export", "restart", "migrate", "monitor"]
THINGS = ["the database", "a calendar", "user accounts", "the printer", "invoices", "photo albums"]


def neighbours_share(model, texts, labels, count):
    x = model.encode(texts, normalize=True)
    nearest = np.argsort(-(x @ x.T - 2 * np.eye(len(x))), axis=1)[:, :count]
    return (labels[nearest] == labels[:, None]).mean()


@pytest.mark.parametrize("model", ["default", "en_cape_wiki_1"])
@pytest.mark.parametrize("names", [NAMES, RARE_NAMES])
def test_a_name_that_is_common_in_the_corpus_counts_for_no_less(model, names):
    titles = [f"How to {v} {t} with {name}" for name in names for v in VERBS for t in THINGS]
    labels, before = np.repeat(names, len(VERBS) * len(THINGS)), Cape.load(model)
    after = before.adapt(titles, threads=1)
    shares = [neighbours_share(cape, titles, labels, 20) for cape in (before, after)]
    lengths = [np.linalg.norm(cape.encode(names), axis=1) for cape in (before, after)]
    assert (lengths[1] > lengths[0]).all()
    assert shares[1] >= shares[0] - 0.01


def test_a_new_word_starts_as_encode_had_it(small):
    adapted = small.adapt(["The zqax99 and the zqax99."], min_texts=1)  # One text has no context.
    assert "zqax99" in set(adapted.words) - set(small.words)
    was = small.encode(["zqax99"])
    np.testing.assert_allclose(adapted.encode(["zqax99"]), was, atol=np.abs(was).max() / 200)


def test_titles_draw_known_words_together_and_leave_even_ones(cape):
    pairs = [("violin", "asphalt"), ("glacier", "mortgage"), ("onion", "telescope")]
    adapted = cape.adapt([f"{first} {second} report" for first, second in pairs] * 40)
    for pair in pairs:
        assert cosine(*adapted.encode(pair)) > cosine(*cape.encode(pair)) + 0.2
    np.testing.assert_allclose(adapted.encode(["report"]), cape.encode(["report"]), atol=1e-3)


@pytest.fixture(scope="module")
def library():
    """A model that blurs the words of a topic, documents that differ in those, and queries."""
    draw = random.Random(0)
    subjects = [[topic_word(n % 2, w) for w in draw.sample(range(30), 5)] for n in range(200)]
    documents = [
        " ".join(f"The {' and '.join(draw.sample(words, 3))}." for _ in range(6))
        for words in subjects
    ]
    queries = [" ".join(words[:4]) for words in subjects]
    return (
        Cape.train(made_up_corpus(), dim=32, threads=1).adapt(made_up_corpus(), threads=1),
        documents,
        queries,
    )


def test_adapting_for_search_finds_single_documents(library):
    model, documents, queries = library

    def found(**settings):
        adapted = model.adapt(documents, threads=1, **settings)
        x, y = (adapted.encode(texts, normalize=True) for texts in (queries, documents))
        return ((x @ y.T).argmax(axis=1) == np.arange(len(x))).mean()

    assert found(purpose="search") > found(purpose="topics") + 0.05


def test_for_search_a_word_counts_by_how_few_documents_use_it(cape):
    adapted = cape.adapt([f"Violin {word}" for word in cape.words[5000:6000]], purpose="search")
    words = ["violin", cape.words[5500]]
    common, rare = (
        np.linalg.norm(adapted.encode([w])) / np.linalg.norm(cape.encode([w])) for w in words
    )
    assert common < 0.1 and 0.8 < rare < 1.3


def test_for_search_what_documents_share_counts_less_in_words_and_pieces_alike(small):
    documents = [topic_word(0, number) for number in range(30)]
    adapted = small.adapt(documents, purpose="search")
    for unused in ("zqax1 zqax2", "zqax99"):
        alike, other = (
            cosine(*m.encode([unused, " ".join(documents[3:])])) for m in (small, adapted)
        )
        assert other < alike - 0.02
    probes = [topic_word(1, 0), topic_word(2, 0)]
    assert cosine(*np.stack([m.encode(probes).ravel() for m in (small, adapted)])) > 0.9


def test_the_command_takes_a_purpose_and_a_language(small, small_folder, tmp_path):
    corpus, out = write_jsonl(tmp_path / "texts.jsonl", made_up_corpus(20)), tmp_path / "out"
    cli("train", corpus, out, "--from", small_folder, "--for", "search", "--lang", "de")
    model = Cape.load(out)
    assert model.fingerprint == small.adapt(corpus, purpose="search").fingerprint
    assert model.fingerprint != small.adapt(corpus).fingerprint
    assert model.lang == model.adapt(corpus).lang == "de"
    assert "--from default" in cli("train", corpus, out, "--for", "search", code=1).stderr
    with pytest.raises(CapeError, match="topics, search"):
        small.adapt(corpus, purpose="fun")
