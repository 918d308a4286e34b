"""The compiled package: its paths for each processor, and what a start imports."""

import json
import os
import platform
import shutil

import numpy as np
import pytest
from fuzz_kernels import fuzz, tables
from support import ROOT, SAMPLE, python

from spacy_cape import Index

RESULTS = """
import json, sys
from spacy_cape import Cape, Index
from spacy_cape._kernels.pooling import instruction_set
from support import made_up_corpus, sample_rows
texts = [text for text, _ in sample_rows()] + ["Zorvex kubernetes " * 400]
index = Index.build(texts, adapt=False)
trained = Cape.train(made_up_corpus(40), dim=40, passages=500, threads=1)
print(json.dumps({
    "set": instruction_set(),
    "rule 1": Cape.load("en_cape_wiki_1", dim=100).encode(texts).tolist(),
    "rule 2": Cape.load().encode(texts).tolist(),
    "scores": [hit.score for hit in index.search("the biggest planet")],
    "cuts": [segment.start for segment in Cape.load().segment(" ".join(texts[:40]))],
    "trained": trained.encode(made_up_corpus(8), normalize=True).tolist(),
}))
"""


def results(widest):
    environment = {**os.environ, "SPACY_CAPE_SIMD": widest, "PYTHONPATH": str(ROOT / "tests")}
    return json.loads(python("-c", RESULTS, env=environment).stdout)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="It has only one path.")
def test_each_instruction_set_that_this_processor_has_gives_the_portable_results():
    portable, *wider = map(results, ("portable", "avx2", "avx512", "avx512bf16"))
    assert portable.pop("set") == "portable"
    for found in wider:
        assert found.pop("set").startswith("avx")
        for name, expected in portable.items():
            tolerance = 0.01 if name == "trained" else 1e-5  # Its table is rounded to int8.
            np.testing.assert_allclose(found[name], expected, atol=tolerance, err_msg=name)


@pytest.mark.filterwarnings("ignore:This model.s language")
def test_random_batches():
    models = tables()
    assert sum(fuzz(seed, *models) for seed in range(8)) > 100


def imported_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return {name.partition(".")[0] for name in python("-c", script).stderr.split()}


def test_encoding_and_searching_import_no_large_library(tmp_path):
    large = {"scipy", "sklearn", "spacy", "matplotlib", "torch", "numba"}
    assert not large & imported_by("import spacy_cape; spacy_cape.Cape.load().encode(['A cat.'])")
    Index.build(["Jupiter has moons."]).save(tmp_path / "index")
    search = ["search", str(tmp_path / "index"), "moons"]
    assert not large & imported_by(f"from spacy_cape.cli import app; app({search})")


def test_themes_do_not_import_spacy(tmp_path):
    themes = ["themes", str(SAMPLE / "feedback.csv"), str(tmp_path / "out.csv")]
    themes += ["--html", str(tmp_path / "out.html")]
    found = imported_by(f"from spacy_cape.cli import app; app({themes})")
    assert "scipy" in found and "spacy" not in found


def test_a_clone_that_was_never_built_says_how_to_build(tmp_path):
    built = shutil.ignore_patterns("*.so", "*.pyd", "models")
    shutil.copytree(ROOT / "spacy_cape", tmp_path / "spacy_cape", ignore=built)
    done = python("-c", "from spacy_cape import Cape", code=1, cwd=tmp_path)
    assert "pip install -e ." in done.stderr.splitlines()[-1]
