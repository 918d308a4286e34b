"""Public data, from its repository at a pinned commit or from a local archive, always verified."""

import hashlib
import json
import lzma
import os
import re
import subprocess
import tarfile
import tempfile
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..._util.cache import cache_folder
from ..._util.files import atomic_folder, one_writer
from ..._util.progress import log
from ...errors import CapeError

_ASSETS = Path("assets/downloads")  # where `spacy project assets --extra` puts repositories
_PROBE_SECONDS = 10
_FETCH_SECONDS = 1800
_silent_hosts: set[str] = set()


class Unavailable(CapeError):
    """A data set or a peer that cannot be had. Its rows are skipped, with this reason."""


class DataSource(NamedTuple):
    repository: str
    commit: str
    pattern: str
    digest: str
    credit: str
    archive: str | None = None  # the local archive's name, if it is not the set's
    undigested: str | None = None  # a file that archives lack, and that the commit alone pins

    def wants(self, path: str) -> bool:
        safe = ".." not in Path(path).parts
        return safe and (path == self.undigested or re.fullmatch(self.pattern, path) is not None)


@cache
def sources() -> dict[str, DataSource]:
    listed = json.loads(Path(__file__).with_name("sources.json").read_bytes())
    return {name: DataSource(**fields) for name, fields in listed.items()}


def fetch(name: str, source: DataSource | None = None) -> Path:
    """The folder that holds a set's files, under their paths in its repository."""
    source = source or sources()[name]
    folder = cache_folder("data") / name
    if not _is_whole(folder, source):
        with one_writer(folder):  # Another suite's process may be getting it too.
            if not _is_whole(folder, source):
                _get(name, source, folder)
    return folder


def _is_whole(folder: Path, source: DataSource) -> bool:
    return folder.exists() and digest_of(folder, source) == source.digest


def _get(name: str, source: DataSource, folder: Path) -> None:
    with atomic_folder(folder, "data set", keep_edited=False) as draft:
        if local := os.environ.get("SPACY_CAPE_DATA"):
            origin = str(Path(local, f"{source.archive or name}.tar.xz"))
            _unpack(Path(origin), source, draft)
        elif (asset := _ASSETS / f"{source.commit}.tar.gz").exists():
            origin = str(asset)
            _unpack(asset, source, draft, wrapped=True)
        else:
            origin = source.repository
            _download(source, draft)
        if digest_of(draft, source) != source.digest:
            raise Unavailable(f"{origin} does not match the digest of {name}. Get it again.")


def digest_of(folder: Path, source: DataSource) -> str:
    paths = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
    lines = (
        f"{hashlib.sha256((folder / path).read_bytes()).hexdigest()}  {path}\n"
        for path in paths
        if re.fullmatch(source.pattern, path)
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _unpack(archive: Path, source: DataSource, folder: Path, wrapped: bool = False) -> None:
    """A `wrapped` archive has everything in one top folder, as GitHub makes them."""
    log.info("Unpacking %s.", archive)
    try:
        with tarfile.open(archive, "r|*") as members:
            for member in members:
                path = member.name.removeprefix("./")
                path = path.partition("/")[2] if wrapped else path
                if member.isfile() and source.wants(path) and (file := members.extractfile(member)):
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).write_bytes(file.read())
    except FileNotFoundError as error:
        raise Unavailable(f"{archive} is missing. Add it, or unset SPACY_CAPE_DATA.") from error
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError) as error:
        raise Unavailable(f"{archive} is damaged ({error}). Copy it again.") from error


def _download(source: DataSource, folder: Path) -> None:
    """Fetch the one commit without its files, and then only the files that are wanted."""
    _check_reachable(source.repository)
    log.info("Downloading from %s.", source.repository)
    with tempfile.TemporaryDirectory() as clone:
        _git("init", "--quiet", clone)
        _git("-C", clone, "remote", "add", "origin", source.repository)
        _git("-C", clone, "fetch", "--depth=1", "--filter=blob:none", "origin", source.commit)
        paths = _git("-C", clone, "ls-tree", "-rz", "--name-only", source.commit).split("\0")
        # A sparse checkout asks for all its files at once. Its patterns are like .gitignore's.
        wanted = ["/" + re.sub(r"([*?\[\\])", r"\\\1", p) for p in paths if source.wants(p)]
        Path(clone, ".git/info").mkdir(exist_ok=True)
        Path(clone, ".git/info/sparse-checkout").write_text("\n".join(wanted), encoding="utf8")
        Path(clone, ".git/info/attributes").write_text("* -text -filter -ident\n")
        sparse = ["-c", "core.sparseCheckout=true", "-c", "core.symlinks=false"]
        _git("-C", clone, *sparse, f"--work-tree={folder}", "checkout", source.commit)


def _check_reachable(repository: str) -> None:
    host = urlsplit(repository).netloc
    advice = "Set SPACY_CAPE_DATA to a folder of archives to work offline."
    if host in _silent_hosts:
        raise Unavailable(f"{host} does not answer. {advice}")
    try:
        _git("ls-remote", repository, "HEAD", seconds=_PROBE_SECONDS)
    except Unavailable as error:
        if isinstance(error.__cause__, subprocess.TimeoutExpired):
            _silent_hosts.add(host)
        raise Unavailable(f"{repository} cannot be reached: {error} {advice}") from error


def _git(*arguments: str, seconds: int = _FETCH_SECONDS) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            capture_output=True,
            encoding="utf8",
            errors="replace",
            timeout=seconds,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        )
    except FileNotFoundError as error:
        raise Unavailable("git is not installed.") from error
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"git got no answer in {seconds} seconds.") from error
    if done.returncode:
        raise Unavailable(f"git says {done.stderr.strip().partition(chr(10))[0]!r}.")
    return done.stdout
