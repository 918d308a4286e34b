import hashlib
import json
import os
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import srsly
from support import ROOT, SAMPLE, cli, python

from spacy_cape.evaluate.data.labelled import labelled
from spacy_cape.evaluate.data.sources import DataSource, Unavailable, digest_of, fetch, sources

FILES = {"data/a [1].txt": b"one\r\n", "data/b.txt": b"two\n"}
LISTING = "".join(f"{hashlib.sha256(data).hexdigest()}  {path}\n" for path, data in FILES.items())


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A local repository whose head has moved on from the pinned commit."""
    monkeypatch.delenv("SPACY_CAPE_DATA", raising=False)
    monkeypatch.setenv("SPACY_CAPE_CACHE", str(tmp_path / "cache"))
    repository = tmp_path / "upstream"
    (repository / "data").mkdir(parents=True)

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", "-C", repository, *identity, *arguments], text=True)

    for path, data in {**FILES, "unwanted.txt": b"no"}.items():
        (repository / path).write_bytes(data)
    with tarfile.open(tmp_path / "tiny.tar.xz", "w:xz") as archive:
        archive.add(repository / "data", "data")
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Pinned")
    commit = git("rev-parse", "HEAD").strip()
    (repository / "data/b.txt").write_text("changed")
    git("commit", "-qam", "Later")
    return DataSource(
        repository.as_uri(), commit, r"data/.*", hashlib.sha256(LISTING.encode()).hexdigest(), ""
    )


@pytest.mark.parametrize("local", [False, True])
def test_data_is_fetched_verified_and_repaired(source, local, tmp_path, monkeypatch):
    if local:
        monkeypatch.setenv("SPACY_CAPE_DATA", str(tmp_path))
    with pytest.raises(Unavailable, match="does not match the digest"):
        fetch("tiny", source._replace(digest="0" * 64))
    (fetch("tiny", source) / "data/b.txt").write_text("tampered")
    folder = fetch("tiny", source)
    assert {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.txt")
    } == FILES


def test_a_set_that_several_want_at_once_is_fetched_once(source, caplog):
    with caplog.at_level("INFO", "spacy_cape"), ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(fetch, ["tiny"] * 4, [source] * 4))
    assert digest_of(folder, source) == source.digest
    assert caplog.text.count("Downloading") == 1


def test_a_repository_that_is_gone(source, tmp_path):
    with pytest.raises(Unavailable, match="SPACY_CAPE_DATA"):
        fetch("tiny", source._replace(repository=(tmp_path / "gone").as_uri()))


def test_the_workflow_with_no_data_runs_the_smoke_test_and_lists_the_rest(tmp_path):
    for name in ("project.yml", "assets"):
        (tmp_path / name).symlink_to(ROOT / name)
    environment = {
        **os.environ,
        "SPACY_CAPE_DATA": str(tmp_path),
        "SPACY_CAPE_CACHE": str(tmp_path / "c"),
    }
    python("-m", "spacy", "project", "run", "evaluate", cwd=tmp_path, env=environment)
    results = json.loads((tmp_path / "metrics/evaluate/results.json").read_text())
    assert results["tables"][0]["rows"]["CAPE"][1] > 90
    assert "20ng.tar.xz is missing" in results["skipped"]["20ng"]
    assert "Smoke test" in (tmp_path / "metrics/evaluate/report.html").read_text("utf8")


def test_suites_in_other_processes_give_the_same_report(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_CAPE_DATA", str(tmp_path))
    monkeypatch.setenv("SPACY_CAPE_CACHE", str(tmp_path / "cache"))
    both = ("evaluate", "--suite", "smoke", "--suite", "untidy", "--sample", SAMPLE)
    alone = cli(*both, "-o", tmp_path / "alone").stdout
    assert "Smoke test" in alone and "airline.tar.xz is missing" in alone
    monkeypatch.delattr("spacy_cape.evaluate.context.Context.attempt")  # It can't run here now.
    assert cli(*both, "-o", tmp_path / "apart", "--processes", 2).stdout == alone
    assert "1 or more" in cli(*both, "--processes", 0, code=1).stderr


def test_any_pipeline_is_a_peer_and_strict_fails_on_a_skip(small_folder, tmp_path):
    smoke = ("evaluate", "--suite", "smoke", "-o", tmp_path / "out", "--strict")
    assert f"| {small_folder} |" in cli(*smoke, "--sample", SAMPLE, "--peer", small_folder).stdout
    assert "was skipped" in cli(*smoke, "--sample", tmp_path, code=1).stderr


@pytest.mark.skipif("SPACY_CAPE_DATA" not in os.environ, reason="SPACY_CAPE_DATA names no archives")
@pytest.mark.parametrize(
    ("name", "rows"),
    {"amazon": 8000, "bbcsport": 737, "classic": 7095, "twitter": 3115, "agnews": 17600}.items(),
)
def test_the_public_sets_are_read_whole(name, rows):
    assert len(labelled(name).train) + len(labelled(name).test) == rows


def test_a_downloaded_asset_serves_in_place_of_its_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPACY_CAPE_DATA", raising=False)
    (tmp_path / "top").mkdir()
    (tmp_path / "top/a.txt").write_text("A text.")
    source = DataSource(str(tmp_path / "nowhere"), "c0ffee", r".*\.txt", "", "")
    source = source._replace(digest=digest_of(tmp_path / "top", source))
    shutil.make_archive("assets/downloads/c0ffee", "gztar", base_dir="top")
    assert (fetch("asset", source) / "a.txt").read_text() == "A text."


def test_the_projects_assets_are_here_or_pinned_as_the_sources_are():
    assets = srsly.read_yaml(ROOT / "project.yml")["assets"]
    wanted = {s.commit for name, s in sources().items() if name.startswith("wiki-train")}
    assert {Path(a["dest"]).name for a in assets if "url" in a} == {f"{c}.tar.gz" for c in wanted}
    for asset in (asset for asset in assets if "url" not in asset):
        assert hashlib.md5((ROOT / asset["dest"]).read_bytes()).hexdigest() == asset["checksum"]
