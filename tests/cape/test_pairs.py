"""Pairs of neighbouring words are rows like any other."""

import random
from dataclasses import replace

import numpy as np
import pytest
from spacy.cli.train import train as spacy_train
from support import ROOT, assert_close, cosine, made_up_corpus, write_jsonl

from spacy_cape import Cape
from spacy_cape.cape.training import finishing, new_model


def ordered_corpus():
    """Two topics that differ only in the order of two words."""
    draw, filler = random.Random(0), [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]

    def sentence(pair):
        return f"{' '.join(draw.sample(filler, 3)).capitalize()} {pair} {draw.choice(filler)}."

    return [" ".join(map(sentence, [("top up", "up top")[n % 2]] * 6)) for n in range(200)]


def test_a_pair_adds_its_row_and_its_variance(cape):
    table = cape._table
    words = table.vocabulary.rows_of(["not", "working"])
    (pair,) = np.flatnonzero((table.pairs.words == words).all(axis=1))
    rows = np.vstack([table.means(words), table.pairs.means([pair])])
    assert_close(cape.encode(["Not working"])[0], rows.mean(axis=0))
    variance = (table.variances[words].sum() + table.pairs.variances[pair, 0]) / 9
    assert cape.variance(["not working"])[0, 0] == pytest.approx(variance)


@pytest.mark.parametrize("gap", [". ", "! ", "? ", "\n\n", "\r\n\r\n", "。", " qzxv "])
def test_a_pair_crosses_no_end_of_a_sentence_and_no_other_word(cape, gap):
    assert_close(*cape.encode([f"not{gap}working", f"working{gap}not"]))


@pytest.mark.parametrize("gap", ["  ", "\n", "\r\n", "\t", "-"])
def test_wrapping_does_not_part_a_pair(cape, gap):
    assert_close(*cape.encode([f"not{gap}working", "not working"]))


def test_a_new_model_learns_pairs_and_keeps_them(tmp_path):
    settings = {"dim": 16, "threads": 1, "passages": 5000}
    Cape.train(ordered_corpus(), **settings).save(tmp_path / "own")
    assert cosine(*Cape.load(tmp_path / "own").encode(["top up", "up top"])) < 0.99
    without = Cape.train(ordered_corpus(), max_pairs=0, **settings)
    assert_close(*without.encode(["top up", "up top"]))


def test_pairs_learnt_with_no_teacher_are_saved_at_half_their_length(monkeypatch):
    learnt = []

    def finish(weights, vocabulary, *rest):
        learnt.append(weights.means[len(vocabulary) :].copy())
        return finishing.finish(weights, vocabulary, *rest)

    monkeypatch.setattr(new_model, "finish", finish)
    saved = Cape.train(ordered_corpus(), dim=16, threads=1, passages=2000)._table.pairs.means()
    shares = np.linalg.norm(saved, axis=1) / np.linalg.norm(learnt[0], axis=1)
    assert shares.tolist() == pytest.approx([0.5, 0.5], abs=0.01)


def test_spacy_train_learns_them_too(tmp_path):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", ordered_corpus())
    overrides = {"paths.train": str(corpus), "vars.steps": 30, "vars.batch": 64}
    spacy_train(ROOT / "configs/cape.cfg", tmp_path, overrides=overrides)
    assert cosine(*Cape.load(tmp_path / "model-last").encode(["top up", "up top"])) < 0.99


def test_a_pair_that_one_text_repeats_is_not_learnt():
    texts = [*made_up_corpus(40), "Rose Park. " * 300, "A park.", "The park.", "Rose.", "A rose."]
    model = Cape.train(texts, dim=8, threads=1, passages=100)
    assert {"rose", "park"} <= set(model.words)
    assert_close(*model.encode(["rose park", "park rose"]))


@pytest.mark.parametrize("purpose", ["topics", "search"])
def test_adapting_moves_the_pairs_that_the_corpus_uses(slim, purpose):
    texts = made_up_corpus(160)
    texts[::8] = [f"{text} It is not working." for text in texts[::8]]
    before, after = slim._table, slim.adapt(texts, purpose=purpose, threads=1)._table
    used, unused = before.read(["not working", "thank you"]).pairs[[1, 3]]
    assert cosine(before.pairs.means([used])[0], after.pairs.means([used])[0]) < 0.999
    if purpose == "topics":
        assert (before.pairs.codes[unused] == after.pairs.codes[unused]).all()


def test_pairs_of_words_that_are_not_there_are_refused(slim):
    pairs = slim._table.pairs
    with pytest.raises(ValueError, match="pairs are out of range"):
        replace(slim._table, pairs=replace(pairs, words=pairs.words + 10**6))
