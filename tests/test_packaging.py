"""What we ship beside the code: configs, requirements, and packages made of our pipelines."""

import json
import re
import tomllib
from collections import Counter

import pytest
import spacy
from packaging.requirements import Requirement
from packaging.version import Version
from spacy.cli.debug_config import debug_config
from spacy.cli.package import package
from support import ROOT

# Older releases than these are known to fail.
FLOORS = {"threadpoolctl": "3.5", "typer": "0.18", "torch": "2.6"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.cfg")), ids=lambda path: path.name)
def test_spacy_finds_each_config_valid_as_shipped(path, capsys):
    debug_config(path, show_funcs=True, show_vars=True)
    assert "Config is valid" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "floor"), FLOORS.items())
def test_no_release_below_a_floor_is_allowed(name, floor):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    wanted = [need for group in groups for need in map(Requirement, group) if need.name == name]
    assert wanted
    for need in wanted:
        lowest = (Version(s.version) for s in need.specifier if s.operator in (">=", "==", "~="))
        assert max(lowest, default=Version("0")) >= Version(floor)


def packaged_extras(pipeline, folder):
    """The extras of spacy-cape that `spacy package` makes the pipeline's package require."""
    folder.mkdir()
    package(pipeline, folder, name="ours", version="1.0.0", create_sdist=False, silent=True)
    meta = json.loads((folder / "en_ours-1.0.0/meta.json").read_text("utf8"))
    ours = [need for need in map(Requirement, meta["requirements"]) if need.name == "spacy-cape"]
    assert len(ours) == 1 and ours[0].specifier, meta["requirements"]
    return ours[0].extras


def test_a_package_of_vectors_needs_no_extra(small_folder, tmp_path):
    assert packaged_extras(small_folder, tmp_path / "package") == set()


@pytest.mark.parametrize("sourced", [False, True])
def test_a_package_that_tags_with_a_transformer_needs_the_extra(sourced, senses_folder, tmp_path):
    pipeline = senses_folder
    if sourced:
        nlp = spacy.blank("en")
        nlp.add_pipe("cape_senses", source=spacy.load(senses_folder))
        nlp.to_disk(pipeline := tmp_path / "host")
    assert packaged_extras(pipeline, tmp_path / "package") == {"senses"}


def test_no_two_classes_share_a_name():
    package = ROOT / "spacy_cape"
    files = [*package.rglob("*.py"), *package.rglob("*.pyx")]
    sources = [file.read_text("utf8") for file in files]
    names = Counter(re.findall(r"^(?:cdef )?class (\w+)", "\n".join(sources), re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as in Debian 12, Python matches those wrongly. An atomic group is safe."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    files = (ROOT / "spacy_cape").rglob("*.py")
    assert [file.name for file in files if possessive.search(file.read_text("utf8"))] == []
