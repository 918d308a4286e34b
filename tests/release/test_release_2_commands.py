"""Every command and flag that release 0.2.0 added. Add; never take away."""

import csv
import hashlib
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, SAMPLE, cli, made_up_corpus, sample_rows, write_jsonl

from spacy_cape import Cape, Classifier, Index, Scdv, Senses, Themes

SAVED = ROOT / "tests/fixtures/format_2"
TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
READING = (
    "--format csv --unit auto --text-column text --id-column id --encoding utf-8 --skip-bad "
    "--header --skip-rows 0 --delimiter , --quoting csv --keep-empty --strip-html"
)
READERS = "themes classify index search train pack fit-senses fit-scdv embed tag segment"
PARTS = "corpora encoded tagged sentences int8 kernels data paper"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, tiny_encoder):
    """A folder with the samples and some models, and no way to any public data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPACY_CAPE_DATA", str(tmp_path))
    monkeypatch.setenv("SPACY_CAPE_CACHE", str(tmp_path / "cache"))
    for peer in ("wordllama", "model2vec", "en_core_web_lg"):
        monkeypatch.setitem(sys.modules, peer, None)
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    for name, folder in {"tiny": SAVED / "adapted", "encoder": tiny_encoder}.items():
        (tmp_path / name).symlink_to(folder)
    (tmp_path / "saved").symlink_to(SAVED)


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    options = {"processes": False, "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **options) as cluster:
        yield f"--scheduler {cluster.scheduler_address}"


def run(line, **options):
    return cli(*shlex.split(line), **options).stdout


def parsed(lines):
    return [json.loads(line) for line in lines.splitlines()]


def rows_of(name):
    if name.endswith(".jsonl"):
        return parsed(Path(name).read_text("utf8"))
    if name.endswith(".csv"):
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    import pandas

    read = pandas.read_excel if name.endswith(".xlsx") else pandas.read_parquet
    return read(name).to_dict("records")


def texts_of(arguments):
    """The records that the reader gives."""
    rows = parsed(run(f"segment {arguments} --model tiny --n-segments 1"))
    return [row["text"] for row in rows]


def test_themes(scheduler):
    shown = run(
        "themes texts.csv a.csv --n-themes 4 --html a.html --save mine --model tiny --no-adapt "
        f"--seed 1 {READING}"
    )
    themes, rows = Themes.load("mine"), rows_of("a.csv")
    assert len(themes) == 4 and all(theme.name in shown for theme in themes)
    assert list(rows[0]) == ["id", "label", "text", "theme", "confidence"]
    assert [row["theme"] for row in rows] == [themes[n].name for n in themes.assignments]
    assert all(0 < float(row["confidence"]) <= 1 for row in rows)
    assert TEXTS[5][:20] in Path("a.html").read_text("utf8")
    run(f"themes texts.csv b.csv --model mine --threads 1 {scheduler}")
    assert rows_of("b.csv") == rows
    run("themes feedback.csv c.csv --model tiny --adapt")
    assert 1 < len({row["theme"] for row in rows_of("c.csv")}) < 20


def test_classify_from_labels(scheduler):
    run(
        "classify feedback.csv a.csv --label-column label --model tiny --save mine --adapt --seed 1"
    )
    rows = rows_of("a.csv")
    assert list(rows[0]) == ["ticket", "label", "text", "predicted", "confidence"]
    assert [row["label"] for row in rows] == [row["label"] for row in rows_of("feedback.csv")]
    assert all((r["predicted"], float(r["confidence"])) == (r["label"], 1) for r in rows[:8])
    predicted = Classifier.load("mine").predict([row["text"] for row in rows[8:]])
    assert [row["predicted"] for row in rows[8:]] == predicted
    run(f"classify feedback.csv b.csv --model mine --threads 1 {scheduler}")
    assert [row["predicted"] for row in rows_of("b.csv")[8:]] == predicted


@pytest.mark.parametrize("name", ["label", "labels", "category", "class", "topic", "intent", "tag"])
def test_classify_finds_the_label_column(name):
    rows = ["Bake the bread.,food", "Boil the soup.,food", "A planet.,sky", "The moons.,sky"]
    Path("in.csv").write_text("\n".join([f"text,{name}", *rows, "Slice the bread.,"]))
    run("classify in.csv out.jsonl --model tiny --no-adapt --text-column text")
    assert rows_of("out.jsonl")[-1]["predicted"] == "food"


def test_classify_by_names():
    run(f"classify texts.csv a.jsonl --names {','.join(set(LABELS))} --no-adapt {READING}")
    assert np.mean([row["predicted"] == row["label"] for row in rows_of("a.jsonl")]) > 0.7
    Path("names.json").write_text(json.dumps({"A": "bread and soup", "B": "planet and moons"}))
    run("classify texts.csv b.jsonl --names names.json --model tiny")
    assert {row["predicted"] for row in rows_of("b.jsonl")} == {"A", "B"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("job", ["themes", "classify"])
def test_tables_out(job, suffix):
    model, added = ("themes", "theme") if job == "themes" else ("classifier", "predicted")
    run(f"{job} texts.csv out.{suffix} --model saved/{model}")
    rows = rows_of(f"out.{suffix}")
    assert list(rows[0]) == ["id", "label", "text", added, "confidence"]
    assert [row["text"] for row in rows] == TEXTS


@pytest.mark.parametrize("job", ["themes --model saved/themes", "classify --model saved/named"])
@pytest.mark.parametrize(("flag", "mark"), [("", "'"), ("--escape", "'"), ("--no-escape", "")])
def test_formulas_are_escaped(job, flag, mark):
    Path("in.txt").write_text("=bread and soup\n")
    run(f"{job} in.txt out.csv {flag}")
    (row,) = rows_of("out.csv")
    assert list(row)[:2] == ["source", "text"] and row["text"] == f"{mark}=bread and soup"
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_index_and_search():
    run(f"index texts.csv mine --model tiny --lang en --max-chars 150 --seed 1 --adapt {READING}")
    assert max(len(passage.text) for passage in Index.load("mine").passages()) <= 150
    first, second = parsed(run("search mine Jupiter -n 2"))
    assert {"query", "rank", "record", "id", "score", "start", "end", "text"} <= set(first)
    assert (first["query"], first["rank"], second["rank"]) == (0, 1, 2)
    assert "Jupiter" in first["text"] == TEXTS[first["record"]][first["start"] : first["end"]]
    assert str(first["id"]) == rows_of("texts.csv")[first["record"]]["id"]
    assert parsed(run("search mine Jupiter --n 1 --json")) == [first]
    shown = run("search mine Jupiter -n 1 --no-json")
    assert "Jupiter" in shown and not shown.startswith("{")
    Path("asked.csv").write_text("id,text\nq1,bread\nq2,Jupiter\n")
    run(f"search mine --queries asked.csv -n 1 --output a.jsonl {READING}")
    assert rows_of("a.jsonl")[1] == {**first, "query": 1, "query_id": "q2"}
    run("search mine --queries - -n 1 -o b.jsonl", stdin="bread\nJupiter\n")
    assert rows_of("b.jsonl")[1] == {**first, "query": 1}


@pytest.mark.parametrize("source", ["documents --threads 1", "documents.zip --no-adapt"])
def test_an_index_of_documents(source):
    shutil.make_archive("documents", "zip", "documents")
    run(f"index {source} mine --model tiny")
    names = [Path(passage.id).name for passage in Index.load("mine").passages()]
    assert list(dict.fromkeys(names)) == ["laptops.html", "time-off.docx", "travel.pdf"]
    assert parsed(run("search mine laptop -n 1"))[0]["id"].endswith("laptops.html")


@pytest.mark.parametrize("name", ["laptops.html", "time-off.docx", "travel.pdf"])
def test_documents_are_read_as_markdown(name):
    shutil.copy(f"documents/{name}", "nameless")
    (text,) = texts_of(f"documents/{name}")
    assert text.startswith("# ") and [text] == texts_of(f"nameless --format {name.split('.')[1]}")


def test_zips_and_maps():
    shutil.make_archive("documents", "zip", "documents")
    assert texts_of("documents.zip") == texts_of("documents")
    Path("map.json").write_text(json.dumps({"a": "Bread.", "b": "Soup."}))
    rows = parsed(run("segment map.json --format json-map --model tiny"))
    assert [(row["id"], row["text"]) for row in rows] == [("a", "Bread."), ("b", "Soup.")]


@pytest.mark.parametrize(
    ("content", "flags", "texts"),
    [
        ("Bread\nSoup\n", "--header", ["Soup"]),
        ("text\nSoup\n", "--no-header", ["text", "Soup"]),
        ("a,b\n1,2\nid,text\n1,Soup\n", "--skip-rows 2 --text-column text", ["Soup"]),
        ("id:text\n1:Soup, hot\n", "--delimiter : --text-column 2", ["Soup, hot"]),
        ("id\ttext\n1\tSoup\n", "--delimiter tab --text-column text", ["Soup"]),
        ("text\nSoup, hot\n", "--delimiter none --header", ["Soup, hot"]),
        ('id,text\n1,"Soup"\n', "--quoting none --text-column text", ['"Soup"']),
        ('id,text\n1,"Soup"\n', "--quoting csv --text-column text", ["Soup"]),
        ("text\nBread\n\nSoup\n", "--header --quoting auto", ["Bread", "Soup"]),
        ("text\nBread\n\nSoup\n", "--header --keep-empty", ["Bread", "", "Soup"]),
        ("text\n<b>Salt</b> &amp; oil\n", "--header --strip-html", ["Salt & oil"]),
    ],
)
def test_reading_tables(content, flags, texts):
    Path("in.csv").write_text(content)
    run(f"themes in.csv out.jsonl --model saved/themes {flags}")
    assert len(rows_of("out.jsonl")) == len(texts)
    assert [row["text"] for row in parsed(run(f"segment in.csv --model tiny {flags}"))] == texts


def test_sheets_and_nested_fields():
    from openpyxl import Workbook

    book = Workbook()
    for sheet, text in ((book.active, "Bread."), (book.create_sheet("Later"), "Soup.")):
        sheet.append(["text"])
        sheet.append([text])
    book.save("in.xlsx")
    assert texts_of("in.xlsx --sheet Later") == texts_of("in.xlsx --sheet 2") == ["Soup."]
    Path("in.jsonl").write_text(json.dumps({"text": "Bread.", "post": {"body": "Soup."}}))
    assert texts_of("in.jsonl --text-column post.body") == ["Soup."]


@pytest.mark.parametrize("command", READERS.split())
def test_every_reading_command_takes_the_flags(command):
    """An option that is not known gives status 2, even beside --help."""
    assert command in run(f"{command} {READING} --no-header --sheet 1 --group-by label --help")
    run(f"{command} --nonsense --help", code=2)


def test_each_training_setting_has_a_flag():
    write_jsonl(Path("corpus.jsonl"), made_up_corpus(120))
    settings = {
        **{"objective": "bocd", "dim": 8, "passages": 256, "max-words": 200, "min-count": 1},
        **{"context": "paragraph", "m": 3, "run-length": 5, "s0": 0.2, "sharpness": 10},
        **{"reach": 0.2, "evenness": 0.7, "batch": 32, "rate": 0.4, "variance-rate": 0.01},
        **{"damping": 1e-4, "spans": 50, "anchor": 0.4, "seed": 1},
    }
    for out, form in (("flags", "--{} {}"), ("pairs", "--set {}={}")):
        options = " ".join(form.format(*setting) for setting in settings.items())
        run(f"train corpus.jsonl {out} --teacher encoder --threads 1 {options}")
    assert (Cape.load("flags").dim, len(Cape.load("flags").words)) == (8, 200)
    assert Cape.load("flags").fingerprint == Cape.load("pairs").fingerprint


def test_adapting_for_a_purpose_and_in_place():
    write_jsonl(Path("corpus.jsonl"), [*TEXTS, "Restart the zorvex."])
    run("train corpus.jsonl out --from tiny --for topics --lang xx")
    assert "zorvex" not in Cape.load("out").words
    run("train corpus.jsonl out --from out --for search")
    assert "zorvex" in Cape.load("out").words and Cape.load("out").lang == "xx"


def test_multilingual_is_a_start():
    """The language is refused before the teacher would be downloaded."""
    command = ("train", "texts.csv", "out", "--from", "multilingual", "--for", "search")
    assert "zzz" in cli(*command, "--lang", "zzz", code=1).stderr


def test_fit_scdv():
    run(
        "fit-scdv texts.csv out --model tiny --clusters 3 --dim 8 --background 0 "
        f"--clusters-a-word 1 --mixture-words 100 --rounds 5 {READING}"
    )
    assert len({column // 8 for column in Scdv.load("out").encode(["bread"]).indices}) == 1


def test_the_bundled_senses():
    tagged = run("tag - --tagger auto", stdin="They fished from the river bank.\n")
    assert re.search(r"bank\$\d", tagged)[0] in run("senses bank").split()
    run("fit-scdv texts.csv out --vectors senses --no-adapt --clusters 2 --dim 4")
    assert Scdv.load("out").senses.fingerprint == Senses.load().fingerprint


def test_senses_of_your_own():
    run(
        "fit-senses texts.csv mine --encoder encoder --model tiny --tagger light --tau 0.99 "
        f"--min-count 3 --words 20 --method grow --clarity 0 --int8 --threads 1 {READING}"
    )
    assert Senses.load("mine").tagger == "light" and Senses.load("mine").words
    for tagger in ("light", "transformer"):
        rows = parsed(run(f"tag texts.csv --model mine --tagger {tagger} {READING}"))
        assert [row["text"] for row in rows] == Senses.load("mine", tagger=tagger).tag(TEXTS)


def test_embed_says_which_files_belong_together():
    run(f"embed texts.csv v.npy --model tiny {READING}")
    about = json.loads(Path("v.npy.json").read_text())
    for key, name in (("sha256", "v.npy"), ("ids_sha256", "v.npy.ids.jsonl")):
        assert about[key] == hashlib.sha256(Path(name).read_bytes()).hexdigest()


def test_segment():
    first, second, *_ = parsed(run("segment newsletter.txt --max-chars 400 --overlap 80"))
    assert 0 < first["end"] - second["start"] <= 80 and first["headings"] == []
    last = parsed(run("segment documents/laptops.html --max-chars 150"))[-1]
    assert last["headings"] == ["Laptops", "Loss or theft"]


def test_an_input_is_never_overwritten():
    before = Path("texts.csv").read_bytes()
    for command in ("themes", "classify"):
        run(f"{command} texts.csv texts.csv --model tiny", code=1)
    assert Path("texts.csv").read_bytes() == before


def test_cache():
    def corpora():
        return [path for path in Path("cache/corpora").rglob("*") if path.is_file()]

    for clearing in ("cache corpora tagged --clear", "cache --clear"):
        run("train texts.csv out --dim 8 --passages 256")
        assert "corpora" in run("cache") and "corpora" in run(f"cache {PARTS}")
        run("cache kernels --clear")
        assert corpora()
        run(clearing)
        assert not corpora()
    run("cache nonsense --clear", code=1)


@pytest.mark.parametrize(
    ("command", "names"),
    {
        "evaluate": "classifying themes search languages objectives slides sense-similarity",
        "benchmark": "equal-time jobs",
    }.items(),
)
def test_the_names_of_suites(command, names):
    offered = re.findall(r"[\w-]+", cli(command, "--suite", "unknown", code=1).stderr)
    assert [name for name in names.split() if name not in offered] == []


def test_evaluate_takes_a_paper_model():
    run("evaluate -o out --model tiny --suite noise --paper-model tiny")
    assert json.loads(Path("out/results.json").read_text())["skipped"]


def test_the_maintainers_commands_take_their_arguments():
    """Status 1 is our own refusal. A command or an argument that is not known gives 2."""
    assert "missing" in cli("bundle-senses", "missing", code=1).stderr
    assert "missing" in cli("tune-segmenter", "--model", "missing", code=1).stderr
