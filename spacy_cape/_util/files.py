"""Writing files and folders so that a failure leaves what was there before."""

import atexit
import ctypes
import functools
import json
import os
import re
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import CapeError
from .progress import log

_RECEIPT = ".spacy-cape.json"
SYSTEM_FILES = {".ds_store", "thumbs.db", "desktop.ini", ".directory"}  # which file managers add
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def cache_folder(name: str) -> Path:
    """Where things that can be made again are kept: as the user says, at home, or temporarily."""
    if chosen := os.environ.get("SPACY_CAPE_CACHE"):
        return Path(chosen) / name
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spacy-cape"
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except (OSError, RuntimeError):  # The second is for a user who has no home.
        root = _temporary_cache()
    return root / name


@functools.cache
def _temporary_cache() -> Path:
    """A folder that only this user can write, since the cache holds their texts."""
    folder = _own_temporary_folder()
    if folder is None:
        folder = Path(tempfile.mkdtemp(prefix="spacy-cape-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    log.warning(
        "The usual cache cannot be written, so %s is used. To keep what is cached, set "
        "SPACY_CAPE_CACHE to a writable folder.",
        folder,
    )
    return folder


def _own_temporary_folder() -> Path | None:
    """One that the user's processes share, unless its name is taken by something less private."""
    if not hasattr(os, "getuid"):
        return None
    folder = Path(tempfile.gettempdir()) / f"spacy-cape-{os.getuid()}"
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    private = stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077
    return folder if private and found.st_uid == os.getuid() else None


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is whole."""
    if path.exists() and not path.is_file():
        raise CapeError(f"{path} is a folder or a device. Give the name of a file to write.")
    with _draft_of(path) as (draft, target):
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def atomic_folder(path: Path, kind: str) -> Iterator[Path]:
    """A folder that takes its name only once it is whole, and replaces only our own output."""
    check_replaceable(path, kind)
    with _draft_of(path) as (draft, target):
        draft.mkdir()
        yield draft
        receipt = {"kind": kind, "files": _files_in(draft)}
        (draft / _RECEIPT).write_text(json.dumps(receipt), encoding="utf8")
        for name in _files_in(draft):
            with (draft / name).open("r+b") as file:
                os.fsync(file.fileno())
        check_replaceable(path, kind)
        _swap_in(draft, target)


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    """Wait for any other that is here for a path in the same folder. A killed one lets go."""
    if sys.platform == "win32":  # It cannot swap a folder whose files another has open.
        yield
        return
    import fcntl

    parent = path.resolve().parent
    with _write_errors(path):
        parent.mkdir(parents=True, exist_ok=True)
        handle = os.open(parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network drives have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse a path that holds anything but an earlier output of this kind."""
    if not path.exists() or (path.is_dir() and not any(map(_matters, path.iterdir()))):
        return
    ours = kind_of_output(path) == kind
    added = {name for name in _files_in(path) if _matters(Path(name))} if ours else set()
    added -= {_RECEIPT, *(files_of_output(path) or ())}
    if not ours:
        raise CapeError(
            f"{path} exists and is not a {kind} that spacy-cape wrote. "
            "Choose another name, or move it away."
        )
    if added:
        raise CapeError(
            f"{path} holds {min(added)}, which spacy-cape did not write. "
            "Choose another name, or move that file away."
        )


def kind_of_output(folder: Path) -> str | None:
    """What we wrote this folder as, if we did."""
    return _receipt(folder)[0]


def files_of_output(folder: Path) -> list[str] | None:
    return _receipt(folder)[1]


def _receipt(folder: Path) -> tuple[str, list[str]] | tuple[None, None]:
    try:
        receipt = json.loads((folder / _RECEIPT).read_bytes())
        return str(receipt["kind"]), list(map(str, receipt["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None, None


def _matters(path: Path) -> bool:
    return path.name.lower() not in SYSTEM_FILES and not path.name.startswith("._")


def _files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}-{uuid.uuid4().hex[:8]}.partial")
    try:
        with _write_errors(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            _remove_orphans(target)
            yield draft, target
    finally:
        _remove(draft)


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CapeError(
            f"Could not write {path}: {error.strerror or error}. What was there is unchanged. "
            "Check the free space and the permissions."
        ) from error


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def _remove_orphans(target: Path) -> None:
    """Delete this target's drafts whose writers were killed before they could."""
    pattern = re.compile(rf"\.{re.escape(target.name)}\.(\d{{1,9}})-[0-9a-f]{{8}}\.partial")
    for name in os.listdir(target.parent) if os.name == "posix" else ():  # noqa: PTH208
        if match := pattern.fullmatch(name):
            try:
                os.kill(int(match[1]), 0)  # Signal 0 only asks whether the process exists.
            except ProcessLookupError:
                _remove(target.with_name(name))
            except PermissionError:
                pass


def _swap_in(draft: Path, target: Path) -> None:
    """Give the draft the target's name. Any earlier folder ends up under the draft's."""
    if not target.exists():
        draft.rename(target)
    elif not _exchange(draft, target):
        earlier = draft.with_suffix(".earlier")
        target.rename(earlier)
        try:
            draft.rename(target)
        except OSError:
            earlier.rename(target)
            raise
        earlier.rename(draft)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two names in one step, where the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if rename is None:
        return False
    return rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0
