"""The compiled form of each function in `instructions.py`, under the same name. LLVM fits them to any processor."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

ROW_WIDTH = 32

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES, _CELLS = ir.VectorType(I8, 64), ir.VectorType(I8, ROW_WIDTH)
_REALS = ir.VectorType(ir.FloatType(), ROW_WIDTH)


class _Builder:
    """LLVM's builder, and the ways into an array."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def pointer(self, array: Any, at: Any, kind: Any, cells: int) -> Any:
        """To `cells` elements from the index `at`, seen as one value of that kind."""
        if self.context.enable_boundscheck:
            for index in (at, self.add(at, I64(cells - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, array.nitems)
        return self.bitcast(self.gep(array.data, [at]), kind.as_pointer())

    def named(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.call(cgutils.get_or_insert_function(self.module, signature, name), arguments)

    def repeated(self, value: Any, width: int) -> Any:
        one = self.insert_element(ir.VectorType(value.type, width)(None), value, I32(0))
        return self.shuffle_vector(one, one, ir.VectorType(I32, width)(None))

    def spread(self, byte: Any) -> Any:
        return self.repeated(self.trunc(byte, I8), 64)


def compiled_as[Function: Callable[..., Any]](build: Callable[..., Any]) -> Callable[[Function], Function]:
    """Have compiled code use `build` in place of a function. It gets arrays, and every number as 64 bits."""

    def register(function: Function) -> Function:
        returns = function.__annotations__["return"] is not None
        result = types.void if not returns else types.uint64 if build is at_index else types.int64

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Buffer)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            built = build(_Builder(context, builder), *values)
            return built if returns else context.get_dummy_value()

        def result_type(a: Any, b: Any = None, c: Any = None, d: Any = None, e: Any = None) -> Any:
            return result

        type_callable(function)(lambda context: result_type)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def wide(code: Any, value: Any) -> Any:
    return value


def at_index(code: Any, index: Any) -> Any:
    return index


def add(code: Any, left: Any, right: Any) -> Any:
    return code.add(left, right)


def shift_right(code: Any, value: Any, bits: Any) -> Any:
    return code.lshr(value, bits)


def bit_count(code: Any, value: Any) -> Any:
    return code.ctpop(value)


def trailing_zeros(code: Any, value: Any) -> Any:
    return code.cttz(value, cgutils.false_bit)


def times32(code: Any, left: Any, right: Any) -> Any:
    return code.zext(code.mul(code.trunc(left, I32), code.trunc(right, I32)), I64)


def rotate32(code: Any, value: Any, bits: Any) -> Any:
    low = code.trunc(value, I32)
    return code.zext(code.named("llvm.fshl.i32", I32, low, low, code.trunc(bits, I32)), I64)


def load8(code: Any, data: Any, at: Any) -> Any:
    return code.load(code.pointer(data, at, I64, 8), align=1)


def store8(code: Any, data: Any, at: Any, value: Any) -> None:
    code.store(value, code.pointer(data, at, I64, 8), align=1)


def bytes_between(code: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    above = code.sub(code.load(code.pointer(data, at, _BYTES, 64), align=1), code.spread(low))
    return code.bitcast(code.icmp_unsigned("<=", above, code.spread(code.sub(high, low))), I64)


def prefetch(code: Any, data: Any, row: Any) -> None:
    offset = code.mul(row, code.extract_value(data.strides, 0))
    address = code.gep(code.bitcast(data.data, I8.as_pointer()), [offset])
    code.named("llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))


def sum_rows(code: Any, sums: Any, table: Any, rows: Any, scales: Any, scale_rows: Any) -> None:
    def row_of(array: Any, numbers: Any, place: Any, kind: Any) -> Any:
        first = code.mul(code.zext(code.load(code.gep(numbers.data, [place])), I64), I64(ROW_WIDTH))
        return code.load(code.pointer(array, first, kind, ROW_WIDTH), align=1)

    total = cgutils.alloca_once_value(code.builder, _REALS(None))
    with cgutils.for_range(code.builder, rows.nitems) as loop:
        cells = code.sitofp(row_of(table, rows, loop.index, _CELLS), _REALS)
        scaled = code.fmul(cells, row_of(scales, scale_rows, loop.index, _REALS))
        code.store(code.fadd(code.load(total), scaled), total)
    code.store(code.load(total), code.pointer(sums, I64(0), _REALS, ROW_WIDTH), align=1)


def largest(code: Any, sums: Any, offsets: Any, row: Any) -> Any:
    both = code.fadd(
        code.load(code.pointer(sums, I64(0), _REALS, ROW_WIDTH), align=1),
        code.load(code.pointer(offsets, code.mul(row, I64(ROW_WIDTH)), _REALS, ROW_WIDTH), align=1),
    )
    most = code.named(f"llvm.vector.reduce.fmax.v{ROW_WIDTH}f32", ir.FloatType(), both)
    most.fastmath.add("nnan")
    holds = code.fcmp_ordered("==", both, code.repeated(most, ROW_WIDTH))
    return code.zext(code.cttz(code.bitcast(holds, ir.IntType(ROW_WIDTH)), cgutils.false_bit), I64)
