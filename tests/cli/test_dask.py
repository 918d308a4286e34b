"""The same jobs on a real Dask scheduler and two worker processes, all on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client
from support import cli, made_up_corpus, python, sample_rows, write_jsonl

from spacy_cape import Classifier

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"

    def start(program, *options):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *LOOPBACK, *options]
        return subprocess.Popen(
            [*command, "--scheduler-file", file], cwd=folder, stderr=subprocess.DEVNULL
        )

    processes = [start("dask_scheduler", "--port", "0")]
    processes += [start("dask_worker", "--nthreads", "1", "--no-nanny", "--name", n) for n in "12"]
    try:
        with Client(scheduler_file=str(file), set_as_default=False, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield json.loads(file.read_text())["address"], client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def many_shards(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("many") / "texts.jsonl", made_up_corpus(3000) * 8)


def test_packing_and_embedding(cluster, many_shards, small_folder, tmp_path):
    for name, where in {"local": (), "dask": ("--scheduler", cluster[0])}.items():
        cli("pack", many_shards, tmp_path / name, *where)
        cli("embed", many_shards, tmp_path / f"{name}.npy", "--model", small_folder, *where)
    for file in ("{}.npy", "{}/words.bin", "{}/corpus.safetensors"):
        assert (tmp_path / file.format("dask")).read_bytes() == (
            tmp_path / file.format("local")
        ).read_bytes()


def test_classifying(cluster, small_folder, tmp_path):
    source, saved = write_jsonl(tmp_path / "t.jsonl", made_up_corpus(3000)), tmp_path / "saved"
    Classifier.fit(made_up_corpus(16), list("abcdefgh") * 2, model=small_folder).save(saved)
    for name, where in {"local": (), "dask": ("--scheduler", cluster[0])}.items():
        cli("classify", source, tmp_path / f"{name}.csv", "--model", saved, *where)
    assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_tagging(cluster, senses_folder, tmp_path, monkeypatch):
    tag = (
        "tag",
        write_jsonl(tmp_path / "t.jsonl", [t for t, _ in sample_rows()] * 2),
        "--model",
        senses_folder,
    )
    remote = cli(*tag, "--scheduler", cluster[0]).stdout
    monkeypatch.setenv("SPACY_CAPE_CACHE", str(tmp_path / "cache"))
    assert "$" in remote
    assert remote == cli(*tag).stdout


def test_segmenting_outlives_a_killed_worker(cluster, small_folder, tmp_path):
    address, client, processes = cluster
    source = write_jsonl(tmp_path / "t.jsonl", ["\n\n".join(made_up_corpus(400))] * 40)
    segment = ("segment", source, "--model", small_folder)
    with ThreadPoolExecutor(1) as pool:
        remote = pool.submit(python, "-m", "spacy_cape", *segment, "--scheduler", address)
        (victim,) = (
            at for at, w in client.scheduler_info()["workers"].items() if str(w["name"]) == "1"
        )
        while not any("apply" in str(key) for key in client.processing([victim])[victim]):
            assert not remote.done(), remote.result()
            time.sleep(0.01)
        processes[1].kill()
        assert remote.result().stdout == cli(*segment).stdout


def test_the_loss_of_the_last_worker_is_an_error(cluster, many_shards, tmp_path, monkeypatch):
    address, client, processes = cluster
    monkeypatch.setattr("spacy_cape._util.workers._RETURN_SECONDS", 2)
    with ThreadPoolExecutor(1) as pool:
        packing = pool.submit(
            cli, "pack", many_shards, tmp_path / "p", "--scheduler", address, code=1
        )
        while not any(client.processing().values()):
            assert not packing.done(), packing.result()
            time.sleep(0.01)
        for worker in processes[1:]:
            worker.kill()
        assert "last worker" in packing.result().stderr
    assert not any(tmp_path.iterdir())
