"""Looks at 64 bytes at once. A mask has a bit for each, the first byte's lowest, so for `ab 1` `letters` is 0b0011.

`mask >> 1` marks the bytes before those of `mask`, and `mask << 1` those after. A test on masks has no branch
for each byte; mispredicted branches are most of what scanning would otherwise cost.
"""

from sms_agent.machine import Record, bit_count, bytes_between, inlined, trailing_zeros

WINDOW = 64


@inlined
def between(work: Record, at: int, low: int, high: int) -> int:
    return bytes_between(work.text, at, low, high)


@inlined
def equal(work: Record, at: int, value: int) -> int:
    return between(work, at, value, value)


@inlined
def small_letters(work: Record, at: int) -> int:
    return between(work, at, ord("a"), ord("z"))


@inlined
def letters(work: Record, at: int) -> int:
    return small_letters(work, at) | between(work, at, ord("A"), ord("Z"))


@inlined
def digits(work: Record, at: int) -> int:
    return between(work, at, ord("0"), ord("9"))


@inlined
def run(mask: int) -> int:
    """How many bytes are marked before the first that is not."""
    return trailing_zeros(~mask)


@inlined
def count(mask: int, length: int) -> int:
    """How many of the first `length` bytes are marked."""
    return bit_count(mask & ~(-1 << min(length, WINDOW - 1)))
