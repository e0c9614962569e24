"""A partition, a clock and agents that may die at any poll, without a broker."""

import random

import pytest

from sms_agent.bus import Partition, Record
from sms_agent.bus.port import Committed
from sms_agent.parts import Part, Piece
from sms_agent.stream import bookmarks, waiting
from sms_agent.stream.column_batch import ColumnBatch
from sms_agent.stream.waiting import WaitingRoom

PARTITION = Partition("inbound", 0)


class Group:
    """A log's entry is a key, and a piece or None."""

    def __init__(self, log):
        self.log, self.now, self.committed = log, 0.0, Committed(0, "")
        self.decided, self.miskeyed = [], 0
        self.restart()

    def restart(self):
        self.room, self.position = WaitingRoom(2, lambda: self.now), self.committed.offset
        self.room.follow([PARTITION], {PARTITION: self.committed})

    def poll(self, count, commit=True):
        offsets = range(self.position, min(self.position + count, len(self.log)))
        batch = ColumnBatch.of([Record(*PARTITION, at, 0, self.log[at][0], b"x", ()) for at in offsets])
        self.position += len(offsets)
        batch.positions = {PARTITION: self.position} if offsets else {}
        out = self.room.exchange(
            batch, {row: self.log[at][1] for row, at in enumerate(offsets) if self.log[at][1]}
        )
        assert out.positions or not len(out.batch)
        if commit and out.positions:
            mark = out.bookmarks.get(PARTITION)
            self.committed = Committed(out.positions[PARTITION], mark.added_to("") if mark else "")
            self.decided += [(at, out.wholes.get(row)) for row, at in enumerate(out.batch.offsets())]
            self.miskeyed += out.miskeyed
        return [at for at, _ in self.decided]


def part(key, ref, number, of=2):
    return key, Piece("Shop", "+1", None, Part(str(ref), number, of), f"<{ref}.{number}>")


def test_only_a_waiting_parts_own_key_is_held_up_and_only_for_its_patience():
    group = Group([(b"a", None), part(b"a", 1, 1), (b"a", None), (b"b", None), (None, None)])
    assert group.poll(9) == [0, 3, 4]
    assert group.committed.offset == 1
    group.now = 2
    assert group.poll(9) == [0, 3, 4, 1, 2]
    assert not group.decided[3][1].complete
    assert (group.committed[:2], group.room.is_empty) == ((5, ""), True)


@pytest.mark.parametrize("seed", range(150))
def test_crashes_lose_double_and_reorder_nothing_and_split_no_message(seed):
    chance = random.Random(seed)
    keys = [b"a", b"b", b"c", None]
    log = [(chance.choice(keys), None) for _ in range(30)]
    for ref in range(12):
        key = chance.choice(keys)
        log += [part(key, ref, number, 3) for number in (1, 2, 3) if ref or number != 2]
    chance.shuffle(log)
    group = Group(log)
    for _ in range(60):
        dies = chance.random() < 0.15
        group.poll(chance.randint(0, 8), commit=not dies or chance.random() < 0.5)
        if dies:
            group.restart()
    group.poll(len(log))
    group.now = 2
    order = group.poll(0)
    assert sorted(order) == list(range(len(log)))
    assert group.committed.offset == len(log)
    for key in keys[:-1]:
        assert (of_key := [at for at in order if log[at][0] == key]) == sorted(of_key)
    for at, whole in group.decided:
        if piece := log[at][1]:
            ref = piece.part.ref
            assert whole.text == ("<0.1> <0.3>" if ref == "0" else f"<{ref}.1><{ref}.2><{ref}.3>")


@pytest.mark.parametrize(
    ("module", "limit", "value"), [(waiting, "MOST_BYTES", 50_000), (bookmarks, "LONGEST", 100)]
)
def test_past_a_limit_the_oldest_stop_waiting(monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    chance = random.Random(0)
    log = [part(b"%d" % n, n, 1) if chance.random() < 0.3 else (None, None) for n in range(2000)]
    group = Group(log)
    waits = sorted(set(range(2000)) - set(group.poll(2000)))
    assert 20 < len(waits) < 150
    assert waits == [at for at, (_, piece) in enumerate(log) if piece][-len(waits) :]


@pytest.mark.parametrize(("keys", "noticed"), [((b"a", b"a"), 0), ((b"a", b"b"), 1), ((None, None), 2)])
def test_parts_that_do_not_share_a_key_are_noticed(keys, noticed):
    group = Group([part(key, 1, number) for number, key in enumerate(keys, 1)])
    assert (group.poll(2), group.miskeyed) == ([0, 1], noticed)
