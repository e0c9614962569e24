"""Tests on many bytes at once, without a branch for each."""

from sms_agent.text.compiled import Array, inlined
from sms_agent.text.instructions import add, matching, shift_right, signed, trailing_zeros
from sms_agent.text.lanes import Lanes

ONES = 0x0101010101010101
TOPS = signed(0x8080808080808080)
WINDOW = 64  # the bytes that `matching` looks at


@inlined
def _capitals(packed: Lanes) -> Lanes:
    """The top bit of each byte that is an ASCII capital."""
    seven = packed & ~TOPS
    from_a, after_z = add(seven, ONES * (0x80 - ord("A"))), add(seven, ONES * (0x7F - ord("Z")))
    return (from_a ^ after_z) & (packed ^ -1) & TOPS


@inlined
def lower(octet: int) -> int:
    """Eight bytes with their ASCII capitals made small."""
    return octet | shift_right(_capitals(octet), 2)


@inlined
def lower4(lanes: Lanes) -> Lanes:
    """`lower` for four bytes in each lane."""
    return lanes | _capitals(lanes) >> 2


@inlined
def first(octet: int, count: int) -> int:
    """Keep the first `count` bytes, for a count below eight."""
    return octet & ((1 << (count << 3)) - 1)


@inlined
def equal(text: Array, at: int, value: int) -> int:
    return matching(text, at, value, value)


@inlined
def letters(text: Array, at: int) -> int:
    return matching(text, at, ord("a"), ord("z")) | matching(text, at, ord("A"), ord("Z"))


@inlined
def digits(text: Array, at: int) -> int:
    return matching(text, at, ord("0"), ord("9"))


@inlined
def leading(marks: int) -> int:
    """How many bytes are marked before the first that is not."""
    return trailing_zeros(~marks)
