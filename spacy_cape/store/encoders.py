"""The files of a job's encoders: its CAPE model, and the record of a second encoder."""

from collections.abc import Sequence
from pathlib import Path

from ..cape.model.table import Table
from ..encoders.second import KIND, EncoderLike, SecondEncoder, checked_record
from ..errors import CapeError
from ..text.vectors import TextVectors
from . import upgrades
from .components import Archives, Files
from .tables import TABLE_FILE

ENCODER_FILE = "encoder.safetensors"


def encoder_archives(encoders: Sequence[TextVectors]) -> Archives:
    names = TABLE_FILE, ENCODER_FILE
    return {name: encoder.to_archive() for name, encoder in zip(names, encoders, strict=False)}


def read_encoders(files: Files, given: EncoderLike | None) -> tuple[Table, list[TextVectors]]:
    """The CAPE model, and all the encoders, of which it is the first."""
    table = Table.load(files[TABLE_FILE])
    return table, [table, *read_second(files, given)]


def read_second(files: Files, given: EncoderLike | None) -> list[TextVectors]:
    if ENCODER_FILE in files:
        source = files[ENCODER_FILE]
        job = source.parent if isinstance(source, Path) else "This"
        return [SecondEncoder.restored(*upgrades.load(source, KIND, checked_record), given, job)]
    if given is not None:
        raise CapeError(
            "What is being loaded was made without an encoder, and cannot take one now. Leave "
            "encoder (--encoder) out, or make it again with that."
        )
    return []
