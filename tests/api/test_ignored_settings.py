"""A setting that can have no effect says so, and one that has an effect stays quiet."""

import pytest
import spacy
from support import SAMPLE, cli, made_up_corpus

from spacy_cape import Cape, CapeError, CapeWarning, Scdv

CSV, PLAIN = SAMPLE / "texts.csv", SAMPLE / "newsletter.txt"
BRIEFLY = ("--dim", 8, "--passages", 100)


@pytest.fixture(scope="module")
def packed(corpus_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed") / "corpus"
    cli("pack", corpus_file, folder, "--text-column", "text")
    return folder


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--senses"], "senses"),
        (["--group-by", "x"], "group_by"),
        (["--text-column", "text"], None),
    ],
)
def test_a_packed_corpus_keeps_its_options(packed, tmp_path, options, named):
    said = cli("train", packed, tmp_path / "out", *BRIEFLY, *options).stderr
    assert f"Warning: {named} has no effect" in said if named else "Warning" not in said


def test_a_packed_corpus_is_no_text(packed, tmp_path):
    assert "is a packed corpus" in cli("embed", packed, tmp_path / "out.npy", code=1).stderr


@pytest.mark.parametrize(
    ("command", "source", "options", "named"),
    [
        ("segment", CSV, ["--unit", "line"], "unit"),
        ("segment", CSV, ["--group-by", "label"], "group_by"),
        ("segment", PLAIN, ["--format", "text", "--id-column", "id"], "id_column"),
        ("segment", PLAIN, ["--n-segments", 2, "--granularity", 3], "granularity"),
        ("segment", CSV, ["--id-column", "id", "--encoding", "utf8"], None),
        ("segment", PLAIN, ["--unit", "line"], None),
        ("pack", CSV, ["--id-column", "id"], "id_column"),
        ("train", CSV, [*BRIEFLY, "--set", "dim=4"], "--dim"),
    ],
)
def test_options_of_commands(command, source, options, named, tmp_path):
    out = [] if command == "segment" else [tmp_path / "out"]
    said = cli(command, source, *out, *options).stderr
    assert f"Warning: {named} has no effect" in said if named else "Warning" not in said


def test_keywords_of_calls(small):
    texts = made_up_corpus(20)
    with pytest.warns(CapeWarning, match="text_column has no effect"):
        small.adapt(texts, text_column="body")
    with pytest.warns(CapeWarning, match="length has no effect"):
        small.segment("One. Two.", length=len)
    with pytest.warns(CapeWarning, match="dim is 99"):
        Scdv.fit(texts, small, dim=99, clusters=2, adapt=False)
    with pytest.raises(CapeError, match="resume needs checkpoint"):
        Cape.train(texts, resume=True)
    with pytest.raises(CapeError, match="idf is 'no'"):
        Scdv.fit(texts, idf="no")


def test_settings_of_components(small, small_folder):
    with pytest.warns(CapeWarning, match="model has no effect"):
        nlp = spacy.load(small_folder, config={"components.cape_vectors.model": "en_cape_wiki_1"})
    assert nlp.get_pipe("cape_vectors").cape.fingerprint == small.fingerprint
    with pytest.warns(CapeWarning, match="corpus has no effect"):
        nlp.get_pipe("cape_vectors").initialize(corpus=CSV)
    with pytest.warns(CapeWarning, match="adapt has no effect"):
        nlp.add_pipe("scdv_doc").initialize(adapt=False)
