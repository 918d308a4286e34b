import gc
import pickle
import random
import string
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, about, cli, cosine, sample_rows

from spacy_cape import Cape, CapeError


def test_a_text_is_the_plain_mean_of_its_words(cape):
    words = ["feral", "cats", "avoid", "people"]
    (vector,) = cape.encode(["Feral cats avoid people."])
    assert vector.dtype == np.float32
    np.testing.assert_allclose(vector, cape.encode(words).mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(
        cape.variance([" ".join(words)])[0], cape.variance(words).sum(0) / 16, 1e-5
    )


def test_the_bundled_model_knows_topics(cape):
    texts, labels = zip(*sample_rows(), strict=True)
    vectors = cape.encode(texts, normalize=True)
    nearest = (vectors @ vectors.T - np.eye(len(texts))).argmax(axis=1)
    assert [labels[row] for row in nearest] == list(labels)
    assert "guitars" in dict(cape.most_similar("Guitar"))


def test_the_bundled_models_are_small_enough():
    sizes = [
        sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        for folder in (ROOT / "spacy_cape/models").iterdir()
    ]
    assert max(sizes) < 40e6 and sum(sizes) < 100e6  # The wheel compresses them to under 95.
    (lexicon,) = (ROOT / "spacy_cape/models/xx_cape_3").rglob("lexicon*")
    assert lexicon.stat().st_size < 14e6 and sorted(sizes)[1] - lexicon.stat().st_size < 15e6


@pytest.mark.parametrize("text", ["", " \n", "?!"])
def test_a_text_with_no_words_gives_zeros(cape, text):
    np.testing.assert_array_equal(cape.encode([text], normalize=True), np.zeros((1, cape.dim)))


@given(st.lists(st.text(st.characters(exclude_categories=[])), max_size=5))
def test_any_text_gets_a_finite_vector_whatever_its_batch(cape, texts):
    together = cape.encode(texts)
    assert together.shape == (len(texts), cape.dim)
    assert np.isfinite(together).all()
    for text, vector in zip(texts, together, strict=True):
        np.testing.assert_array_equal(cape.encode([text])[0], vector)


@pytest.mark.parametrize(
    ("unknown", "known"),
    [
        ("guittar", "guitar"),
        ("astronmy", "astronomy"),
        ("footballish", "football"),
        ("bananaberry", "banana"),
    ],
)
def test_rule_1_reads_unknown_words_as_those_they_resemble(unknown, known):
    cape = Cape.load("en_cape_wiki_1")
    assert unknown not in cape.words
    assert cosine(*cape.encode([unknown, known])) > 0.5


def test_a_shared_unknown_word_draws_texts_together(cape):
    first, same, other = cape.encode(
        ["xqzjvkw sells shoes", "xqzjvkw likes rain", "fbyhgpt likes rain"]
    )
    assert cosine(first, same) > cosine(first, other) + 0.1


def test_junk_does_not_swamp_a_text(cape):
    draw, text = random.Random(0), about("cooking")[0]
    junk = " ".join("".join(draw.choices(string.ascii_lowercase, k=8)) for _ in range(200))
    assert cosine(*cape.encode([text, f"{text} {junk}"])) > 0.8


def test_threads_and_chunks_change_nothing(cape):
    texts = [text for text, _ in sample_rows()] * 200
    expected = cape.encode(texts, threads=1)
    with ThreadPoolExecutor(4) as pool:
        for vectors in pool.map(lambda _: cape.encode(iter(texts), threads=2), range(4)):
            np.testing.assert_array_equal(vectors, expected)


def test_a_service_does_not_grow(cape):
    def serve(start):
        for number in range(start, start + 1000):
            cape.segment(f"A new word{number}x came. Then other{number}y went.")
            cape.encode([f"never{number}seen before"])
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    serve(0)
    tracemalloc.start()
    first, second = serve(2000), serve(4000)
    tracemalloc.stop()
    assert second - first < 60_000


def test_first_dimensions_are_a_model_of_their_own(cape):
    short, text = Cape.load(dim=64), ["Feral cats avoid people."]
    np.testing.assert_allclose(short.encode(text), cape.encode(text)[:, :64], atol=1e-6)
    assert short.fingerprint != cape.fingerprint == pickle.loads(pickle.dumps(cape)).fingerprint


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cape: cape.encode("one text"), r"\[text\]"),
        (lambda cape: cape.encode(["fine", None]), "Text 1"),
        (lambda cape: cape.most_similar("?!"), "knows no word"),
        (lambda cape: Cape.load("no/such/folder"), "no/such/folder does not exist"),
        (lambda cape: Cape.load(dim=5000), "dim is 5000"),
    ],
)
def test_bad_calls_say_what_to_do(cape, call, message):
    with pytest.raises(CapeError, match=message):
        call(cape)


def test_exports_hold_the_same_vectors(small, small_folder, tmp_path):
    import spacy

    keyed = pytest.importorskip("gensim.models").KeyedVectors
    cli("export", tmp_path / "vectors.txt", "--model", small_folder)
    cli("export", tmp_path / "spacy", "--model", small_folder, "--format", "spacy")
    loaded = keyed.load_word2vec_format(tmp_path / "vectors.txt")
    np.testing.assert_allclose(loaded[small.words], small.encode(small.words), rtol=1e-5)
    np.testing.assert_allclose(
        spacy.load(tmp_path / "spacy")("The").vector, small.encode(["the"])[0]
    )
