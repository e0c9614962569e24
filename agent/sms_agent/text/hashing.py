"""MurmurHash3, equal to the `mmh3` package's. A buffer must have 16 readable bytes after its content."""

from sms_agent.machine import (
    Array,
    add,
    inlined,
    kernel,
    load8,
    rotate32,
    shift_right,
    times32,
    trailing_zeros,
    wide,
)

LOW32 = 0xFFFFFFFF
_ONES, _TOPS = 0x0101010101010101, wide(0x8080808080808080)
_C1, _C2 = wide(0x87C37B91114253D5), wide(0x4CF5AD432745937F)
_F1, _F2 = wide(0xFF51AFD7ED558CCD), wide(0xC4CEB9FE1A85EC53)


@inlined
def first_bytes(eight: int, count: int) -> int:
    """Keep the first `count` of eight bytes, for a count below eight."""
    return eight & ((1 << 8 * count) - 1)


@inlined
def ascii_bytes(eight: int) -> int:
    """How many of eight bytes come before the first that is not ASCII."""
    return trailing_zeros(eight & _TOPS) >> 3


@inlined
def lowered(eight: int) -> int:
    """Eight bytes, with their ASCII capitals made small."""
    from_a, after_z = (
        add(eight & ~_TOPS, _ONES * (0x80 - ord("A"))),
        add(eight & ~_TOPS, _ONES * (0x7F - ord("Z"))),
    )
    return eight | shift_right((from_a ^ after_z) & ~eight & _TOPS, 2)


@inlined
def lower8(text: Array, at: int) -> int:
    return lowered(load8(text, at))


@inlined
def _scramble(block: int) -> int:
    return times32(rotate32(times32(block, 0xCC9E2D51), 15), 0x1B873593)


@inlined
def _absorb(state: int, block: int) -> int:
    return (times32(rotate32(_scramble(block) ^ state, 13), 5) + 0xE6546B64) & LOW32


@inlined
def _finish(state: int, length: int) -> int:
    state = (state ^ length) & LOW32
    state = times32(state ^ (state >> 16), 0x85EBCA6B)
    state = times32(state ^ (state >> 13), 0xC2B2AE35)
    return state ^ (state >> 16)


@inlined
def hash_span(text: Array, start: int, end: int, seed: int) -> int:
    """`mmh3.hash(text[start:end].lower(), seed, signed=False)`"""
    state, at, length = wide(seed), wide(start), end - start
    while end - at >= 8:
        eight = lower8(text, at)
        state = _absorb(_absorb(state, eight), eight >> 32)
        at += 8
    tail = first_bytes(lower8(text, at), length & 7)
    absorbed = _absorb(state, tail)
    state = absorbed if length & 4 else state
    return _finish(state ^ _scramble(tail >> 8 * (length & 4)), length)


@inlined
def hash_short(front: int, back: int, length: int, seed: int) -> int:
    """`hash_span` for up to 15 bytes, given as two eights. With no loop, the compiler can hash many at once."""
    front, back = lowered(front), lowered(back)
    state, tail = _next_block(wide(seed), front & LOW32, front >> 32, length >= 4)
    state, tail = _next_block(state, tail, back, length >= 8)
    state, tail = _next_block(state, tail, back >> 32, length >= 12)
    return _finish(state ^ _scramble(first_bytes(tail, length & 3)), length)


@inlined
def _next_block(state: int, block: int, following: int, is_whole: bool) -> tuple[int, int]:
    absorbed = _absorb(state, block)
    return (absorbed, following & LOW32) if is_whole else (state, block)


@inlined
def hash_number(value: int, seed: int) -> int:
    """`mmh3.hash` of the value's four lowest bytes."""
    return _finish(_absorb(seed, value), 4)


@inlined
def hash_pair(left: int, right: int, seed: int) -> int:
    """`mmh3.hash` of the eight bytes of two hashes."""
    return _finish(_absorb(_absorb(seed, left), right), 8)


@inlined
def _rotate64(value: int, bits: int) -> int:
    return (wide(value) << bits) | shift_right(value, 64 - bits)


@inlined
def mix(value: int) -> int:
    """Spread every bit of a 64-bit value over all of them."""
    value = (value ^ shift_right(value, 33)) * _F1
    value = (value ^ shift_right(value, 33)) * _F2
    return value ^ shift_right(value, 33)


@inlined
def chain(key: int, value: int) -> int:
    """Extend a 64-bit key by one value; order matters. `mix` the result before using its low bits."""
    return (_rotate64(key, 23) ^ value) * _C1


@kernel
def hash128(text: Array, start: int, end: int, seed: int) -> tuple[int, int]:
    """`mmh3.hash64(text[start:end], seed)`"""
    low, high, at = wide(seed), wide(seed), start
    while end - at >= 16:
        low ^= _rotate64(load8(text, at) * _C1, 31) * _C2
        low = add(add(_rotate64(low, 27), high) * 5, 0x52DCE729)
        high ^= _rotate64(load8(text, at + 8) * _C2, 33) * _C1
        high = add(add(_rotate64(high, 31), low) * 5, 0x38495AB5)
        at += 16
    rest = end - at
    part = first_bytes(load8(text, at + (rest & 8)), rest & 7)
    front, back = (load8(text, at), part) if rest & 8 else (part, wide(0))
    low ^= _rotate64(front * _C1, 31) * _C2 ^ (end - start)
    high ^= _rotate64(back * _C2, 33) * _C1 ^ (end - start)
    low = add(low, high)
    low, high = mix(low), mix(add(low, high))
    return add(low, high), add(add(low, high), high)
