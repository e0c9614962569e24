"""A hash table that compiled code can search. It leads from a key to the numbers of the rows filed under it.

An entry is a key's upper 32 bits, then 1 + a row's number; 0 means free. Other keys may share those bits, so whoever
searches checks each row that is found.
"""

from collections.abc import Iterator

import numpy as np

from sms_agent.machine import Array, at_index, entry, inlined
from sms_agent.text.hashing import LOW32


@inlined
def home(entries: Array, key: int) -> int:
    """Where a search for the key begins."""
    return key >> 32 & len(entries) - 1


@inlined
def seek(entries: Array, key: int, at: int) -> int:
    """The first place from `at` on that is free or has this key."""
    at &= len(entries) - 1
    while (entries[at_index(at)] != 0) & ((entries[at_index(at)] ^ key) >> 32 != 0):
        at = (at + 1) & len(entries) - 1
    return at


@inlined
def row_at(entries: Array, at: int) -> int:
    """-1 if the place is free."""
    return int(entries[at_index(at)] & LOW32) - 1


@inlined
def file_row(entries: Array, at: int, key: int, row: int) -> bool:
    """Returns whether the place was free."""
    free: bool = entries[at] == 0
    entries[at] = key & ~LOW32 | row + 1
    return free


@entry
def _copy_entries(source: Array, entries: Array) -> None:
    for found in source:
        if found:
            at = home(entries, found)
            while entries[at]:
                at = (at + 1) & len(entries) - 1
            entries[at] = found


class Table:
    """Rows, and entries that lead to them. Whoever adds either counts them here, after `reserve`."""

    def __init__(self, row_type: np.dtype[np.void]) -> None:
        self.rows: Array = np.zeros(16, row_type)
        self.entries: Array = np.zeros(64, np.int64)
        self.row_count = self.entry_count = 0

    def reserve(self, rows: int, entries: int) -> None:
        """Each array is replaced only once it is whole, since another thread may be searching."""
        if self.row_count + rows > len(self.rows):
            larger = np.zeros(2 * (self.row_count + rows), self.rows.dtype)  # untouched pages cost no memory
            _as_bytes(larger[: self.row_count])[:] = _as_bytes(self.rows[: self.row_count])
            self.rows = larger
        needed = (self.entry_count + entries) * 3 // 2
        if needed >= len(self.entries):
            larger = np.zeros(1 << needed.bit_length(), np.int64)
            _copy_entries(self.entries, larger)
            self.entries = larger

    def add_rows(self, data: bytes | memoryview) -> None:
        count = len(data) // self.rows.itemsize
        self.reserve(count, 0)
        _as_bytes(self.rows[self.row_count : self.row_count + count])[:] = np.frombuffer(data, np.uint8)
        self.row_count += count

    def add_entries(self, entries: Array) -> None:
        if len(entries) and not 0 < (entries & LOW32).min() <= (entries & LOW32).max() <= self.row_count:
            raise ValueError("its index leads outside its rows")
        self.reserve(0, len(entries))
        _copy_entries(entries, self.entries)
        self.entry_count += len(entries)

    def copy(self) -> Table:
        twin = Table(self.rows.dtype)
        twin.add_rows(self.row_bytes())
        twin.entries, twin.entry_count = self.entries.copy(), self.entry_count
        return twin

    def row_bytes(self) -> memoryview:
        return memoryview(_as_bytes(self.rows[: self.row_count]))

    def entries_in_use(self) -> Iterator[Array]:
        for start in range(0, len(self.entries), 1 << 18):
            part = self.entries[start : start + (1 << 18)]
            yield part[part != 0]


def _as_bytes(rows: Array) -> Array:
    return rows.view(np.uint8)
