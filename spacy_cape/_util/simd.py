"""Operations on many bytes at once, for kernels. They are portable LLVM, and check no bounds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numba
from llvmlite import ir
from numba.core import cgutils

if TYPE_CHECKING:

    def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]: ...
else:
    from numba.extending import intrinsic

LANES = 64
AHEAD = 3 * LANES  # how far along each row `sum_columns` prefetches
_BYTES, _FLOATS = ir.VectorType(ir.IntType(8), LANES), ir.VectorType(ir.FloatType(), LANES)
_WORD = ir.IntType(64)


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each array opened for its `data` and `shape`."""
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, numba.types.Array)
        else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _address(builder: Any, array: Any, at: Any, kind: ir.Type) -> Any:
    return builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    """The value in every lane."""
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def eight_bytes(typing_context: Any, data: Any, at: Any) -> Any:
    """data[at:at + 8] as one number, with the first byte lowest."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        data, at = _arrays(context, builder, *call)
        return builder.load(_address(builder, data, at, _WORD), align=1)

    return numba.uint64(data, numba.intp), generate


@intrinsic
def bytes_between(typing_context: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """A number whose bit i says whether low <= data[at + i] <= high."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        data, at, low, high = _arrays(context, builder, *call)
        loaded = builder.load(_address(builder, data, at, _BYTES), align=1)
        above = builder.sub(loaded, _spread(builder, low))
        inside = builder.icmp_unsigned("<=", above, _spread(builder, builder.sub(high, low)))
        return builder.bitcast(inside, _WORD)

    return numba.uint64(data, numba.intp, numba.uint8, numba.uint8), generate


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""
    return numba.intp(numba.uint64), lambda _, builder, __, given: builder.cttz(
        given[0], cgutils.false_bit
    )


@intrinsic
def bit_length(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(_WORD(64), builder.ctlz(arguments[0], cgutils.false_bit))

    return numba.intp(numba.uint64), generate


@intrinsic
def write_signs(typing_context: Any, out: Any, at: Any, bits: Any) -> Any:
    """out[at + i] = 1 if bit i is set, and -1 if not, for int8 `out`."""

    def generate(context: Any, builder: Any, *call: Any) -> None:
        out, at, bits = _arrays(context, builder, *call)
        lanes = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        signs = builder.select(lanes, _BYTES([1] * LANES), _BYTES([-1] * LANES))
        builder.store(signs, _address(builder, out, at, _BYTES), align=1)

    return numba.void(numba.int8[::1], numba.intp, numba.uint64), generate


@intrinsic
def entry_at(typing_context: Any, address: Any) -> Any:
    """The int8 at an address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], cgutils.voidptr_t))

    return numba.int8(numba.intp), generate


@intrinsic
def sum_columns(
    typing_context: Any, out: Any, column: Any, rows: Any, weights: Any, count: Any
) -> Any:
    """A weighted sum of `count` int8 rows, given by address, in LANES columns from `column`.

    The sums stay in registers, which the compiler does not manage for a loop over an array.
    """

    def generate(context: Any, builder: Any, *call: Any) -> None:
        out, column, rows, weights, count = _arrays(context, builder, *call)
        total = cgutils.alloca_once_value(builder, _FLOATS(None))
        with cgutils.for_range(builder, count) as loop:
            start = builder.add(builder.load(builder.gep(rows.data, [loop.index])), column)
            weight = _spread(builder, builder.load(builder.gep(weights.data, [loop.index])))
            _emit_prefetch(builder, builder.add(start, _WORD(AHEAD)))
            entries = builder.load(builder.inttoptr(start, _BYTES.as_pointer()), align=1)
            term = builder.fmul(builder.sitofp(entries, _FLOATS), weight, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), _address(builder, out, column, _FLOATS), align=4)

    floats = numba.float32[::1]
    return numba.void(floats, numba.intp, numba.int64[::1], floats, numba.intp), generate


def _emit_prefetch(builder: Any, address: Any) -> None:
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    builder.call(function, [pointer, word(0), word(3), word(1)])  # read, keep, data


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """Start loading the cache line at an address, which need not be valid."""
    return numba.void(numba.intp), lambda _, builder, __, given: _emit_prefetch(builder, given[0])
