"""How every Numba kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from .kernel_cache import KernelCache
from .simd import prefetch

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that loops vectorise. Infinities and NaN keep their meaning.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and run without the GIL.

    A kernel is copied into its callers. A call would reach one copy just after compiling and
    another from the cache, and the two can round differently.
    """
    return _compiled(function, forceinline=True)


def leaf(function: F) -> F:
    """A kernel that allocates nothing. It counts no references, which is slow for one word."""
    return _compiled(function, _nrt=False)


def inlined(function: F) -> F:
    """A leaf that is copied into its callers, since passing arrays costs more than its work."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: F, **more: Any) -> F:
    options: dict[str, Any] = {"nogil": True, "fastmath": _FASTMATH, "error_model": "numpy", **more}
    compiled = numba.njit(**options)(function)
    compiled._cache = KernelCache(function)
    return cast(F, compiled)


@numba.njit(inline="always")
def prefetch_row(matrix: Any, row: int) -> None:
    """Start loading a row that is needed soon. Rare words' rows are never in the cache."""
    start = matrix.ctypes.data + row * matrix.strides[0]
    for offset in range(0, matrix.strides[0], 64):
        prefetch(start + offset)
