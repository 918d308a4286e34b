"""Where things that can be made again are kept."""

import atexit
import functools
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from .progress import log


def cache_folder(name: str) -> Path:
    """As the user says, at home, or temporarily."""
    if chosen := os.environ.get("SPACY_CAPE_CACHE"):
        return Path(chosen) / name
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spacy-cape"
        _make_private(root)
        tempfile.TemporaryFile(dir=root).close()
    except (OSError, RuntimeError):  # The second is for a user who has no home.
        root = _temporary_cache()
    return root / name


def private_cache(name: str) -> Path:
    """A part that holds the user's texts. No one else can read it, even in a shared cache."""
    try:
        return _make_private(cache_folder(name))
    except OSError:
        return _make_private(_temporary_cache() / name)


def _make_private(folder: Path) -> Path:
    """It fails for another user's folder."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


@functools.cache
def _temporary_cache() -> Path:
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
