"""The public classes on their own, and what their wrappers must not get wrong."""

import gc
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import spacy
from numpy.testing import assert_array_equal
from sklearn.compose import ColumnTransformer
from support import SAMPLE, cli, made_up_corpus, sample_rows

from spacy_cape import Cape, CapeError, Scdv, Senses
from spacy_cape.sklearn import CapeVectorizer, ScdvVectorizer

TEXTS = made_up_corpus(40)


@pytest.fixture(scope="module")
def scdv(small):
    return Scdv.fit(TEXTS, small, clusters=4, adapt=False)


@pytest.fixture(scope="module")
def scdv_folder(scdv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scdv") / "pipeline"
    scdv.save(folder)
    return folder


def pipeline_of(*sources):
    nlp = spacy.blank("en")
    for folder in sources:
        source = spacy.load(folder)
        nlp.add_pipe(source.pipe_names[-1], source=source)
    return nlp


def test_a_fit_is_the_same_saved_pickled_and_in_spacy(scdv, scdv_folder):
    nlp, expected = spacy.load(scdv_folder), scdv.encode(TEXTS).toarray()
    for copy in (Scdv.load(scdv_folder), pickle.loads(pickle.dumps(scdv)), nlp.pipeline[0][1].scdv):
        assert_array_equal(copy.encode(TEXTS).toarray(), expected)
    assert_array_equal(nlp(TEXTS[1]).vector, expected[1])
    assert_array_equal(nlp(TEXTS[1])._.scdv_topics, scdv.topics(TEXTS)[1])


def test_a_fit_over_senses_tags_for_itself_and_fakes_no_cape_model(senses_folder, tmp_path):
    texts, senses = [text for text, _ in sample_rows()], Senses.load(senses_folder)
    texts.insert(0, f"The {senses.words[0]} is here.")
    fit = Scdv.fit(texts, senses, clusters=3)
    fit.save(tmp_path / "out")
    doc = spacy.load(tmp_path / "out")(texts[0])
    assert doc._.cape_sense_text == senses.tag(texts[:1])[0] != texts[0]
    np.testing.assert_allclose(fit.encode(texts[:1]).toarray()[0], doc.vector, atol=1e-6)
    assert b"openers" not in (tmp_path / "out/scdv_doc/cape.safetensors").read_bytes()
    with pytest.raises(CapeError, match="holds no CAPE model"):
        Cape.load(tmp_path / "out")
    with pytest.raises(CapeError, match=r'add_pipe\("cape_senses", source='):
        pipeline_of(tmp_path / "out")(texts[0])


def test_texts_may_be_a_path(cape):
    assert_array_equal(cape.encode(SAMPLE / "texts.csv"), cape.encode(t for t, _ in sample_rows()))


def test_a_dict_is_not_taken_for_its_keys(cape, scdv):
    calls = cape.encode, cape.variance, cape.adapt, cape.segment_stream, scdv.encode
    for call in (*calls, Cape.train, Scdv.fit, CapeVectorizer().fit_transform):
        with pytest.raises(CapeError, match=r"\.values\(\)"):
            call({"first": "A text."})


@pytest.mark.parametrize("vectors", ["vocab", "senses"])
def test_a_model_without_the_vectors_asked_for(small, vectors):
    with pytest.raises(CapeError, match="set vectors='cape'"):
        ScdvVectorizer(small, vectors=vectors).fit(TEXTS)


def test_pandas_rows_keep_their_index(cape):
    frame = pd.DataFrame(sample_rows(), columns=["text", "label"]).sample(frac=1, random_state=0)
    both = ColumnTransformer([("v", CapeVectorizer(dim=4), "text")], remainder="passthrough")
    joined = both.set_output(transform="pandas").fit_transform(frame)
    assert list(joined.index) == list(frame.index)
    expected = cape.truncated(4).encode(frame["text"], normalize=True)
    assert_array_equal(joined.iloc[:, :4], expected)


def test_the_bundled_fit_is_not_put_over_another_model(small_folder, scdv, scdv_folder):
    nlp = spacy.load(small_folder)
    nlp.add_pipe("scdv_doc")
    with pytest.raises(CapeError, match="fit-scdv"):
        nlp(TEXTS[0])
    for model, fit in {"default": Scdv.load(), str(scdv_folder): scdv}.items():
        assert nlp.replace_pipe("scdv_doc", "scdv_doc", config={"model": model}).scdv.dim == fit.dim


def test_a_segmenter_takes_the_model_beside_it(small, small_folder, scdv_folder):
    for folder in (small_folder, scdv_folder):
        source = spacy.load(folder)
        source.add_pipe("cape_segmenter")
        sourced = spacy.blank("en").add_pipe("cape_segmenter", source=source)
        del source
        gc.collect()
        assert sourced.cape.fingerprint == small.fingerprint


def test_a_saved_pipeline_holds_each_table_once(small, small_folder, scdv_folder, tmp_path):
    nlp, out = pipeline_of(small_folder, scdv_folder), tmp_path / "out"
    nlp.add_pipe("cape_segmenter")
    nlp.add_pipe("cape_vectors", "short", config={"dim": 1, "set_vector": False})
    nlp.replace_pipe("cape_segmenter", "cape_segmenter", config={"model": str(small_folder)})
    for _ in range(2):  # The second save finds the first one's files.
        nlp.to_disk(out)
        whole = [p.parent.name for p in out.glob("*/cape.safetensors") if p.stat().st_size > 1000]
        assert sorted(whole) == ["cape_vectors", "short"]
    alone = spacy.load(out, exclude=["cape_vectors", "short"])
    assert alone.get_pipe("cape_segmenter").cape.fingerprint == small.fingerprint
    assert_array_equal(alone(TEXTS[0]).vector, nlp(TEXTS[0]).vector)

    alone.get_pipe("cape_segmenter").to_disk(tmp_path / "part")
    shutil.rmtree(out / "cape_vectors")
    part = spacy.blank("en").add_pipe("cape_segmenter").from_disk(tmp_path / "part")
    assert part.cape.fingerprint == small.fingerprint
    with pytest.raises(CapeError, match="cape_vectors.cape.safetensors, which is missing"):
        Scdv.load(out)


def test_dim_holds_when_it_is_set_at_load(small, small_folder, tmp_path):
    expected = small.truncated(8).encode(TEXTS[:1])[0]
    nlp = spacy.load(small_folder, config={"components.cape_vectors.dim": 8})
    assert_array_equal(nlp(TEXTS[0]).vector, expected)
    folder = shutil.copytree(small_folder, tmp_path / "edited")
    nlp.config.to_disk(folder / "config.cfg")
    assert_array_equal(Cape.load(folder).encode(TEXTS[:1])[0], expected)


def test_embed_leaves_disabled_components_out(
    small, small_folder, scdv_folder, corpus_file, tmp_path
):
    nlp, embed = pipeline_of(small_folder, scdv_folder), ("embed", corpus_file, tmp_path / "o.npy")
    nlp.disable_pipe("scdv_doc")
    nlp.to_disk(tmp_path / "model")
    cli(*embed, "--model", tmp_path / "model")
    assert_array_equal(np.load(tmp_path / "o.npy")[:1], small.encode(TEXTS[:1]))
    nlp.disable_pipe("cape_vectors")
    nlp.to_disk(tmp_path / "model")
    assert "disabled" in cli(*embed, "--model", tmp_path / "model", code=1).stderr
