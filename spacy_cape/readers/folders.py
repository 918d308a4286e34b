"""Which files of a folder are input."""

import os
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import NamedTuple

from .._util import archive
from .._util.files import SYSTEM_FILES, kind_of_output
from ..errors import CapeError
from . import streams

PACKED_FILE = "corpus.safetensors"  # It marks a folder as a packed corpus.
IMAGES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".heic",
    ".svg",
    ".ico",
}
_SOUND_AND_FILM = {".mp3", ".wav", ".m4a", ".flac", ".ogg", ".mp4", ".mov", ".avi", ".mkv", ".webm"}
_NO_TEXT = IMAGES | _SOUND_AND_FILM | {".woff", ".woff2", ".ttf", ".otf", ".lnk", ".crc", ".npy"}
_HIDDEN = (".", "~$", "__MACOSX")  # Office's lock files begin with ~$.
_SPARKS_MARKS = (
    "_SUCCESS",
    "_metadata",
    "_common_metadata",
    "_committed_",
    "_started_",
    "_delta_log",
)
_BESIDE_VECTORS = (".npy.json", ".npy.ids.jsonl")


class Listing(NamedTuple):
    files: list[Path]
    left_out: list[str]


def input_files(path: Path) -> Listing:
    """The file itself, or a folder's files in name order."""
    if path != streams.STDIN and not path.exists():
        raise CapeError(f"{path} does not exist. Give a file, a folder, or - for standard input.")
    if not path.is_dir():
        return Listing([path], [])
    if (path / PACKED_FILE).is_file():
        raise CapeError(
            f"{path} is a packed corpus, which holds word ids and no text. Give the files that it "
            "was packed from."
        )
    if _is_ours(path):
        raise CapeError(
            f"{path} is a {kind_of_output(path)}, and not texts. Give the texts' files."
        )

    def is_input(entry: Path) -> bool:
        skipped = holds_no_text(entry.relative_to(path), lambda other: (path / other).exists())
        if skipped := skipped or _is_ours(entry):
            left_out.append(str(entry))
        return not skipped

    files, left_out, seen = list[Path](), list[str](), set()
    for folder, folders, names in os.walk(path, followlinks=True, onerror=_refuse_folder):
        seen.add(Path(folder).resolve())
        folders[:] = [
            n for n in folders if (p := Path(folder, n)).resolve() not in seen and is_input(p)
        ]
        files += filter(is_input, (Path(folder, name) for name in names))
    if not files:
        others = f" but {len(left_out)} with no text, such as {min(left_out)}" if left_out else ""
        raise CapeError(f"{path} holds no files{others}. Give a folder of texts.")
    return Listing(sorted(files), sorted(left_out))


def holds_no_text(path: PurePath, exists: Callable[[PurePath], bool]) -> bool:
    """Whether a file is an image or the like, or what a system or a program leaves about."""
    name = path.name.lower()
    if path.suffix.lower() in _NO_TEXT or name in SYSTEM_FILES or name.endswith(_BESIDE_VECTORS):
        return True
    if any(part.startswith(_HIDDEN + _SPARKS_MARKS) and part != ".." for part in path.parts):
        return True
    # A browser saves a page's scripts and styles in a folder beside it.
    pages = (
        str(p).removesuffix("_files") for p in (path, *path.parents) if p.name.endswith("_files")
    )
    return any(exists(type(path)(page + suffix)) for page in pages for suffix in (".html", ".htm"))


def _is_ours(path: Path) -> bool:
    """What an earlier command wrote here. Fetched data is there to be read."""
    if path.suffix == ".checkpoint":
        return archive.peek(path).get("kind") == "checkpoint"
    return path.is_dir() and kind_of_output(path) not in (None, "data set")


def _refuse_folder(error: OSError) -> None:
    raise streams.unreadable(error.filename, error)
