"""Sends dead letters back to their topics, each once. A group of its own remembers how far it got."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sms_agent.bus import (
    Batch,
    Client,
    Interrupted,
    Membership,
    Partition,
    Record,
    TopicReader,
    partitions_of,
)
from sms_agent.bus.reader import record_at
from sms_agent.bus.topics import record_limit
from sms_agent.settings import Delivery, Topics
from sms_agent.stream import dead_letters
from sms_agent.stream.dead_letters import Letter, Origin

_PATIENCE = 60.0


@dataclass
class Replayed:
    sent: Counter[str] = field(default_factory=Counter)  # by cause
    foreign: int = 0  # not from one of these agents' inputs
    incomplete: int = 0  # cut short, and no longer in the source topic


class Replay:
    def __init__(self, client: Client, topics: Topics, delivery: Delivery) -> None:
        self._client, self._topics = client, topics
        self._sources = (*topics.inbound, topics.feedback)
        partitions = partitions_of(client, [topics.dead_letter])
        limit = delivery.max_record_bytes or record_limit(client, topics.inbound)
        self._membership = Membership.of(f"{topics.group_id}-replay", [topics.dead_letter], delivery, limit)
        # What fails again lands beyond these, and waits for another replay.
        self._ends = client.end_offsets(partitions, stable=True)
        self.replayed = Replayed()

    def preview(self) -> None:
        """Count what `send` would send, and change nothing."""
        with TopicReader(self._client, [self._topics.dead_letter], start=self._committed()) as reader:
            for batch in reader.catch_up():
                self._open(batch)

    def send(self) -> None:
        done = self._client.first_offsets(list(self._ends)) | self._committed()
        pending = {partition for partition, end in self._ends.items() if done[partition] < end}
        if not pending:
            return
        deadline = time.monotonic() + _PATIENCE
        with self._client.join(self._membership) as member:
            while pending:
                batch = member.poll(5000, 0.1)
                positions = {p: min(at, self._ends[p]) for p, at in batch.positions.items() if p in pending}
                if positions:
                    outputs = [dead_letters.addressed(*bundle) for bundle in self._open(batch).items()]
                    member.commit(outputs, positions)
                    pending -= {p for p, at in positions.items() if at == self._ends[p]}
                    deadline = time.monotonic() + _PATIENCE
                elif time.monotonic() > deadline:
                    raise Interrupted("the replay is making no progress; is another one running?")

    def _committed(self) -> dict[Partition, int]:
        committed = self._client.committed(self._membership.group, list(self._ends))
        return {partition: done.offset for partition, done in committed.items()}

    def _open(self, batch: Batch) -> dict[str, list[Letter]]:
        letters = defaultdict(list)
        for record in batch:
            if record.offset >= self._ends.get(Partition(record.topic, record.partition), 0):
                continue
            origin = dead_letters.origin(record)
            # A header must not be able to direct a write to any topic that it likes.
            if origin is None or origin.partition.topic not in self._sources:
                self.replayed.foreign += 1
            elif letter := self._original(record, origin):
                letters[origin.partition.topic].append(letter)
                self.replayed.sent[origin.cause] += 1
            else:
                self.replayed.incomplete += 1
        return letters

    def _original(self, record: Record, origin: Origin) -> Letter | None:
        if origin.whole:
            return dead_letters.opened(record)
        found = record_at(self._client, origin.partition, origin.offset)
        return found and Letter(found.key, found.value, found.headers)
