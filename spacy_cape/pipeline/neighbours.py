"""The CAPE model that a component borrows when its settings name none."""

from ..api.cape import Cape
from .component import Component
from .scdv import ScdvDoc
from .vectors import CapeVectors


def pipelines_cape(component: Component) -> Cape | None:
    """That of the pipeline's `cape_vectors`, or else the one under its SCDV fit."""
    for vectors in component.neighbours(CapeVectors):
        return vectors.cape
    return next(filter(None, (scdv.own_cape for scdv in component.neighbours(ScdvDoc))), None)
