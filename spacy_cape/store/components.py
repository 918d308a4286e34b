"""A component's files. One that an earlier component also has is saved as a link to that."""

from collections.abc import Mapping
from pathlib import Path

from .._util import archive
from .._util.archive import Archive, Source
from ..errors import CapeError
from .folders import SavedPipeline
from .requirements import require_extras

Archives = dict[str, Archive]  # by file name
_LINK = "link"


class Files:
    """What a component saved: its folder, or each file's bytes."""

    def __init__(self, origin: Path | Mapping[str, bytes]) -> None:
        self._origin = origin

    def __contains__(self, name: str) -> bool:
        origin = self._origin
        return (origin / name).exists() if isinstance(origin, Path) else name in origin

    def __getitem__(self, name: str) -> Source:
        """For `archive.load`, which reports a file that is missing or damaged."""
        if not isinstance(self._origin, Path):
            return self._origin.get(name, b"")
        path = self._origin / name
        return _linked(path) if is_link(path) else path


def is_link(path: Path) -> bool:
    return archive.peek(path).get("kind") == _LINK


def write_files(folder: Path, archives: Archives) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    siblings = _pipelines_folders(folder)
    earlier = siblings[: siblings.index(folder)] if siblings else []
    if siblings and (extras := {saved.extra for saved in archives.values() if saved.extra}):
        require_extras(folder.parent / "meta.json", extras)
    for name, saved in archives.items():
        others = [other for other in earlier if (other / name).exists()]
        digest = saved.digest() if others else None
        for other in others:
            if archive.peek(other / name).get("sha256") == digest:
                saved = Archive(_LINK, {"component": other.name, "sha256": digest}, {})
                break
        saved.write(folder / name)


def _pipelines_folders(folder: Path) -> list[Path]:
    """spaCy writes config.cfg, each component and then the vocabulary. One alone has none."""
    try:
        folders = [component.folder for component in SavedPipeline.find(folder.parent).components]
    except CapeError:
        return []
    return [*folders, folder] if folder in folders or folder.name == "vocab" else []


def _linked(path: Path) -> Path:
    owner, digest = archive.load(path, _LINK, lambda s: (s.meta["component"], s.meta["sha256"]))
    target = path.absolute().parents[1] / Path(owner).name / path.name
    if archive.peek(target).get("sha256") != digest:
        raise CapeError(
            f"{path} stands for {target}, which is missing or has changed. Restore the whole "
            "pipeline's folder from a copy."
        )
    return target
