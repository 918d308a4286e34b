"""What a saved pipeline needs installed."""

import json
from importlib.metadata import version
from pathlib import Path

from .._util.files import atomic_file


def require_extras(meta_file: Path, extras: set[str]) -> None:
    """`spacy package` finds our name by itself, and our extras only in meta.json."""
    from packaging.requirements import Requirement
    from spacy.util import get_minor_version_range

    if not meta_file.exists():
        return
    meta = json.loads(meta_file.read_bytes())
    needs = {need.name: need for need in map(Requirement, meta.get("requirements", []))}
    ours = Requirement("spacy-cape" + get_minor_version_range(version("spacy-cape")))
    needs.setdefault(ours.name, ours).extras |= extras
    with atomic_file(meta_file) as file:
        file.write(
            json.dumps({**meta, "requirements": list(map(str, needs.values()))}, indent=2).encode()
        )
