"""A search index on disk: a pipeline folder, and beside it one archive that is memory-mapped."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from .._util import archive
from .._util.archive import Archive
from .._util.files import atomic_folder, check_replaceable
from ..errors import CapeError
from ..search.keywords import Keywords
from ..search.passages import Passages
from ..search.searcher import Searcher
from ..search.terms import Analyser
from ..search.tuning import FORMAT_2
from ..search.vectors import Vectors
from ..text.vectors import TextVectors, fingerprint_of_all
from .components import Archives
from .encoders import encoder_archives
from .pipelines import blank_pipeline, write_pipeline
from .tables import TABLE_FILE, load_table

INDEX_FILE = "index.safetensors"
_KIND = "search index"
_VECTORS = ("vectors", "encoder_vectors")


def check_index_output(path: Path) -> None:
    """Refuse before the work what saving would refuse after it."""
    check_replaceable(path, _KIND)


def save_index(searcher: Searcher, path: Path, lang: str) -> None:
    meta = {
        "model": fingerprint_of_all(searcher.encoders),
        "stemmer": searcher.analyser.stemmer,
        "stop_words": sorted(searcher.analyser.stop_words),
        "tuning": searcher.tuning._asdict(),
    }
    parts: dict[str, Any] = {"passages": searcher.passages, "keywords": searcher.keywords}
    parts.update(zip(_VECTORS, searcher.vectors, strict=False))
    arrays = {
        f"{name}.{field.name}": getattr(part, field.name)
        for name, part in parts.items()
        for field in fields(part)
    }
    saved = Archive(_KIND, meta, arrays)
    # An index that was loaded from here has the file mapped, so Windows could not replace it.
    beside = encoder_archives(searcher.encoders)
    model = {TABLE_FILE: beside.pop(TABLE_FILE)}
    if _is_there(saved, beside, path, searcher.encoders[1:]):
        return
    with atomic_folder(path, _KIND) as draft:
        write_pipeline(blank_pipeline(lang), draft, {"cape_vectors": model})
        for name, part in {**beside, INDEX_FILE: saved}.items():
            part.write(draft / name)


def _is_there(
    saved: Archive, beside: Archives, folder: Path, second: Sequence[TextVectors]
) -> bool:
    with suppress(CapeError):
        if archive.peek(folder / INDEX_FILE).get("meta") == saved.meta:
            load_searcher(folder / INDEX_FILE, [load_table(folder), *second])  # It may be damaged.
            return archive.peek(folder / INDEX_FILE)["sha256"] == saved.digest() and all(
                archive.load(folder / name, part.kind, Archive.digest) == part.digest()
                for name, part in beside.items()
            )
    return False


def index_file(folder: Path) -> Path:
    if not (folder / INDEX_FILE).is_file():
        problem = f"has no {INDEX_FILE}" if folder.exists() else "does not exist"
        raise CapeError(f"{folder} {problem}. Make an index with: spacy cape index INPUT OUT")
    return folder / INDEX_FILE


def load_searcher(path: Path, encoders: Sequence[TextVectors]) -> Searcher:
    def build(saved: Archive) -> Searcher:
        def part(name: str, kind: Any) -> Any:
            return kind(*(saved.arrays[f"{name}.{field.name}"] for field in fields(kind)))

        meta = saved.meta
        if meta["model"] != fingerprint_of_all(encoders):
            raise ValueError("it was made with another model than the one beside it")
        tuning = FORMAT_2._replace(**meta.get("tuning") or {"vector_weight": meta["vector_weight"]})
        return Searcher(
            encoders,
            Analyser(meta["stemmer"], frozenset(meta["stop_words"]), tuning),
            part("passages", Passages),
            part("keywords", Keywords),
            [part(name, Vectors) for name in _VECTORS[: len(encoders)]],
        )

    return archive.load(path, _KIND, build, mapped=True)
