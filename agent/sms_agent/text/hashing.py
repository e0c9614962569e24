"""MurmurHash3, equal to the `mmh3` package's. Buffers must have 16 readable bytes after their content."""

from sms_agent.text.compiled import Array, inlined, kernel
from sms_agent.text.instructions import add, load8, rotate32, shift_right, signed
from sms_agent.text.lanes import Lanes, where
from sms_agent.text.octets import first, lower

LOW32 = 0xFFFFFFFF
_C1, _C2 = signed(0x87C37B91114253D5), signed(0x4CF5AD432745937F)
_F1, _F2 = signed(0xFF51AFD7ED558CCD), signed(0xC4CEB9FE1A85EC53)


@inlined
def _scramble(block: int) -> int:
    return rotate32(block * 0xCC9E2D51, 15) * 0x1B873593


@inlined
def _absorb(state: int, block: int) -> int:
    return rotate32(_scramble(block) ^ state, 13) * 5 + 0xE6546B64


@inlined
def _finish(state: int, length: int) -> int:
    state = (state ^ length) & LOW32
    state = ((state ^ (state >> 16)) * 0x85EBCA6B) & LOW32
    state = ((state ^ (state >> 13)) * 0xC2B2AE35) & LOW32
    return state ^ (state >> 16)


@inlined
def hash_tail(state: int, tail: int, length: int) -> int:
    """End a hash of `length` bytes with those after the last whole eight. For fewer, `state` is the seed."""
    absorbed = _absorb(state, tail)
    state = absorbed if length & 4 else state
    return _finish(state ^ _scramble(shift_right(tail, (length & 4) << 3)), length)


@kernel
def hash_span(text: Array, start: int, end: int, seed: int) -> int:
    """`mmh3.hash(text[start:end].lower(), seed, signed=False)`"""
    state, at = seed, start
    while end - at >= 8:
        octet = lower(load8(text, at))
        state = _absorb(_absorb(state, octet), octet >> 32)
        at += 8
    return hash_tail(state, first(lower(load8(text, at)), end - at), end - start)


@inlined
def hash_blocks(blocks: tuple[Lanes, Lanes, Lanes, Lanes], lengths: Lanes, seed: int) -> Lanes:
    """In each lane, `mmh3.hash` of the first `length` bytes of its four blocks, for a length below sixteen."""
    state, tail = (lengths & 0) + seed, blocks[0]
    for whole in range(1, 4):
        shorter = lengths < 4 * whole
        state = where(shorter, state, _absorb(state, blocks[whole - 1]))
        tail = where(shorter, tail, blocks[whole])
    one = (lengths & 0) + 1
    return _finish(state ^ _scramble(tail & (one << ((lengths & 3) << 3)) - 1), lengths)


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
    return (value << bits) | shift_right(value, 64 - bits)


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
    low, high, at = seed, seed, start
    while end - at >= 16:
        low ^= _rotate64(load8(text, at) * _C1, 31) * _C2
        low = add(add(_rotate64(low, 27), high) * 5, 0x52DCE729)
        high ^= _rotate64(load8(text, at + 8) * _C2, 33) * _C1
        high = add(add(_rotate64(high, 31), low) * 5, 0x38495AB5)
        at += 16
    rest = end - at
    part = first(load8(text, at + (rest & 8)), rest & 7)
    front, back = (load8(text, at), part) if rest & 8 else (part, 0)
    low ^= _rotate64(front * _C1, 31) * _C2 ^ (end - start)
    high ^= _rotate64(back * _C2, 33) * _C1 ^ (end - start)
    low = add(low, high)
    low, high = mix(low), mix(add(low, high))
    return add(low, high), add(add(low, high), high)
