"""What spaCy's entry points name. Every module of this folder is registered, by being imported.

spaCy imports them whenever it builds any pipeline, so each function imports what it needs.
"""

import pkgutil
from importlib import import_module

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
