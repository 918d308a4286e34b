"""Writing files and folders so that a failure leaves what was there before."""

import ctypes
import hashlib
import json
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import CapeError, warn

_RECEIPT = ".spacy-cape.json"
SYSTEM_FILES = {".ds_store", "thumbs.db", "desktop.ini", ".directory"}  # which file managers add
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is whole, with the permissions of any before it."""
    if path.exists() and not path.is_file():
        raise CapeError(f"{path} is a folder or a device. Give the name of a file to write.")
    with _draft_of(path) as (draft, target):
        with draft.open("wb") as file:
            _inherit_access(draft, target)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def atomic_folder(path: Path, kind: str, keep_edited: bool = True) -> Iterator[Path]:
    """A folder that takes its name only once it is whole, and replaces only our own output."""
    check_replaceable(path, kind)
    with _draft_of(path) as (draft, target):
        draft.mkdir(mode=0o700 if target.exists() else 0o777)
        yield draft
        names = _files_in(draft)
        receipt = {"kind": kind, "files": names, "marks": [_mark(draft / name) for name in names]}
        (draft / _RECEIPT).write_text(json.dumps(receipt), encoding="utf8")
        for name in _files_in(draft):
            if (draft / name).stat().st_nlink == 1:  # A linked file is on the disk already.
                with (draft / name).open("r+b") as file:
                    os.fsync(file.fileno())
        check_replaceable(path, kind)
        for own in (*draft.rglob("*"), draft):
            # A file that is new to the folder is as private as the folder's receipt.
            before = target / own.relative_to(draft)
            _inherit_access(own, before if before.exists() or own.is_dir() else target / _RECEIPT)
        if keep_edited and _was_edited(target):
            set_aside(target)
        _swap_in(draft, target)


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    """Wait for any other writer of this path. A killed one lets go, and a thread may nest these."""
    from filelock import FileLock

    target = path.resolve()
    with ExitStack() as stack:
        with _write_errors(path):
            stack.enter_context(
                FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
            )
        yield


def set_aside(path: Path) -> None:
    """Give an output that holds someone's work another name, and say so."""
    names = (f"{path.stem}.kept{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    kept = next(other for other in map(path.with_name, names) if not other.exists())
    warn(f"{path} is not as spacy-cape wrote it, so it is kept as {kept.name}.")
    if path.is_file():
        shutil.copy2(path, kept)
    else:
        path.rename(kept)


def digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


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
    return _receipt(folder).get("kind")


def files_of_output(folder: Path) -> list[str] | None:
    return _receipt(folder).get("files")


def _receipt(folder: Path) -> dict[str, Any]:
    try:
        receipt = json.loads((folder / _RECEIPT).read_bytes())
        files, marks = list(map(str, receipt["files"])), list(receipt.get("marks", ()))
        return {"kind": str(receipt["kind"]), "files": files, "marks": marks}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _mark(file: Path) -> str | None:
    """What shows an edit. No one edits our arrays, which have checksums of their own."""
    return None if file.suffix in (".safetensors", ".bin") else digest_of(file)


def _was_edited(folder: Path) -> bool:
    receipt = _receipt(folder)
    written = zip(receipt.get("files", ()), receipt.get("marks", ()), strict=False)
    return any((folder / name).exists() and _mark(folder / name) != mark for name, mark in written)


def _inherit_access(new: Path, old: Path) -> None:
    """Permissions that were meant for one group are not handed to another."""
    if not old.exists():
        return
    was = old.stat()
    mode = stat.S_IMODE(was.st_mode)
    if was.st_gid != new.stat().st_gid:
        try:
            os.chown(new, -1, was.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # Some file systems have no permissions.
        new.chmod(mode)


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
