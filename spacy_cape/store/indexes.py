"""Opening a search index: a pipeline folder, and beside it the index's parts and a list of them."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
import Stemmer

from .._util import archive
from .._util.archive import Archive
from .._util.arrays import check_array
from .._util.progress import log
from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..search.history import Edit, History
from ..search.parts import Held, Part, Parts
from ..search.searcher import Searcher
from ..search.terms import Analyser
from ..search.tuning import FOREIGN_VECTOR_WEIGHT, FORMAT_2, suited
from ..text.vectors import TextVectors, WordVectors, fingerprint_of_all
from .components import Files
from .encoders import read_second
from .folders import SavedPipeline
from .index_parts import part_from, part_from_format_2
from .tables import load_table

INDEX_FILE, LIST_FILE = "index.safetensors", "parts.safetensors"  # The first is the oldest part.
KIND, LIST_KIND = "search index", "list of an index's parts"
_TRIES, _PAUSE = 50, 0.02  # to load while others save, and the seconds between them
_UNUSED_WEIGHTS = "match_odds"  # Some files have them, for signs that `match` does not go by.
_SLOW_TO_CONVERT = 10_000  # passages

# Digests that need not be worked out again: of parts, and of files by their `identity`.
part_digests: WeakKeyDictionary[Part, str] = WeakKeyDictionary()
file_digests: dict[tuple[int, ...], str] = {}


class SavedIndex(NamedTuple):
    searcher: Searcher
    history: History
    lang: str
    max_chars: int


def load_index(folder: Path, encoder: EncoderLike | None) -> SavedIndex:
    """Each file must be the one that the list names, so a save meanwhile shows as a failure."""
    for _ in range(_TRIES):
        before = saved_tokens(folder)
        try:
            if not (folder / INDEX_FILE).is_file():
                problem = f"has no {INDEX_FILE}" if folder.exists() else "does not exist"
                raise CapeError(
                    f"{folder} {problem}. Make an index with: spacy cape index INPUT OUT"
                )
            return read_index(folder, [load_table(folder), *read_second(Files(folder), encoder)])
        except CapeError:
            time.sleep(_PAUSE)
            if saved_tokens(folder) == before:
                raise
    raise CapeError(f"{folder} is saved again faster than it can be loaded. Try once more.")


def read_index(folder: Path, encoders: list[TextVectors]) -> SavedIndex:
    if archive.peek(folder / INDEX_FILE).get("format_version") == 2:
        return archive.load(folder / INDEX_FILE, KIND, partial(_converted, folder, encoders), True)
    return archive.load(folder / LIST_FILE, LIST_KIND, partial(_listed, folder, encoders))


def saved_tokens(folder: Path) -> list[str]:
    """Those of the saved index's history. In format 2, its checksum stands for the build."""
    if "meta" in (header := archive.peek(folder / LIST_FILE)):
        return list(header["meta"].get("history", ()))
    return [str(digest)[:16]] if (digest := archive.peek(folder / INDEX_FILE).get("sha256")) else []


def part_file(number: int) -> str:
    return f"index-{number}.safetensors" if number else INDEX_FILE


def identity(file: Path) -> tuple[int, ...]:
    """It changes when the file does, and not when that is linked or moved."""
    with suppress(OSError):
        found = file.stat()
        return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
    return ()


def _listed(folder: Path, encoders: list[TextVectors], listed: Archive) -> SavedIndex:
    meta = listed.meta
    analyser = _analyser(meta, meta["tuning"], encoders)
    other_stemmer = meta["stemmer_version"] != Stemmer.version()

    def held(number: int, file: tuple[int, ...], saved: Archive) -> Held:
        if saved.sha256 != (digest := meta["parts"][number]):
            raise ValueError(f"it is not the file that {LIST_FILE} names")
        part, records = part_from(saved.arrays, len(encoders)), listed.arrays[str(number)]
        check_array("records", records, np.bool_, len(part.passages.keys))
        if (keywords := part.keywords.restemmed(analyser, other_stemmer)) is not part.keywords:
            return Held(replace(part, keywords=keywords), records)
        part_digests[part] = file_digests[file] = digest
        return Held(part, records)

    files = (folder / part_file(number) for number in range(max(len(meta["parts"]), 1)))
    parts = (
        archive.load(file, KIND, partial(held, number, identity(file)), mapped=True)
        for number, file in enumerate(files)
    )
    searcher = Searcher(encoders, Parts(tuple(parts), analyser))
    return _at_home(folder, searcher, meta["history"], int(meta["max_chars"]))


def _converted(folder: Path, encoders: list[TextVectors], saved: Archive) -> SavedIndex:
    """Format 2 does not say how long a passage may be, so its longest shows that."""
    analyser = _analyser(saved.meta, {"vector_weight": saved.meta["vector_weight"]}, encoders)
    part = part_from_format_2(saved.arrays, analyser)
    if len(part.passages) > _SLOW_TO_CONVERT:
        log.info("%s is from release 0.2. It will load faster once it is saved again.", folder)
    longest = max(map(len, part.passages.texts.texts()), default=0)
    max_chars = max(longest, 100 if len(part.passages.layout.split) else 2000)
    searcher = Searcher(encoders, Parts((Held.whole(part),), analyser))
    return _at_home(folder, searcher, [str(saved.sha256)[:16]], max_chars)


def _analyser(
    meta: dict[str, Any], tuning: dict[str, Any], encoders: list[TextVectors]
) -> Analyser:
    if meta["model"] != fingerprint_of_all(encoders):
        raise ValueError("it was made with another model than the one beside it")
    foreign = tuning["vector_weight"] == FOREIGN_VECTOR_WEIGHT
    unsaid = suited(FORMAT_2, foreign, cast(WordVectors, encoders[0]).vocabulary.total)
    said = {name: value for name, value in tuning.items() if name != _UNUSED_WEIGHTS}
    return Analyser(meta["stemmer"], frozenset(meta["stop_words"]), unsaid._replace(**said))


def _at_home(folder: Path, searcher: Searcher, tokens: list[str], max_chars: int) -> SavedIndex:
    history = History(tuple(Edit(token, None) for token in tokens), str(folder.resolve()))
    return SavedIndex(searcher, history, SavedPipeline.find(folder).lang, max_chars)
