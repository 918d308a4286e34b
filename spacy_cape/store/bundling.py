"""Putting a trained model into the package."""

import shutil
from pathlib import Path

from ..errors import CapeError
from ..scdv.model import Fit
from .folders import BUNDLED, DEFAULT
from .scdv_fits import SCDV_FILE
from .tables import load_table


def bundle_model(pipeline: Path, fit: Fit) -> Path:
    """Replace the default model and its SCDV fit, and return their folder."""
    if fit.vectors.fingerprint != load_table(pipeline).fingerprint:
        raise CapeError(f"The SCDV was not fitted over {pipeline}. Use --model and --no-adapt.")
    target = BUNDLED / DEFAULT
    shutil.copytree(pipeline, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    fit.to_archive().write(target / SCDV_FILE)
    return target
