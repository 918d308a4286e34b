"""The commands. spaCy imports this for every command of its own, so each imports what it needs."""

import pkgutil
from importlib import import_module

from . import commands
from .application import app

__all__ = ["app"]

for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")
