"""Tests on eight bytes at once. A result marks each matching byte by its top bit."""

from sms_agent.text.compiled import add, inlined, shift_right, signed, trailing_zeros

ONES = 0x0101010101010101
TOPS = signed(0x8080808080808080)


@inlined
def between(octet: int, low: int, high: int) -> int:
    """Mark the ASCII bytes from `low` to `high`."""
    seven = octet & ~TOPS
    return add(seven, ONES * (0x80 - low)) & ~add(seven, ONES * (0x7F - high)) & ~octet & TOPS


@inlined
def capitals(octet: int) -> int:
    return between(octet, 0x41, 0x5A)


@inlined
def letters(octet: int) -> int:
    return between(octet | ONES * 0x20, 0x61, 0x7A)


@inlined
def digits(octet: int) -> int:
    return between(octet, 0x30, 0x39)


@inlined
def lower(octet: int) -> int:
    return octet | shift_right(capitals(octet), 2)


@inlined
def leading(marks: int) -> int:
    """How many bytes are marked before the first that is not."""
    return trailing_zeros(~marks & TOPS) >> 3


@inlined
def first(octet: int, count: int) -> int:
    """Keep the first `count` bytes, for a count below eight."""
    return octet & ((1 << (count << 3)) - 1)
