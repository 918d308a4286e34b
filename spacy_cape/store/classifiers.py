"""A classifier's files: the fit, and the encoders that it reads texts with."""

from ..classify.model import ClassifierFit
from ..classify.saving import KIND, classifier_archive, classifier_from
from ..encoders.second import EncoderLike
from ..scdv.model import DenseScdv, ScdvFit
from . import upgrades
from .components import Archives, Files
from .encoders import encoder_archives, read_encoders
from .scdv_fits import SCDV_FILE, fit_archives
from .tables import TABLE_FILE

FACTORY, CLASSIFIER_FILE = "cape_classifier", "classifier.safetensors"


def classifier_archives(fit: ClassifierFit, keep_texts: bool = False) -> Archives:
    archives = encoder_archives(fit.encoders) | {
        CLASSIFIER_FILE: classifier_archive(fit, keep_texts)
    }
    first = fit.encoders[0]
    return archives | fit_archives(first.fit) if isinstance(first, DenseScdv) else archives


def is_fitted(files: Files) -> bool:
    """A component that was saved before it was fitted has neither file."""
    return TABLE_FILE in files or CLASSIFIER_FILE in files


def read_classifier(files: Files, encoder: EncoderLike | None) -> tuple[ClassifierFit, str]:
    """The fit, and its language."""
    table, encoders = read_encoders(files, encoder)
    if SCDV_FILE in files:
        encoders[0] = DenseScdv(ScdvFit.load(files[SCDV_FILE], table))
    fit = upgrades.load(files[CLASSIFIER_FILE], KIND, lambda s: classifier_from(s, encoders))
    return fit, table.lang
