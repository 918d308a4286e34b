import json
import pickle
import random
import re
import shutil

import numpy as np
import pytest
import spacy
from support import SAMPLE, cli, sample_rows, write_jsonl

from spacy_cape import CapeError
from spacy_cape.senses.clustering import METHODS
from spacy_cape.senses.encoder import TokenEncoder
from spacy_cape.sklearn import ScdvVectorizer
from spacy_cape.text.senses import Sense

TEXT = "The planet and the club need butter."
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_sense_is_written_and_read_back():
    assert str(Sense("Bänk", 0)) == "Bänk$0"
    assert Sense.parse("Bänk$9") == Sense("Bänk", 9)
    for plain in ("", "bank", "bank1", "$1", "bank$", "bank$12", "bank$x", "bank$²"):
        assert Sense.parse(plain) is None


def planted(*sizes):
    random = np.random.default_rng(0)
    labels = np.repeat(range(len(sizes)), sizes)
    vectors = random.normal(size=(len(sizes), 64))[labels] + random.normal(
        0, 0.5, (len(labels), 64)
    )
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("f4"), labels


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [(100,), (60, 40), (50, 30, 20)])
def test_planted_senses_are_found_commonest_first(method, sizes):
    vectors, labels = planted(*sizes)
    centres = METHODS[method](vectors, 0.8, 0)
    assert len(centres) == len(sizes)
    np.testing.assert_array_equal((vectors @ centres.T).argmax(axis=1), labels)


def test_a_real_encoder_finds_senses_with_no_tau(tmp_path):
    try:
        TokenEncoder.load(MINILM)
    except CapeError as error:
        pytest.skip(f"MiniLM cannot be downloaded: {error}")
    draw = random.Random(0)
    senses = [
        (
            "A {} {} waded through the marsh, {}.",
            "white grey shy young",
            "catching fish|flapping its wings|near its nest",
        ),
        (
            "The {} {} lifted steel beams, {}.",
            "tower mobile diesel heavy",
            "on the building site|with its hoist|at the dock",
        ),
    ]
    texts = [
        form.format(draw.choice(first.split()), "crane", draw.choice(last.split("|")))
        for form, first, last in senses * 20
    ]
    cli(
        "fit-senses",
        write_jsonl(tmp_path / "t.jsonl", texts),
        tmp_path / "out",
        "--encoder",
        MINILM,
    )
    found = [doc[2]._.cape_sense for doc in spacy.load(tmp_path / "out").pipe(texts)]
    assert not set(found[0::2]) & set(found[1::2])


def test_word_vectors_are_the_mean_of_their_pieces(tiny_encoder):
    import torch

    encoder = TokenEncoder.load(str(tiny_encoder))
    inputs = encoder.tokenizer("the cab", return_tensors="pt")  # [CLS] the c ##a ##b [SEP]
    with torch.no_grad():
        expected = encoder.model(**inputs).last_hidden_state[0, 2:5].mean(dim=0).numpy()
    found = encoder.encode(["a longer text for padding", "the cab"], ignored={"the"})
    np.testing.assert_allclose(found.vectors[-1], expected / np.linalg.norm(expected), atol=0.02)


def test_the_component(senses_folder):
    nlp = spacy.load(senses_folder, config={"components.cape_senses.set_norm": True})
    doc = nlp(TEXT)
    planet = doc[1]
    assert doc[0]._.cape_sense is None
    assert planet._.cape_sense_text == planet.norm_ == f"planet${planet._.cape_sense}"
    assert re.sub(r"\$\d", "", doc._.cape_sense_text) == TEXT
    assert doc[:2]._.cape_sense_text == f"The {planet.norm_}"
    assert all(
        "planet" in text for text in nlp.get_pipe("cape_senses").senses("Planet")[planet.norm_]
    )
    assert planet.norm_ in cli("senses", "planet", "--model", senses_folder).stdout
    assert len(doc.to_bytes()) < 5000
    assert nlp("")._.cape_sense_text == ""
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])
    assert doc[1]._.cape_sense is None


def test_a_long_document_is_tagged_whole(senses_folder):
    doc = spacy.load(senses_folder)(f"{TEXT} {'9f8e7d' * 200} " * 40)
    assert [token._.cape_sense is not None for token in doc if token.text == "planet"] == [
        True
    ] * 40


def test_saving_and_two_processes(senses_folder):
    import torch

    torch.set_num_threads(2)  # A thread pool from before the fork must not hang the workers.
    nlp, blank = spacy.load(senses_folder), spacy.blank("en")
    blank.add_pipe("cape_senses")
    docs = [blank.from_bytes(nlp.to_bytes())(TEXT), pickle.loads(pickle.dumps(nlp))(TEXT)]
    docs += nlp.pipe([TEXT], n_process=2)
    assert {doc._.cape_sense_text for doc in docs} == {nlp(TEXT)._.cape_sense_text} != {TEXT}


def test_the_pipelines_transformer_is_shared(senses_folder, tiny_encoder):
    nlp = spacy.blank("en")
    transformer = nlp.add_pipe("transformer", config={"model": {"name": str(tiny_encoder)}})
    nlp.initialize()
    senses = nlp.add_pipe("cape_senses").from_disk(senses_folder / "cape_senses")
    assert nlp(TEXT)._.cape_sense_text == spacy.load(senses_folder)(TEXT)._.cape_sense_text
    assert senses.encoder.model is transformer.model.transformer


def test_tag_changes_nothing_else_and_feeds_train(senses_folder, tmp_path):
    lines = f"{TEXT}\n\nA planet$5 costs US$5.\nplanet\n" + "The planet.\n" * 5
    tagged = cli("tag", "-", "--model", senses_folder, "--unit", "line", stdin=lines).stdout
    assert tagged.splitlines()[0] == spacy.load(senses_folder)(TEXT)._.cape_sense_text
    assert tagged.splitlines()[1:3] == ["", "A planet$5 costs US$5."]
    out = tmp_path / "tagged.jsonl"
    cli("tag", SAMPLE / "texts.csv", "--model", senses_folder, "--id-column", "id", "-o", out)
    assert json.loads(out.read_text().splitlines()[0])["id"] == "cooking-1"
    cli("train", out, tmp_path / "cape", "--senses", "--dim", 8, "--passages", 1000)
    assert "$" in cli("similar", "planet", "--model", tmp_path / "cape", "-n", 100).stdout


def test_a_second_run_encodes_nothing(tiny_encoder, tmp_path, monkeypatch):
    corpus = write_jsonl(tmp_path / "texts.jsonl", [TEXT] * 12)
    cli("fit-senses", corpus, tmp_path / "out", "--encoder", tiny_encoder)
    monkeypatch.delattr(TokenEncoder, "forward")
    assert "τ is" in cli("fit-senses", corpus, tmp_path / "out", "--encoder", tiny_encoder).stderr


def test_scdv_over_senses_needs_its_own_senses(senses_folder, tiny_encoder, tmp_path):
    fit, corpus, texts = tmp_path / "fit", SAMPLE / "texts.csv", [t for t, _ in sample_rows()]
    cli("fit-scdv", corpus, fit, "--vectors", "senses", "--model", senses_folder, "--clusters", 3)
    cli("embed", corpus, tmp_path / "out.npy", "--model", fit)
    nlp, embedded = spacy.load(fit), np.load(tmp_path / "out.npy")
    np.testing.assert_allclose(embedded[0], nlp(texts[0]).vector, atol=1e-6)
    vectorizer = ScdvVectorizer(senses_folder, vectors="senses", clusters=3)
    np.testing.assert_allclose(vectorizer.fit_transform(texts).toarray(), embedded, atol=1e-6)
    with nlp.select_pipes(disable="cape_senses"), pytest.raises(CapeError, match="no senses"):
        nlp(TEXT)
    cli("fit-senses", corpus, tmp_path / "other", "--encoder", tiny_encoder, "--min-count", 3)
    shutil.copytree(tmp_path / "other/cape_senses", fit / "cape_senses", dirs_exist_ok=True)
    with pytest.raises(CapeError, match="other senses.*fit-scdv"):
        spacy.load(fit)(TEXT)
    assert "fit-scdv" in cli("embed", corpus, tmp_path / "out.npy", "--model", fit, code=1).stderr
