"""How functions become machine code, and the few instructions that Python cannot spell.

Compiled code allocates nothing and works on signed 64-bit integers throughout.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

Array: TypeAlias = Any  # a NumPy array, as compiled code sees it
Record: TypeAlias = Any  # one element of a structured array, passed by reference
Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting, which would cost more than the work itself.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small function into each of its callers."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # Numba checks only the function's own file for changes, so the name carries all that it may call.
    function.__qualname__ += f"_{_sources_checksum():08x}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write: compile at each start
        compiled.enable_caching()
    return cast(Function, compiled)


@cache
def _sources_checksum() -> int:
    package = Path(__file__).parents[1]
    sources = (
        path.read_bytes() for path in sorted([*package.glob("text/*.py"), *package.glob("model/*.py")])
    )
    return zlib.crc32(b"".join(source for source in sources if b"@inlined" in source or b"@entry" in source))


_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _eight_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        for index in (arguments[1], builder.add(arguments[1], _I64(7))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _I64.as_pointer())


def _load8(_: Any, data: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_eight_bytes(context, builder, signature, arguments), align=1)

    return types.int64(data, types.int64), build


def _store8(_: Any, data: Any, at: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _eight_bytes(context, builder, signature, arguments), align=1)

    return types.void(data, types.int64, types.int64), build


def _trailing_zeros(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), build


def _shift_right(_: Any, value: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.lshr(*arguments)

    return types.int64(types.int64, types.int64), build


def _add(_: Any, left: Any, right: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda context, builder, signature, pair: builder.add(*pair)


def _rotate32(_: Any, value: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        low, count = (builder.trunc(argument, _I32) for argument in arguments)
        return builder.zext(_call(builder, "llvm.fshl.i32", _I32, low, low, count), _I64)

    return types.int64(types.int64, types.int64), build


def _prefetch(_: Any, data: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
        address = builder.gep(builder.bitcast(array.data, _I8.as_pointer()), [offset])
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.void(data, types.int64), build


load8: Callable[[Array, int], int] = intrinsic(_load8)  # eight bytes, the first one lowest
store8: Callable[[Array, int, int], None] = intrinsic(_store8)
trailing_zeros: Callable[[int], int] = intrinsic(_trailing_zeros)  # 64 for zero
shift_right: Callable[[int, int], int] = intrinsic(_shift_right)  # fills with zeros, unlike >>
add: Callable[[int, int], int] = intrinsic(_add)  # wraps around, where + is assumed never to overflow
rotate32: Callable[[int, int], int] = intrinsic(_rotate32)
prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)  # starts loading a row that is needed soon


def _unsigned(_: Any, value: Any) -> Any:
    return types.uint64(types.int64), lambda context, builder, signature, arguments: arguments[0]


# As an index, this spares the test for a negative one.
unsigned: Callable[[int], int] = intrinsic(_unsigned)


def signed(value: int) -> int:
    """The signed integer with the same 64 bits."""
    return value - (1 << 64) if value >> 63 else value
