"""Every command and flag of release 0.1.0. Add; never take away."""

import json
import shlex
import sys

import numpy as np
import pytest
import spacy
from support import SAMPLE, cli, made_up_corpus, python, write_jsonl

from spacy_cape import Cape

CSV = shlex.quote(str(SAMPLE / "texts.csv"))
READING = "--format csv --text-column text --id-column id --encoding utf-8 --skip-bad --unit auto"
GROUPED = f"{READING} --group-by label"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, small_folder):
    """A folder with a corpus and a model, and no way to any public data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPACY_CAPE_DATA", str(tmp_path))
    monkeypatch.setenv("SPACY_CAPE_CACHE", str(tmp_path / "cache"))
    for peer in ("wordllama", "model2vec", "en_core_web_lg"):
        monkeypatch.setitem(sys.modules, peer, None)
    write_jsonl(tmp_path / "corpus.jsonl", made_up_corpus(120))
    (tmp_path / "small").symlink_to(small_folder)


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    options = {"processes": False, "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **options) as cluster:
        yield f"--scheduler {cluster.scheduler_address}"


def run(line, **options):
    return cli(*shlex.split(line), **options).stdout


def test_both_ways_in():
    assert "fit-scdv" in python("-m", "spacy_cape", "--help").stdout
    assert "fit-scdv" in python("-m", "spacy", "cape", "--help").stdout


def test_train(tiny_encoder, scheduler):
    run(
        "train corpus.jsonl out --objective paper --dim 8 --passages 256 --set batch=32 --lang de "
        f"--set max-words=50 --seed 1 --threads 1 --resume --checkpoint-seconds 30 {scheduler}"
    )
    assert (Cape.load("out").dim, len(Cape.load("out").words)) == (8, 50)
    assert spacy.load("out").lang == "de"
    run(
        "train corpus.jsonl taught --objective rivals --dim 8 --passages 256 --gpu-id -1 "
        f"--teacher {shlex.quote(str(tiny_encoder))}"
    )
    assert Cape.load("taught").dim == 8
    run(f"train {CSV} adapted --from small {GROUPED}")
    assert len(Cape.load("adapted").words) > len(Cape.load("small").words)


def test_pack(scheduler):
    run(f"pack {CSV} packed --senses --threads 1 {scheduler} {GROUPED}")
    run("train packed out --from small --senses")
    assert len(Cape.load("out").words) > len(Cape.load("small").words)


def test_senses(tiny_encoder, scheduler, tmp_path):
    run(
        f"fit-senses {CSV} senses --encoder {shlex.quote(str(tiny_encoder))} --tau 0.99 --lang en "
        f"--method grow --min-count 2 --sample 20 --window 32 --seed 1 --gpu-id -1 {GROUPED}"
    )
    run(f"tag {CSV} --model senses --output a.jsonl --gpu-id -1 {scheduler} {GROUPED}")
    run(f"tag {CSV} --model senses -o tagged.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text("utf8").splitlines()]
    tagged = next(word for row in rows for word in row["text"].split() if word.endswith("$1"))
    assert "id" in rows[0] and tagged.lower() in run(f"senses {tagged[:-2]} --model senses")
    run("train tagged.jsonl out --from small --senses --set min_count=1")
    assert tagged.lower() in Cape.load("out").words
    run(f"fit-scdv {CSV} scdv --vectors senses --model senses --clusters 3 --dim 8")
    assert spacy.load("scdv")(rows[0]["text"]).has_vector


def test_fit_scdv_and_topics():
    run(
        f"fit-scdv {CSV} out --vectors cape --model small --adapt --clusters 3 --dim 8 --idf "
        "--covariance tied --sublinear --anisotropy 1 --whitening 0.2 --background 0 --seed 1 "
        f"--averaging 0.5 --sparsity 0.04 --lang xx --threads 1 {GROUPED}"
    )
    assert spacy.load("out")("the").vector.shape == (24,)
    assert len(run("topics --model out --n 2").splitlines()) == 3
    assert run("topics -n 1")
    run("export host --model small --format spacy --dim 16")
    assert spacy.load("host").vocab.vectors.shape[1] == 16
    run(
        "fit-scdv corpus.jsonl plain --vectors vocab --model host --no-adapt --no-idf --clusters 2 "
        "--no-sublinear --anisotropy -1 --background 0"
    )
    assert spacy.load("plain")("zqax1").vector.shape == (32,)


def test_embed(scheduler, tmp_path):
    run(f"embed {CSV} v.npy --model small --dim 8 --normalize --threads 1 {scheduler} {GROUPED}")
    assert np.load("v.npy").shape == (40, 8)
    assert len((tmp_path / "v.npy.ids.jsonl").read_text().splitlines()) == 40
    about = json.loads((tmp_path / "v.npy.json").read_text())
    known = {"model": "small", "normalized": True, "rows": 40, "width": 8}
    assert about.items() >= {**known, "fingerprint": Cape.load("small", dim=8).fingerprint}.items()


@pytest.mark.parametrize(("unit", "rows"), [("line", 4), ("paragraph", 2), ("file", 1)])
def test_units_of_standard_input(unit, rows):
    run(f"embed - v.npy --model small --format text --unit {unit}", stdin="a\nb\n\nc\n")
    assert len(np.load("v.npy")) == rows


def test_segment(scheduler, tmp_path):
    run(
        f"segment {CSV} --model default --max-chars 2000 --min-chars 5 --granularity 2 "
        f"--output a.jsonl --html a.html --threads 1 {scheduler} {GROUPED}"
    )
    first = json.loads((tmp_path / "a.jsonl").read_text("utf8").splitlines()[0])
    assert {"record", "id", "start", "end", "text", "probability"} <= set(first)
    assert first["text"][:15] in (tmp_path / "a.html").read_text("utf8")
    run(f"segment {shlex.quote(str(SAMPLE / 'newsletter.txt'))} --n-segments 4 -o b.jsonl")
    assert len((tmp_path / "b.jsonl").read_text("utf8").splitlines()) == 4


def test_exploring(tmp_path):
    assert len(run("similar zqax1 --model small --n 3").splitlines()) == 3
    assert len(run("similar cat -n 2").splitlines()) == 2
    assert run("compare cat bank kitten --model default").split()[1::2] == ["kitten", "bank"]
    run("export words.txt --model small --format word2vec")
    assert (tmp_path / "words.txt").read_text("utf8").split()[1] == "32"


def test_evaluate(tmp_path):
    sample = shlex.quote(str(SAMPLE))
    run(f"evaluate --output out --model default --suite smoke --peer small --sample {sample}")
    assert "small" in json.loads((tmp_path / "out/results.json").read_text())["tables"][0]["rows"]
    assert (tmp_path / "out/report.html").exists() and (tmp_path / "out/results.md").exists()
    run("evaluate -o none --suite smoke --sample missing --full --max-chars 9 --strict", code=1)
    assert (tmp_path / "none/results.json").exists()


def test_benchmark(tmp_path):
    run("benchmark --output a --model small --suite embedding")
    run("benchmark -o b --suite embedding --strict", code=1)
    assert json.loads((tmp_path / "b/results.json").read_text())["skipped"]


@pytest.mark.parametrize(
    ("command", "names"),
    {
        "evaluate": "smoke retrieval five-shots similarity geometry noise classification "
        "segmentation concepts senses fine-tuning",
        "benchmark": "encoding in-spacy kernels end-to-end segmenting tagging embedding",
    }.items(),
)
def test_the_names_of_suites(command, names):
    offered = cli(command, "--suite", "unknown", code=1).stderr
    assert [name for name in names.split() if name not in offered] == []


def test_fetch_and_bundle_take_their_arguments():
    """Status 1 is our own refusal. A command or an argument that is not known gives 2."""
    assert "wiki-train" in cli("fetch", "wiki-train", "out", code=1).stderr
    assert "missing" in cli("bundle", "missing", "missing_scdv", code=1).stderr
