"""Files for the user to open. One that has been worked on since is never overwritten."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .cache import private_cache
from .files import atomic_file, digest_of, set_aside


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """The cache remembers what we wrote there last. Anything else that is there is kept."""
    target = path.resolve()
    note = private_cache("outputs") / hashlib.sha256(os.fsencode(target)).hexdigest()[:16]
    with atomic_file(path) as file:
        yield file
        file.flush()
        written = digest_of(Path(file.name))
        ours = {written, note.read_text("latin1") if note.is_file() else None}
        if target.exists() and target.stat().st_size and digest_of(target) not in ours:
            set_aside(target)
    with suppress(OSError):  # Without the note, the next run only keeps a needless copy.
        note.write_text(written, "latin1")
