"""Runs that release 0.1.0 left unfinished go on under the command lines that began them."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT, cli, made_up_corpus, write_jsonl

from spacy_cape import Cape, CapeError

FORMAT_1 = ROOT / "tests/fixtures/format_1"
TEXTS = [f"{text} C++ and getUserName." for text in made_up_corpus(120)]  # The word rules differ.
PROBES = ["zqax1", "zqax2", "zqbx1", "the"]
COMMANDS = {
    "training": ["--dim", 8, "--passages", 30_000, "--threads", 1],
    "adapting": ["--from", FORMAT_1 / "pipeline", "--passages", 15_000, "--threads", 1],
}


@pytest.mark.parametrize("run", COMMANDS)
def test_a_released_checkpoint_ends_where_the_release_would_have(run, tmp_path):
    shutil.copy(FORMAT_1 / f"stopped/{run}.checkpoint", tmp_path / "out.checkpoint")
    corpus = write_jsonl(tmp_path / "texts.jsonl", TEXTS)
    done = cli("train", corpus, tmp_path / "out", *COMMANDS[run], "--resume")
    assert "Resuming from step 32" in done.stderr and "no effect" not in done.stderr
    x = Cape.load(tmp_path / "out").encode(PROBES, normalize=True)
    expected = json.loads((FORMAT_1 / f"stopped/{run}.json").read_text())
    np.testing.assert_allclose(x @ x.T, expected, atol=0.01)


def test_another_objective_is_refused(tmp_path):
    checkpoint = shutil.copy(FORMAT_1 / "stopped/training.checkpoint", tmp_path)
    with pytest.raises(CapeError, match="objective was rivals"):
        Cape.train(TEXTS, objective="bocd", checkpoint=checkpoint, resume=True)


def test_a_run_from_an_earlier_default_model_goes_on_from_that(tmp_path):
    run = {"checkpoint": tmp_path / "checkpoint", "checkpoint_seconds": 0, "threads": 1}
    unbroken = Cape.load("en_cape_wiki_1").adapt(TEXTS, objective="rivals", **run)
    assert Cape.load("default").adapt(TEXTS, resume=True, **run).fingerprint == unbroken.fingerprint
