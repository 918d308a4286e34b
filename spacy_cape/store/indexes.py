"""A search index on disk: a pipeline folder, and beside it one archive that is memory-mapped."""

import json
import mmap
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np

from .._util import archive
from .._util.archive import Archive
from .._util.files import atomic_folder, check_replaceable
from ..errors import CapeError
from ..search.keywords import Keywords
from ..search.passages import Passages
from ..search.searcher import Searcher
from ..search.terms import Analyser
from ..search.vectors import Vectors
from ..text.vectors import TextVectors
from .components import Archives
from .pipelines import blank_pipeline, write_pipeline
from .tables import load_table

INDEX_FILE = "index.safetensors"
_KIND = "search index"
_PARTS = {"passages": Passages, "keywords": Keywords, "vectors": Vectors}
_DTYPES = {"I8": "i1", "U8": "u1", "U16": "<u2", "I32": "<i4", "I64": "<i8", "F32": "<f4"}


def check_index_output(path: Path) -> None:
    """Refuse before the work what saving would refuse after it."""
    check_replaceable(path, _KIND)


def save_index(searcher: Searcher, path: Path, lang: str, model: dict[str, Archives]) -> None:
    meta = {
        "model": searcher.model.fingerprint,
        "stemmer": searcher.analyser.stemmer,
        "stop_words": sorted(searcher.analyser.stop_words),
        "vector_weight": searcher.vector_weight,
    }
    arrays = {
        f"{name}.{field.name}": getattr(getattr(searcher, name), field.name)
        for name, part in _PARTS.items()
        for field in fields(part)
    }
    saved = Archive(_KIND, meta, arrays)
    # An index that was loaded from here has the file mapped, so Windows could not replace it.
    if _is_there(saved, path):
        return
    with atomic_folder(path, _KIND) as draft:
        write_pipeline(blank_pipeline(lang), draft, model)
        saved.write(draft / INDEX_FILE)


def _is_there(saved: Archive, folder: Path) -> bool:
    with suppress(CapeError):
        if archive.peek(folder / INDEX_FILE).get("meta") == saved.meta:
            load_searcher(folder / INDEX_FILE, load_table(folder))  # It may be damaged.
            return archive.peek(folder / INDEX_FILE)["sha256"] == saved.digest()
    return False


def index_file(folder: Path) -> Path:
    if not (folder / INDEX_FILE).is_file():
        problem = f"has no {INDEX_FILE}" if folder.exists() else "does not exist"
        raise CapeError(f"{folder} {problem}. Make an index with: spacy cape index INPUT OUT")
    return folder / INDEX_FILE


def load_searcher(path: Path, model: TextVectors) -> Searcher:
    try:
        saved = _mapped(path)
        if saved.meta["model"] != model.fingerprint:
            raise ValueError("it was made with another model than the one beside it")
        parts = [
            part(*(saved.arrays[f"{name}.{field.name}"] for field in fields(part)))
            for name, part in _PARTS.items()
        ]
        analyser = Analyser(saved.meta["stemmer"], frozenset(saved.meta["stop_words"]))
        return Searcher(model, analyser, saved.meta["vector_weight"], *parts)
    except archive.NewerFormat:
        raise
    except OSError as error:
        raise CapeError(f"{path} cannot be read: {error.strerror}. Check the file.") from error
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise CapeError(
            f"{path} is damaged ({error}). Restore it from a copy, or build the index again."
        ) from error


def _mapped(path: Path) -> Archive:
    """`safetensors` would copy each array into memory. These stay in the file."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    first = 8 + int.from_bytes(data[:8], "little")
    if first > len(data):
        raise ValueError("it has no header")
    layout = dict(json.loads(data[8:first]))
    header = json.loads(layout.pop("__metadata__")["spacy_cape"])
    archive.check_version(path, header["format_version"])
    arrays, body = {}, np.frombuffer(data, np.uint8, offset=first)
    for name, entry in layout.items():
        start, end = entry["data_offsets"]
        arrays[name] = body[start:end].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
    saved = Archive(_KIND, header["meta"], arrays)
    if saved.digest() != header["sha256"] or not all(a.flags.aligned for a in arrays.values()):
        raise ValueError("its checksum does not match")
    return saved
