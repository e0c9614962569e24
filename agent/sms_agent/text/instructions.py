"""The few processor instructions that compiled code needs and Python cannot spell."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sms_agent.text.compiled import Array

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def pointer_to(kind: Any, size: int, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to `size` elements of the array `arguments[0]`, from the index `arguments[1]`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        for index in (arguments[1], builder.add(arguments[1], I64(size - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())


def spread(builder: Any, value: Any, width: int) -> Any:
    """A vector with the value in every lane."""
    one = builder.insert_element(ir.VectorType(value.type, width)(None), value, I32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(I32, width)(None))


def _matching(_: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(I8, 64)

        window = builder.load(pointer_to(vector, 64, context, builder, signature, arguments), align=1)
        low, high = (spread(builder, builder.trunc(bound, I8), 64) for bound in arguments[2:])
        above, span = builder.sub(window, low), builder.sub(high, low)
        return builder.bitcast(builder.icmp_unsigned("<=", above, span), I64)

    return types.int64(data, types.int64, types.int64, types.int64), build


def _load8(_: Any, data: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(pointer_to(I64, 8, context, builder, signature, arguments), align=1)

    return types.int64(data, types.int64), build


def _store8(_: Any, data: Any, at: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], pointer_to(I64, 8, context, builder, signature, arguments), align=1)

    return types.void(data, types.int64, types.int64), build


def _trailing_zeros(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), build


def _leading_zeros(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), build


def _population(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(
        arguments[0]
    )


def _shift_right(_: Any, value: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.lshr(*arguments)

    return types.int64(types.int64, types.int64), build


def _add(_: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(arguments[0].type, ir.VectorType):
            return context.get_function(operator.add, signature)(builder, arguments)
        return builder.add(*arguments)

    kind = types.int64 if isinstance(left, types.Integer) else left
    return kind(kind, types.int64), build


def _rotate32(_: Any, value: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, count = arguments[0], builder.trunc(arguments[1], I32)
        if isinstance(number.type, ir.VectorType):
            width = number.type.count
            return call(
                builder, f"llvm.fshl.v{width}i32", number.type, number, number, spread(builder, count, width)
            )
        low = builder.trunc(number, I32)
        return builder.zext(call(builder, "llvm.fshl.i32", I32, low, low, count), I64)

    kind = types.int64 if isinstance(value, types.Integer) else value
    return kind(kind, types.int64), build


def _prefetch(_: Any, data: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
        address = builder.gep(builder.bitcast(array.data, I8.as_pointer()), [offset])
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))

    return types.void(data, types.int64), build


load8: Callable[[Array, int], int] = intrinsic(_load8)  # eight bytes, the first one lowest
# A bit for each of 64 bytes, set if it is in a range.
matching: Callable[[Array, int, int, int], int] = intrinsic(_matching)
store8: Callable[[Array, int, int], None] = intrinsic(_store8)
trailing_zeros: Callable[[int], int] = intrinsic(_trailing_zeros)  # 64 for zero
leading_zeros: Callable[[int], int] = intrinsic(_leading_zeros)
population: Callable[[int], int] = intrinsic(_population)  # the number of bits set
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
