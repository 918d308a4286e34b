"""No command loses what the user had: in an index, in an output, or in a column."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from support import ROOT, cli, read_table, sample_rows, write_table

from spacy_cape import CapeError, CapeWarning, Index

pytestmark = pytest.mark.usefixtures("at_home")
TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
SOME = [label * (n % 2) for n, label in enumerate(LABELS)]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def indexed():
    return {passage.id: passage.text for passage in Index.load("out").passages()}


@pytest.fixture
def index(slim_folder):
    def run(source, *options, **expected):
        fresh = [] if Path("out").exists() else ["--model", slim_folder, "--no-adapt"]
        return cli("index", source, "out", "--update", *fresh, *options, **expected).stderr

    return run


@pytest.fixture
def docs(index):
    names = ["README.md", "a.md", "b.md", "api/README.md", "api/c.md"]
    write(files := {f"docs/{name}": text for name, text in zip(names, TEXTS, strict=False)})
    index("docs")
    return files


@pytest.mark.parametrize("given", ["docs/api/README.md", "docs/api", "docs/api/../api/README.md"])
@pytest.mark.parametrize("absolute", [False, True])
def test_a_part_of_the_folder_changes_only_its_own_records(docs, index, given, absolute):
    write(changed := {"docs/api/README.md": "Volcanoes erupt."})
    Path("docs/a.md").unlink()
    index(Path(given).absolute() if absolute else given)
    assert indexed() == docs | changed
    assert Index.load("out").search("lava")[0].metadata == {"path": "api/README.md"}


@pytest.mark.parametrize("names", [["x.md"], ["README.md"], ["README.md", "a.md", "b.md"]])
def test_another_folder_is_refused_though_names_are_alike(docs, index, names):
    write({f"drafts/{name}": f"A draft of {name}" for name in names})
    assert "shares no file" in index("drafts", code=1) and indexed() == docs


@pytest.mark.parametrize(
    "spoilt", [b"\0\1\2\0\0abc\0\xff\0\0\0\1\2" * 50, b"x" * 200_000], ids=["binary", "one word"]
)
def test_a_file_that_cannot_be_read_keeps_its_record(docs, index, spoilt):
    Path("docs/a.md").write_bytes(spoilt)
    write(changed := {"docs/b.md": "Glaciers melt."})
    assert "a.md keeps the records" in index("docs", "--skip-bad") and indexed() == docs | changed


@pytest.mark.parametrize("ids", [[], ["--id-column", "id"]])
def test_next_months_export_is_added_and_never_replaces_the_last(index, ids):
    rows = [[f"T{n}", text] for n, text in enumerate(TEXTS)]
    write_table("january/export.csv", [["id", "text"], *rows[:14]])
    write_table("february/export.csv", [["id", "text"], *rows[14:28]])
    index("january/export.csv", *ids)
    index("february/export.csv", *ids)
    write_table("february/export.csv", [["id", "text"], *rows[28:]])
    assert "none of the 14 records" in index("february/export.csv", *ids, code=1)
    Path("january").rename("archive")
    write_table("archive/export.csv", [["id", "text"], *rows[1:14]])
    index("archive/export.csv", *ids)
    assert sorted(p.text for p in Index.load("out").passages()) == sorted(TEXTS[1:28])


def test_an_id_in_two_files_is_an_error_that_names_both(index):
    write_table("tables/a.csv", [["id", "text"], ["T1", TEXTS[0]]])
    index("tables", "--id-column", "id")
    write_table("tables/b.csv", [["id", "text"], ["T1", TEXTS[1]]])
    said = index("tables", "--id-column", "id", code=1)
    assert "a.csv" in said and "b.csv" in said and indexed() == {"T1": TEXTS[0]}


def test_an_edited_file_keeps_what_it_was_given_and_not_a_column_that_it_lost(slim, index):
    write({"docs/a.md": TEXTS[0], "docs/t.csv": "text,mail\nMoons.,x\nStars.,y\n"})
    Index.build(Path("docs"), [7, 8, 9], slim, metadata=[{"team": "hr"}] * 3).save("out")
    for again in ("Volcanoes erupt.", "Volcanoes smoke."):
        write({"docs/a.md": again, "docs/t.csv": f"text,day\nMoons.,1\nComets {len(again)}.,2\n"})
        index("docs")
    hits = Index.load("out").search("lava", where={"team": "hr"})
    assert len(hits) == 3 and hits[0].id == 7 and not any("mail" in hit.metadata for hit in hits)


def test_a_released_index_is_updated_from_its_folder(index):
    saved = ROOT / "tests/fixtures/format_3"
    files = json.loads((saved / "expected.json").read_text("utf8"))["index"]["files"]
    shutil.copytree(saved / "index", "out")
    write({f"notes/{name}": text for name, text in (files | {"1.txt": "Lava flows."}).items()})
    assert "Read 1 record from 1 file" in index("notes")
    (hit,) = Index.load("out").search("lava", 1)
    assert (hit.id, hit.metadata["team"], len(indexed())) == ("notes/1.txt", "b", 20)


def test_two_updates_at_once_add_each_record_once(index):
    write_table("a.csv", [["text"], *zip(TEXTS[:5])])
    write_table("b.csv", [["text"], *([f"{text} {n}"] for n in range(100) for text in TEXTS)])
    index("a.csv")
    command = [sys.executable, "-m", "spacy_cape", "index", "b.csv", "out", "--update"]
    assert [run.wait() for run in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert len(Index.load("out")) == 4005


def test_a_rebuild_by_another_is_not_saved_over(slim):
    (first := Index.build(TEXTS[:3], model=slim)).save("out")
    Index.build(TEXTS[3:9], model=slim).save("out")
    with pytest.raises(CapeError, match="was built again"):
        first.add(["Moons."]).save("out")


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="It reads Linux's list of maps.")
def test_on_windows_a_loaded_index_leaves_its_files_free(slim, at_home, monkeypatch):
    Index.build(TEXTS, model=slim).save("out")
    monkeypatch.setattr("spacy_cape._util.archive.sys", type("Windows", (), {"platform": "win32"}))
    index = Index.load("out")
    assert f"{at_home}/out/" not in Path("/proc/self/maps").read_text() and len(index) == 40


@pytest.fixture
def classify(slim_folder):
    return lambda *arguments: cli("classify", *arguments, "--model", slim_folder).stderr


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_an_output_that_was_worked_on_is_kept(classify, out):
    write_table("in.csv", [["text", "label"], *zip(TEXTS, SOME, strict=True)])
    assert "kept" not in classify("in.csv", out) + classify("in.csv", out, "--probabilities")
    for work, kept in {"first": ".kept.", "second": ".kept-2."}.items():
        Path(out).write_text(work)
        assert f"kept as {out.replace('.', kept)}" in classify("in.csv", out)
    assert [file.read_text() for file in sorted(Path().glob("out.kept*"))] == ["second", "first"]


def test_a_pipeline_whose_config_was_edited_is_kept(slim):
    slim.save("out")
    slim.save("out")
    assert not Path("out.kept").exists()
    Path("out/config.cfg").write_text(Path("out/config.cfg").read_text() + "# mine")
    with pytest.warns(CapeWarning, match="kept as out.kept"):
        slim.save("out")
    assert "# mine" in Path("out.kept/config.cfg").read_text()


@pytest.mark.parametrize(
    "own",
    [{"confidence": "high"}, {"confidence": "0.5"}, {"predicted": "x", "confidence": "5"}],
    ids=str,
)
def test_replace_takes_only_the_columns_that_we_added(classify, own):
    rows = [[*pair, *own.values()] for pair in zip(TEXTS, SOME, strict=True)]
    write_table("in.csv", [["text", "label", *own], *rows])
    classify("in.csv", "first.csv", "--replace", "--probabilities")
    classify("first.csv", "second.csv", "--replace", "--probabilities")
    first, second = read_table("first.csv"), read_table("second.csv")
    assert first == second and own.items() <= second[0].items() and "confidence_2" in second[0]


def test_replace_leaves_another_commands_confidence(classify, slim_folder):
    write_table("in.csv", [["text", "label"], *zip(TEXTS, SOME, strict=True)])
    cli("themes", "in.csv", "themed.csv", "--model", slim_folder)
    classify("themed.csv", "out.csv", "--replace")
    assert read_table("themed.csv")[0].items() < read_table("out.csv")[0].items()


def test_an_escaped_cell_is_itself_again_when_it_is_read_back(slim_folder):
    cells = ["-A1", "+44 7700 900417", "=SUM(A1)", "'-quoted", "'tis", "@home"]
    write_table("in.csv", [["=id", "text"], *zip(cells, TEXTS, strict=False)])
    cli("themes", "in.csv", "first.csv", "--model", slim_folder)
    cli("themes", "first.csv", "second.jsonl", "--replace", "--model", slim_folder)
    assert [
        json.loads(line)["=id"] for line in Path("second.jsonl").read_bytes().splitlines()
    ] == cells


def test_sheets_with_one_header_are_all_read(slim_folder):
    (book := openpyxl.Workbook()).active.append(["About this workbook"])
    for title, header in {"May": ["text", "n"], "June": ["n", "text"]}.items():
        (sheet := book.create_sheet(title)).append(header)
        for number, text in enumerate(TEXTS[title == "June" :: 2]):
            sheet.append({1 + header.index("text"): text, 1 + header.index("n"): number})
    book.save("in.xlsx")
    said = cli("themes", "in.xlsx", "out.csv", "--model", slim_folder).stderr
    assert [row["text"] for row in read_table("out.csv")] == TEXTS[::2] + TEXTS[1::2]
    assert "only 'May', 'June' are read" in said
