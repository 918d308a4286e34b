"""Distilling on spans, a teacher's pieces, and models for other languages."""

import warnings
import zlib

import numpy as np
import pytest
import spacy
import torch
from support import cli, cosine, made_up_corpus, python, sample_rows, write_jsonl

from spacy_cape import Cape, CapeError, CapeWarning
from spacy_cape._util.workers import Workers
from spacy_cape.cape.distilling import pieces as teacher_pieces
from spacy_cape.cape.distilling.regression import cosine_gradient
from spacy_cape.cape.distilling.teacher import Taught, Teacher
from spacy_cape.cape.training.finishing import _with_teacher
from spacy_cape.cape.training.machine import Machine
from spacy_cape.cape.training.new_model import train
from spacy_cape.corpus.packing import packed
from spacy_cape.corpus.spans import draw_spans, span_texts
from spacy_cape.senses.encoder import TokenEncoder
from spacy_cape.text.vocabulary import count_words

FOREIGN = {
    "de": "Die Gewerkschaft fordert für die Beschäftigten der Häfen höhere Löhne und mehr Urlaub.",
    "es": "Los vecinos del barrio pidieron que se arreglen las aceras antes del otoño.",
    "ru": "Жители района попросили отремонтировать тротуары до того, как наступит осень.",
    "zh": "附近的居民要求在秋天到来之前把人行道修好，并且增加路灯。",
}
JARGON = [
    "kubectl rollout undo fails on the istio sidecar when etcd is not up",
    "Tofu, mirin, dashi, nori, soy, rice, egg, oil, miso, yuzu, shiso, daikon",
    "Imatinib and dasatinib bind BCR-ABL kinase in CML myeloblasts with IC50 shifts",
]


def spans_of(texts, count):
    with packed(texts, {}, False, Workers(1)) as corpus:
        return span_texts(draw_spans(corpus, count, seed=0), corpus.vocabulary.words)


def test_the_gradient_matches_pytorch():
    x, targets = torch.randn(2, 5, 7, generator=torch.Generator().manual_seed(0))
    targets = torch.nn.functional.normalize(targets)
    (1 - torch.cosine_similarity(x.requires_grad_(), targets)).sum().backward()
    found = cosine_gradient(x.detach().numpy(), targets.numpy())
    np.testing.assert_allclose(found, x.grad, atol=1e-6)


def test_spans_teach_what_single_words_cannot():
    """Among other words, this teacher hears only a word's number. Alone, only its topic."""

    def code(text):
        return np.random.default_rng(zlib.crc32(text.encode())).standard_normal(16)

    def encode(texts):
        spans = [[word for word in text.split() if word.startswith("zq")] for text in texts]
        heard = [
            [word[4:] if " " in text else word[:3] for word in words] or ["nothing"]
            for text, words in zip(texts, spans, strict=True)
        ]
        return np.array([sum(map(code, keys)) for keys in heard], dtype=np.float32)

    def likeness(spans):
        settings = {"dim": 16, "passages": 1, "rate": 0.0, "spans": spans}
        with packed(made_up_corpus(), {}, False, Workers(1)) as corpus:
            table = train(corpus, settings, Machine(1), Teacher("ours", encode, list))
        return np.mean([cosine(*table.encode([f"zqax{n}", f"zqbx{n}"])) for n in range(30)])

    assert likeness(None) > 0.6 > 0.3 > likeness(0)


def test_spans_lie_within_sentences_and_outlast_a_larger_corpus():
    texts = made_up_corpus(100)
    spans, plain = spans_of(texts, 300), " ".join(texts).lower()
    assert len(spans) == 300 and all(span in plain for span in spans)
    assert len(set(spans) & set(spans_of([*made_up_corpus(5, seed=1), *texts], 300))) > 250


def test_spans_of_a_script_without_spaces_read_as_they_were_written():
    assert all(span in FOREIGN["zh"].replace("，", "") for span in spans_of([FOREIGN["zh"]], 20))


def test_too_many_pieces_are_cut_to_those_of_the_language(monkeypatch):
    monkeypatch.setattr(teacher_pieces, "MOST_PIECES", 3)
    offered = ["[CLS]", "жите", "Gewerk", "##schaften", "##ción", "##!", "häfen", "附近"]
    kept = teacher_pieces.chosen_pieces(offered, count_words([FOREIGN["de"]])[0])
    assert kept == ["gewerk", "##schaften", "häfen"]


def test_a_model_from_single_sentences(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_cape.api.teachers.MULTILINGUAL_ENCODER", str(tiny_encoder))
    corpus = write_jsonl(tmp_path / "de.jsonl", [FOREIGN["de"], "Wir haben Urlaub."])
    command = ("train", corpus, tmp_path / "out", "--from", "multilingual", "--lang", "de")
    assert "3 texts or more" in cli(*command, code=1).stderr
    command += ("--min-count", 1)
    assert "Warning" not in cli(*command).stderr
    monkeypatch.delattr(TokenEncoder, "forward")  # The second run finds everything in the cache.
    cli(*command)
    nlp, model = spacy.load(tmp_path / "out"), Cape.load(tmp_path / "out")
    assert nlp.lang == "de" and "gewerkschaft" in model.words
    assert cosine(nlp("abcdefghij").vector, nlp("abcdefghik").vector) > 0.5  # by their pieces
    with pytest.raises(CapeError, match="--from multilingual"):
        Cape.load("multilingual")


@pytest.mark.parametrize("lang", FOREIGN)
def test_an_english_model_warns_once_of_other_text(lang):
    for use in (lambda m: m.encode([FOREIGN[lang]]), lambda m: m.adapt([FOREIGN[lang]])):
        model = Cape.load("en_cape_wiki_2", dim=8)
        with pytest.warns(CapeWarning, match="--from multilingual") as said:
            use(model)
            model.segment(FOREIGN[lang])
        assert len(said) == 1


def test_english_with_jargon_gets_no_warning():
    model = Cape.load(dim=8)
    with warnings.catch_warnings(action="error"):
        for text in [*JARGON, *(text for text, _ in sample_rows())]:
            model.encode([text])


def test_a_pipeline_of_another_language_warns_once():
    script = "import spacy; nlp = spacy.blank('et'); nlp.add_pipe('cape_vectors'); "
    script += "nlp.add_pipe('cape_segmenter'); nlp('Hallo.'); nlp('Hallo.')"
    assert python("-c", script).stderr.count("--from multilingual --lang et") == 1


def test_a_start_on_other_axes_is_turned_before_it_is_added_back():
    start = np.random.default_rng(0).standard_normal((50, 4)).astype("f4")
    taught = Taught("ours", start, None, start[:0])
    np.testing.assert_allclose(_with_teacher(-start, taught, 1), -2 * start, atol=1e-4)
