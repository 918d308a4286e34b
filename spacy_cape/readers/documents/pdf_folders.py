"""Reading many PDFs on all cores. PDFium is not thread-safe, so each core gets a process."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..._util.workers import shards, usable_cores
from ...errors import CapeError
from .pdf import read_pdf

_FEWEST_BYTES = 500_000  # Less is read sooner than processes start.
_FILES_A_CORE = 16  # at a time, which bounds memory


def read_ahead(files: Sequence[Path]) -> Iterator[str | None]:
    """For each file its text, or None if it is no PDF or there is anything to say about it."""
    sizes = {f: f.stat().st_size for f in files if f.suffix.lower() == ".pdf" and f.is_file()}
    if (cores := min(usable_cores(), len(sizes))) < 2 or sum(sizes.values()) < _FEWEST_BYTES:
        yield from (None for _ in files)
        return
    from joblib import Parallel, delayed

    for some in shards(files, sizes.__contains__, cores * _FILES_A_CORE):
        pdfs = [file for file in some if file in sizes]
        texts = Parallel(cores, batch_size=1)(delayed(_sound_text)(f.absolute()) for f in pdfs)
        yield from map(dict(zip(pdfs, texts, strict=True)).get, some)


def _sound_text(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            text, scanned = read_pdf(file, str(path))
    except (CapeError, OSError):
        return None
    return None if scanned else text
