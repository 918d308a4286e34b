"""A name that has gone gets a plain error, and what was saved with it still opens."""

import pytest
import spacy
from spacy.util import load_config
from support import ROOT, cli, python

from spacy_cape import Cape, CapeError, Senses

CONFIG = ROOT / "tests/fixtures/format_1/configs/cape.cfg"


def test_a_pipeline_that_was_trained_with_the_first_loss_and_reader(small, tmp_path):
    small.save(folder := tmp_path / "trained")
    config, first = load_config(folder / "config.cfg"), load_config(CONFIG)
    config.update({name: first[name] for name in ("vars", "paths", "corpora", "initialize")})
    config.to_disk(folder / "config.cfg", interpolate=False)
    assert "Passages.v1" in (saved := (folder / "config.cfg").read_text()) and "Loss.v1" in saved
    spacy.load(folder).to_disk(tmp_path / "again")
    assert Cape.load(tmp_path / "again").fingerprint == small.fingerprint


def test_a_config_that_names_them_is_refused(corpus_file):
    done = python("-m", "spacy", "train", CONFIG, "--paths.train", corpus_file, code=1)
    assert "spacy-cape.Passages.v2" in done.stdout + done.stderr


def test_the_first_bundled_senses():
    with pytest.raises(CapeError, match="en_senses_wiki_1 does not exist"):
        Senses.load("en_senses_wiki_1")


@pytest.mark.parametrize("name", ["fetch", "publish", "bundle", "tune", "tune-segmenter"])
def test_maintainers_tools_are_no_commands(name):
    assert "No such command" in cli(name, code=2).stderr
