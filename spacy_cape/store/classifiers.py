"""A classifier's files: the fit, and the table whose vectors it reads."""

from ..cape.table import Table
from ..classify.model import Fit
from .components import Archives, Files
from .tables import TABLE_FILE

FACTORY, CLASSIFIER_FILE = "cape_classifier", "classifier.safetensors"


def classifier_archives(fit: Fit, table: Table) -> Archives:
    return {TABLE_FILE: table.to_archive(), CLASSIFIER_FILE: fit.to_archive()}


def is_fitted(files: Files) -> bool:
    """A component that was saved before it was fitted has neither file."""
    return TABLE_FILE in files or CLASSIFIER_FILE in files


def read_classifier(files: Files) -> tuple[Fit, Table]:
    table = Table.load(files[TABLE_FILE])
    return Fit.load(files[CLASSIFIER_FILE], table), table
