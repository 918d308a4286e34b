"""The loops that NumPy cannot do quickly, in Cython. Each module has a stub that describes it.

Kernels release the GIL and check no bounds, so their callers check whatever came from a file.
"""

from importlib.machinery import PathFinder

if not PathFinder.find_spec(f"{__name__}.words", __path__):
    raise ImportError("spacy-cape's kernels are not built. In its folder, run: pip install -e .")
