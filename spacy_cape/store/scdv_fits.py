"""An SCDV fit's files: the fit, and the word vectors that it composes."""

from functools import cache

from .._util import archive
from ..cape.model.table import Table
from ..scdv import plain_vectors
from ..scdv.model import ScdvFit
from .components import Archives, Files
from .folders import BUNDLED
from .tables import TABLE_FILE, load_table

SCDV_FILE = "scdv.safetensors"


def fit_archives(fit: ScdvFit) -> Archives:
    return {TABLE_FILE: fit.vectors.to_archive(), SCDV_FILE: fit.to_archive()}


def read_fit(files: Files) -> ScdvFit:
    source = files[TABLE_FILE]
    plain = archive.peek(source).get("kind") == plain_vectors.KIND
    vectors = plain_vectors.PlainVectors.load(source) if plain else Table.load(source)
    return ScdvFit.load(files[SCDV_FILE], vectors)


@cache
def bundled_fit(name: str) -> ScdvFit:
    return ScdvFit.load(BUNDLED / name / SCDV_FILE, load_table(name))
