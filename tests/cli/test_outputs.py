"""No command harms its input, its model or its other outputs, or the terminal."""

import hashlib
import json
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, SAMPLE, cli, made_up_corpus, sample_rows, write_jsonl

from spacy_cape import Cape, CapeError, Classifier, Index, Scdv, Senses, Themes
from spacy_cape._util import archive
from spacy_cape._util.files import digest_of
from spacy_cape.corpus.packed import LEVELS

TEXTS = [text for text, _ in sample_rows()]
BRIEFLY = ("--dim", 8, "--passages", 1000)


@pytest.fixture
def here(small_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_folder, "m")
    (tmp_path / "in").mkdir()
    write_jsonl(tmp_path / "in/t.jsonl", made_up_corpus(40))
    cli("pack", "in", "p")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "export m --model m --format spacy",
        "export m/meta.json --model m",
        "export link --model m --format spacy",
        "pack p p --skip-bad",
        "segment in -o x --html x",
        "segment in -o in/x",
        "segment in -o m/config.cfg --model m",
        "tag in/t.jsonl -o twin.jsonl",
        "fit-scdv in m --model m",
        "fit-senses in m --model m",
        "index in m --model m",
        "themes in t.csv --save m --model m",
        "themes in s/t.csv --save s",
        "classify in t.csv --names a,b --save m --model m",
        "embed v.npy.ids.jsonl v.npy",
        "train in m --teacher m",
        "evaluate -o m --model m",
    ],
)
def test_an_output_that_would_do_harm_is_refused(command, here):
    (here / "link").symlink_to("m")
    (here / "twin.jsonl").hardlink_to("in/t.jsonl")
    write_jsonl(here / "v.npy.ids.jsonl", TEXTS)
    before = contents(here)
    said = cli(*command.split(), code=1).stderr
    assert "Write elsewhere" in said or "Write them apart" in said
    assert contents(here) == before


def test_adapting_in_place_drops_no_component(here):
    before = Cape.load("m").fingerprint
    cli("train", SAMPLE / "texts.csv", "m", "--from", "m")
    assert Cape.load("m").fingerprint != before
    cli("fit-scdv", "in", "s", "--model", "m", "--clusters", 2, "--no-adapt")
    assert "would drop its scdv_doc" in cli("train", "in", "s", "--from", "s", code=1).stderr


def test_our_output_inside_the_input_is_not_read_back(here):
    cli("embed", "in", "v.npy", "--model", "m")
    cli("train", "in", "in/model", *BRIEFLY)
    cli("pack", "in", "in/pack")
    for file in here.glob("v.npy*"):
        shutil.copy(file, "in")
    shutil.copy(ROOT / "tests/fixtures/format_1/out.checkpoint", "in")
    said = cli("embed", "in", "again.npy", "--model", "m").stderr
    assert "Left out 6" in said and Path("again.npy").read_bytes() == Path("v.npy").read_bytes()


def test_a_users_pack_is_never_rewritten(here):
    before = contents(here / "p")
    assert "changed" not in cli("train", "p", "out", *BRIEFLY).stderr
    write_jsonl(here / "in/t.jsonl", TEXTS)
    assert "run `pack` again" in cli("train", "p", "out", *BRIEFLY).stderr
    assert contents(here / "p") == before


def test_embeds_files_say_whether_they_belong_together(here):
    cli("embed", "in", "v.npy", "--model", "m")
    about = json.loads(Path("v.npy.json").read_text())
    for key, name in {"sha256": "v.npy", "ids_sha256": "v.npy.ids.jsonl"}.items():
        assert about[key] == hashlib.sha256(Path(name).read_bytes()).hexdigest()


def test_a_file_managers_litter_blocks_nothing(here):
    for name in ("p/.DS_Store", "p/Thumbs.db", "p/._words.bin", "empty/.DS_Store"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    cli("pack", "in", "p")
    cli("pack", "in", "empty")


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="It reads Linux's list of maps.")
def test_nothing_is_mapped_while_its_folder_is_replaced(here, monkeypatch):
    from spacy_cape._util import files

    swap = files._swap_in

    def as_windows_would(draft, target):
        assert f"{target}/" not in Path("/proc/self/maps").read_text()
        swap(draft, target)

    monkeypatch.setattr(files, "_swap_in", as_windows_would)
    for documents in (41, 42):
        write_jsonl(here / "in/t.jsonl", made_up_corpus(documents))
        cli("train", "in", "out", *BRIEFLY)
        cli("pack", "in", "p")
        cli("index", "in", "index", "--model", "m", "--no-adapt")
    Index.load("index").save("index")


def resealed(path, change):
    """The archive with changed contents, under a digest that is right for them."""
    saved = archive.load(path, archive.peek(path)["kind"], lambda saved: saved)
    replace(saved, **change(saved)).write(path)


@pytest.mark.parametrize(
    ("level", "change"),
    [
        ("words", lambda a: a + 10**6),
        ("words", lambda a: a - 1),
        ("words", lambda a: a[:-5]),
        ("sentences", lambda a: a[::-1]),
        ("sentences", lambda a: a[:0]),
        ("paragraphs", lambda a: a * 2),
        ("documents", lambda a: np.insert(a, 1, 0)),
    ],
)
def test_a_pack_whose_arrays_disagree_is_refused(level, change, here):
    path = here / f"p/{level}.bin"
    change(np.fromfile(path, LEVELS[level])).tofile(path)
    digests = {name: digest_of(here / f"p/{name}.bin") for name in LEVELS}
    resealed(here / "p/corpus.safetensors", lambda s: {"meta": {**s.meta, "sha256": digests}})
    assert "is damaged" in cli("train", "p", "out", *BRIEFLY, code=1).stderr


MAKERS = {
    Cape: lambda small: small,
    Scdv: lambda small: Scdv.fit(made_up_corpus(40), small, clusters=3, adapt=False),
    Senses: lambda small: Senses.load(),
    Themes: lambda small: Themes.fit(made_up_corpus(40), 3, small, adapt=False),
    Classifier: lambda small: Classifier.fit(made_up_corpus(16), [*"abcdefgh"] * 2, model=small),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_model_whose_arrays_disagree_is_refused(kind, small, tmp_path):
    MAKERS[kind](small).save(tmp_path / "m")
    files = sorted(
        tmp_path.rglob("*.safetensors"), key=lambda path: path.name == "cape.safetensors"
    )
    whole = files[0].read_bytes()
    arrays = archive.load(whole, archive.peek(whole)["kind"], lambda saved: saved.arrays)
    shorter = [(n, a[:-1]) for n, a in arrays.items() if n != "assignments"]
    spoilt = [(n, a * np.nan) for n, a in arrays.items() if a.dtype.kind == "f"]
    for name, array in [*shorter, *spoilt]:
        files[0].write_bytes(whole)
        resealed(files[0], lambda saved: {"arrays": {**saved.arrays, name: array}})  # noqa: B023
        with pytest.raises(CapeError, match="is damaged"):
            kind.load(tmp_path / "m")
            pytest.fail(name)


def test_control_codes_do_not_reach_the_terminal(tmp_path):
    nasty = "\x1b[2J\x9b\u202e"
    (tmp_path / f"{nasty}.csv").write_text(
        f"Cats {nasty} purr\nDogs bark at cars\n", encoding="utf8"
    )
    results = [
        cli("compare", "cats", f"cats {nasty}"),
        cli("senses", nasty),
        cli("embed", tmp_path / f"{nasty}.txt", tmp_path / "v.npy", code=1),
        cli("segment", tmp_path / f"{nasty}.csv"),
    ]
    for result in results:
        assert "[2J" in result.output and not set(result.output) & set("\x1b\x9b\u202e")


def test_a_full_disk_under_group_by(here, monkeypatch):
    def small_disk(name, connect=sqlite3.connect):
        database = connect(name)
        database.execute("pragma max_page_count = 2")
        return database

    monkeypatch.setattr(sqlite3, "connect", small_disk)
    said = cli("pack", SAMPLE / "texts.csv", "q", "--group-by", "label", code=1).stderr
    assert "disk is full" in said and "SQLITE_TMPDIR" in said


def test_the_cache_is_shown_and_only_our_part_is_cleared(here, monkeypatch):
    monkeypatch.setenv("SPACY_CAPE_CACHE", str(here))
    cli("train", "in", "out", *BRIEFLY)
    for name in ("corpora/mine.txt", "data/mine/a.txt"):
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text("mine")
    assert " 6 files  corpora" in cli("cache").stdout
    cli("cache", "tagged", "--clear")
    assert " 6 files  corpora" in cli("cache", "--clear").stdout
    assert " 0 files  corpora" in cli("cache").stdout
    assert sorted(map(str, [*Path("corpora").iterdir(), *Path("data").iterdir()])) == [
        "corpora/mine.txt",
        "data/mine",
    ]
