"""Opening a search index: a pipeline folder, and beside it the index's parts and a list of them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import Stemmer

from .._util import archive
from .._util.archive import Archive
from ..corpus.analysed import Analysed
from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..search.history import Edit, History
from ..search.inverted_index import InvertedIndex
from ..search.parts import Part, Parts
from ..search.searcher import Searcher
from ..search.terms import Analyser
from ..search.tuning import SearchTuning
from ..text.vectors import TextVectors, fingerprint_of_all, polyglot
from .components import Files
from .encoders import read_second
from .folders import SavedPipeline
from .index_parts import INDEX_FILE, KIND, LIST_FILE
from .tables import load_table
from .upgrades import index_history, index_part, load_index_list, with_base_words, without_removed

_TRIES, _PAUSE = 50, 0.02  # to load while others save, and the seconds between them

# Digests that need not be worked out again: of parts, and of files by their `identity`.
part_digests: WeakKeyDictionary[Part, str] = WeakKeyDictionary()
file_digests: dict[tuple[int, ...], str] = {}


class SavedIndex(NamedTuple):
    searcher: Searcher
    history: History
    lang: str
    max_chars: int
    has_stale_words: bool = False  # Its model may know words that only removed records had.


def load_index(folder: Path, encoder: EncoderLike | None) -> SavedIndex:
    """Each file must be the one that the list names, so a save meanwhile shows as a failure."""
    for _ in range(_TRIES):
        before = index_history(folder)
        try:
            if not (folder / INDEX_FILE).is_file():
                problem = f"has no {INDEX_FILE}" if folder.exists() else "does not exist"
                raise CapeError(
                    f"{folder} {problem}. Make an index with: spacy cape index INPUT OUT"
                )
            return read_index(folder, read_second(Files(folder), encoder))
        except CapeError:
            time.sleep(_PAUSE)
            if index_history(folder) == before:
                raise
    raise CapeError(f"{folder} is saved again faster than it can be loaded. Try once more.")


def read_index(folder: Path, second: Sequence[TextVectors]) -> SavedIndex:
    table = with_base_words(load_table(folder))
    return load_index_list(folder, table, partial(_listed, folder, [table, *second]))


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
    if meta["model"] != fingerprint_of_all(encoders):
        raise ValueError("it was made with another model than the one beside it")
    tuning, lang = SearchTuning(**meta["tuning"]), SavedPipeline.find(folder).lang
    analyser = Analyser(
        meta["stemmer"], frozenset(meta["stop_words"]), tuning, polyglot(encoders[0]), lang
    )
    other_stemmer = meta["stemmer_version"] != Stemmer.version()

    def opened(number: int, file: tuple[int, ...], saved: Archive) -> Part:
        if saved.sha256 != (digest := meta["parts"][number]):
            raise ValueError(f"it is not the file that {LIST_FILE} names")
        part = index_part(saved, analyser, len(encoders))
        if saved.version == archive.FORMAT_VERSION:
            part_digests[part] = file_digests[file] = digest
        if other_stemmer or not part.keywords.is_stemmed_by(analyser):
            texts = Analysed.of(part.passages.texts.texts())
            part = replace(part, keywords=InvertedIndex.of(texts, analyser))
        return without_removed(part, listed, number)

    files = (folder / part_file(number) for number in range(max(len(meta["parts"]), 1)))
    parts = (
        archive.load(file, KIND, partial(opened, number, identity(file)), mapped=True)
        for number, file in enumerate(files)
    )
    return SavedIndex(
        Searcher(encoders, Parts(tuple(parts), analyser)),
        History(tuple(Edit(token, None) for token in meta["history"]), {folder.resolve()}),
        lang,
        int(meta["max_chars"]),
        bool(meta.get("stale_words")),
    )
