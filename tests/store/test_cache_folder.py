"""Where the cache goes when the usual place cannot be written."""

import os
from pathlib import Path

import pytest
from support import python

SCRIPT = "from spacy_cape._util.cache import cache_folder; print(cache_folder('corpora'))"


@pytest.fixture
def cache_of(tmp_path):
    (tmp_path / "temporary").mkdir()
    (tmp_path / "file").touch()

    def run(home, before=""):
        env = {
            n: v for n, v in os.environ.items() if n not in ("SPACY_CAPE_CACHE", "XDG_CACHE_HOME")
        }
        env |= {"HOME": str(tmp_path / home), "TMPDIR": str(tmp_path / "temporary")}
        return Path(python("-c", before + SCRIPT, env=env).stdout.strip())

    return run


def test_it_is_at_home(cache_of, tmp_path):
    assert cache_of("home") == tmp_path / "home/.cache/spacy-cape/corpora"


@pytest.mark.parametrize(
    "before", ["", "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__; "]
)
def test_without_a_home_it_is_temporary(before, cache_of, tmp_path):
    folder = cache_of("file/home", before)
    assert folder == tmp_path / f"temporary/spacy-cape-{os.getuid()}/corpora"
    assert folder.parent.is_dir()


def test_a_temporary_folder_that_others_can_write_is_not_used(cache_of, tmp_path):
    shared = tmp_path / f"temporary/spacy-cape-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert not cache_of("file/home").is_relative_to(shared)
    assert list((tmp_path / "temporary").rglob("*")) == [shared]
