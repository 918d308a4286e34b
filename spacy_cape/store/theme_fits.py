"""Saved themes' files: the fit, and the encoders that it reads texts with."""

from pathlib import Path

from .._util.archive import Archive
from ..cape.adapting.undoing import check_undo
from ..encoders.second import EncoderLike
from ..themes import saving
from ..themes.model import ThemeFit
from . import upgrades
from .components import Archives, Files
from .encoders import encoder_archives, read_encoders
from .folders import SavedPipeline

FACTORY, THEMES_FILE = "cape_themes", "themes.safetensors"


def theme_archives(fit: ThemeFit, keep_texts: bool = False) -> Archives:
    return encoder_archives(fit.vectors.encoders) | {
        THEMES_FILE: saving.to_archive(fit, keep_texts)
    }


def read_themes(files: Files, encoder: EncoderLike | None) -> ThemeFit:
    table, encoders = read_encoders(files, encoder)

    def build(saved: Archive) -> ThemeFit:
        if (fit := saving.from_archive(saved, encoders)).unadapted:
            check_undo(fit.unadapted.undo, table)
        return fit

    return upgrades.load(files[THEMES_FILE], saving.KIND, build)


def holds_themes(model: str | Path) -> bool:
    return bool(SavedPipeline.find(model).made_by(FACTORY))
