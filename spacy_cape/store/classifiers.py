"""A classifier's files: the fit, and the encoders that it reads texts with."""

from ..classify.model import ClassifierFit
from ..encoders.second import EncoderLike
from .components import Archives, Files
from .encoders import encoder_archives, read_encoders
from .tables import TABLE_FILE

FACTORY, CLASSIFIER_FILE = "cape_classifier", "classifier.safetensors"


def classifier_archives(fit: ClassifierFit) -> Archives:
    return encoder_archives(fit.encoders) | {CLASSIFIER_FILE: fit.to_archive()}


def is_fitted(files: Files) -> bool:
    """A component that was saved before it was fitted has neither file."""
    return TABLE_FILE in files or CLASSIFIER_FILE in files


def read_classifier(files: Files, encoder: EncoderLike | None) -> tuple[ClassifierFit, str]:
    """The fit, and its language."""
    table, encoders = read_encoders(files, encoder)
    return ClassifierFit.load(files[CLASSIFIER_FILE], encoders), table.lang
