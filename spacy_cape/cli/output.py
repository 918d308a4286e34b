"""Results that appear whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .._util.files import atomic_file
from ..errors import CapeError


@contextmanager
def result_file(path: Path | None) -> Iterator[IO[bytes]]:
    """The named file, or stdout, which gets nothing until the command has succeeded."""
    if path is not None:
        with atomic_file(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def check_apart(source: Path, *outputs: Path | None) -> None:
    """Refuse to write over the input, or into the folder that is being read."""
    for output in filter(None, outputs):
        if output.resolve().is_relative_to(source.resolve()):
            raise CapeError(
                f"{output} would overwrite or join the input, {source}. Write elsewhere."
            )
