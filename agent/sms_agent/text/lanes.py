"""Eight 32-bit numbers that compiled code works on at once, with Python's operators.

The compiler vectorises only long loops, and a message has a few dozen tokens. LLVM turns these into the vector
instructions of whatever processor it runs on. Whole numbers are unsigned and wrap around, the right operand may
be a plain number, and a comparison gives all ones in the lanes where it holds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sms_agent.text.compiled import Array, inlined
from sms_agent.text.instructions import I32, I64, call, pointer_to, spread

Lanes: TypeAlias = Any
WIDTH = 8


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, real: bool) -> None:
        super().__init__(name="reals" if real else "wholes")
        self.real = real


def _vector(kind: _LanesType) -> Any:
    return ir.VectorType(ir.FloatType() if kind.real else I32, WIDTH)


_WHOLES, _REALS = _LanesType(False), _LanesType(True)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind)))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, kind: _LanesType) -> Any:
    if given == kind:
        return value
    return spread(
        builder, context.cast(builder, value, given, types.float32 if kind.real else types.uint32), WIDTH
    )


def _define(operation: Any, for_wholes: str, for_reals: str = "") -> None:
    compares = operation in (operator.eq, operator.lt)

    def result_type(left: Any, right: Any) -> Any:
        return (_WHOLES if compares else left) if isinstance(left, _LanesType) else None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.args[0]
        pair = arguments[0], _as_lanes(context, builder, arguments[1], signature.args[1], kind)
        if not compares:
            return getattr(builder, for_reals if kind.real else for_wholes)(*pair)
        compare = builder.fcmp_ordered if kind.real else builder.icmp_signed
        return builder.sext(compare(for_wholes, *pair), _vector(_WHOLES))

    type_callable(operation)(lambda context: result_type)
    lower_builtin(operation, _LanesType, types.Any)(build)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
_define(operator.eq, "==")
_define(operator.lt, "<")


def _order(indexes: Any) -> Any:
    return ir.VectorType(I32, len(indexes))(list(indexes))


def _count_from(_: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(_as_lanes(context, builder, arguments[0], start, _WHOLES), _order(range(WIDTH)))

    return _WHOLES(start), build


def _load(_: Any, data: Any, at: Any) -> Any:
    kind = _REALS if data.dtype == types.float32 else _WHOLES

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(pointer_to(_vector(kind), WIDTH, context, builder, signature, arguments), align=4)

    return kind(data, types.int64), build


def _store(_: Any, data: Any, at: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], pointer_to(_vector(lanes), WIDTH, context, builder, signature, arguments), 4
        )

    return types.void(data, types.int64, lanes), build


def _load_halves(_: Any, data: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = pointer_to(ir.VectorType(I32, 2 * WIDTH), WIDTH, context, builder, signature, arguments)
        both = builder.load(place, align=4)
        halves = [builder.shuffle_vector(both, both, _order(range(half, 2 * WIDTH, 2))) for half in (0, 1)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_WHOLES, 2)(data, types.int64), build


def _store_halves(_: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        woven = _order([lane + half for lane in range(WIDTH) for half in (0, WIDTH)])
        both = builder.shuffle_vector(arguments[2], arguments[3], woven)
        builder.store(both, pointer_to(both.type, WIDTH, context, builder, signature, arguments), 4)

    return types.void(data, types.int64, low, high), build


def _where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        holds = builder.icmp_signed("<", arguments[0], _vector(_WHOLES)(None))
        return builder.select(
            holds, arguments[1], _as_lanes(context, builder, arguments[2], otherwise, chosen)
        )

    return chosen(mask, chosen, otherwise), build


def _pick(_: Any, table: Any, indexes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picked, inside = _vector(table)(None), builder.and_(arguments[1], _order([WIDTH - 1] * WIDTH))
        for lane in map(I32, range(WIDTH)):
            value = builder.extract_element(arguments[0], builder.extract_element(inside, lane))
            picked = builder.insert_element(picked, value, lane)
        return picked

    return table(table, indexes), build


def _bits(_: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        holds = builder.icmp_signed("<", arguments[0], _vector(_WHOLES)(None))
        return builder.zext(builder.bitcast(holds, ir.IntType(WIDTH)), I64)

    return types.int64(mask), build


def _total(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not lanes.real:
            return builder.sext(call(builder, f"llvm.vector.reduce.add.v{WIDTH}i32", I32, arguments[0]), I64)
        sums = arguments[0]
        for step in (4, 2, 1):
            sums = builder.fadd(
                sums, builder.shuffle_vector(sums, sums, _order([n ^ step for n in range(WIDTH)]))
            )
        return builder.extract_element(sums, I32(0))

    return (types.float32 if lanes.real else types.int64)(lanes), build


count_from: Callable[[int], Lanes] = intrinsic(_count_from)  # start, start + 1, ...
load: Callable[[Array, int], Lanes] = intrinsic(_load)
store: Callable[[Array, int, Lanes], None] = intrinsic(_store)
# The low and the high halves of eight 64-bit numbers.
load_halves: Callable[[Array, int], tuple[Lanes, Lanes]] = intrinsic(_load_halves)
store_halves: Callable[[Array, int, Lanes, Lanes], None] = intrinsic(_store_halves)
where: Callable[[Lanes, Lanes, Any], Lanes] = intrinsic(_where)
pick: Callable[[Lanes, Lanes], Lanes] = intrinsic(_pick)  # table[index] in each lane
total: Callable[[Lanes], Any] = intrinsic(_total)
bits: Callable[[Lanes], int] = intrinsic(_bits)  # a comparison's result, a bit for each lane

_CHOSEN_FIRST = (
    np.argsort(~np.arange(1 << WIDTH)[:, None] >> np.arange(WIDTH) & 1, stable=True).astype("i4").ravel()
)


@inlined
def squeeze(lanes: Lanes, chosen: int) -> Lanes:
    """Move to the front the lanes whose bits are set."""
    return pick(lanes, load(_CHOSEN_FIRST, chosen * WIDTH))
