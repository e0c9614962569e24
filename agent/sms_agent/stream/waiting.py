"""Holds parts back until their message is whole, and with them the later records of the same key.

What waits is not committed. A partition's offset stays at the oldest record that is still needed, and a
bookmark in the same commit says which later ones are decided. Whoever takes the partition over reads from
that offset, and so has the same records waiting.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np

from sms_agent.bus import Batch, Offsets, Partition, Record
from sms_agent.bus.port import Committed
from sms_agent.parts import Gathering, Joiner, Piece, Whole
from sms_agent.stream import bookmarks
from sms_agent.stream.bookmarks import Bookmark
from sms_agent.stream.dead_letters import record_size

MOST_BYTES = 32 << 20


class _Joined(msgspec.Struct, gc=False):
    piece: Piece
    gathering: Gathering
    needed_from: int  # the offset of its message's first part in this partition


class _Held(NamedTuple):
    record: Record
    alone: Batch  # the same, as its client has it
    part: _Joined | None

    @property
    def is_ready(self) -> bool:
        return self.part is None or self.part.gathering.whole is not None

    @property
    def needed_from(self) -> int:
        return self.part.needed_from if self.part else self.record.offset

    @property
    def size(self) -> int:
        return 3 * record_size(self.record.key, self.record.value, self.record.headers)  # as objects


@dataclass
class _Lane:
    """What waits in one partition."""

    read: int = 0
    queues: dict[bytes | int, deque[_Held]] = field(default_factory=dict)  # by key, or by offset without one
    resuming: Bookmark | None = None  # until all that it speaks of has been read again

    @property
    def bookmark(self) -> Bookmark:
        return Bookmark(self.read, [queue[0].record.offset for queue in self.queues.values()])


class Released(NamedTuple):
    """The records to decide now, and what to commit with their decisions."""

    batch: Batch
    passing: list[int] | None  # the rows of the poll with which the batch begins; None if it is the poll
    wholes: dict[int, Whole]  # by row
    positions: Offsets
    bookmarks: dict[Partition, Bookmark]
    miskeyed: int = 0


class WaitingRoom:
    def __init__(self, patience: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._patience, self._clock = patience, clock
        self._joiner = Joiner()
        self._lanes: dict[Partition, _Lane] = {}
        self._sizes: Counter[Partition] = Counter()

    @property
    def is_empty(self) -> bool:
        return not (self._lanes or self._joiner)

    def follow(
        self, assignment: Collection[Partition] | None, acquired: Mapping[Partition, Committed]
    ) -> None:
        """`acquired` has the partitions that are being read afresh, and the commit that each starts from."""
        for partition in {*(self._lanes.keys() - (assignment or ())), *acquired}:
            self._lanes.pop(partition, None)
            del self._sizes[partition]
        for partition, start in acquired.items():
            # If a waiting record has expired, its key is unknown. Better to repeat some than to lose any.
            if (bookmark := Bookmark.found_in(start.note)) and start.offset <= min(
                bookmark.waiting, default=-1
            ):
                self._lanes[partition] = _Lane(resuming=bookmark)

    def exchange(self, batch: Batch, pieces: Mapping[int, Piece]) -> Released:
        """Take in a poll's records. If the commit of what comes out fails, the partitions must be acquired again."""
        now = self._clock()
        joined, miskeyed = self._gather(batch, pieces, now)
        passing = self._admit(batch, joined)
        for partition, lane in self._lanes.items():
            lane.read = batch.positions.get(partition, lane.read)
            if lane.resuming and lane.read >= lane.resuming.read:
                lane.resuming = None
        self._joiner.close_older(now - self._patience, now)
        lanes = {p: lane for p, lane in self._lanes.items() if not lane.resuming}
        ready, moved = self._take_ready(lanes)
        moved |= lanes.keys() & batch.positions.keys()
        while self._joiner and self._is_overfull([lanes[partition] for partition in moved]):
            self._joiner.close_oldest(len(self._joiner) // 4 + 1, now)
            more, also_moved = self._take_ready(lanes)
            ready, moved = ready + more, moved | also_moved

        positions = {p: offset for p, offset in batch.positions.items() if p not in self._lanes}
        marks = {}
        for partition in moved:
            lane = lanes[partition]
            needed = (held.needed_from for queue in lane.queues.values() for held in queue)
            positions[partition] = min(needed, default=lane.read)
            if lane.queues:
                marks[partition] = lane.bookmark
            else:
                del self._lanes[partition]
        kept = passing if passing is not None or not ready else list(range(len(batch)))
        return Released(*_put_together(batch, kept, joined, ready), positions, marks, miskeyed)

    def _gather(
        self, batch: Batch, pieces: Mapping[int, Piece], now: float
    ) -> tuple[dict[int, _Joined], int]:
        """Give each part to its message. Also returns how many lack the key that its other parts have."""
        parts, joined, miskeyed = batch.take(rows := sorted(pieces)), {}, 0
        places = zip(parts.topics(), parts.partitions(), parts.keys(), strict=True)
        for row, place, offset in zip(rows, places, parts.offsets(), strict=True):
            gathering = self._joiner.add(piece := pieces[row], now)
            joined[row] = _Joined(piece, gathering, min(offset, gathering.marks.setdefault(place, offset)))
            miskeyed += place[2] is None or len(gathering.marks) > 1
        return joined, miskeyed

    def _admit(self, batch: Batch, joined: Mapping[int, _Joined]) -> list[int] | None:
        """Queue the records that cannot pass. Returns the rows of the others, or None if that is all."""
        passes = np.ones(len(batch), bool)
        for row in self._doubtful(batch, joined):
            record, part = batch[row], joined.get(row)
            partition = Partition(record.topic, record.partition)
            lane = self._lanes.setdefault(partition, _Lane()) if part else self._lanes.get(partition)
            if lane is None:
                continue
            key = record.offset if record.key is None else record.key
            earlier = lane.resuming if lane.resuming and record.offset < lane.resuming.read else None
            # While a lane resumes it commits nothing, so nothing in it may be decided either.
            waits = record.offset in earlier.waiting if earlier else bool(part or lane.resuming)
            if waits or key in lane.queues:
                lane.queues.setdefault(key, deque()).append(held := _Held(record, batch.take([row]), part))
                self._sizes[partition] += held.size
            elif not earlier:
                continue
            passes[row] = False
        return None if passes.all() else np.flatnonzero(passes).tolist()

    def _doubtful(self, batch: Batch, joined: Mapping[int, _Joined]) -> Collection[int]:
        """The rows that may have to wait, found with no Python code for each of the others."""
        if any(lane.resuming for lane in self._lanes.values()):
            return range(len(batch))
        keys, unfinished = batch.keys(), [row for row, part in joined.items() if not part.gathering.whole]
        blocked = {keys[row] for row in unfinished}.union(*(lane.queues for lane in self._lanes.values()))
        return sorted({*unfinished, *compress(range(len(keys)), map((blocked - {None}).__contains__, keys))})

    def _take_ready(self, lanes: Mapping[Partition, _Lane]) -> tuple[list[_Held], set[Partition]]:
        ready: list[_Held] = []
        moved = set()
        for partition, lane in lanes.items():
            taken = []
            for key, queue in list(lane.queues.items()):
                while queue and queue[0].is_ready:
                    taken.append(queue.popleft())
                if not queue:
                    del lane.queues[key]
            if taken:
                moved.add(partition)
                self._sizes[partition] -= sum(held.size for held in taken)
                ready += sorted(taken, key=lambda held: held.record.offset)
        return ready, moved

    def _is_overfull(self, lanes: list[_Lane]) -> bool:
        marks = (str(lane.bookmark) for lane in lanes)
        return self._sizes.total() > MOST_BYTES or any(len(mark) > bookmarks.LONGEST for mark in marks)


def _put_together(
    polled: Batch, passing: list[int] | None, joined: Mapping[int, _Joined], ready: list[_Held]
) -> tuple[Batch, list[int] | None, dict[int, Whole]]:
    """A record passes only if none of its key waits, so it is older than any that is ready."""
    batch = polled
    if passing is not None:
        batch, places = (
            polled.take(passing),
            zip(joined, np.searchsorted(passing, list(joined)).tolist(), strict=True),
        )
        joined = {at: joined[row] for row, at in places if at < len(passing) and passing[at] == row}
        joined |= {row: held.part for row, held in enumerate(ready, len(passing)) if held.part}
    wholes = {row: part.gathering.whole_of(part.piece) for row, part in joined.items()}
    return batch.followed_by([held.alone for held in ready]) if ready else batch, passing, wholes
