"""A hash table of integer rows that compiled code can search. A row's first cell is its key; 0 means free."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sms_agent.text.compiled import Array, entry, inlined
from sms_agent.text.instructions import unsigned

_ROWS_AT_ONCE = 1 << 16


@inlined
def home(rows: Array, key: int) -> int:
    return unsigned(key >> 1 & (len(rows) - 1))


@inlined
def find(rows: Array, key: int) -> int:
    """The row with this key, or the free one where it would go. A key's lowest bit is taken as set."""
    at = home(rows, key)
    while (rows[at, 0] != 0) & (rows[at, 0] != key | 1):
        at = unsigned((at + 1) & (len(rows) - 1))
    return at


@inlined
def claim(rows: Array, at: int, key: int) -> bool:
    """Give a row from `find` its key. Returns whether it was free."""
    free: bool = rows[at, 0] == 0
    rows[at, 0] = key | 1
    return free


@entry
def _copy_rows(source: Array, rows: Array) -> None:
    for number in range(len(source)):
        if source[number, 0]:
            at = home(rows, source[number, 0])
            while rows[at, 0]:
                at = unsigned((at + 1) & (len(rows) - 1))
            for cell in range(rows.shape[1]):
                rows[at, cell] = source[number, cell]


class Table:
    """Whoever claims rows adds their number to `used`, after making room with `reserve`."""

    def __init__(self, width: int) -> None:
        self.rows: NDArray[np.int64] = np.zeros((64, width), np.int64)
        self.used = 0

    def reserve(self, more: int) -> None:
        needed = (self.used + more) * 4 // 3
        if needed >= len(self.rows):
            larger = np.zeros((1 << needed.bit_length(), self.rows.shape[1]), np.int64)
            _copy_rows(self.rows, larger)
            self.rows = larger  # only now, since another thread may be searching

    def extend(self, rows: NDArray[np.int64]) -> None:
        """Add whole rows that the table does not hold yet."""
        self.reserve(len(rows))
        _copy_rows(rows, self.rows)
        self.used += len(rows)

    def parts(self) -> Iterator[NDArray[np.int64]]:
        """The rows in use, some thousands at a time."""
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            part = self.rows[start : start + _ROWS_AT_ONCE]
            yield part[part[:, 0] != 0]

    def copy(self) -> "Table":
        twin = Table(0)
        twin.rows, twin.used = self.rows.copy(), self.used
        return twin
