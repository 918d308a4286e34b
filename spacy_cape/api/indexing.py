"""From texts or files to what an index takes: ids, metadata and passages."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._util.files import digest_of
from .._util.progress import log, progress
from ..readers.records import NO_MARKS, Corpus, Marks, Reading, Record
from ..readers.texts import listed_texts
from ..search.metadata import PATH, Where, checked_metadata, plain
from ..search.records import Entry, Source, checked_ids, cited, key_of, random_keys
from ..search.results import Id
from ..text.words import has_words
from .cape import Cape

_PLACE = re.compile(r", (?:sheet .*, )?(?:line|row|item|message|doc) \d+$", re.I)
_SHORTEST_SHARE = 4  # A passage is at least a quarter of the longest, where the text allows.


class Given(NamedTuple):
    """Each member has an entry for each record."""

    texts: list[str]
    ids: Sequence[Id] | None
    metadata: list[dict[str, Any]]
    marks: Sequence[Marks] | None = None
    sources: Sequence[Source | None] | None = None

    @classmethod
    def of(
        cls, texts: Corpus, ids: Iterable[Id] | None, metadata: Iterable[Where | None] | None
    ) -> "Given":
        if isinstance(texts, Path):
            read = cls.read(texts, Reading())
        else:
            read = cls(listed := listed_texts(texts), None, [{}] * len(listed))
        names = read.ids if ids is None else checked_ids(ids, len(read.texts))
        return read._replace(ids=names).with_metadata(checked_metadata(metadata, len(read.texts)))

    def with_metadata(self, given: Sequence[dict[str, Any]]) -> "Given":
        """Each source notes its names, so that it outlives a change to the file."""
        metadata = [own | more for own, more in zip(self.metadata, given, strict=True)]
        stamped = zip(self.sources or (), given, strict=False)
        sources = [s._replace(given=list(more)) if s and more else s for s, more in stamped]
        return self._replace(metadata=metadata, sources=sources or None)

    @classmethod
    def read(
        cls,
        path: Path,
        reading: Reading,
        wanted: Callable[[Path], bool] = bool,
        unread: set[Path] | None = None,
    ) -> "Given":
        """A file is stamped before it is read, so that a change meanwhile is seen next time.

        `unread` gets the files that could not be read to their end. They then give no records.
        """
        from ..readers.reader import read_records

        stamps: dict[Path | None, Source | None] = {}

        def stamped(file: Path) -> bool:
            if is_wanted := wanted(file):
                stamps[file] = source_of(file, path)
            return is_wanted

        records = read_records(path, reading, every_field=True, wanted=stamped, unread=unread)
        # Whole records would take much memory, for their rows.
        rows: list[tuple] = [
            (r.text, r.place, r.id, r.marks, _metadata(r, stamps[r.file]), r.file) for r in records
        ]
        rows = [row for row in rows if row[-1] not in unread] if unread else rows
        texts, places, names, marks, metadata, files = ([row[n] for row in rows] for n in range(6))
        cells: Any = [name if name is None or type(name) is int else str(name) for name in names]
        ids = None
        several_files = path.is_dir() or any(p.startswith(f"{path}/") for p in places[:1])
        if reading.get("id_column") or (None not in cells and len(set(cells)) == len(cells) > 0):
            ids = checked_ids(cells, len(texts), places)
        elif several_files or places == [str(path)]:  # A number would not say which file it is.
            ids = checked_ids(places, len(texts))
        return cls(texts, ids, metadata, marks, [stamps[file] for file in files])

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
                parts = cited(text, spans, self.marks[n] if self.marks else NO_MARKS)
                chunks = [chunk for chunk in parts if has_words(chunk.text)]
                name, source = (
                    self.ids[n] if self.ids else None,
                    self.sources[n] if self.sources else None,
                )
                entries.append(Entry(keys[n], name, chunks, self.metadata[n], source, adapted_to))
                advance(len(text))
        if empty := sum(not entry.chunks for entry in entries):
            log.info("%d record(s) have no words, so no query will find them.", empty)
        return entries


def _metadata(record: Record, source: Source | None) -> dict[str, Any]:
    """A table's other visible columns, and the file's path unless one of those has that name."""
    cells, declared = record.fields or {}, getattr(record.fields, "columns", None) or {}
    left_out = {*record.columns, *(name for name, column in declared.items() if column.hidden)}
    kept = ((name, plain(cell)) for name, cell in cells.items() if name not in left_out)
    own = {name: value for name, value in kept if type(value) is not dict}
    if source is None:
        return own
    within = record.place.removeprefix(str(record.file))  # an archive's member, and its line
    return {PATH: source.path + (_PLACE.sub("", within) if within.startswith("/") else ""), **own}


def source_of(file: Path, root: Path) -> Source | None:
    """A pipe has none, and nor has a file that cannot be opened, which the reader reports."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        return None
    found, in_folder = file.stat(), file != root
    folder = root if in_folder else root.parent
    stamp = found.st_size, found.st_mtime_ns, digest_of(file)[:16]
    return Source(file.relative_to(folder).as_posix(), in_folder, *stamp, str(folder.resolve()), ())
