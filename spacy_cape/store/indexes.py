"""A search index on disk: a pipeline folder, and beside it one archive that is memory-mapped."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path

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
    def build(saved: Archive) -> Searcher:
        if saved.meta["model"] != model.fingerprint:
            raise ValueError("it was made with another model than the one beside it")
        parts = [
            part(*(saved.arrays[f"{name}.{field.name}"] for field in fields(part)))
            for name, part in _PARTS.items()
        ]
        analyser = Analyser(saved.meta["stemmer"], frozenset(saved.meta["stop_words"]))
        return Searcher(model, analyser, saved.meta["vector_weight"], *parts)

    return archive.load(path, _KIND, build, mapped=True)
