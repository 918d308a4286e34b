import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import made_up_corpus, sample_rows, write_jsonl

from spacy_cape import Cape

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Every test, and every process that it starts, keeps its cache out of the user's."""
    folder = tmp_path_factory.mktemp("cache")
    os.environ["SPACY_CAPE_CACHE"] = str(folder)
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["NUMBA_DISABLE_JIT"] = "1"  # BERTopic's UMAP would compile for longer than it runs.
    return folder


@pytest.fixture(scope="session")
def cape():
    return Cape.load()


@pytest.fixture(scope="session")
def slim():
    """The bundled model in so few dimensions that it is quick to adapt and to save."""
    return Cape.load(dim=24)


@pytest.fixture(scope="session")
def slim_folder(slim, tmp_path_factory):
    slim.save(folder := tmp_path_factory.mktemp("slim") / "pipeline")
    return folder


@pytest.fixture
def at_home(tmp_path, monkeypatch):
    """In an empty folder, with the usual umask."""
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield tmp_path
    os.umask(before)


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", made_up_corpus())


@pytest.fixture(scope="session")
def small(cache):
    return Cape.train(made_up_corpus(), dim=32, threads=1)


@pytest.fixture(scope="session")
def small_folder(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "pipeline"
    small.save(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder():
    """A BERT of random weights: enough to test everything about senses but their quality."""
    return Path(__file__).parent / "fixtures/encoder"


@pytest.fixture(scope="session")
def senses_folder(tiny_encoder, tmp_path_factory, cache):
    from support import cli

    folder = tmp_path_factory.mktemp("senses")
    corpus = write_jsonl(folder / "texts.jsonl", [text for text, _ in sample_rows()] * 4)
    cli("fit-senses", corpus, folder / "pipeline", "--encoder", tiny_encoder, "--tau", 0.99)
    return folder / "pipeline"
