"""Saved themes' files: the fit, and the adapted model that it reads texts with."""

from pathlib import Path

from ..cape.table import Table
from ..themes.model import Fit
from .components import Archives, Files
from .folders import SavedPipeline
from .tables import TABLE_FILE

FACTORY, THEMES_FILE = "cape_themes", "themes.safetensors"


def theme_archives(fit: Fit) -> Archives:
    assert isinstance(fit.model, Table)
    return {TABLE_FILE: fit.model.to_archive(), THEMES_FILE: fit.to_archive()}


def read_themes(files: Files) -> Fit:
    return Fit.load(files[THEMES_FILE], Table.load(files[TABLE_FILE]))


def holds_themes(model: str | Path) -> bool:
    return bool(SavedPipeline.find(model).made_by(FACTORY))
