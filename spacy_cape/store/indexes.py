"""A search index on disk: a pipeline folder, and beside it its parts and a list of them.

A save makes a new folder and swaps it in. The files that have not changed are linked into that, and
not written again.
"""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import Stemmer

from .._util import archive
from .._util.archive import Archive
from .._util.arrays import check_array
from .._util.files import atomic_folder, check_replaceable, files_of_output, one_writer
from .._util.progress import log
from ..encoders.second import EncoderLike
from ..errors import CapeError, warn
from ..search.history import Change, History
from ..search.parts import Held, Part, Parts
from ..search.searcher import Searcher
from ..search.terms import Analyser
from ..search.tuning import FORMAT_2
from ..text.vectors import TextVectors, fingerprint_of_all
from .components import Files
from .encoders import encoder_archives, read_second
from .folders import SavedPipeline
from .index_parts import part_arrays, part_from, part_from_format_2
from .pipelines import blank_pipeline, write_pipeline
from .tables import TABLE_FILE, load_table

INDEX_FILE, LIST_FILE = "index.safetensors", "parts.safetensors"  # The first is the oldest part.
_KIND, _LIST = "search index", "list of an index's parts"
_TRIES, _PAUSE = 50, 0.02  # to load while others save, and the seconds between them
_SLOW_TO_CONVERT = 10_000  # passages
_digests: WeakKeyDictionary[Part, str] = WeakKeyDictionary()  # of those that were loaded or saved
_checked: dict[tuple[int, ...], str] = {}  # by a file's identity, its digest


class SavedIndex(NamedTuple):
    searcher: Searcher
    history: History
    lang: str
    max_chars: int


def check_index_output(path: Path) -> None:
    """Refuse before the work what saving would refuse after it."""
    check_replaceable(path, _KIND)


def load_index(folder: Path, encoder: EncoderLike | None) -> SavedIndex:
    """Each file must be the one that the list names, so a save meanwhile shows as a failure."""
    for _ in range(_TRIES):
        before = _tokens(folder)
        try:
            listed = _listed(folder)
            return _loaded(
                folder, listed, [load_table(folder), *read_second(Files(folder), encoder)]
            )
        except CapeError:
            time.sleep(_PAUSE)
            if _tokens(folder) == before:
                raise
    raise CapeError(f"{folder} is saved again faster than it can be loaded. Try once more.")


def _tokens(folder: Path) -> list[str]:
    """Those of the saved index's history. In format 2, its checksum stands for the build."""
    if "meta" in (header := archive.peek(folder / LIST_FILE)):
        return list(header["meta"].get("history", ()))
    return [str(digest)[:16]] if (digest := archive.peek(folder / INDEX_FILE).get("sha256")) else []


def _listed(folder: Path) -> Archive | None:
    if not (folder / INDEX_FILE).is_file():
        problem = f"has no {INDEX_FILE}" if folder.exists() else "does not exist"
        raise CapeError(f"{folder} {problem}. Make an index with: spacy cape index INPUT OUT")
    if archive.peek(folder / INDEX_FILE).get("format_version") == 2:
        return None
    return archive.load(folder / LIST_FILE, _LIST, lambda saved: saved)


def _loaded(folder: Path, listed: Archive | None, encoders: list[TextVectors]) -> SavedIndex:
    lang, home = SavedPipeline.find(folder).lang, str(folder.resolve())

    def analyser_of(meta: dict[str, Any], tuning: dict[str, Any]) -> Analyser:
        if meta["model"] != fingerprint_of_all(encoders):
            raise ValueError("it was made with another model than the one beside it")
        return Analyser(meta["stemmer"], frozenset(meta["stop_words"]), FORMAT_2._replace(**tuning))

    def converted(saved: Archive) -> SavedIndex:
        analyser = analyser_of(saved.meta, {"vector_weight": saved.meta["vector_weight"]})
        part = part_from_format_2(saved.arrays, analyser)
        if len(part.passages) > _SLOW_TO_CONVERT:
            log.info("%s is from release 0.2. It will load faster once it is saved again.", folder)
        longest = max(map(len, part.passages.texts.texts()), default=0)
        limit = max(longest, 100 if len(part.passages.layout.split) else 2000)
        history = History((Change(str(saved.sha256)[:16], None),), home)
        return SavedIndex(
            Searcher(encoders, Parts((Held.whole(part),), analyser)), history, lang, limit
        )

    if listed is None:
        return archive.load(folder / INDEX_FILE, _KIND, converted, mapped=True)

    def held(number: int, digest: str) -> Held:
        def build(saved: Archive) -> Held:
            part, records = part_from(saved.arrays, len(encoders)), listed.arrays[str(number)]
            if saved.sha256 != digest:
                raise ValueError(f"it is not the file that {LIST_FILE} names")
            check_array("records", records, np.bool_, len(part.passages.keys))
            keywords = part.keywords.restemmed(
                analyser, meta["stemmer_version"] != Stemmer.version()
            )
            if keywords is part.keywords:
                _digests[part] = _checked[identity] = digest
                return Held(part, records)
            return Held(replace(part, keywords=keywords), records)

        identity = _identity(file := folder / _file_name(number))
        return archive.load(file, _KIND, build, mapped=True)

    with archive.damage_named(folder / LIST_FILE, _KIND):
        meta = listed.meta
        analyser = analyser_of(
            meta, meta["tuning"] | {"match_odds": tuple(meta["tuning"]["match_odds"])}
        )
        parts = Parts(
            tuple(map(held, range(max(len(meta["parts"]), 1)), meta["parts"] or [""])), analyser
        )
        history = History(tuple(Change(token, None) for token in meta["history"]), home)
        return SavedIndex(Searcher(encoders, parts), history, lang, int(meta["max_chars"]))


def _file_name(part: int) -> str:
    return f"index-{part}.safetensors" if part else INDEX_FILE


def _identity(file: Path) -> tuple[int, ...]:
    with suppress(OSError):
        found = file.stat()
        return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
    return ()


def save_index(index: SavedIndex, folder: Path) -> None:
    """If another writer has changed the saved index meanwhile, our changes are made to that."""
    check_index_output(folder)
    with one_writer(folder):
        ours, theirs = index.history.tokens, _tokens(folder)
        if theirs[:1] == ours[:1] and not set(theirs) <= set(ours):
            if set(ours) <= set(theirs):
                warn(
                    f"{folder} has later changes than this index, and is left as it is. To go "
                    "back, delete it first."
                )
                return
            saved = _loaded(folder, _listed(folder), list(index.searcher.encoders))
            parts, history = index.history.replayed(
                index.searcher.parts, saved.searcher.parts, saved.history
            )
            index = index._replace(searcher=replace(index.searcher, parts=parts), history=history)
        elif (
            theirs[:1] not in ([], ours[:1])
            and index.history.home == str(folder.resolve())
            and index.history.changes[-1].keys is not None
        ):
            raise CapeError(
                f"{folder} was built again after this index was loaded from it. Load it again, "
                "and repeat the changes."
            )
        _write(index, folder)


def _write(index: SavedIndex, folder: Path) -> None:
    encoders, parts = index.searcher.encoders, index.searcher.parts
    there = _sound_files(folder)
    archives = encoder_archives(encoders)
    wanted = {f"cape_vectors/{n}" if n == TABLE_FILE else n: own for n, own in archives.items()}
    digests = {name: own.digest() for name, own in wanted.items()}
    for number, (part, _) in enumerate(parts.held):
        wanted[name := _file_name(number)] = own = Archive(_KIND, {}, part_arrays(part))
        digests[name] = _digests[part] = _digests.get(part) or own.digest()
    meta = {
        "model": fingerprint_of_all(encoders),
        "stemmer": parts.analyser.stemmer,
        "stemmer_version": Stemmer.version(),
        "stop_words": sorted(parts.analyser.stop_words),
        "tuning": parts.analyser.tuning._asdict(),
        "max_chars": index.max_chars,
        "history": index.history.tokens,
        "parts": [_digests[part] for part, _ in parts.held],
    }
    wanted[LIST_FILE] = Archive(
        _LIST, meta, {str(n): own.records for n, own in enumerate(parts.held)}
    )
    digests[LIST_FILE] = wanted[LIST_FILE].digest()
    pipeline = [name for name in files_of_output(folder) or () if not name.endswith(".safetensors")]
    same_pipeline = _tokens(folder)[:1] == meta["history"][:1] and _opens(folder, pipeline)
    # An index that was loaded from here has its files mapped, so Windows could not replace them.
    if same_pipeline and all(
        there.get(digest) == folder / name for name, digest in digests.items()
    ):
        return
    with atomic_folder(folder, _KIND) as draft:
        if not same_pipeline:
            write_pipeline(blank_pipeline(index.lang), draft, {"cape_vectors": {}})
        for name in pipeline if same_pipeline else ():
            _link(folder / name, draft / name)
        for name, digest in digests.items():
            if digest in there:
                _link(there[digest], draft / name)
            else:
                wanted[name].write(draft / name)
                _checked[_identity(draft / name)] = digest


def _opens(folder: Path, files: list[str]) -> bool:
    with suppress(CapeError):
        return bool(SavedPipeline.find(folder) and files) and all(
            (folder / f).is_file() for f in files
        )
    return False


def _sound_files(folder: Path) -> dict[str, Path]:
    """The archives that are there and whole, by digest. None is checked twice."""
    found = {}
    for file in folder.glob("**/*.safetensors"):
        with suppress(CapeError):
            kind, known = archive.peek(file).get("kind", ""), _checked.get(_identity(file))
            found[
                known or archive.load(file, kind, lambda saved: str(saved.sha256), mapped=True)
            ] = file
    return found


def _link(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(file, place)
    except OSError:  # Some file systems have no links.
        shutil.copyfile(file, place)
