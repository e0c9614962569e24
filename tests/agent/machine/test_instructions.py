"""Each instruction's compiled form does what its Python form says."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sms_agent import machine
from sms_agent.machine import ROW_WIDTH, entry

integers = st.integers(-(2**63), 2**63 - 1)


def on_numbers(left, right, bits):
    return (
        machine.add(left, right),
        machine.shift_right(left, bits),
        machine.bit_count(left),
        machine.trailing_zeros(left),
        machine.times32(left, right),
        machine.rotate32(left, bits),
    )


def on_bytes(data, at, low, high):
    machine.store8(data, at + 1, machine.load8(data, at))
    return machine.bytes_between(data, at, low, high), machine.load8(data, at + 3)


def on_rows(sums, table, rows, scales, scale_rows):
    machine.sum_rows(sums, table, rows, scales, scale_rows)
    return machine.largest(sums, scales, 1)


COMPILED = {function: entry(function) for function in (on_numbers, on_bytes, on_rows)}


@given(integers, integers, st.integers(1, 31))
def test_on_numbers(left, right, bits):
    assert COMPILED[on_numbers](left, right, bits) == on_numbers(left, right, bits)


@given(
    st.binary(min_size=80, max_size=80), st.integers(0, 16), st.tuples(*[st.integers(0, 255)] * 2).map(sorted)
)
def test_on_bytes(data, at, bounds):
    one, other = (np.frombuffer(data, np.uint8).copy() for _ in range(2))
    assert COMPILED[on_bytes](one, at, *bounds) == on_bytes(other, at, *bounds)


@given(st.integers(0, 99))
def test_on_rows(count):
    chance = np.random.default_rng(count)
    table, scales = (
        chance.integers(-127, 128, (9, ROW_WIDTH), np.int8),
        chance.random((3, ROW_WIDTH), np.float32),
    )
    arguments = table, chance.integers(0, 9, count, np.uint32), scales, chance.integers(0, 3, count, np.uint8)
    one, other = np.ones((2, ROW_WIDTH), np.float32)
    assert COMPILED[on_rows](one, *arguments) == on_rows(other, *arguments)
    assert np.allclose(one, other, atol=0.01)
