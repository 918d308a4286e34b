import pickle
from collections import Counter

import numpy as np
import pytest
import scipy.sparse
import spacy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from spacy.cli.train import train as spacy_train
from support import ROOT, SAMPLE, TOPICS, cli, made_up_corpus, sample_rows

from spacy_cape import CapeError, Scdv
from spacy_cape.api.scdv import fit_of
from spacy_cape.sklearn import CapeVectorizer, ScdvVectorizer

TEXTS = made_up_corpus(80)
AS_PUBLISHED = {"sublinear": False, "whitening": 0, "background": 0, "averaging": 0, "adapt": False}


def test_the_composition_matches_the_papers_definition(small):
    vectorizer = ScdvVectorizer(
        small, clusters=4, dim=32, anisotropy=2, sparsity=0.04, **AS_PUBLISHED
    )
    found, fit = vectorizer.fit_transform(TEXTS).toarray(), fit_of(vectorizer.scdv_)
    bags = [Counter(text.lower().replace(".", "").split()) for text in TEXTS]
    used = [row for row, word in enumerate(small.words) if any(word in bag for bag in bags)]
    vectors = small.encode(small.words, normalize=True)
    vectors -= vectors[used].mean(axis=0)
    top = np.linalg.svd(vectors[used])[2][:2]
    vectors -= vectors @ top.T @ top
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(
        fit.word_vectors @ fit.word_vectors.T, vectors @ vectors.T, atol=2e-3
    )
    expected = np.zeros_like(found)
    for row, word in enumerate(small.words):
        idf = np.log((1 + len(bags)) / (1 + sum(word in bag for bag in bags))) + 1
        posterior = np.bincount(fit.clusters[row], fit.shares[row], minlength=4)
        expected += np.outer(
            [bag[word] for bag in bags], idf * np.kron(posterior, fit.word_vectors[row])
        )
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    threshold = 0.04 * (abs(expected.min(1).mean()) + abs(expected.max(1).mean())) / 2
    assert not found[np.abs(expected) < 0.95 * threshold].any()
    kept = np.abs(expected) > 1.05 * threshold
    np.testing.assert_allclose(found[kept], expected[kept], atol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        *({"idf": False}, {"sublinear": False}, {"anisotropy": None}, {"anisotropy": 2}),
        *({"averaging": 1}, {"sparsity": 0.5}, {"whitening": 0}, {"background": 0.9}),
        *({"covariance": "full"}, {"covariance": "tied"}, {"seed": 1}),
    ],
)
def test_every_setting_does_something(small, change):
    usual = ScdvVectorizer(small, clusters=5, adapt=False)
    vectors = usual.fit_transform(TEXTS)
    assert (clone(usual).fit_transform(TEXTS) != vectors).nnz == 0
    changed = clone(usual).set_params(**change).fit_transform(TEXTS)
    assert not np.array_equal(changed.toarray(), vectors.toarray())


def test_the_extensions():
    nlp = spacy.blank("en")
    nlp.add_pipe("scdv_doc")
    doc = nlp(sample_rows()[0][0])
    indices, values = doc._.scdv
    assert 0 < len(indices) == np.count_nonzero(doc.vector) < len(doc.vector) / 2
    np.testing.assert_array_equal(doc.vector[indices], values)
    assert doc._.scdv_topics.sum() == pytest.approx(1)
    topics = cli("topics", "-n", 40).stdout.splitlines()
    assert len(topics) == len(doc._.scdv_topics)
    assert {"bread", "flour", "food", "recipe"} & set(topics[doc._.scdv_topics.argmax()].split())


@pytest.mark.parametrize(
    ("vectorizer", "grid"),
    [
        (CapeVectorizer(), {"adapt": [False, True]}),
        (ScdvVectorizer(), {"clusters": np.array([4, 8])}),
    ],
)
def test_grid_search_and_pickling(vectorizer, grid):
    texts, labels = zip(*sample_rows(), strict=True)
    with pytest.raises(NotFittedError):
        vectorizer.transform(texts)
    grid = {f"{type(vectorizer).__name__.lower()}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(make_pipeline(vectorizer, LinearSVC()), grid, cv=2, error_score="raise")
    assert search.fit(texts, labels).best_score_ > 0.9
    assert pickle.loads(pickle.dumps(search)).predict(["A comet passed Saturn."]) == ["astronomy"]


def test_fit_learns_the_texts_own_words():
    vectorizer = ScdvVectorizer(clusters=8)
    vectors, labels = vectorizer.fit_transform(iter(TEXTS)), np.arange(len(TEXTS)) % TOPICS
    assert scipy.sparse.issparse(vectors)
    assert vectors.shape[1] == len(vectorizer.get_feature_names_out())
    assert LinearSVC().fit(vectors[:16], labels[:16]).score(vectors[16:], labels[16:]) > 0.95
    assert vectorizer.transform([]).shape == (0, vectors.shape[1])


def test_the_command_the_config_and_embed_agree(small_folder, corpus_file, tmp_path):
    cli(
        "fit-scdv",
        corpus_file,
        tmp_path / "fit",
        "--model",
        small_folder,
        "--threads",
        1,
        "--no-adapt",
    )
    cli("embed", corpus_file, tmp_path / "out.npy", "--model", tmp_path / "fit")
    expected = spacy.load(tmp_path / "fit")(TEXTS[3]).vector
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy")[3], expected)
    nlp = spacy.load(small_folder)
    nlp.add_pipe("scdv_doc")
    nlp.config["initialize"]["components"]["scdv_doc"] = {
        "corpus": str(corpus_file),
        "adapt": False,
    }
    nlp.initialize()
    np.testing.assert_array_equal(nlp(TEXTS[3]).vector, expected)


def test_spacy_train_fits(tmp_path):
    overrides = {
        "paths.train": str(SAMPLE / "texts.csv"),
        "initialize.components.scdv_doc.settings.clusters": 5,
    }
    spacy_train(ROOT / "configs/scdv.cfg", tmp_path, overrides=overrides)
    assert len(spacy.load(tmp_path / "model-last")("Bread.")._.scdv_topics) == 5


def test_a_pipelines_own_vectors(small_folder, corpus_file, tmp_path):
    cli("export", tmp_path / "vocab", "--model", small_folder, "--format", "spacy")
    fit = ("fit-scdv", corpus_file, tmp_path / "fit", "--vectors", "vocab", "--clusters", 9)
    assert "no table of word vectors" in cli(*fit, "--model", small_folder, code=1).stderr
    cli(*fit, "--model", tmp_path / "vocab")
    first, same, other = spacy.load(tmp_path / "fit").pipe([TEXTS[0], TEXTS[TOPICS], TEXTS[1]])
    assert first.similarity(same) > first.similarity(other) + 0.2


def test_a_corpus_of_unknown_words():
    with pytest.raises(CapeError, match="0 word"):
        ScdvVectorizer(adapt=False).fit(["xqzjvkw"])


@pytest.mark.parametrize("cap", [{"clusters_a_word": 0}, {"mixture_words": 40}, {"rounds": 1}])
def test_each_cap_is_a_setting_that_is_saved(cap, cape, tmp_path):
    texts = [text for text, _ in sample_rows()]
    usual, fit = (Scdv.fit(texts, cape, adapt=False, clusters=9, dim=8, **c) for c in ({}, cap))
    fit.save(tmp_path / "fit")
    assert Scdv.load(tmp_path / "fit").fingerprint == fit.fingerprint != usual.fingerprint
    assert np.abs(fit.topics(texts) - usual.topics(texts)).max() > 1e-3
