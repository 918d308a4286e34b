"""Every Python name, argument and setting that release 0.1.0 documented. Add; never take away."""

import logging
import pickle

import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support import SAMPLE, made_up_corpus, sample_rows

from spacy_cape import Cape, CapeError, Change, Segment
from spacy_cape.sklearn import CapeVectorizer, ScdvVectorizer

TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
NEWSLETTER = (SAMPLE / "newsletter.txt").read_text("utf8")
CORPUS = made_up_corpus(120)
TRAINING = {
    **{"dim": 8, "passages": 256, "max_words": 200, "min_count": 1, "context": "paragraph"},
    **{"m": 2, "run_length": 5, "s0": 0.2, "sharpness": 10, "reach": 0.2, "evenness": 0.7},
    **{"batch": 32, "rate": 0.4, "variance_rate": 0.01, "damping": 1e-4, "anchor": 0.4, "seed": 1},
}
SCDV = {
    **{"clusters": 3, "dim": 8, "idf": False, "sublinear": False, "anisotropy": 1},
    **{"whitening": 0.25, "averaging": 0.5, "sparsity": 0.04, "background": 0, "seed": 1},
}


def test_using_a_model(tmp_path):
    cape = Cape.load(model="default", dim=64)
    vectors = cape.encode(texts=iter(TEXTS), normalize=True, threads=2)
    assert (vectors.shape, vectors.dtype, cape.dim) == ((len(TEXTS), 64), np.float32, 64)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert cape.variance(texts=TEXTS).shape == vectors.shape
    (word, cosine), *rest = cape.most_similar(word="cat", n=3)
    assert word in cape.words and 0 < cosine < 1 and len(rest) == 2
    cape.save(path=str(tmp_path / "model"))
    assert Cape.load(str(tmp_path / "model")).fingerprint == cape.fingerprint
    assert pickle.loads(pickle.dumps(cape)).fingerprint == cape.fingerprint


def test_errors_are_value_errors(tmp_path):
    with pytest.raises(CapeError) as caught:
        Cape.load(tmp_path / "missing")
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("objective", ["rivals", "paper"])
@pytest.mark.parametrize("gpu_id", [None, -1])
def test_training(objective, gpu_id, caplog):
    options = {"lang": "xx", "teacher": None, "senses": False, "threads": 1, "gpu_id": gpu_id}
    with caplog.at_level(logging.INFO, "spacy_cape"):
        model = Cape.train(corpus=iter(CORPUS), objective=objective, **options, **TRAINING)
    assert (model.dim, len(model.words)) == (8, 200)
    assert any(record.name.startswith("spacy_cape") for record in caplog.records)


@pytest.mark.parametrize("context", ["auto", "document"])
def test_training_with_every_setting_but_the_objective(context, tiny_encoder):
    settings = {**TRAINING, "context": context}
    assert Cape.train(CORPUS, teacher=str(tiny_encoder), threads=1, **settings).dim == 8


@pytest.mark.parametrize("objective", [{}, {"objective": "rivals"}])
def test_adapting(objective, small):
    settings = {**TRAINING, **objective, "dim": small.dim}
    corpus = [f"{text} Blorp." for text in CORPUS]
    adapted = small.adapt(corpus=corpus, senses=False, threads=1, gpu_id=None, **settings)
    assert "blorp" in adapted.words and "blorp" not in small.words


def test_reading_settings(small):
    table = {"format": "csv", "text_column": "text", "id_column": "id", "group_by": "label"}
    adapted = small.adapt(SAMPLE / "texts.csv", encoding="utf-8", skip_bad=True, **table)
    assert "the" in adapted.words and len(adapted.words) > len(small.words)
    assert "team" in small.adapt(SAMPLE / "newsletter.txt", unit="file", min_count=1).words


def test_segmenting(cape):
    segments = cape.segment(text=NEWSLETTER, max_chars=500, min_chars=50, granularity=3)
    assert "".join(part.text for part in segments) == NEWSLETTER
    start, end, text, probability = last = segments[-1]
    assert last == Segment(start=start, end=end, text=NEWSLETTER[start:], probability=probability)
    assert max(len(part.text) for part in segments) <= 500
    words = cape.segment(NEWSLETTER, max_length=40, min_length=5, length=lambda s: len(s.split()))
    assert max(len(part.text.split()) for part in words) <= 40
    for units in (["One cat. ", "Two banks."], [0, 9]):
        parts = cape.segment("One cat. Two banks.", units=units, n_segments=2)
        assert [part.start for part in parts] == [0, 9]
    first, *_ = cape.segment_stream(sentences=(s + "." for s in NEWSLETTER.split(". ")))
    assert first == Change(sentence=first[0], probability=first[1])


def test_cape_vectorizer(small, small_folder):
    assert (
        make_pipeline(CapeVectorizer(), LinearSVC()).fit(TEXTS, LABELS).score(TEXTS, LABELS) > 0.9
    )
    settings = {"adapt": True, "normalize": False, "dim": 16, "seed": 1, "threads": 1}
    for model in (small, small_folder, str(small_folder)):
        vectorizer = clone(CapeVectorizer(model=model, **settings))
        assert settings.items() <= vectorizer.get_params().items()
        vectors = vectorizer.fit_transform(X=TEXTS, y=None)
        np.testing.assert_array_equal(vectors, vectorizer.cape_.encode(TEXTS))
    assert list(vectorizer.get_feature_names_out()) == [f"cape{n}" for n in range(16)]


@pytest.mark.parametrize("covariance", ["spherical", "diag", "tied", "full"])
def test_scdv_vectorizer(covariance, small):
    settings = {**SCDV, "vectors": "cape", "adapt": False, "covariance": covariance, "threads": 1}
    vectorizer = clone(ScdvVectorizer(model=small, **settings))
    assert settings.items() <= vectorizer.get_params().items()
    rows = vectorizer.set_params(anisotropy=None).fit(X=CORPUS, y=None).transform(X=CORPUS[:5])
    assert scipy.sparse.issparse(rows) and rows.shape == (5, 24) and rows.nnz
    assert list(vectorizer.get_feature_names_out()) == [f"scdv{n}" for n in range(24)]
    assert pickle.loads(pickle.dumps(vectorizer)).fingerprint_ == vectorizer.fingerprint_


def test_scdv_vectorizer_over_senses(senses_folder):
    rows = ScdvVectorizer(senses_folder, vectors="senses", **SCDV).fit_transform(TEXTS)
    assert rows.shape == (len(TEXTS), 24) and rows.nnz
