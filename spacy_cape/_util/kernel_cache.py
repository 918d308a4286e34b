"""Numba's cache on disk, made safe across upgrades and in places that cannot be written.

Numba keys a kernel on its own file alone, although the compiled code also holds every kernel and
constant that it reaches. This module builds on Numba's private classes to key it on them all.
"""

import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys

from .files import cache_folder, temporary_cache

_CONSTANTS = (int, float, complex, str, bytes, type(None), np.generic, np.ndarray, np.dtype)
_OPTIONS_FILE = str(Path(__file__).with_name("kernels.py"))  # It says how all kernels are compiled.


@functools.cache
def _source_digest(path: str) -> bytes:
    """Remembered, so that a file replaced under a running process is not taken for its code."""
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _ingredients(value: Any, package: str, seen: set[int]) -> Iterator[bytes]:
    """The sources and constants that are compiled in, wherever a kernel mentions this value."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # kernel or intrinsic
    if isinstance(value, _CONSTANTS):
        yield pickle.dumps(value)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, package, seen)
    elif isinstance(value, FunctionType | type) and id(value) not in seen:
        seen.add(id(value))
        if value.__module__.partition(".")[0] != package:
            yield f"{value.__module__}.{value.__qualname__}".encode()
        elif isinstance(value, type):  # The order of a named tuple's fields is compiled in.
            fields = getattr(value, "_fields", ()), *value.__annotations__.values()
            yield from _ingredients(fields, package, seen)
        else:
            yield _source_digest(inspect.getfile(value))
            named = _named(_names(value.__code__), value.__globals__, package)
            mentioned = value.__defaults__, *value.__annotations__.values(), *named
            yield from _ingredients(mentioned, package, seen)


def _names(code: CodeType) -> list[str]:
    inner = (_names(item) for item in code.co_consts if isinstance(item, CodeType))
    return sorted(set(code.co_names).union(*inner))


def _named(names: list[str], scope: dict[str, Any], package: str) -> Iterator[Any]:
    """What the names stand for: in the scope, and as attributes of the package's modules."""
    for name in names:
        value = scope.get(name)
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] == package:
            yield from _named([other for other in names if other != name], vars(value), package)
        else:
            yield value


class _InOurCache(caching._SourceFileBackedLocatorMixin, caching._CacheLocator):
    def __init__(self, function: Callable, file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno
        self._path = self.root() / self.get_suitable_cache_subpath(file)

    def root(self) -> Path:
        return cache_folder("kernels")

    def get_cache_path(self) -> str:
        return str(self._path)


class _InTemporaryCache(_InOurCache):
    def root(self) -> Path:
        return temporary_cache() / "kernels"


class _Files(caching.CompileResultCacheImpl):
    # The first that can be written: NUMBA_CACHE_DIR, __pycache__, and then ours.
    _locator_classes = [*caching.CacheImpl._locator_classes[:2], _InOurCache, _InTemporaryCache]

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        ingredients = _ingredients(function, function.__module__.partition(".")[0], set())
        key = hashlib.sha256(b"".join([_source_digest(_OPTIONS_FILE), *ingredients]))
        # It is in the name since an index of other code may not even unpickle.
        self._filename_base += f".{key.hexdigest()[:16]}"


class _Store(caching.FunctionCache):
    _impl_class = _Files


class KernelCache(caching.NullCache):
    """Opened at a kernel's first call, when all that it mentions has been defined."""

    def __init__(self, function: Callable) -> None:
        self._function = function
        for path in (inspect.getfile(function), _OPTIONS_FILE):
            with suppress(OSError):  # A frozen program has no sources, and gets no cache.
                _source_digest(path)

    @functools.cached_property
    def _store(self) -> Any:
        try:
            return _Store(self._function)
        except (RuntimeError, OSError):  # With nowhere to write, each process compiles for itself.
            return caching.NullCache()

    @property
    def cache_path(self) -> str | None:
        return self._store.cache_path

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba sets up its whole compiler to read its cache. Our kernels need only its runtime.
        try:
            rtsys.initialize(target_context)
            return self._store._load_overload(sig, target_context)
        except Exception:  # This is private API, so any surprise takes Numba's own way.
            return self._store.load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs only the next start-up.
            self._store.save_overload(sig, data)
