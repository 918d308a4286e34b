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
    write_jsonl,
)

from spacy_cape import Cape, CapeError


def test_the_default_objective_learns_topics_and_variances(small):
    assert topic_accuracy(small) > 0.95
    assert small.variance(small.words)[:, 0].std() > 0.05


@pytest.mark.parametrize("gpu_id", [None, -1])
@pytest.mark.parametrize("objective", ["rivals", "paper"])
def test_kernels_and_pytorch_both_learn(objective, gpu_id):
    settings = {"objective": objective, "dim": 16, "passages": 30_000, "threads": 1}
    assert topic_accuracy(Cape.train(made_up_corpus(), gpu_id=gpu_id, **settings)) > 0.85


def test_two_threads_learn_as_well():
    assert topic_accuracy(Cape.train(made_up_corpus(), dim=32, threads=2)) > 0.95


def test_a_seed_and_one_thread_give_one_model(small, corpus_file):
    assert Cape.train(corpus_file, dim=32, threads=1).fingerprint == small.fingerprint
    assert Cape.train(corpus_file, dim=32, threads=1, seed=1).fingerprint != small.fingerprint


@pytest.mark.parametrize("objective", ["rivals", "paper"])
def test_spacy_train_learns_and_its_pipeline_keeps_its_table(objective, corpus_file, tmp_path):
    overrides = {
        "paths.train": str(corpus_file),
        "vars.steps": 60,
        "vars.batch": 128,
        "vars.objective": objective,
        "initialize.components.cape_vectors.model.dim": 16,
    }
    spacy_train(ROOT / "configs/cape.cfg", tmp_path, overrides=overrides)
    model, nlp = Cape.load(tmp_path / "model-last"), spacy.load(tmp_path / "model-last")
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
    model = Cape.train(made_up_corpus(), dim=8, teacher=str(tiny_encoder))
    assert topic_accuracy(model) > 0.9
    with pytest.raises(CapeError, match="the teacher has only"):
        Cape.train(made_up_corpus(), teacher=str(tiny_encoder))


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ("a bare string", {}, "not a str"),
        ([], {}, "0 usable"),
        (["One short title"] * 500, {}, "--group-by"),
        (["The same words. The same words."] * 500, {"passages": 200_000, "dim": 4}, "collapsed"),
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
    assert topic_accuracy(adapted) > 0.95 > topic_accuracy(cape) + 0.5
    np.testing.assert_allclose(adapted.encode(unused), cape.encode(unused), atol=1e-4)
    assert Cape.load().fingerprint == before != adapted.fingerprint


def test_short_texts_add_words_and_change_no_others(cape):
    titles = [f"Xqzjvk {sentence}" for text in about("football") for sentence in text.split(". ")]
    others = [sentence for text, _ in sample_rows() for sentence in text.split(". ")]
    adapted = cape.adapt((titles + others) * 5)
    new, sport, food = adapted.encode(["xqzjvk", "football match", "bread soup"])
    assert cosine(new, sport) > cosine(new, food) + 0.2
    np.testing.assert_allclose(adapted.encode(["the goal"]), cape.encode(["the goal"]), atol=1e-4)


def test_a_packed_corpus_is_reused_until_its_source_changes(tmp_path):
    source = write_jsonl(tmp_path / "texts.jsonl", made_up_corpus(60))
    cli("pack", source, tmp_path / "packed")
    train = ("--dim", 8, "--passages", 1000)
    cli("train", source, tmp_path / "out", *train)
    assert "Reusing" in cli("train", source, tmp_path / "out", *train).stderr
    write_jsonl(source, [f"{text} Novelty." for text in made_up_corpus(60)])
    for corpus in (source, tmp_path / "packed"):
        assert "has changed" in cli("train", corpus, tmp_path / "out", *train).stderr
        assert "novelty" in Cape.load(tmp_path / "out").words
