"""Counts by key and time, in a table of fixed size. When full it forgets small counts; it never counts too many."""

import numpy as np

from sms_agent.machine import Array, add, aligned_zeros, at_index, entry, inlined, kernel, prefetch, records

SLICES = 10  # of a period

# A count's key is that of what is counted plus its slice, so the slices of one period lie side by side in the table.
COUNT = records([("key", "<i8"), ("count", "<u4"), ("expires", "<u4")])  # in seconds since the epoch

# A batch's messages of one key and one slice. `earlier` is 1 + the number of the key's last cell, or 0.
_CELL = records([(name, "i8") for name in ("key", "slice", "messages", "room", "earlier")])
_WAYS = 4  # counts to a line of the processor's cache
_LOOK_AHEAD = 8


class Counters:
    """The default has room for two million counts in 32 MB, of which only the pages in use take memory."""

    def __init__(self, sets: int = 1 << 19) -> None:
        self._table = aligned_zeros((sets, _WAYS), COUNT)

    def admit(self, keys: Array, times: Array, order: Array, seconds: int, most: int) -> tuple[Array, Array]:
        """Which messages go over `most` in `seconds`, and the counts that the others would add. It changes nothing.

        A key of 0 is not counted. `times` are in milliseconds, and `order` sorts them.
        """
        size = len(keys)
        cells, cell_of, latest = (
            np.empty(size, _CELL),
            np.empty(size, np.int32),
            np.zeros(4 << size.bit_length(), np.int32),
        )
        over, counts = np.zeros(size, bool), np.empty(size, COUNT)
        used = _admit(
            self._table,
            keys,
            times,
            order,
            1000 * seconds // SLICES,
            most,
            cells,
            cell_of,
            latest,
            over,
            counts,
        )
        return over, counts[:used]

    def add(self, counts: Array, now: int) -> None:
        """`counts` is of COUNT. A new key takes the place of one that has expired, or else of the smallest."""
        if len(counts):
            _add(self._table, np.require(counts, requirements=["ALIGNED", "WRITEABLE"]), now)


@entry
def _admit(
    table: Array,
    keys: Array,
    times: Array,
    order: Array,
    span: int,
    most: int,
    cells: Array,
    cell_of: Array,
    latest: Array,
    over: Array,
    counts: Array,
) -> int:
    count, used = _fill_cells(keys, times, order, span, cells, cell_of, latest), 0
    for number in range(count):
        cell, upcoming = cells[number], cells[min(number + _LOOK_AHEAD, count - 1)]
        room, earlier = most, cell.earlier
        for back in range(SLICES):
            prefetch(table, _set_of(table, add(upcoming.key, upcoming.slice - back)))
            room -= _stored(table, add(cell.key, cell.slice - back))
        while earlier and cells[earlier - 1].slice > cell.slice - SLICES:
            room, earlier = room - cells[earlier - 1].room, cells[earlier - 1].earlier
        cell.room = max(0, min(room, cell.messages))
        counts[used].key, counts[used].count = add(cell.key, cell.slice), cell.room
        counts[used].expires = (cell.slice + SLICES) * span // 1000 + 1
        used += cell.room > 0
    for row in order:
        if keys[row]:  # each message takes some of its cell's room, until there is none
            cells[cell_of[row]].room -= 1
            over[row] = cells[cell_of[row]].room < 0
    return used


@kernel
def _fill_cells(
    keys: Array, times: Array, order: Array, span: int, cells: Array, cell_of: Array, latest: Array
) -> int:
    """`latest` is a hash table, from a key to 1 + the number of its latest cell. Returns how many cells there are."""
    count = 0
    for row in order:
        key, now = keys[row], times[row] // span
        if not key:
            continue
        at = key & len(latest) - 1
        while latest[at] and cells[latest[at] - 1].key != key:
            at = at + 1 & len(latest) - 1
        if not latest[at] or cells[latest[at] - 1].slice != now:
            cell, count = cells[count], count + 1
            cell.key, cell.slice, cell.messages, cell.earlier, latest[at] = key, now, 0, latest[at], count
        cell_of[row] = latest[at] - 1
        cells[latest[at] - 1].messages += 1
    return count


@inlined
def _set_of(table: Array, key: int) -> int:
    return at_index(key & len(table) - 1)


@inlined
def _stored(table: Array, key: int) -> int:
    total = 0
    for way in range(_WAYS):
        held = table[_set_of(table, key), way]
        total += held.count * (held.key == key)
    return total


@entry
def _add(table: Array, counts: Array, now: int) -> None:
    for number in range(len(counts)):
        prefetch(table, _set_of(table, counts[min(number + 2 * _LOOK_AHEAD, len(counts) - 1)].key))
        new, least, chosen = counts[number], 1 << 40, 0
        ways = table[_set_of(table, new.key)]
        for way in range(_WAYS):
            held = ways[way]
            worth = (
                -1 if held.key == new.key else int(held.count > 0) if held.expires < now else held.count + 1
            )
            least, chosen = min(worth, least), way if worth < least else chosen
        held = ways[chosen]
        held.count = held.count * (held.key == new.key) + new.count
        held.key, held.expires = new.key, new.expires
