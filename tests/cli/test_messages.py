"""What the commands say: about the user's data, in the user's words."""

import logging

import pytest
from support import SAMPLE, cli, made_up_corpus, python, sample_rows, write_jsonl

from spacy_cape import Cape
from spacy_cape._util.progress import progress

CSV = SAMPLE / "texts.csv"
LOREM = (
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut "
    "labore et dolore magna aliqua. Ut enim ad minim veniam, quis nostrud exercitation ullamco "
    "laboris nisi ut aliquip ex ea commodo consequat. "
)
GERMAN = "Die Gewerkschaft fordert für die Beschäftigten der Häfen höhere Löhne und mehr Urlaub."


@pytest.mark.parametrize("command", ["themes", "classify", "index"])
def test_adapting_is_told_of_only_on_request(command, tmp_path):
    quiet, verbose = (cli(command, CSV, tmp_path / "o.csv", *v).stderr for v in ([], ["--verbose"]))
    assert "words to the model" in verbose and "not trained" in verbose
    assert "the model" not in quiet and "trained" not in quiet


def test_training_is_scored_only_for_train_or_on_request(small_folder, tmp_path):
    corpus = write_jsonl(tmp_path / "texts.jsonl", made_up_corpus(160))
    themes = ("themes", corpus, tmp_path / "out.csv", "--model", small_folder)
    assert "MRR" not in cli(*themes).stderr and "MRR" in cli(*themes, "--verbose").stderr
    assert "MRR" in cli("train", corpus, tmp_path / "model", "--from", small_folder).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("themes", "--threads", 2),
        ("index", "--threads", 2, "--no-adapt"),
        ("index", "--group-by", "label"),
        ("classify", "--group-by", "label"),
    ],
)
def test_a_harmless_option_gets_a_note(arguments, tmp_path):
    said = cli(arguments[0], CSV, tmp_path / "out.csv", *arguments[1:]).stderr
    assert "has no effect" in said and (tmp_path / "out.csv").exists()


def test_the_warning_of_another_language_names_the_file_and_the_language(tmp_path):
    Cape.load("en_cape_wiki_2", dim=9).save(tmp_path / "model")
    source = write_jsonl(tmp_path / "de.jsonl", [GERMAN])
    said = cli("embed", source, tmp_path / "out.npy", "--model", tmp_path / "model").stderr
    assert f"Warning: {source}: " in said and "Die Gewerkschaft" in said and "--lang de" in said


@pytest.mark.parametrize(
    "odd",
    [
        LOREM * 20,
        "TypeError at ReactDOM.render (webpack://app/src/idx.tsx:12) useEffect de npm os tf el js",
    ],
    ids=["lorem ipsum", "a stack trace"],
)
def test_one_odd_text_among_english_ones_raises_no_warning(odd, tmp_path):
    Cape.load(dim=10).save(tmp_path / "model")
    texts = [odd, *(text for text, _ in sample_rows()[:4])]
    source = write_jsonl(tmp_path / "texts.jsonl", texts)
    said = cli("index", source, tmp_path / "index", "--model", tmp_path / "model").stderr
    assert "Warning" not in said


def test_progress_forecasts_nothing_from_a_slow_first_item(caplog, monkeypatch):
    clock = iter(range(0, 1000, 20))
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    with caplog.at_level(logging.INFO, "spacy_cape"):
        with progress("Splitting", "records", 500) as advance:
            advance(1)
            advance(249)
        with progress("Reading", "records") as advance:
            advance(1)
    assert caplog.messages == [
        "Splitting: 1 of 500 records",
        "Splitting: 250 of 500 records, 6/s, 40 s left",
        "Reading: 1 record",
    ]


@pytest.mark.parametrize(
    ("word", "reason"), [("the", "stop word"), ("zyzzyva", "glossary"), ("ox", "three letters")]
)
def test_a_word_without_senses_gets_its_own_reason(word, reason):
    assert reason in cli("senses", word).stdout


def test_texts_with_no_words_are_counted_and_placed(tmp_path):
    (source := tmp_path / "in.csv").write_text("id,text\n1,Bake bread.\n2,?!\n3,A goal!\n4,...\n")
    for options in (["--names", "food,sport", "--save"], ["--model"]):
        said = cli("classify", source, tmp_path / "out.csv", *options, tmp_path / "saved").stderr
        assert "2 texts with no words" in said and f"The first is {source}, line 3" in said


@pytest.mark.parametrize("content", ["", "text,label\n"])
def test_an_empty_file_is_called_empty(content, tmp_path):
    (source := tmp_path / "in.csv").write_text(content)
    said = cli("classify", source, tmp_path / "out.csv", code=1).stderr
    assert f"{source} has no rows" in said and "--label-column" not in said


def test_a_private_method_that_spacy_has_dropped_is_warned_of():
    script = "import spacy; del spacy.Language._multiprocessing_pipe; "
    script += "spacy.blank('en').add_pipe('cape_vectors')"
    assert "This spaCy has no _multiprocessing_pipe" in python("-c", script).stderr
