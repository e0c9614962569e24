"""Decides what a batch of records becomes. It touches neither Kafka nor the metrics."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np

from sms_agent.bus import Batch, Headers, Offsets, Outgoing, Partition, Record
from sms_agent.engine import COLUMNS, Decisions, Engine, Messages
from sms_agent.machine import Array
from sms_agent.model import Verdicts
from sms_agent.parts import Whole
from sms_agent.settings import Layout, Topics
from sms_agent.stream import dead_letters
from sms_agent.stream.bookmarks import Bookmark
from sms_agent.stream.column_batch import ColumnBatch
from sms_agent.stream.follower import Follower
from sms_agent.stream.waiting import WaitingRoom
from sms_agent.wire.decisions import ENVELOPE_BYTES, encode_decisions
from sms_agent.wire.decoding import BatchDecoder, Inbound
from sms_agent.wire.formats import Format
from sms_agent.wire.labels import decode_label
from sms_agent.wire.parsing import SCHEMA_HEADER, Stalled, Unreadable

_LONGEST_POSITION = 300  # a topic's name and two numbers
_TIMED = 500
_SAID = {True: "spam", False: "ham", None: "unknown"}


@dataclass
class Outcome:
    """What to write and commit for a batch, and what to count once that is done."""

    positions: Offsets = field(default_factory=dict)
    bookmarks: dict[Partition, Bookmark] = field(default_factory=dict)
    outputs: list[Outgoing] = field(default_factory=list)
    decisions: Decisions | None = None  # a long message has one
    verdicts: Verdicts | None = None  # and each of its parts has one
    timestamps: list[int] = field(default_factory=list)  # of the judged messages; of a large batch, a sample
    refused: list[tuple[Record, Unreadable]] = field(default_factory=list)
    skipped: int = 0
    parts: list[Whole] = field(default_factory=list)  # the message of each
    miskeyed: int = 0
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)  # by label, and what the model had said
    seconds: dict[str, float] = field(default_factory=dict)  # by stage

    def notes(self, note: str) -> dict[Partition, str]:
        """The note to commit with each position."""
        return dict.fromkeys(self.positions, note) | {
            p: mark.added_to(note) for p, mark in self.bookmarks.items()
        }


class Judge:
    def __init__(
        self,
        topics: Topics,
        layout: Layout,
        record_bytes: int,
        engine: Engine,
        room: WaitingRoom,
    ) -> None:
        self.room = room
        self._topics, self._record_bytes, self._engine = topics, record_bytes, engine
        self._format = Format(layout)
        self._decoder = BatchDecoder(self._format)

    def decide(self, batch: Batch, follower: Follower) -> Outcome:
        outcome = Outcome(batch.positions)
        if any(partition.topic == self._topics.feedback for partition in batch.positions):
            is_label = np.array([topic == self._topics.feedback for topic in batch.topics()], bool)
            self._audit(batch.take(np.flatnonzero(is_label).tolist()), follower, outcome)
            batch = batch.take(np.flatnonzero(~is_label).tolist())
        self._judge(batch, outcome)
        if outcome.refused:
            letters = [dead_letters.dead_letter(*case, self._record_bytes) for case in outcome.refused]
            outcome.outputs.append(dead_letters.addressed(self._topics.dead_letter, letters))
        return outcome

    def can_read(self, batch: Batch) -> bool:
        try:
            self._decoder.read(batch.values(), batch.headers())
        except Stalled:
            return False
        return True

    def committed(self, outcome: Outcome) -> None:
        if outcome.decisions:
            self._engine.committed(outcome.decisions)

    def _judge(self, batch: Batch, outcome: Outcome) -> None:
        started, needs = time.perf_counter(), self._engine.needs
        batch, inbound = self._readable(*self._read(batch, needs, outcome), outcome)
        if not len(batch):
            return
        ids = inbound.ids if all(inbound.ids) else _with_positions(inbound.ids, batch)
        messages, of_row = inbound.messages(batch.timestamps() if "times" in needs else None)
        messages = replace(messages, read_again=partial(self._read_again, batch, inbound.texts, of_row))
        read = time.perf_counter()

        outcome.decisions = decided = self._engine.decide(messages)
        outcome.verdicts = verdicts = decided.verdicts if of_row is None else decided.verdicts.take(of_row)
        outcome.parts = list(inbound.wholes.values())
        scored = time.perf_counter()

        decisions = encode_decisions(ids, inbound.documents, verdicts, decided.model.identity)
        routes = {
            self._topics.ham: ~verdicts.spam,
            self._topics.spam: verdicts.spam,
            self._topics.review: verdicts.unsure,
        }
        keys, headers = batch.keys(), _without_schemas(batch.headers())
        for topic, chosen in routes.items():
            if chosen.any():
                mask = chosen.tobytes()
                columns = (_pick(column, mask) for column in (keys, headers))
                outcome.outputs.append(Outgoing(topic, list(compress(decisions, mask)), *columns))
        outcome.timestamps = batch.take(range(0, len(batch), len(batch) // _TIMED + 1)).timestamps()
        outcome.seconds = {
            "read": read - started,
            "score": scored - read,
            "write": time.perf_counter() - scored,
        }

    def _read(self, batch: Batch, needs: frozenset[str], outcome: Outcome) -> tuple[Batch, Inbound]:
        """A row for each message that is to be decided now."""

        def read(batch: Batch) -> Inbound:
            return self._decoder.read(batch.values(), batch.headers(), needs)

        inbound = read(batch)
        wholes: dict[int, Whole] = {}
        if inbound.pieces or not self.room.is_empty:
            released = self.room.exchange(batch, inbound.pieces)
            batch, passing, wholes, outcome.positions, outcome.bookmarks, outcome.miskeyed = released
            if passing is not None:
                inbound = inbound.only(passing)
                inbound.extend(read(batch.take(range(len(passing), len(batch)))))
        unbundle, values = self._format.codec.unbundle, batch.values()
        if bundles := {row: items for row in inbound.unreadable if (items := unbundle(values[row] or b""))}:
            rows = [(row, value) for row in range(len(batch)) for value in bundles.get(row, [values[row]])]
            wholes = {place: wholes[row] for place, (row, _) in enumerate(rows) if row in wholes}
            batch = ColumnBatch.of([batch[row]._replace(value=value) for row, value in rows])
            inbound = read(batch)
        inbound.join(wholes)
        return batch, inbound

    def _read_again(
        self, batch: Batch, texts: list[str], of_row: Array | None, rows: Sequence[int]
    ) -> Messages:
        if of_row is not None:  # any part stands for its message
            rows = np.unique(of_row, return_index=True)[1][rows].tolist()
        some, names = batch.take(rows), {}
        with suppress(Stalled):
            names = self._decoder.read(some.values(), some.headers(), COLUMNS).names
        senders, accounts, recipients = map(names.get, ("senders", "accounts", "recipients"))
        return Messages(list(map(texts.__getitem__, rows)), senders, accounts, recipients, some.timestamps())

    def _readable(self, batch: Batch, inbound: Inbound, outcome: Outcome) -> tuple[Batch, Inbound]:
        """Only the records that can be given a verdict; the rest are noted in the outcome."""
        refusals = self._too_large(batch, inbound) | inbound.unreadable
        if not refusals and not inbound.null:
            return batch, inbound
        outcome.refused += [(batch[row], refusals[row]) for row in sorted(refusals)]
        outcome.skipped += len(inbound.null)
        kept = np.ones(len(batch), bool)
        kept[[*refusals, *inbound.null]] = False
        rows = np.flatnonzero(kept).tolist()
        return batch.take(rows), inbound.only(rows)

    def _too_large(self, batch: Batch, inbound: Inbound) -> dict[int, Unreadable]:
        room = self._record_bytes - ENVELOPE_BYTES - _LONGEST_POSITION
        keys, headers = batch.keys(), batch.headers()
        # A quick bound clears nearly every batch. An id is at most as long as its message.
        bound = 2 * inbound.longest + _longest(keys) + _header_bound(headers)
        if bound + dead_letters.RECORD_OVERHEAD <= room:
            return {}
        refusal = Unreadable("too_large", f"with its verdict, the record is over {self._record_bytes} bytes")
        return {
            row: refusal
            for row, document in enumerate(inbound.documents)
            if batch[row].value is not None
            and dead_letters.record_size(keys[row], document, headers[row]) + len(inbound.ids[row]) > room
        }

    def _audit(self, batch: Batch, follower: Follower, outcome: Outcome) -> None:
        """Every agent learns from every label, but only the one that the group gives it to counts it."""
        labels, verdicts = [], []
        columns = batch.values(), batch.partitions(), batch.offsets()
        for row, (value, partition, offset) in enumerate(zip(*columns, strict=True)):
            if value is None:
                outcome.skipped += 1
                continue
            try:
                said = decode_label(value, self._format)
            except Unreadable as refusal:
                outcome.refused.append((batch[row], refusal.with_traceback(None)))
            else:
                labels.append(said.placed(0, partition, offset))
                verdicts.append(said.verdict)
        for read, verdict, blocked in zip(labels, verdicts, follower.were_blocked(labels), strict=True):
            outcome.labels[read.label, verdict or _SAID[blocked]] += 1


def _with_positions(ids: list[Any], batch: Batch) -> list[Any]:
    places = zip(ids, map(str.encode, batch.topics()), batch.partitions(), batch.offsets(), strict=True)
    return [identity or b'"%b:%d:%d"' % (topic, number, offset) for identity, topic, number, offset in places]


def _without_schemas(headers: list[Headers | None]) -> list[Headers | None]:
    """A decision is plain JSON, and a deserializer that found its record's schema named on it would fail."""
    if not any(headers) or SCHEMA_HEADER not in map(
        itemgetter(0), chain.from_iterable(filter(None, headers))
    ):
        return headers
    return [[header for header in some or () if header[0] != SCHEMA_HEADER] for some in headers]


def _pick(column: list[Any], mask: bytes) -> list[Any] | None:
    all_null = column[0] is None and column.count(None) == len(column)
    return None if all_null else list(compress(column, mask))


def _longest(column: Sequence[Any]) -> int:
    return max(map(len, filter(None, column)), default=0)


def _header_bound(headers: list[Headers | None]) -> int:
    """No record's headers take more bytes than this. A name's character takes at most four."""
    if not any(headers):
        return 0
    longest = _longest(list(chain.from_iterable(chain.from_iterable(filter(None, headers)))))
    return _longest(headers) * (5 * longest + dead_letters.HEADER_OVERHEAD)
