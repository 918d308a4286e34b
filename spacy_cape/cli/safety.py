"""The one check, before any work, that a command's outputs harm nothing."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path

from .._util.files import files_of_output
from ..errors import CapeError
from ..readers.streams import STDIN
from ..store.folders import folder_of

Paths = Iterable[Path | None]


def check_outputs(
    *,
    files: Paths = (),
    folders: Paths = (),
    inputs: Paths = (),
    models: Iterable[str | Path | None] = (),
) -> None:
    """No output may replace an input or a model, or be another output.

    A folder may be written inside an input folder, since the reader knows ours and leaves it out.
    """
    written = list(filter(None, files))
    outputs = [*written, *filter(None, folders)]
    for first, second in combinations(outputs, 2):
        if _holds(first, second) or _holds(second, first):
            raise CapeError(f"{first} and {second} would replace each other. Write them apart.")
    for file in written:
        if file.exists() and not file.is_file():
            raise CapeError(f"{file} is a folder or a device. Give the name of a file to write.")
    for source, output in product(filter(None, inputs), outputs):
        if _holds(output, source) or (output in written and _is_read(output, source)):
            raise CapeError(
                f"{output} would overwrite or join the input, {source}. Write elsewhere."
            )
    for model, output in product(filter(None, map(_folder, models)), outputs):
        if _holds(output, model) or _is_part(output, model):
            raise CapeError(f"{output} would overwrite the model in use, {model}. Write elsewhere.")


def same_place(first: Path, second: Path) -> bool:
    """Through links too, and whatever the file system makes of capitals."""
    with suppress(OSError):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _holds(folder: Path, path: Path) -> bool:
    real = Path(os.path.realpath(path))
    return path != STDIN and any(same_place(folder, place) for place in (real, *real.parents))


def _is_read(file: Path, source: Path) -> bool:
    if source == STDIN:
        with suppress(OSError, ValueError):
            return os.path.samestat(os.fstat(sys.stdin.fileno()), file.stat())
        return False
    if _holds(source, file) or _holds(source, file.absolute().parent):
        return True
    # A folder may reach the file through a link.
    walked = os.walk(source) if file.exists() else ()
    links = (p for at, *names in walked for n in sum(names, []) if (p := Path(at, n)).is_symlink())
    return any(_holds(link, file) for link in links)


def _is_part(output: Path, model: Path) -> bool:
    """A new file may go beside a model's own."""
    if not (output.exists() and _holds(model, output)):
        return False
    own = files_of_output(model)
    return own is None or any(_holds(output, model / name) for name in own)


def _folder(model: str | Path | None) -> Path | None:
    if model is None:
        return None
    with suppress(CapeError):
        return folder_of(model)
    return Path(model) if Path(model).is_dir() else None
