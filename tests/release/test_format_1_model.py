"""Vectors that users stored under release 0.1.0 stay comparable with new ones."""

import json

import numpy as np
import pytest
import spacy
from support import ROOT, cli, write_jsonl

from spacy_cape import Cape

NAME = "en_cape_wiki_1"
PINNED = json.loads((ROOT / f"tests/fixtures/format_1/{NAME}.json").read_text("utf8"))
TEXTS = PINNED["texts"]


def assert_pinned(vectors, name):
    """Each row's first numbers, and two sums that any other number would move."""
    rows = np.asarray(vectors, dtype=np.float64)
    wave = np.cos(np.arange(rows.shape[1]))
    found = np.column_stack([rows[:, :4], np.linalg.norm(rows, axis=1), rows @ wave])
    np.testing.assert_allclose(found, PINNED[name], rtol=1e-4, atol=1e-5)


def test_fingerprints():
    assert Cape.load(NAME).fingerprint == PINNED["fingerprint"]
    assert Cape.load(NAME, dim=128).fingerprint == PINNED["fingerprint_128"]
    assert (Cape.load(NAME).dim, len(Cape.load(NAME).words)) == (384, PINNED["words"])


def test_vectors_and_variances():
    assert_pinned(Cape.load(NAME).encode(TEXTS), "vectors")
    assert_pinned(Cape.load(NAME).variance(TEXTS), "variances")
    assert_pinned(Cape.load(NAME, dim=128).encode(TEXTS, normalize=True), "unit_vectors_128")


def test_a_saved_copy_gives_the_same(tmp_path):
    Cape.load(NAME).save(tmp_path / "copy")
    assert Cape.load(tmp_path / "copy").fingerprint == PINNED["fingerprint"]
    assert_pinned([doc.vector for doc in spacy.load(tmp_path / "copy").pipe(TEXTS)], "vectors")


@pytest.mark.parametrize("saved", [False, True])
def test_the_bundled_scdv_fit(saved, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_vectors", config={"model": NAME})
    nlp.add_pipe("scdv_doc")
    if saved:
        nlp.to_disk(tmp_path / "nlp")
        nlp = spacy.load(tmp_path / "nlp")
    docs = list(nlp.pipe(TEXTS))
    assert_pinned([doc._.cape_vector for doc in docs], "vectors")
    assert_pinned([doc.vector for doc in docs], "scdv")
    assert_pinned([doc._.scdv_topics for doc in docs], "scdv_topics")


def test_embed(tmp_path):
    cli("embed", write_jsonl(tmp_path / "in.jsonl", TEXTS), tmp_path / "v.npy", "--model", NAME)
    assert_pinned(np.load(tmp_path / "v.npy"), "vectors")
    assert json.loads((tmp_path / "v.npy.json").read_text())["fingerprint"] == PINNED["fingerprint"]
