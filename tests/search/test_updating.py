"""An index that changes: in memory, on disk, from a folder, and under several processes."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, SAMPLE, cli, found_in, sample_rows

from spacy_cape import Cape, CapeError, CapeWarning, Index

TEXTS = [text for text, _ in sample_rows()]
KINDS = [*TEXTS[::4], "", "?", "See E4021.", " ".join(TEXTS[:4]), " ".join(TEXTS[12:20])]
IDS = st.sampled_from([*range(8), "a", "7"])
RECORDS = st.dictionaries(IDS, st.tuples(st.sampled_from(KINDS), st.sampled_from("xy")), max_size=5)
STEPS = st.one_of(RECORDS, st.lists(IDS, max_size=6), st.sampled_from(["save", "load"]))


@pytest.fixture(scope="module")
def light():
    return Cape.load(dim=16)


def build(records, model):
    teams = [{"team": team} for _, team in records.values()]
    texts = [text for text, _ in records.values()]
    return Index.build(texts, list(records), model, metadata=teams, adapt=False, max_chars=300)


@pytest.fixture
def folder(light, tmp_path):
    Index.build(TEXTS, range(40), light, adapt=False).save(tmp_path / "index")
    return tmp_path / "index"


def ids(index):
    return list(dict.fromkeys(passage.id for passage in index.passages()))


@pytest.fixture
def small_parts():
    with mock.patch("spacy_cape.search.parts.MOST_PASSAGES", 5):
        yield


@pytest.mark.usefixtures("small_parts")
@settings(max_examples=30)
@given(st.lists(STEPS, min_size=1, max_size=10))
def test_any_changes_give_the_index_that_would_be_built_at_once(light, tmp_path_factory, steps):
    plain = {n: (TEXTS[n], "xy"[n % 2]) for n in range(6)}
    index, folder = build(plain, light), tmp_path_factory.mktemp("index")
    for step in steps:
        if isinstance(step, dict):
            texts, teams = [t for t, _ in step.values()], [{"team": t} for _, t in step.values()]
            index = index.add(texts, list(step), teams)
            plain = {name: own for name, own in plain.items() if name not in step} | step
        elif isinstance(step, list):
            index = index.remove([name for name in step if name in plain])
            plain = {name: own for name, own in plain.items() if name not in step}
        else:
            index.save(folder)
            index = Index.load(folder) if step == "load" else index
    assert len(index) == len(plain)
    if not any(text.strip("?") for text, _ in plain.values()):
        assert index.search("bread") == list(index.passages()) == []
        return
    with mock.patch("spacy_cape.search.parts.MOST_PASSAGES", 25_000):
        fresh = build(plain, light)
    assert list(index.passages()) == list(fresh.passages())
    assert np.array_equal(index.vectors(), fresh.vectors())
    for query in ("baking bread and planets", 'is E4021 "the oven" -moon', "jupitre"):
        for where in (None, {"team": "x"}):
            found, wanted = (i.search(query, 99, where=where, per_record=9) for i in (index, fresh))
            scores = [
                {(h.record, h.id, h.start): h.score + h.match for h in own}
                for own in (found, wanted)
            ]
            assert scores[0] == pytest.approx(scores[1], abs=1e-4)
            allowed = {
                n
                for n, (text, team) in plain.items()
                if text.strip("?") and (not where or team == "x")
            }
            assert {hit.id for hit in found} == allowed


FILES = st.sampled_from(["a.md", "b.md", "t.csv", "sub/a.md", "sub/t.csv"])
EDITS = st.dictionaries(FILES, st.integers(0, 3), max_size=3)  # how many records; 0 deletes it
UPDATES = st.tuples(EDITS, st.one_of(st.sampled_from([".", ".", "sub"]), FILES))


@settings(max_examples=20)
@given(st.lists(UPDATES, min_size=1, max_size=4), st.sampled_from([3, 25_000]))
def test_updates_follow_the_given_files_and_erase_the_rest(small, tmp_path_factory, steps, most):
    docs, numbers = tmp_path_factory.mktemp("updates") / "docs", itertools.count()
    (docs / "sub").mkdir(parents=True)
    on_disk, out = {}, docs.with_name("index")

    def write(edits):
        for name, count in edits.items():
            size = count if name.endswith("csv") else min(count, 1)
            on_disk[name] = [f"Bake own{next(numbers)}word." for _ in range(size)]
            (docs / name).write_text("\n".join(["text"] * name.endswith("csv") + on_disk[name]))
            if not size:
                (docs / name).unlink()

    write({"kept.md": 1, "sub/kept.md": 1, "a.md": 1, "t.csv": 3, "sub/a.md": 1})
    with mock.patch("spacy_cape.search.parts.MOST_PASSAGES", most):
        Index.build(docs, model=small).save(out)
        indexed = dict(on_disk)
        for edits, given_path in steps:
            write(edits)
            if (docs / given_path).exists():
                cli("index", docs / given_path, out, "--update")
                indexed |= {
                    n: own for n, own in on_disk.items() if Path(n).is_relative_to(given_path)
                }
    index, wanted = Index.load(out), sorted(sum(indexed.values(), []))
    assert sorted(passage.text for passage in index.passages()) == wanted
    every = [f"own{n}word" for n in range(next(numbers))]
    assert set(found_in(out, *every)) == {text[5:-1] for text in wanted}
    assert all(index.search(text, 1)[0].text == text for text in wanted)


def test_a_removal_rewrites_only_the_part_that_had_the_record(light, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_cape.search.parts.MOST_PASSAGES", 10)
    Index.build(TEXTS, range(40), light, adapt=False).save(tmp_path / "index")
    before = {path: path.stat().st_ino for path in tmp_path.rglob("*.safetensors")}
    Index.load(tmp_path / "index").remove([25]).save(tmp_path / "index")
    written = {path.name for path, inode in before.items() if path.stat().st_ino != inode}
    assert len(before) == 6 and written == {"index-2.safetensors", "parts.safetensors"}


def test_an_edit_leaves_the_first_index_as_it_was(light):
    index = Index.build(TEXTS[:3], model=light, adapt=False)
    changed = index.remove([0]).add(["Moons."])
    assert [p.text for p in changed.passages()] == [*TEXTS[1:3], "Moons."] and len(index) == 3
    assert index.search(TEXTS[0], 1)[0].record == 0 == changed.search(TEXTS[1], 1)[0].record


def test_a_bad_change_is_explained(folder, light):
    index = Index.load(folder)
    for change, message in [
        (lambda: index.add(["Bread."]), "Give ids"),
        (lambda: Index.build(["Moons."], model=light).add(["Bread."], [1]), "Leave out ids"),
        (lambda: index.add(["Bread."], [1], [{}, {}]), "2 dicts of metadata for 1"),
        (lambda: index.add(["Bread."], [1], {"team": "ops"}), "a list with a dict"),
        (lambda: index.remove(["1"]), "no record '1'"),
        (lambda: index.remove("a"), "Give a list"),
    ]:
        with pytest.raises(CapeError, match=message):
            change()


def test_a_rebuild_is_advised_once_much_is_new(light):
    index = Index.build(TEXTS[:20], model=light).add(TEXTS[20:25])
    with pytest.warns(CapeWarning, match="50% of the passages were added"):
        index.add(TEXTS[25:])


def test_a_save_writes_only_what_is_new_and_mends_what_is_damaged(folder):
    def files():
        return {path.name: path.stat().st_ino for path in folder.rglob("*.safetensors")}

    before, index = files(), Index.load(folder).add(["Moons."], ["new"])
    index.save(folder)
    written = {name for name, inode in files().items() if inode != before.get(name)}
    assert written == {"index-1.safetensors", "parts.safetensors"}
    (folder / "index-1.safetensors").write_bytes(b"spoilt")
    with pytest.raises(CapeError, match="index-1.safetensors is damaged"):
        Index.load(folder)
    index.save(folder)
    assert ids(Index.load(folder))[-1] == "new"


def test_two_writers_keep_each_others_work(folder, light):
    first, second, stale = (Index.load(folder) for _ in range(3))
    first.add(["Ours.", "Both, ours."], ["a", "both"]).remove([0]).save(folder)
    (second := second.add(["Theirs.", "Both, theirs."], ["b", "both"]).remove([1])).save(folder)
    Index.load(folder).add(["Later."], ["b"]).save(folder)
    second.remove([2]).save(folder)
    with pytest.warns(CapeWarning, match="has later changes"):
        stale.save(folder)
    found = {passage.id: passage.text for passage in Index.load(folder).passages()}
    assert found == {
        **dict(list(enumerate(TEXTS))[3:]),
        "a": "Ours.",
        "both": "Both, theirs.",
        "b": "Later.",
    }
    Index.build(["Anew."], [0], light).save(folder)
    with pytest.raises(CapeError, match="was built again"):
        stale.remove([5]).save(folder)


WRITER = """
import sys
from spacy_cape import Index
folder, name, count = sys.argv[1:]
for n in range(int(count)):
    Index.load(folder).add(["Bread."] * 2, [f"{name}{n}", f"{name}{n} too"]).save(folder)
    print(n, flush=True)
"""


def writer(folder, name, count):
    command = [sys.executable, "-c", WRITER, folder, name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT)


def test_loads_and_saves_in_several_processes(folder):
    writers, sizes = [writer(folder, name, 12) for name in "ab"], []
    while any(process.poll() is None for process in writers):
        sizes.append(len(Index.load(folder)))
    assert [process.returncode for process in writers] == [0, 0]
    assert len(Index.load(folder)) == 40 + 48 and sizes == sorted(sizes)
    assert all(size % 2 == 0 for size in sizes) and len(set(sizes)) > 2


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux swaps a folder in one step.")
def test_a_kill_leaves_a_whole_index(folder):
    def killed(number):
        with writer(
            copy := shutil.copytree(folder, folder.with_name(f"{number}")), "a", 999
        ) as process:
            process.stdout.readline()
            time.sleep(0.013 * number)
            process.kill()
        Index.load(copy).remove([0]).save(copy)
        return len(Index.load(copy))

    with ThreadPoolExecutor(2) as pool:
        assert all(size > 40 and size % 2 for size in pool.map(killed, range(6)))


@pytest.mark.parametrize("old", [False, True])
def test_another_stemmer_is_noticed_at_load(folder, old, monkeypatch):
    class Shouting(Stemmer.Stemmer):
        def stemWord(self, word):
            return super().stemWord(word).upper()

    folder = ROOT / "tests/fixtures/format_2/index" if old else folder
    before = list(map(asdict, Index.load(folder).search("planets ringing")))
    monkeypatch.setattr(Stemmer, "Stemmer", Shouting)
    assert list(map(asdict, Index.load(folder).search("planets ringing"))) == before


def test_a_released_index_can_be_updated(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/format_2/index", tmp_path / "index")
    first, second = Index.load(folder), Index.load(folder)
    first.add(["A volcano."], ["new"], [{"team": "ops"}]).save(folder)
    second.remove([4021]).save(folder)
    index = Index.load(folder)
    assert ids(index) == [name for name in ids(first) if name != 4021] + ["new"]
    assert [hit.id for hit in index.search("lava", where={"team": "ops"})] == ["new"]


def test_updating_from_a_folder_that_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLE / "documents", "docs/hr")
    for name, text in {
        "a.md": TEXTS[0],
        "b.md": TEXTS[10],
        "t.csv": "team,text\nops,Moons.\n",
    }.items():
        (tmp_path / "docs" / name).write_text(text)
    cli("index", "docs", "index", "--update", "--no-adapt")
    assert ids(Index.load("index")) == ids(Index.build(type(tmp_path)("docs"), adapt=False))
    shutil.copytree("docs", "moved", copy_function=shutil.copyfile)
    assert "from 0 files that changed" in cli("index", "moved", "index", "--update").stderr
    os.remove("moved/a.md")  # noqa: PTH107
    (tmp_path / "moved/b.md").write_text("Volcanoes erupt.")
    (tmp_path / "moved/c.md").write_text("Glaciers melt.")
    said = cli("index", "moved", "index", "--update").stderr
    assert "Read 2 records from 2 files that changed, and dropped 2 old records" in said
    hits = Index.load("index").search("anything", 99)
    paths = ["b.md", "c.md", "hr/laptops.html", "hr/time-off.docx", "hr/travel.pdf", "t.csv"]
    assert sorted(hit.metadata["path"] for hit in hits) == paths
    assert len(Index.load("index").search("anything", where={"path": "hr/"})) == 3
    assert Index.load("index").search("anything", where={"team": "ops"})[0].text == "Moons."


def test_a_new_table_is_added_and_a_changed_one_replaced(tmp_path):
    for name, rows in [("a", TEXTS[:3]), ("b", TEXTS[3:5]), ("a", TEXTS[5:6])]:
        (file := tmp_path / f"{name}.txt").write_text("\n".join([*rows, "More."]))
        cli("index", file, tmp_path / "index", "--update")
    assert [p.text for p in Index.load(tmp_path / "index").passages()] == [
        *TEXTS[3:5],
        "More.",
        TEXTS[5],
        "More.",
    ]


def test_an_index_that_knows_its_files_only_by_their_ids(light, tmp_path):
    """As release 0.2 wrote one."""
    Index.build(TEXTS[:3], ["old/a.md", "old/sub/gone.md", "by hand"], light).save(
        tmp_path / "index"
    )
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("Moons.")
    cli("index", tmp_path / "docs", tmp_path / "index", "--update")
    assert ids(Index.load(tmp_path / "index")) == ["by hand", str(tmp_path / "docs/a.md")]
