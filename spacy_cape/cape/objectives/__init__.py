"""What training optimises: one objective a file.

To add one, write `name.py` with a subclass `Name` of `base.Objective`, and list it below.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .base import Objective

ObjectiveName = Literal["bocd", "rivals", "paper"]


def objective_class(name: ObjectiveName) -> "type[Objective]":
    """Imported only now, since every command reads the settings, which name the objectives."""
    return getattr(import_module(f".{name}", __name__), name.capitalize())
