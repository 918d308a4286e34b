"""What the cache holds. It may share a folder with other things, so only our entries count."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from .._util.cache import cache_folder
from .._util.files import kind_of_output

_ENTRY = re.compile(r"[0-9a-f]{16}(-int8|-journal)?|\w+_[0-9a-f]{40}|\..+\.partial")
PARTS = {
    "corpora": "your corpora, as word ids",
    "encoded": "a transformer's vectors of your words",
    "tagged": "your texts, tagged with senses",
    "sentences": "your texts, with a teacher's vectors",
    "outputs": "checksums of the files that were written for you",
    "int8": "encoders in 8 bits",
    "data": "public data sets",
    "paper": "the suites' own models",
}


class DiskUsage(NamedTuple):
    files: int
    size: int


def usage(part: str) -> DiskUsage:
    files = [f for entry in _entries(part) for f in (entry, *entry.rglob("*")) if f.is_file()]
    return DiskUsage(len(files), sum(file.stat().st_size for file in files))


def clear(part: str) -> None:
    for entry in _entries(part):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _entries(part: str) -> list[Path]:
    found = cache_folder(part).glob("*")
    if part == "data":
        return [entry for entry in found if kind_of_output(entry) == "data set"]
    return [entry for entry in found if _ENTRY.fullmatch(entry.name)]
