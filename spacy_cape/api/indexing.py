"""From texts or files to what an index takes: ids, metadata and passages."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._util.progress import log, progress
from ..errors import CapeError
from ..readers.records import Corpus, Reading, Record
from ..readers.texts import listed_texts
from ..search.filters import PATH, Where, checked_metadata, plain
from ..search.parts import Parts
from ..search.records import Entry, Source, checked_ids, cited, key_of, random_keys
from ..search.results import Id
from ..text.words import has_words
from .cape import Cape

_SHORTEST_SHARE = 4  # A passage is at least a quarter of the longest, where the text allows.


class Given(NamedTuple):
    """Each member has an entry for each record."""

    texts: list[str]
    ids: Sequence[Id] | None
    metadata: list[dict[str, Any]]
    pages: Sequence[Sequence[int]] | None = None
    sources: Sequence[Source | None] | None = None

    @classmethod
    def of(
        cls, texts: Corpus, ids: Iterable[Id] | None, metadata: Iterable[Where | None] | None
    ) -> "Given":
        if isinstance(texts, Path):
            read = cls.read(texts, Reading())
        else:
            read = cls(listed := listed_texts(texts), None, [{}] * len(listed))
        added = zip(read.metadata, checked_metadata(metadata, len(read.texts)), strict=True)
        names = read.ids if ids is None else checked_ids(ids, len(read.texts))
        return read._replace(ids=names, metadata=[own | more for own, more in added])

    @classmethod
    def read(cls, path: Path, reading: Reading, wanted: Callable[[Path], bool] = bool) -> "Given":
        """A file is stamped before it is read, so that a change meanwhile is seen next time."""
        from ..readers.reader import read_records

        stamps: dict[Path | None, Source | None] = {}

        def stamped(file: Path) -> bool:
            if is_wanted := wanted(file):
                stamps[file] = source_of(file, path)
            return is_wanted

        records = [
            # Its row would take much memory.
            (record._replace(fields=None), _metadata(record, stamps[record.file]))
            for record in read_records(path, reading, every_field=True, wanted=stamped)
        ]
        texts, places = [r.text for r, _ in records], [r.place for r, _ in records]
        cells: Any = [r.id if r.id is None or type(r.id) is int else str(r.id) for r, _ in records]
        ids = None
        several_files = path.is_dir() or any(p.startswith(f"{path}/") for p in places[:1])
        if reading.get("id_column") or (None not in cells and len(set(cells)) == len(cells) > 0):
            ids = checked_ids(cells, len(texts), places)
        elif several_files or places == [str(path)]:  # A number would not say which file it is.
            ids = checked_ids(places, len(texts))
        pages, sources = [r.pages for r, _ in records], [stamps[r.file] for r, _ in records]
        return cls(texts, ids, [own for _, own in records], pages, sources)

    def entries(self, model: Cape, max_chars: int, adapted_to: bool) -> list[Entry]:
        """Short records whole, and long ones by their segments. What has no words is left out."""
        keys = random_keys(len(self.texts)) if self.ids is None else list(map(key_of, self.ids))
        entries = []
        with progress("Splitting", "characters", sum(map(len, self.texts))) as advance:
            for n, text in enumerate(self.texts):
                spans = [(0, len(text))]
                if len(text) > max_chars:
                    least = max_chars // _SHORTEST_SHARE
                    segments = model.segment(text, max_chars=max_chars, min_chars=least)
                    spans = [(segment.start, segment.end) for segment in segments]
                parts = cited(text, spans, self.pages[n] if self.pages else ())
                pieces = [piece for piece in parts if has_words(piece.text)]
                name, source = (
                    self.ids[n] if self.ids else None,
                    self.sources[n] if self.sources else None,
                )
                entries.append(Entry(keys[n], name, pieces, self.metadata[n], source, adapted_to))
                advance(len(text))
        if empty := sum(not entry.pieces for entry in entries):
            log.info("%d record(s) have no words, so no query will find them.", empty)
        return entries


def _metadata(record: Record, source: Source | None) -> dict[str, Any]:
    """A table's other columns, and the file's path unless one of those has that name."""
    cells = (record.fields or {}).items()
    own = {k: plain(v) for k, v in cells if k not in record.columns and not isinstance(v, Mapping)}
    if source is None:
        return own
    within = record.place.removeprefix(str(record.file))  # an archive's member, and its line
    member = within.rpartition(", ")[0] if record.fields or record.ending else within
    return {PATH: source.path + (member if member.startswith("/") else ""), **own}


def source_of(file: Path, root: Path) -> Source | None:
    """A pipe has none."""
    if not file.is_file():
        return None
    found = file.stat()
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    return Source(_name(file, root), file != root, found.st_size, found.st_mtime_ns, digest)


def _name(file: Path, root: Path) -> str:
    return file.name if file == root else file.relative_to(root).as_posix()


def differences(parts: Parts, path: Path, reading: Reading) -> tuple[list[int], Given]:
    """The keys of the records whose files have changed or gone, and the records to add."""
    stamped: dict[str, tuple[Source, list[int]]] = {}
    unstamped: dict[int, Id | None] = {}
    for part, alive in parts.held:
        keys, sources = part.passages.keys.tolist(), part.passages.sources.values()
        for record in alive.nonzero()[0].tolist():
            if source := sources[record]:
                stamped.setdefault(source[0], (Source(*source), []))[1].append(keys[record])
            else:
                unstamped[keys[record]] = part.passages.ids.value(record)
    same, seen = set(), set()

    def has_changed(file: Path) -> bool:
        seen.add(name := _name(file, path))
        if name in stamped and file.is_file():
            was, now = stamped[name][0], file.stat()
            # A copy of the folder has other times, and the same contents.
            untouched = (was.size, was.modified) == (now.st_size, now.st_mtime_ns)
            if untouched or was.digest == getattr(source_of(file, path), "digest", None):
                same.add(name)
        return name not in same

    given = Given.read(path, reading, has_changed)
    gone = [
        key
        for name, (source, keys) in stamped.items()
        if name not in same and (name in seen or (source.in_folder and path.is_dir()))
        for key in keys
    ]
    if unstamped and not stamped and given.ids is None and given.texts:
        raise CapeError(
            f"The index does not say which files its records came from, and {path} has no ids to "
            "tell them by. Build it once more without --update."
        )
    return gone + (
        _named_after_files(unstamped, seen) if path.is_dir() and not stamped else []
    ), given


def _named_after_files(ids: Mapping[int, Id | None], files: set[str]) -> list[int]:
    """An index of release 0.2 has only its ids, which begin with the folder as it was typed."""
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
