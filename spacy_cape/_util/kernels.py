"""How every Numba kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that loops vectorise. Infinities and NaN keep their meaning.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and run without the GIL."""
    return _compiled(function)


def leaf(function: F) -> F:
    """A kernel that allocates nothing. It counts no references, which is slow for one word."""
    return _compiled(function, _nrt=False)


def _compiled(function: F, **more: Any) -> F:
    options: dict[str, Any] = {"nogil": True, "fastmath": _FASTMATH, "error_model": "numpy", **more}
    compiled = numba.njit(**options)(function)
    compiled._cache = KernelCache(function)
    return cast(F, compiled)


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        builder.call(function, [pointer, word(0), word(3), word(1)])  # read, keep, data

    return numba.void(numba.intp), generate


@intrinsic
def eight_bytes(typing_context: Any, data: Any, at: Any) -> Any:
    """data[at:at + 8] as one number, with the first byte lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        pointer = builder.gep(array.data, [arguments[1]])
        return builder.load(builder.bitcast(pointer, ir.IntType(64).as_pointer()), align=1)

    return numba.uint64(data, numba.intp), generate


@numba.njit(inline="always")
def prefetch_row(matrix: Any, row: int) -> None:
    """Start loading a row that is needed soon. Rare words' rows are never in the cache."""
    start = matrix.ctypes.data + row * matrix.strides[0]
    for offset in range(0, matrix.strides[0], 64):
        _prefetch(start + offset)  # type: ignore[call-arg]
