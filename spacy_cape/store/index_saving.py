"""Saving a search index. A new folder is swapped in, into which unchanged files are only linked."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import Stemmer

from .._util import archive
from .._util.archive import Archive
from .._util.files import atomic_folder, check_replaceable, files_of_output, one_writer
from .._util.workers import Workers
from ..errors import CapeError, warn
from ..text.vectors import fingerprint_of_all
from .encoders import encoder_archives
from .folders import SavedPipeline
from .index_parts import KIND, LIST_FILE, LIST_KIND, part_arrays
from .indexes import (
    SavedIndex,
    file_digests,
    identity,
    part_digests,
    part_file,
    read_index,
)
from .pipelines import write_pipeline
from .tables import TABLE_FILE
from .upgrades import index_history


def check_index_output(folder: Path) -> None:
    """Refuse before the work what saving would refuse after it."""
    if folder.exists():
        with one_writer(folder):  # Or another's save could change it under the check.
            check_replaceable(folder, KIND)


def save_index(index: SavedIndex, folder: Path) -> None:
    """If another writer has changed the saved index meanwhile, our changes are made to that."""
    with one_writer(folder):
        check_replaceable(folder, KIND)
        history, ours, theirs = index.history, index.history.tokens, index_history(folder)
        if theirs[:1] != ours[:1]:
            was_changed = history.changes[-1].keys is not None
            if theirs and was_changed and folder.resolve() in history.homes:
                raise CapeError(
                    f"{folder} was built again after this index was loaded from it. Load it "
                    "again, and repeat the changes."
                )
        elif set(ours) < set(theirs):
            warn(
                f"{folder} has later changes than this index, and is left as it is. To go back, "
                "delete it first."
            )
            return
        elif not set(theirs) <= set(ours):
            index = _replayed(index, read_index(folder, index.searcher.encoders[1:]))
        if index.has_stale_words:
            index = index._replace(searcher=index.searcher.forgetting())
        _write(index, folder, _pipelines_files(folder) if theirs[:1] == ours[:1] else [])
        history.homes.add(folder.resolve())


def _replayed(ours: SavedIndex, theirs: SavedIndex) -> SavedIndex:
    """Their index, with those of our changes that it lacks. For one id, ours win."""
    keys, history = ours.history.replayed_on(theirs.history)
    searcher = theirs.searcher.changed(keys, ours.searcher.parts.only(keys))
    return theirs._replace(searcher=searcher, history=history)


def _write(index: SavedIndex, folder: Path, pipeline: list[str]) -> None:
    """`pipeline` names spaCy's own files, if those in the folder will do."""
    wanted, there = _archives(index), _sound_files(folder)
    if pipeline and all(there.get(digest) == folder / n for n, (digest, _) in wanted.items()):
        return
    with atomic_folder(folder, KIND, keep_edited=not pipeline) as draft:
        if not pipeline:
            write_pipeline(index.lang, draft, {"cape_vectors": {}})
        for name in pipeline:
            _link(folder / name, draft / name)

        def write(name: str) -> None:
            digest, saved = wanted[name]
            if digest in there:
                _link(there[digest], draft / name)
            else:
                saved.write(draft / name, digest)
                file_digests[identity(draft / name)] = digest

        list(Workers().map(write, wanted))


def _archives(index: SavedIndex) -> dict[str, tuple[str, Archive]]:
    """By file, each with its digest."""
    encoders, parts, found = index.searcher.encoders, index.searcher.parts, {}
    for name, saved in encoder_archives(encoders).items():
        found[f"cape_vectors/{name}" if name == TABLE_FILE else name] = saved.digest(), saved
    archives = {part: Archive(KIND, {}, part_arrays(part)) for part in parts}
    new = [part for part in parts if part not in part_digests]
    part_digests.update(
        zip(new, Workers().map(Archive.digest, [archives[part] for part in new]), strict=True)
    )
    for number, part in enumerate(parts):
        found[part_file(number)] = part_digests[part], archives[part]
    meta = {
        "model": fingerprint_of_all(encoders),
        "stemmer": parts.analyser.stemmer,
        "stemmer_version": Stemmer.version(),
        "stop_words": sorted(parts.analyser.stop_words),
        "tuning": parts.analyser.tuning._asdict(),
        "max_chars": index.max_chars,
        "history": index.history.tokens,
        "parts": [part_digests[part] for part in parts],
    }
    listed = Archive(LIST_KIND, meta, {})
    return found | {LIST_FILE: (listed.digest(), listed)}


def _pipelines_files(folder: Path) -> list[str]:
    """None, if any is missing or its config is damaged."""
    names = [name for name in files_of_output(folder) or () if not name.endswith(".safetensors")]
    with suppress(CapeError):
        SavedPipeline.find(folder)
        return names if all((folder / name).is_file() for name in names) else []
    return []


def _sound_files(folder: Path) -> dict[str, Path]:
    """The archives that are there and whole, by digest."""
    found = {}
    for file in folder.glob("**/*.safetensors"):
        with suppress(CapeError):
            if (digest := file_digests.get(identity(file))) is None:
                kind = archive.peek(file).get("kind", "")
                digest = archive.load(file, kind, lambda saved: str(saved.sha256), mapped=True)
            found[digest] = file
    return found


def _link(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(file, place)
    except OSError:  # Some file systems have no links.
        shutil.copyfile(file, place)
