import json
import random

import numpy as np
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from support import (
    ROOT,
    about,
    cli,
    cosine,
    made_up_corpus,
    sample_rows,
    topic_accuracy,
    topic_word,
    write_jsonl,
)
from threadpoolctl import threadpool_limits

from spacy_cape import Cape, CapeError
from spacy_cape._util.workers import Workers
from spacy_cape.cape.distilling.teacher import Teacher
from spacy_cape.cape.training.machine import Machine
from spacy_cape.cape.training.new_model import train
from spacy_cape.corpus.packing import packed
from spacy_cape.readers.records import Reading


def test_the_default_objective_learns_topics_and_variances(small):
    assert topic_accuracy(small) > 0.95
    assert small.variance(small.words)[:, 0].std() > 0.05


@pytest.mark.parametrize("gpu_id", [None, -1])
@pytest.mark.parametrize("objective", ["bocd", "rivals", "paper"])
def test_kernels_and_pytorch_both_learn(objective, gpu_id):
    settings = {"objective": objective, "dim": 16, "passages": 30_000, "threads": 1}
    assert topic_accuracy(Cape.train(made_up_corpus(), gpu_id=gpu_id, **settings)) > 0.85


def test_two_threads_learn_as_well():
    assert topic_accuracy(Cape.train(made_up_corpus(), dim=32, threads=2)) > 0.95


def test_a_seed_and_one_thread_give_one_model(small, corpus_file):
    assert Cape.train(corpus_file, dim=32, threads=1).fingerprint == small.fingerprint
    assert Cape.train(corpus_file, dim=32, threads=1, seed=1).fingerprint != small.fingerprint


def test_one_thread_holds_for_linear_algebra_too(small):
    """MKL's sums go by its number of threads."""
    found = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            trained = Cape.train(made_up_corpus(), dim=32, passages=2000, threads=1)
            adapted = small.adapt(made_up_corpus(), passages=2000, threads=1)
        found.add((trained.fingerprint, adapted.fingerprint))
    assert len(found) == 1


def from_config(corpus, folder, dim=None, **variables):
    overrides = {f"vars.{name}": value for name, value in variables.items()}
    overrides |= {"paths.train": str(corpus), "initialize.components.cape_vectors.model.dim": dim}
    spacy_train(ROOT / "configs/cape.cfg", folder, overrides=overrides)
    return Cape.load(folder / "model-last")


def assert_alike(one, other):
    assert one.words == other.words
    vectors = [model.encode(one.words, normalize=True) for model in (one, other)]
    np.testing.assert_allclose(*(x @ x.T for x in vectors), atol=0.03)


@pytest.mark.parametrize("purpose", ["topics", "search"])
def test_spacy_train_adapts_as_adapt_does(purpose, misinformed, corpus_file, tmp_path):
    misinformed.save(start := tmp_path / "start")
    run = {"purpose": purpose, "batch": 64}
    model = from_config(corpus_file, tmp_path, adapt=str(start), steps=8, **run)
    assert_alike(model, misinformed.adapt(corpus_file, passages=8 * 64, threads=1, **run))
    with pytest.raises(AssertionError):
        assert_alike(model, misinformed)


def test_spacy_train_starts_from_a_teacher_as_train_does(tiny_encoder, corpus_file, tmp_path):
    run = {"teacher": str(tiny_encoder), "dim": 8, "batch": 64}
    model = from_config(corpus_file, tmp_path, steps=4, **run)
    assert_alike(model, Cape.train(corpus_file, passages=4 * 64, threads=1, **run))
    with pytest.raises(CapeError, match="adapt and teacher"):
        from_config(corpus_file, tmp_path, adapt="default", teacher=str(tiny_encoder))


@pytest.mark.parametrize("objective", ["bocd", "rivals", "paper"])
def test_spacy_train_learns_and_its_pipeline_keeps_its_table(objective, corpus_file, tmp_path):
    model = from_config(corpus_file, tmp_path, dim=16, steps=60, batch=128, objective=objective)
    nlp = spacy.load(tmp_path / "model-last")
    assert topic_accuracy(model) > 0.9
    nlp.initialize()
    np.testing.assert_array_equal(nlp("zqax1").vector, model.encode(["zqax1"])[0])


def test_a_language_without_spaces(tmp_path):
    draw = random.Random(0)
    topics = [[chr(0x4E00 + 40 * topic + n) for n in range(12)] for topic in range(6)]
    texts = [
        "".join("".join(draw.choices(topics[n % 6], k=10)) + "。" for _ in range(4))
        for n in range(300)
    ]
    model = Cape.train(texts, dim=16, lang="xx")
    first, same, other = model.encode(
        ["".join(topics[0][:6]), "".join(topics[0][6:]), "".join(topics[1])]
    )
    assert cosine(first, same) > cosine(first, other) + 0.4
    model.save(tmp_path / "out")
    assert spacy.load(tmp_path / "out").lang == "xx"


def test_senses_get_vectors_of_their_own():
    texts = [
        text.replace("very", f"bank${n % 2}") + " US$5." for n, text in enumerate(made_up_corpus())
    ]
    model = Cape.train(texts, dim=16, senses=True, threads=1)
    assert {"bank$0", "bank$1", "bank", "us"} <= set(model.words)
    assert "us$5" not in model.words
    assert cosine(*model.encode(["bank$0", "bank$1"])) < 0.8


def test_a_teacher_gives_the_start(tiny_encoder):
    def one_step(**options):
        model = Cape.train(made_up_corpus(), dim=8, passages=1, threads=1, **options)
        vectors = model.encode(model.words, normalize=True)
        return (vectors @ vectors.T).ravel()

    # Two seeds agree on which words are alike only if something other than chance placed them.
    taught = [one_step(seed=seed, teacher=str(tiny_encoder)) for seed in (0, 1)]
    assert np.corrcoef(taught)[0, 1] > 0.6
    assert np.corrcoef([one_step(seed=seed) for seed in (0, 1)])[0, 1] < 0.3
    with pytest.raises(CapeError, match="the teacher has only"):
        Cape.train(made_up_corpus(), teacher=str(tiny_encoder))


def test_a_teachers_knowledge_outlasts_training_by_its_anchor():
    """The teacher groups words by their number, of which the corpus says nothing."""
    directions = np.random.default_rng(0).normal(size=(31, 32)).astype("f4")

    def by_number(words):
        return directions[[int(word[4:]) if word.startswith("zq") else 30 for word in words]]

    def likeness(teacher, **settings):
        with packed(made_up_corpus(), Reading(), False, Workers(1)) as corpus:
            table = train(
                corpus,
                {"dim": 16, "spans": 0 if teacher else None, **settings},
                Machine(1),
                teacher,
            )
        pairs = ([topic_word(0, number), topic_word(1, number)] for number in range(30))
        return np.mean([cosine(*table.encode(pair)) for pair in pairs])

    teacher = Teacher("numbers", by_number, pieces=list)
    assert likeness(teacher, anchor=0, rate=0) > 0.9 > 0.2 > likeness(None, rate=0)
    assert likeness(teacher, anchor=5) > likeness(teacher, anchor=0) + 0.2


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ("a bare string", {}, "not a str"),
        ([], {}, "0 usable"),
        (["One short title"] * 500, {}, "--group-by"),
        (
            ["The same words. The same words."] * 500,
            {"passages": 200_000, "dim": 4, "min_texts": 1},
            "collapsed",
        ),
        (made_up_corpus(), {"dims": 3}, "no setting 'dims'"),
        (made_up_corpus(), {"dim": 0}, "dim is 0"),
        (made_up_corpus(), {"objective": "other"}, "rivals, paper"),
        (made_up_corpus(), {"lang": "nope"}, "Use xx"),
        (made_up_corpus(), {"gpu_id": 99}, "--gpu-id is 99"),
    ],
)
def test_hopeless_runs_say_what_to_do(corpus, settings, message):
    with pytest.raises(CapeError, match=message):
        Cape.train(corpus, **settings)


def test_a_field_groups_rows_into_contexts(tmp_path):
    rows = [
        {"thread": number, "text": sentence}
        for number, text in enumerate(made_up_corpus())
        for sentence in text.replace("\n\n", " ").split(". ")
    ]
    random.Random(0).shuffle(rows)
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    cli("train", tmp_path / "rows.json", tmp_path / "out", "--dim", 16, code=1)
    done = cli(
        "train", tmp_path / "rows.json", tmp_path / "out", "--dim", 16, "--group-by", "thread"
    )
    assert "held-out MRR" in done.stderr
    assert topic_accuracy(Cape.load(tmp_path / "out")) > 0.9


def test_adapting_learns_new_words_and_keeps_the_rest(cape, corpus_file, tmp_path):
    before = cape.fingerprint
    cli("train", corpus_file, tmp_path / "out", "--from", "default")
    adapted, unused = Cape.load(tmp_path / "out"), ["guitar", "volcano"]
    assert (
        topic_accuracy(adapted) > 0.95 > 0.75 > topic_accuracy(cape)
    )  # It can read their spelling.
    np.testing.assert_allclose(adapted.encode(unused), cape.encode(unused), atol=1e-4)
    assert Cape.load().fingerprint == before != adapted.fingerprint


@pytest.fixture(scope="module")
def misinformed():
    """A model that knows the made-up words already, and nothing of their topics."""
    return Cape.train(made_up_corpus(), dim=32, passages=1, rate=0, threads=1)


def test_adapting_teaches_topics_to_words_that_are_known(misinformed):
    adapted, untrained = (
        misinformed.adapt(made_up_corpus(), threads=1, **settings)
        for settings in ({"passages": 30_000}, {"rate": 0})
    )
    pairs = [(topic_word(topic, 0), topic_word(topic, 1)) for topic in range(8)]
    alike = [np.mean([cosine(*m.encode(pair)) for pair in pairs]) for m in (adapted, untrained)]
    assert alike[0] > alike[1] + 0.1
    assert adapted.words == misinformed.words
    assert topic_accuracy(adapted) > 0.9 > 0.3 > topic_accuracy(misinformed)


def test_an_anchor_holds_an_adapted_model_near_its_start(misinformed):
    start = misinformed.encode(misinformed.words)
    free, held = (
        misinformed.adapt(made_up_corpus(), anchor=anchor, threads=1).encode(misinformed.words)
        for anchor in (0, 3)
    )
    assert np.linalg.norm(held - start) / np.linalg.norm(free - start) == pytest.approx(1 / 4, 0.05)


def test_adapting_learns_variances_only_if_asked(misinformed):
    words = misinformed.words
    kept, learnt = (
        misinformed.adapt(made_up_corpus(), variance_rate=rate).variance(words)
        for rate in (None, 0.2)
    )
    np.testing.assert_array_equal(kept, misinformed.variance(words))
    assert np.abs(np.log(learnt / kept)).mean() > 0.1


def test_short_texts_place_a_new_word_by_its_company(cape):
    titles = [f"Xqzjvk {sentence}" for text in about("football") for sentence in text.split(". ")]
    others = [sentence for text, _ in sample_rows() for sentence in text.split(". ")]
    adapted = cape.adapt((titles + others) * 5)
    new, sport, food = adapted.encode(["xqzjvk", "football match", "bread soup"])
    assert cosine(new, sport) > cosine(new, food) + 0.2


def test_a_packed_corpus_is_reused_until_its_source_changes(tmp_path):
    source = write_jsonl(tmp_path / "texts.jsonl", made_up_corpus(60))
    options = ("--dim", 8, "--passages", 1000)
    cli("train", source, tmp_path / "out", *options)
    assert "Reusing" in cli("train", source, tmp_path / "out", *options).stderr
    write_jsonl(source, [f"{text} Novelty." for text in made_up_corpus(60)])
    assert "has changed" in cli("train", source, tmp_path / "out", *options).stderr
    assert "novelty" in Cape.load(tmp_path / "out").words
