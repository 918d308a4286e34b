"""Results that appear whole or not at all, and do a terminal no harm."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .._util.outputs import output_file
from .._util.terminal import printable


@contextmanager
def result_file(path: Path | None) -> Iterator[IO[bytes]]:
    """The named file, or stdout, which gets nothing until the command has succeeded."""
    if path is not None:
        with output_file(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        if sys.stdout.isatty():
            lines = (printable(line.decode(errors="surrogateescape")) for line in spool)
            sys.stdout.buffer.writelines(line.encode(errors="surrogateescape") for line in lines)
        else:
            shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def show(*lines: str) -> None:
    print(printable("\n".join(lines)))
