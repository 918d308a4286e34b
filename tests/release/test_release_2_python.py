"""Every Python name, argument and setting that release 0.2.0 added. Add; never take away."""

import asyncio
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import spacy
from sklearn.base import clone
from support import ROOT, SAMPLE, made_up_corpus, sample_rows

import spacy_cape
from spacy_cape import (
    Cape,
    CapeError,
    CapeWarning,
    Classifier,
    Hit,
    Index,
    Passage,
    Scdv,
    Segment,
    Senses,
    Theme,
    Themes,
)
from spacy_cape.sklearn import CapeVectorizer, ScdvVectorizer

SAVED = ROOT / "tests/fixtures/format_2"
TINY = SAVED / "adapted"  # English, with pieces
TABLE = SAMPLE / "texts.csv"
TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
NEWSLETTER = (SAMPLE / "newsletter.txt").read_text("utf8")
CORPUS = made_up_corpus(120)
QUICK = {"dim": 8, "passages": 256, "threads": 1}
READING = {
    **{"format": "csv", "unit": "auto", "text_column": "text", "id_column": None, "group_by": None},
    **{"encoding": "utf-8", "header": True, "skip_rows": 0, "sheet": None, "delimiter": ","},
    **{"quoting": "csv", "keep_empty": True, "strip_html": True, "skip_bad": True},
}
SCDV = {
    **{"clusters": 3, "dim": 8, "covariance": "diag", "idf": False, "sublinear": False},
    **{"anisotropy": 1, "whitening": 0.25, "averaging": 0.5, "sparsity": 0.04, "background": 0},
    **{"clusters_a_word": 1, "mixture_words": 100, "rounds": 5, "seed": 1, "threads": 1},
}
NOTES = {
    "jam": "Error E4012 means that the paper is jammed. Open the tray and pull the sheet out.",
    "ink": "E4021: replace the cartridge.",
    7: "If the wireless network drops, move the router closer.",
    "blank": "?",
    "news": NEWSLETTER,
}


@pytest.fixture(scope="module")
def tiny():
    return Cape.load(TINY)


@pytest.fixture(scope="module")
def narrow():
    """The bundled model's sense of things, at a sixth of the cost of adapting it."""
    return Cape.load("en_cape_wiki_2", dim=64)


def test_the_package_lists_its_names():
    names = "Cape CapeError CapeWarning Change Classifier Hit Index Passage Scdv Segment Senses"
    assert {*names.split(), "Theme", "Themes"} <= set(spacy_cape.__all__)


def test_a_setting_with_no_effect_warns_and_an_unknown_one_is_refused(tiny):
    assert issubclass(CapeWarning, UserWarning)
    with pytest.warns(CapeWarning, match="granularity"):
        tiny.segment("One. Two.", n_segments=2, granularity=3)
    with pytest.raises(CapeError, match="nonsense"):
        Themes.fit(TEXTS, nonsense=1)


def test_truncating_exporting_and_reading_a_path(tiny, tmp_path):
    short = tiny.truncated(dim=4)
    assert (short.dim, short.lang) == (4, "en") and short.fingerprint != tiny.fingerprint
    assert tiny.truncated(None).fingerprint == tiny.fingerprint
    np.testing.assert_allclose(short.encode(TABLE)[:, 0], short.encode(TEXTS)[:, 0])
    np.testing.assert_allclose(short.variance(TABLE), tiny.variance(TEXTS)[:, :4], rtol=1e-4)
    short.export(path=tmp_path / "words.txt")
    assert (tmp_path / "words.txt").read_text("utf8").startswith(f"{len(tiny.words)} 4\n")
    short.export(str(tmp_path / "host"), format="spacy")
    vector = spacy.load(tmp_path / "host").vocab["bread"].vector
    np.testing.assert_allclose(vector, short.encode(["bread"])[0], atol=1e-5)


def test_bocd_is_the_default_objective():
    named = Cape.train(CORPUS, objective="bocd", **QUICK).fingerprint
    assert named == Cape.train(CORPUS, **QUICK).fingerprint
    assert named != Cape.train(CORPUS, objective="rivals", **QUICK).fingerprint


def test_a_teacher_is_distilled_on_spans(tiny_encoder):
    models = [Cape.train(TEXTS, teacher=str(tiny_encoder), spans=n, **QUICK) for n in (0, 50)]
    assert models[0].fingerprint != models[1].fingerprint
    with pytest.raises(CapeError, match="purpose"):  # Only the multilingual teacher adapts.
        Cape.train(CORPUS, purpose="search", **QUICK)


def test_adapting_for_a_purpose_and_a_language(tiny):
    texts = [*TEXTS, "Restart the zorvex."]
    assert "zorvex" not in tiny.adapt(texts, purpose="topics").words
    assert "zorvex" in tiny.adapt(texts, purpose="search").words
    assert tiny.adapt(texts, lang="xx").lang == "xx"


@pytest.mark.parametrize("adapting", [False, True])
def test_checkpoints(adapting, small, tmp_path):
    learn = small.adapt if adapting else Cape.train
    run = {"passages": 512, "threads": 1, "scheduler": None, "checkpoint": tmp_path / "run"}
    first = learn(CORPUS, checkpoint_seconds=0, **run)
    with pytest.raises(CapeError):
        learn(CORPUS, **run)
    assert learn(CORPUS, resume=True, **run).fingerprint == first.fingerprint


def test_reading_settings(tiny, tmp_path):
    assert "planet" in Cape.train(TABLE, **READING, **QUICK).words
    (path := tmp_path / "rows.csv").write_text("A title\n" + "1|<blink>Zorvex</blink> bread\n" * 2)
    table = {"skip_rows": 1, "header": False, "delimiter": "|", "quoting": "none"}
    adapted = tiny.adapt(path, text_column="2", strip_html=True, **table)
    assert set(adapted.words) - set(tiny.words) == {"zorvex"}


def test_headings_and_overlap(cape):
    text = "# Handbook\n\n## Bread\n\nKnead the dough.\n\n## Planets\n\nJupiter has moons.\n"
    first, second = cape.segment(text, max_chars=45)
    assert (first.headings, second.headings) == (("Handbook", "Bread"), ("Handbook", "Planets"))
    assert len(first) == 4 and first.stripped().headings == first.headings
    assert Segment(0, 7, " Hello\n", 1.0).stripped() == Segment(1, 6, "Hello", 1.0)
    steps = "Mix the flour and water. Knead the dough. Let it rise. Shape the loaf. Bake it well."
    first, second = cape.segment(steps, n_segments=2, min_chars=35, overlap=20)
    assert steps[second.start : first.end] == "Knead the dough. "


def test_the_bundled_scdv_fit():
    scdv = Scdv.load(model="default")
    rows, shares = scdv.encode(texts=iter(TEXTS)), scdv.topics(texts=TABLE)
    assert scipy.sparse.issparse(rows) and (rows.shape, rows.dtype) == ((40, scdv.dim), np.float32)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-3)
    assert [len(words) for words in scdv.top_words(n=3)] == [3] * shares.shape[1]
    assert (scdv.lang, scdv.senses, Scdv.load("en_cape_wiki_1").dim) == ("en", None, 9984)


def test_fitting_scdv(tiny, tmp_path):
    options = {"lang": "xx", "vectors": "cape", "adapt": False, **SCDV}
    scdv = Scdv.fit(texts=TABLE, model=tiny, **options, **READING)
    assert (scdv.dim, scdv.lang) == (24, "xx")
    assert len({column // 8 for column in scdv.encode(["bread"]).indices}) == 1
    scdv.save(path=tmp_path / "scdv")
    assert Scdv.load(tmp_path / "scdv").fingerprint == scdv.fingerprint
    assert Scdv.fit(TEXTS, str(TINY), **options).fingerprint == scdv.fingerprint


def test_scdv_over_senses_and_over_a_pipeline(tiny, tmp_path):
    senses = Senses.load(SAVED / "senses")
    scdv = Scdv.fit(TEXTS, senses, **SCDV)
    assert scdv.senses.fingerprint == senses.fingerprint and scdv.encode(TEXTS).nnz
    tiny.export(tmp_path / "host", "spacy")
    assert Scdv.fit(TEXTS, spacy.load(tmp_path / "host"), **SCDV).encode(["bread"]).nnz


def test_the_bundled_senses():
    senses = Senses.load(model="default", tagger="auto", gpu_id=-1)
    river, money = senses.tag(texts=["They fished from the river bank.", "A loan from the bank."])
    uses = senses.examples(word="Bank")
    assert river[-7:-1] != money[-7:-1] and uses[river[-7:-1]] and uses[money[-7:-1]]
    assert "bank" in senses.words and senses.examples("the") == {}
    assert (senses.tagger, senses.lang) == ("light", "en")
    assert Senses.load(tagger="transformer").tagger == "transformer"


def test_fitting_senses(tiny, tiny_encoder, tmp_path):
    settings = {
        **{"tau": 0.99, "method": "grow", "clarity": 0, "words": 20, "min_count": 3, "sample": 20},
        **{"window": 32, "int8": False, "seed": 1, "lang": "en", "gpu_id": -1, "threads": 1},
    }
    found = Senses.fit(
        texts=TABLE, encoder=tiny_encoder, model=tiny, tagger="light", **settings, **READING
    )
    assert found.tagger == "light" and "$1" in "".join(found.tag(TABLE))
    found.save(path=tmp_path / "senses")
    saved = Senses.load(tmp_path / "senses")
    assert (saved.fingerprint, saved.tag(TEXTS)) == (found.fingerprint, found.tag(TEXTS))
    clear = Senses.fit(TEXTS, str(tiny_encoder), model=TINY, **settings | {"clarity": 0.95})
    assert clear.tagger == "transformer" and len(clear.words) < len(found.words)


def test_a_classifier_from_labels(narrow, tmp_path):
    given = {"texts": TEXTS[::2], "labels": LABELS[::2], "unlabelled": TEXTS[1::2]}
    classifier = Classifier.fit(**given, model=narrow, adapt=True, seed=1)
    predicted, chances = classifier.predict(texts=TEXTS), classifier.predict_proba(texts=TABLE)
    assert sorted(classifier.labels) == sorted(set(LABELS)) and classifier.lang == "en"
    assert np.mean(np.array(predicted) == LABELS) > 0.8 and 0.5 < classifier.accuracy <= 1
    assert predicted == [classifier.labels[column] for column in chances.argmax(axis=1)]
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
    classifier.save(path=tmp_path / "sorter")
    again = Classifier.fit(**given, model=narrow, seed=1)
    for other in (Classifier.load(model=tmp_path / "sorter"), again):
        np.testing.assert_allclose(other.predict_proba(TEXTS), chances, atol=1e-5)


@pytest.mark.parametrize("pair", [(7, 9), (True, False), (0.5, 1.5), ("food", "sky")])
def test_labels_come_back_as_they_were_given(pair):
    texts = ["Bake the bread.", "Boil the soup.", "The planet has moons.", "A star and a comet."]
    labels = [pair[0], pair[0], pair[1], pair[1], None, float("nan"), " "]
    classifier = Classifier.fit([*texts, "a", "b", "c"], labels, model=TINY, adapt=False)
    assert set(classifier.labels) == set(pair) and classifier.accuracy is None
    assert list(map(repr, classifier.predict(texts))) == list(map(repr, labels[:4]))


def test_doubtful_labels_and_texts(tiny):
    texts = ["The team scored.", "A late goal.", "The keeper saved.", "Bake bread.", "Boil soup."]
    with pytest.warns(CapeWarning):
        fitted = Classifier.fit(texts, ["Sport", "Sport", "sport ", "food", "food"], model=tiny)
    assert sorted(fitted.labels) == ["Sport", "food"]
    assert sorted(fitted.predict_proba([""])[0]) == pytest.approx([0.4, 0.6])
    with pytest.warns(CapeWarning):
        assert fitted.predict(["?"]) == ["Sport"]
    with pytest.warns(CapeWarning):
        assert len(Classifier.fit(texts, [*"aaaab"], model=tiny).labels) == 2
    with pytest.raises(CapeError):
        Classifier.fit(texts, ["one"] * 5, model=tiny)


def test_a_classifier_from_names(narrow):
    teams = Classifier.from_names({"IT": "computers and software", "HR": "salaries and holidays"})
    assert (teams.labels, teams.accuracy) == (["IT", "HR"], None)
    assert teams.predict(["My laptop will not boot.", "When is my salary paid?"]) == ["IT", "HR"]
    options = {"unlabelled": TABLE, "model": narrow, "adapt": False, "seed": 1}
    named = Classifier.from_names(names=sorted(set(LABELS)), **options)
    assert np.mean(np.array(named.predict(TEXTS)) == LABELS) > 0.7


def test_themes(narrow, tmp_path):
    options = {"texts": [*TEXTS, "?"], "n_themes": 4, "model": narrow, "adapt": True, "seed": 1}
    themes = Themes.fit(**options)
    sizes = [theme.size for theme in themes]
    assert (len(themes), themes.lang, themes.assignments[-1]) == (4, "en", -1)
    assert sizes == sorted(sizes, reverse=True) == np.bincount(themes.assignments[:-1]).tolist()
    name, keywords, size, examples = themes[0]
    assert themes[0] == Theme(name=name, keywords=keywords, size=size, examples=examples)
    assert keywords[0] in name and examples and set(examples) <= set(TEXTS)
    assert themes.predict(texts=[*TEXTS, "?"]).tolist() == themes.assignments.tolist()
    chances = themes.predict_proba(texts=[TEXTS[0], "?"])
    assert chances.shape == (2, 4) and chances.sum(axis=1) == pytest.approx([1, 0], abs=1e-5)
    themes.save(path=tmp_path / "themes")
    assert list(Themes.load(model=tmp_path / "themes")) == list(themes)
    assert list(Themes.fit(**options)) == list(themes)
    themes.write_html(texts=TABLE, path=tmp_path / "page.html")
    assert TEXTS[5][:20] in (tmp_path / "page.html").read_text("utf8")


def test_themes_choose_their_number():
    themes = Themes.fit(TABLE, adapt=False)
    assert 1 < len({theme.name for theme in themes}) == len(themes) < 20
    with pytest.raises(CapeError):
        Themes.fit(TEXTS, n_themes=1001)


def test_an_index(narrow, tmp_path):
    options = {"lang": "en", "max_chars": 400, "adapt": True, "seed": 1, "threads": 1}
    built = Index.build(texts=NOTES.values(), ids=NOTES.keys(), model=narrow, **options)
    built.save(path=tmp_path / "index")
    index = Index.load(path=tmp_path / "index")
    assert (len(index), index.lang) == (5, "en")
    assert index.model.fingerprint == Cape.load(tmp_path / "index").fingerprint
    hits = index.search(query="no internet connection", n=10)
    assert hits == built.search("no internet connection") and index.search("?") == []
    assert hits[0] == Hit(record=2, id=7, score=hits[0].score, start=0, end=54, text=NOTES[7])
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert sorted(hit.record for hit in hits) == [0, 1, 2, 4]
    assert [hit.id for hit in index.search("is error e4021 a paper jam?", n=1)] == ["ink"]
    passages, vectors = list(index.passages()), index.vectors()
    assert passages[1] == Passage(record=1, id="ink", start=0, end=29, text=NOTES["ink"])
    assert all(p.text == NOTES[p.id][p.start : p.end] and len(p.text) <= 400 for p in passages)
    assert (vectors.shape, vectors.dtype) == ((len(passages), 64), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)


@pytest.mark.parametrize(
    "name", ["ERR-42", "v1.2.3", "parse_args", "toString", "std::vector", "--dry-run", "10.0.0.1"]
)
def test_identifiers_come_first(name):
    index = Index.build(["Knead the bread dough.", f"See {name} here."], lang="en", adapt=False)
    assert index.search(f"knead the bread dough {name}")[0].record == 1


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
def test_an_index_of_a_path_and_of_another_language():
    index = Index.build(TABLE, adapt=False)
    assert index.search("Jupiter", n=1)[0].text.startswith("Jupiter")
    assert index.model.fingerprint == Cape.load().fingerprint and index.search("a")[0].id is None
    german = Index.build(["Der Zug fährt ab.", "Die Häuser sind alt."], model=TINY, lang="de")
    assert (german.lang, german.search("das Haus")[0].record) == ("de", 1)
    with pytest.raises(CapeError):
        Index.build(["One.", "Two."], ids=["same", "same"], model=TINY)


@pytest.mark.parametrize("kind", [Classifier, Themes, Index, Scdv, Senses])
def test_a_folder_of_another_kind_is_refused(kind, small_folder):
    with pytest.raises(CapeError):
        kind.load(small_folder)


def test_scdv_vectorizer(tiny):
    vectorizer = clone(ScdvVectorizer(tiny, **SCDV))
    assert SCDV.items() <= vectorizer.get_params().items()
    rows = vectorizer.fit_transform(iter(TEXTS))
    assert isinstance(vectorizer.scdv_, Scdv) and not (vectorizer.scdv_.encode(TEXTS) != rows).nnz
    over_senses = clone(ScdvVectorizer(Senses.load(SAVED / "senses"), vectors="senses", **SCDV))
    rows = over_senses.fit_transform(TEXTS)
    assert rows.nnz and not (pickle.loads(pickle.dumps(over_senses)).transform(TEXTS) != rows).nnz


def test_cape_vectorizer(tiny):
    vectorizer = CapeVectorizer(tiny, dim=2).set_output(transform="pandas")
    assert list(vectorizer.fit_transform(TEXTS).columns) == ["cape0", "cape1"]
    assert vectorizer.cape_.fingerprint == tiny.truncated(2).fingerprint


@pytest.mark.parametrize("kind", [Cape.load, Path, str])
def test_embeddings_for_langchain_and_llama_index(kind, tiny):
    from langchain_core.embeddings import Embeddings
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.embeddings import BaseEmbedding

    from spacy_cape.integrations.langchain import CapeEmbeddings
    from spacy_cape.integrations.llama_index import CapeEmbedding

    texts = ["Bake the bread.", "?"]
    expected = tiny.truncated(8).encode(texts, normalize=True)
    chain = CapeEmbeddings(model=kind(TINY), dim=8)
    llama = CapeEmbedding(model=kind(TINY), dim=8, callback_manager=CallbackManager())
    assert isinstance(chain, Embeddings) and isinstance(llama, BaseEmbedding)
    for found in (
        chain.embed_documents(texts),
        [chain.embed_query(text) for text in texts],
        llama.get_text_embedding_batch(texts),
        [llama.get_query_embedding(text) for text in texts],
        [asyncio.run(llama.aget_query_embedding(text)) for text in texts],
    ):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    assert CapeEmbeddings().embed_query("bread") == CapeEmbedding().get_text_embedding("bread")


def test_the_text_splitter(tiny, tiny_encoder):
    from transformers import AutoTokenizer

    from spacy_cape.integrations.langchain import CapeTextSplitter

    options = {"chunk_size": 250, "chunk_overlap": 80, "granularity": 2, "add_start_index": True}
    chunks = CapeTextSplitter(model=tiny, **options).create_documents([NEWSLETTER], [{"n": 1}])
    for chunk in chunks:
        assert NEWSLETTER[chunk.metadata["start_index"] :].startswith(chunk.page_content)
        assert len(chunk.page_content) <= 250 and chunk.metadata["n"] == 1
    assert sum(len(chunk.page_content) for chunk in chunks) > len(NEWSLETTER)
    options = {"length_function": lambda text: len(text.split()), "strip_whitespace": False}
    parts = CapeTextSplitter(chunk_size=30, **options).split_text(NEWSLETTER)
    assert "".join(parts) == NEWSLETTER and 10 < max(len(part.split()) for part in parts) <= 30
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    parts = CapeTextSplitter.from_huggingface_tokenizer(tokenizer, chunk_size=60).split_text(
        NEWSLETTER
    )
    assert 20 < max(len(tokenizer.tokenize(part)) for part in parts) <= 60


@pytest.mark.parametrize(
    "settings",
    [
        {"max_chars": 400, "min_chars": 20, "granularity": 2, "overlap": 80},
        {"max_length": 400, "min_length": 20, "length": len, "include_metadata": False},
        {"model": TINY, "n_segments": 4},
    ],
)
def test_the_node_parser(settings):
    from llama_index.core import Document

    from spacy_cape.integrations.llama_index import CapeNodeParser

    nodes = CapeNodeParser(**settings).get_nodes_from_documents([Document(text=NEWSLETTER)])
    assert len(nodes) >= settings.get("n_segments", 3)
    assert all(NEWSLETTER[n.start_char_idx : n.end_char_idx] == n.text for n in nodes)
