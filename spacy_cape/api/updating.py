"""What an update changes: the records of the files that it was given, and no others."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._util.progress import log
from ..errors import CapeError
from ..readers.folders import input_files
from ..readers.records import Reading
from ..search.metadata import PATH
from ..search.parts import Parts
from ..search.records import Entry, Source, key_of
from ..search.results import Id
from .indexing import Given, source_of

_COMPARED_FILES = 200  # by which a folder that has moved is known
_MANY_RECORDS = 10  # A file that has lost so many, and kept none, is another file.
Changes = tuple[list[int], Given]  # the keys of the records to remove, and the records to add


class _File(NamedTuple):
    """A file as the index has it."""

    source: Source
    keys: list[int]
    first_id: Id | None

    @property
    def place(self) -> Path:
        return Path(self.source.root or "", self.source.path)

    def is_as(self, file: Path) -> bool:
        """A copy has another time, and the same contents."""
        was, now = self.source, file.is_file() and file.stat()
        if not now or was.size != now.st_size:
            return False
        return was.modified == now.st_mtime_ns or was.digest == getattr(
            source_of(file, file), "digest", None
        )


def differences(parts: Parts, path: Path, reading: Reading) -> Changes:
    if not (files := _files_of(parts)):
        return _without_sources(parts, path, reading)
    if found := _indexed_folder(path, files):
        gone, given = _in_folder(parts, path, *found, reading)
    elif path.is_dir():
        raise _foreign(path)
    else:
        namesakes = [f for f in files if not f.source.in_folder and f.source.path == path.name]
        gone, given = _alone(parts, path, namesakes, reading)
    _check_ids(given, files, set(gone), path)
    return gone, given


def _files_of(parts: Parts) -> list[_File]:
    files: dict[tuple, _File] = {}
    for passages in (part.passages for part in parts):
        keys = passages.keys.tolist()
        for record, fields in enumerate(passages.sources.values()):
            if fields:
                source = Source(*fields)
                if (name := (source.root, source.in_folder, source.path)) not in files:
                    files[name] = _File(source, [], passages.ids.value(record))
                files[name].keys.append(keys[record])
    return list(files.values())


def _indexed_folder(path: Path, files: list[_File]) -> tuple[Path, list[_File]] | None:
    """The one that is `path` or holds it, named as `path` is; and the files that it had."""
    folders = defaultdict(list)
    for file in files:
        if file.source.in_folder or (path.is_dir() and file.source.root == str(path.resolve())):
            folders[file.source.root].append(file)
    around = [*path.parents, *Path(os.path.abspath(path)).parents]  # noqa: PTH100
    around = [path] * path.is_dir() + [p for p in around if ".." not in path.parts[len(p.parts) :]]
    for folder in around:
        if own := folders.get(str(folder.resolve())):
            return folder, own
    moved = ((folder, own) for folder in around for own in folders.values())
    return next((pair for pair in moved if _has_moved_to(*pair)), None)


def _has_moved_to(folder: Path, files: list[_File]) -> bool:
    """Names alone do not show it, since any folder may have a README."""
    some = files[:: len(files) // _COMPARED_FILES + 1]
    there = {place: f for f in some if (place := folder / f.source.path).is_file()}
    named = any(str(f.first_id).startswith(str(place)) for place, f in there.items())
    if named and files[0].source.root is None:  # Only its ids say where it was.
        return True
    return 2 * len(there) >= len(some) and (named or any(f.is_as(p) for p, f in there.items()))


def _in_folder(
    parts: Parts, path: Path, folder: Path, files: list[_File], reading: Reading
) -> Changes:
    """The folder is read from its top, so that its records are named as they were."""
    within = Path(os.path.relpath(path, folder))
    asked = {folder / within / file.relative_to(path) for file in input_files(path).files}
    known = {folder / f.source.path: f for f in files if Path(f.source.path).is_relative_to(within)}
    if path == folder and asked.isdisjoint(known):
        raise _foreign(path)
    changed = {file for file in asked if file not in known or not known[file].is_as(file)}
    unread: set[Path] = set()
    given = Given.read(folder, reading, changed.__contains__, unread)
    for file in sorted(unread & known.keys()):
        log.warning("%s keeps the records that it had.", file)
    old = [f for file, f in known.items() if file not in asked or file in changed - unread]
    root = files[0].source.root  # A folder that has moved stays one folder.
    given = given._replace(sources=[s and s._replace(root=root) for s in given.sources or ()])
    return [key for file in old for key in file.keys], _inheriting(given, parts, old, reading)


def _alone(parts: Parts, path: Path, namesakes: list[_File], reading: Reading) -> Changes:
    """A file that was indexed alone is known by its place or, once it has moved, its records."""
    here = [file for file in namesakes if file.source.root == str(path.parent.resolve())]
    unread: set[Path] = set()
    is_new = not any(file.is_as(path) for file in here or namesakes)
    given = Given.read(path, reading, lambda _: is_new, unread)
    if unread or not is_new:
        return [], given
    ids, texts = set(given.ids or ()), set(given.texts)
    for file in here or namesakes:
        entries = list(parts.entries(np.array(file.keys)))
        kept = sum(entry.id in ids or _text(entry) in texts for entry in entries)
        if here and not kept and len(entries) >= _MANY_RECORDS:
            raise CapeError(
                f"{path} has none of the {len(entries):,} records that it had when it was indexed. "
                "To add it to those, give it another name. To drop them, leave out --update."
            )
        if here or 2 * kept >= len(entries):
            if not here and file.source.root and file.place.exists():
                raise CapeError(
                    f"{path} repeats records of {file.place}, which is indexed. If it is a later "
                    "version, put it in that one's place."
                )
            return file.keys, _inheriting(given, parts, [file], reading)
    return [], given


def _inheriting(given: Given, parts: Parts, old: list[_File], reading: Reading) -> Given:
    """A record that is read again keeps the metadata that it was given, and a document its id."""
    before, after = defaultdict(list), defaultdict(list)
    for entry in parts.entries(np.array([key for file in old for key in file.keys])):
        before[Source(*entry.source or ()).path].append(entry)
    for number, source in enumerate(given.sources or ()):
        after[source and source.path].append(number)
    ids: list[Any] = list(given.ids or ())
    metadata = [dict[str, Any]()] * len(given.texts)
    for name in before.keys() & after.keys():
        entries, numbers = before[name], after[name]
        if ids and len(entries) == len(numbers) == 1 and not reading.get("id_column"):
            ids[numbers[0]] = entries[0].id
        is_table = len(given.metadata[numbers[0]]) > 1
        extras = [dict(_given_metadata(entry, is_table)) for entry in entries]
        common = {k: v for k, v in extras[0].items() if all(own.get(k) == v for own in extras)}
        by_text = dict(zip(map(_text, entries), extras, strict=True))
        by_id = dict(zip((entry.id for entry in entries), extras, strict=True))
        for n in numbers:
            own = by_id.get(ids[n]) if reading.get("id_column") else None
            metadata[n] = own or by_text.get(given.texts[n], common)
    return given._replace(ids=ids or given.ids).with_metadata(metadata)


def _given_metadata(entry: Entry, is_table: bool) -> Iterator[tuple[str, Any]]:
    """Its source may not say which. A column that has gone from a table must go here too."""
    names = Source(*entry.source or ()).given
    for name, value in (entry.metadata or {}).items():
        if (name != PATH and not is_table) if names is None else name in names:
            yield name, value


def _text(entry: Entry) -> str:
    return "".join(chunk.text for chunk in entry.chunks)


def _check_ids(given: Given, files: list[_File], gone: set[int], path: Path) -> None:
    owners = {key: file for file in files for key in file.keys if key not in gone}
    for name, source in zip(given.ids or (), given.sources or (), strict=False):
        if source and (other := owners.get(key_of(name))):
            raise CapeError(
                f"{path / source.path if path.is_dir() else path} has the id {name!r:.40}, and so "
                f"has {other.place}, which is indexed. Give each record its own, or correct it in "
                "that file."
            )


def _foreign(folder: Path) -> CapeError:
    return CapeError(
        f"{folder} shares no file with the index, or too few to be its folder. To replace the "
        "index, leave out --update. To index several folders, give one that holds them all."
    )


def _without_sources(parts: Parts, path: Path, reading: Reading) -> Changes:
    """For an index that has no sources. Records are then known only by their ids."""
    unread: set[Path] = set()
    given = Given.read(path, reading, bool, unread)
    if not len(parts.keys):
        return [], given
    if given.ids is None and given.texts:
        raise CapeError(
            f"The index does not say which files its records came from, and {path} has no ids to "
            "tell them by. Build it once more without --update."
        )
    if not path.is_dir():
        return [], given
    names = (name for part in parts for name in part.passages.ids.values())
    ids = dict(zip(parts.keys.tolist(), names, strict=True))
    gone = _named_after_files(
        ids, {f.relative_to(path).as_posix() for f in input_files(path).files}
    )
    if not gone and set(ids.values()).isdisjoint(given.ids or ()):
        raise _foreign(path)
    kept = [file.relative_to(path).as_posix() for file in unread]
    return [key for key in gone if not any(name in str(ids[key]) for name in kept)], given


def _named_after_files(ids: Mapping[int, Id | None], files: set[str]) -> list[int]:
    """Such ids begin with the folder as it was typed."""
    names = {key: name for key, name in ids.items() if isinstance(name, str)}
    folders = Counter(
        name[: at + 1]
        for name in names.values()
        for at, letter in [(-1, "/"), *enumerate(name)]
        if letter == "/"
        and not files.isdisjoint((name[at + 1 :], name[at + 1 :].rpartition(", ")[0]))
    )
    return [
        key
        for folder, _ in folders.most_common(1)
        for key, name in names.items()
        if name.startswith(folder)
    ]
