"""Real processes, real kills, full disks and damaged files."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import spacy
from support import ROOT, cli, python

from spacy_cape import Cape, CapeError

OPTIONS = ("--dim", 16, "--passages", 400_000, "--threads", 1)
FORMAT_1 = ROOT / "tests/fixtures/format_1"


@pytest.fixture(scope="module")
def unbroken(corpus_file):
    return Cape.train(corpus_file, dim=16, passages=400_000, threads=1).fingerprint


def train_command(corpus, out):
    return [
        "-m",
        "spacy_cape",
        "train",
        *map(str, (corpus, out, *OPTIONS, "--checkpoint-seconds", 0)),
    ]


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_to_the_same_model(corpus_file, unbroken, tmp_path, stop, code):
    out, checkpoint = tmp_path / "out", tmp_path / "out.checkpoint"
    process = subprocess.Popen(
        [sys.executable, *train_command(corpus_file, out)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not checkpoint.exists() and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == code
    assert "--resume" in cli("train", corpus_file, out, *OPTIONS, code=1).stderr
    assert (
        "seed was 0"
        in cli("train", corpus_file, out, *OPTIONS, "--resume", "--seed", 1, code=1).stderr
    )
    assert "Resuming" in cli("train", corpus_file, out, *OPTIONS, "--resume").stderr
    assert Cape.load(out).fingerprint == unbroken
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_killed_save_leaves_the_earlier_model_and_the_next_one_tidies_up(small, tmp_path):
    small.save(tmp_path / "out")
    script = "import os; from spacy_cape import Cape; os.fsync = lambda _: os.kill(os.getpid(), 9)"
    python("-c", f"{script}; Cape.load().save('out')", cwd=tmp_path, code=-9)
    assert len(list(tmp_path.iterdir())) == 2
    assert Cape.load(tmp_path / "out").fingerprint == small.fingerprint
    small.save(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_full_disk_keeps_the_earlier_model_and_the_checkpoint(
    corpus_file, unbroken, small, tmp_path
):
    small.save(tmp_path / "out")
    # There is room for a checkpoint, and not for the pipeline's tokenizer.
    done = python(
        *train_command(corpus_file, tmp_path / "out"), code=1, preexec_fn=files_up_to(50_000)
    )
    assert "Could not write" in done.stderr
    assert Cape.load(tmp_path / "out").fingerprint == small.fingerprint
    assert "Resuming" in cli("train", corpus_file, tmp_path / "out", *OPTIONS, "--resume").stderr
    assert Cape.load(tmp_path / "out").fingerprint == unbroken
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("command", ["train", "pack", "fit-scdv", "fit-senses"])
def test_no_command_overwrites_what_is_not_its_own(command, corpus_file, small, tmp_path):
    small.save(tmp_path / "ours")
    spacy.blank("en").to_disk(tmp_path / "theirs")
    (tmp_path / "ours/notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for folder in ("ours", "theirs", "ours/notes.txt"):
        assert "Choose another name" in cli(command, corpus_file, tmp_path / folder, code=1).stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "name",
    [
        "cape_vectors/cape.safetensors",
        "scdv_doc/scdv.safetensors",
        "cape_senses/senses.safetensors",
    ],
)
def test_a_fuzzed_model_is_refused_by_name(name, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "pipeline", tmp_path / "pipeline")
    component = spacy.load(folder).get_pipe(name.partition("/")[0])
    whole, saved, draw = (folder / name).read_bytes(), component.to_bytes(), random.Random(0)
    for _ in range(200):
        data, at = bytearray(whole), draw.randrange(draw.choice([1500, len(whole)]))
        data[at : at + draw.choice([1, 1, 5, 10**6])] = draw.choice([b"", b"9", draw.randbytes(1)])
        (folder / name).write_bytes(data)
        try:
            assert component.from_disk((folder / name).parent).to_bytes() == saved
        except CapeError as error:
            assert name in str(error)


def test_a_newer_model_says_so(small_folder, tmp_path):
    file = shutil.copytree(small_folder, tmp_path / "copy") / "cape_vectors/cape.safetensors"
    file.write_bytes(file.read_bytes().replace(b'format_version\\": 4', b'format_version\\": 9'))
    with pytest.raises(CapeError, match="cape.safetensors has format version 9"):
        spacy.load(tmp_path / "copy")


def test_a_pipeline_of_format_1_still_gives_the_same_results(monkeypatch):
    monkeypatch.chdir(FORMAT_1.parent)  # Its senses name their encoder by a relative path.
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    doc = spacy.load(FORMAT_1 / "pipeline")(expected["text"])
    np.testing.assert_allclose(doc._.cape_vector, expected["cape"], atol=1e-5)
    np.testing.assert_allclose(doc.vector, expected["scdv"], atol=1e-5)
    assert doc._.cape_sense_text == expected["senses"]
    assert [span.start for span in doc.spans["cape_segments"]] == expected["segments"]


def test_a_packed_corpus_and_a_checkpoint_of_format_1_still_resume(tmp_path):
    shutil.copy(FORMAT_1 / "out.checkpoint", tmp_path)
    options = ("--dim", 8, "--passages", 20_000, "--resume")
    assert "Resuming" in cli("train", FORMAT_1 / "packed", tmp_path / "out", *options).stderr
    assert "planet" in Cape.load(tmp_path / "out").words


def test_a_damaged_packed_corpus_is_refused(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "packed", tmp_path / "packed")
    (folder / "words.bin").write_bytes(b"\xff" * 400)
    assert (
        "words.bin is missing or has changed"
        in cli("train", folder, tmp_path / "out", code=1).stderr
    )
