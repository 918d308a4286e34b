"""Saved themes' files: the fit, and the encoders that it reads texts with."""

from pathlib import Path

from ..encoders.second import EncoderLike
from ..themes import saving
from ..themes.model import ThemeFit
from .components import Archives, Files
from .encoders import encoder_archives, read_encoders
from .folders import SavedPipeline

FACTORY, THEMES_FILE = "cape_themes", "themes.safetensors"


def theme_archives(fit: ThemeFit) -> Archives:
    return encoder_archives(fit.vectors.encoders) | {THEMES_FILE: saving.to_archive(fit)}


def read_themes(files: Files, encoder: EncoderLike | None) -> ThemeFit:
    return saving.load(files[THEMES_FILE], read_encoders(files, encoder)[1])


def holds_themes(model: str | Path) -> bool:
    return bool(SavedPipeline.find(model).made_by(FACTORY))
