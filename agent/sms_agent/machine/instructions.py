"""The few operations that Numba cannot spell well. Each is defined here in Python; `llvm.py` has its fast form."""

from typing import cast

import numpy as np
from numpy import float32

from sms_agent.machine import llvm
from sms_agent.machine.compiling import Array, inlined
from sms_agent.machine.llvm import ROW_WIDTH, compiled_as

__all__ = ["ROW_WIDTH"]

_ROOT_HALF = int(float32(0.5**0.5).view(np.int32))


@compiled_as(llvm.wide)
def wide(value: object) -> int:
    """As a signed 64-bit integer, wrapped around if need be. Numba's `int` keeps a narrower or unsigned type."""
    return cast(int, np.int64((int(cast(int, value)) + (1 << 63)) % (1 << 64) - (1 << 63)))


@compiled_as(llvm.at_index)
def at_index(index: int) -> int:
    """An index that is known not to be negative, which spares compiled code the test. It is unsigned."""
    return int(index) % (1 << 64)


@compiled_as(llvm.add)
def add(left: int, right: int) -> int:
    """A sum that wraps around. The compiler assumes that `+` never does."""
    return wide(int(left) + int(right))


@compiled_as(llvm.shift_right)
def shift_right(value: int, bits: int) -> int:
    """Fills with zeros, unlike `>>`."""
    return wide(int(value) % (1 << 64) >> int(bits))


@compiled_as(llvm.bit_count)
def bit_count(value: int) -> int:
    return (int(value) % (1 << 64)).bit_count()


@compiled_as(llvm.trailing_zeros)
def trailing_zeros(value: int) -> int:
    """64 for zero."""
    return bit_count(~int(value) & int(value) - 1)


@compiled_as(llvm.times32)
def times32(left: int, right: int) -> int:
    """The product's lowest 32 bits. The compiler can work on many of these at once."""
    return wide(int(left) * int(right) % (1 << 32))


@compiled_as(llvm.rotate32)
def rotate32(value: int, bits: int) -> int:
    low = int(value) % (1 << 32)
    return wide((low << bits | low >> 32 - bits) % (1 << 32))


@compiled_as(llvm.load8)
def load8(data: Array, at: int) -> int:
    """Eight bytes, the first one lowest."""
    return wide(int.from_bytes(data[at : at + 8], "little"))


@compiled_as(llvm.store8)
def store8(data: Array, at: int, value: int) -> None:
    data[at : at + 8] = np.array([value], "<i8").view(np.uint8)


@compiled_as(llvm.bytes_between)
def bytes_between(data: Array, at: int, low: int, high: int) -> int:
    """A bit for each of 64 bytes, the first one's lowest, that is set if it is from `low` to `high`."""
    window = data[at : at + 64]
    return load8(np.packbits((low <= window) & (window <= high), bitorder="little"), 0)


@compiled_as(llvm.prefetch)
def prefetch(data: Array, row: int) -> None:
    """Start loading a row that is needed soon."""


@compiled_as(llvm.sum_rows)
def sum_rows(sums: Array, table: Array, rows: Array, scales: Array, scale_rows: Array) -> None:
    """Sum some rows of a table of int8, each times its row of `scales`. Every row has ROW_WIDTH cells."""
    sums[:] = (table[rows] * scales[scale_rows]).sum(axis=0)


@compiled_as(llvm.largest)
def largest(sums: Array, offsets: Array, row: int) -> int:
    """The first column in which `sums` plus a row of `offsets` is largest."""
    return int(np.argmax(sums + offsets[row]))


@inlined
def log32(x: float32) -> float32:
    """Exact to single precision, and unlike the C library's it compiles to vector instructions."""
    bits = float32(x).view(np.int32)
    exponent = np.int32(bits - _ROOT_HALF) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(float32)
    s = (mantissa - float32(1)) / (mantissa + float32(1))
    series = float32(2) + s * s * (float32(2 / 3) + s * s * (float32(2 / 5) + s * s * float32(2 / 7)))
    return float32(float32(np.int32(exponent)) * float32(0.6931471805599453) + s * series)
