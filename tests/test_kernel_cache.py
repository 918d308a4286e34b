"""Compiled code is kept between processes, and never outlives its sources."""

import json
import os
from pathlib import Path

import pytest
from support import python

KERNEL = "from spacy_cape._util.kernels import kernel\n"
FILES = {
    "__init__.py": "",
    "constants.py": "STEP = 10\nSCALE = 1\n",
    "shapes.py": "from collections import namedtuple\nPair = namedtuple('Pair', 'a b')\n",
    "inner.py": KERNEL + "from .constants import STEP\n@kernel\ndef inner(x): return x + STEP\n",
    "apart.py": KERNEL + "@kernel\ndef apart(x): return -x\n",
    "outer.py": KERNEL
    + "from . import constants\nfrom .inner import inner\nfrom .shapes import Pair\n"
    + "@kernel\ndef outer(pair: Pair): return constants.SCALE * inner(pair.a)\n",
}
SCRIPT = """
import json
from toy.apart import apart
from toy.outer import Pair, outer
from spacy_cape._util.files import cache_folder
result, _ = outer(Pair(a=1, b=2)), apart(1)
compiled = [kernel.__name__ for kernel in (outer, apart) if kernel.stats.cache_misses]
print(json.dumps([result, compiled, outer.stats.cache_path, str(cache_folder("corpora"))]))
"""


@pytest.fixture
def toy(tmp_path):
    for folder in ("toy", "temporary"):
        (tmp_path / folder).mkdir()
    for name, text in FILES.items():
        (tmp_path / "toy" / name).write_text(text)
    return tmp_path / "toy"


def run(toy, before="", **changes):
    unset = ("SPACY_CAPE_CACHE", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    env |= {"HOME": str(toy.parent / "home"), "TMPDIR": str(toy.parent / "temporary"), **changes}
    return json.loads(python("-B", "-c", before + SCRIPT, cwd=toy.parent, env=env).stdout)


def test_an_upgrade_recompiles_what_it_reaches_and_nothing_else(toy):
    assert run(toy)[:2] == [11, ["outer", "apart"]]
    assert run(toy)[:2] == [11, []]
    for name, old, new, expected in [
        ("inner.py", "x + STEP", "x - STEP", -9),
        ("constants.py", "STEP = 10", "STEP = 20", -19),
        ("constants.py", "SCALE = 1", "SCALE = 2", -38),
        ("shapes.py", "a b", "b a", -38),
    ]:
        (toy / name).write_text((toy / name).read_text().replace(old, new))
        assert run(toy)[:2] == [expected, ["outer"]], new


def test_a_read_only_install_caches_at_home(toy):
    (toy / "__pycache__").touch()
    assert Path(run(toy)[2]).is_relative_to(toy.parent / "home/.cache/spacy-cape")


@pytest.mark.parametrize("home", ["unwritable", "missing"])
def test_without_a_home_the_cache_is_temporary(toy, home):
    (toy / "__pycache__").touch()
    homeless = "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__"
    options = {"before": homeless} if home == "missing" else {"HOME": str(toy / "inner.py/home")}
    result, _, *folders = run(toy, **options)
    assert result == 11
    assert all(Path(folder).is_relative_to(toy.parent / "temporary") for folder in folders)
    assert run(toy, **options)[:2] == [11, []]
    assert sorted(path.name for path in toy.parent.iterdir()) == ["temporary", "toy"]


def test_a_temporary_folder_that_others_can_write_is_not_used(toy):
    (toy / "__pycache__").touch()
    shared = toy.parent / f"temporary/spacy-cape-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert run(toy, HOME=str(toy / "inner.py/home"))[0] == 11
    assert list((toy.parent / "temporary").rglob("*")) == [shared]
