"""Follows the end of a verdict topic at a bounded rate, passing over what it cannot keep up with."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec

from sms_agent.bus import Batch, Client, Partition, Record, TopicReader, partitions_of
from sms_agent.console.messages import Message
from sms_agent.settings import Connection

log = logging.getLogger(__name__)

RATE = 4_000  # records a second
MOST_BEHIND = 20_000  # offsets; a smaller burst is read whole


def fetching_little(connection: Connection) -> Connection:
    """An agent's read-ahead would cost a tail hundreds of megabytes, mostly for records that it passes over."""
    properties = ["consumer.max.partition.fetch.bytes=131072"]
    if connection.client != "kafka-python" and find_spec("confluent_kafka"):
        properties.append(f"consumer.queued.min.messages={RATE}")
    return replace(connection, client_property=(*properties, *connection.client_property))


class Tail:
    """`unread` hears how many offsets were passed over, and between which two times."""

    def __init__(
        self,
        topic: str,
        history: int,
        parse: Callable[[Record], Message | None],
        take: Callable[[Sequence[Message]], None],
        unread: Callable[[int, float, float], None] | None = None,
    ) -> None:
        self.topic = topic
        self.ready = threading.Event()
        self.whole = True  # whether every record of the topic has been read
        self.skipped_at = 0.0
        self._history, self._parse, self._take, self._unread = history, parse, take, unread
        self._positions: dict[Partition, int] = {}
        self._read_until = time.time()
        self._warned = False

    def open(self, client: Client) -> TopicReader:
        """A reader from where the last one stopped, or from nearer the end if that is too far back."""
        ends = client.end_offsets(partitions_of(client, [self.topic]))
        firsts = client.first_offsets(list(ends))
        # A position past the end means that the topic was made again.
        known = {p: at for p, at in self._positions.items() if at <= ends.get(p, -1)}
        backlog = {p: end - max(firsts[p], known.get(p, 0)) for p, end in ends.items()}
        behind = sum(backlog.values())
        if behind > (MOST_BEHIND if self._positions else self._history):
            kept = RATE if self._positions else self._history
            backlog = {p: min(count, count * kept // behind + 1) for p, count in backlog.items()}
            self.whole = False
            if self._positions:
                self._passed_over(behind - sum(backlog.values()), kept / behind)
        reader = TopicReader(client, [self.topic], start={p: ends[p] - count for p, count in backlog.items()})
        self._positions = reader.positions
        return reader

    def follow(self, client: Client, reader: TopicReader, stop: threading.Event) -> float:
        """Read until a second's allowance is used up, and return the rest of that second.

        Close the reader for that time: an open one goes on fetching what is then passed over.
        """
        while not stop.is_set():
            until, allowed = time.monotonic() + 1, RATE
            while time.monotonic() < until and not stop.is_set():
                batch = reader.poll(min(allowed, 500), 0.1)
                self._read(batch)
                if self.ready.is_set():
                    if (allowed := allowed - len(batch)) <= 0:
                        return until - time.monotonic()
                elif reader.caught_up:
                    self.ready.set()
            # Asking is also how a dead broker is noticed: a reader alone would only fall silent.
            ends = client.end_offsets(partitions_of(client, [self.topic]))
            behind = sum(end - reader.positions.get(partition, 0) for partition, end in ends.items())
            if ends.keys() != reader.positions.keys() or (behind > MOST_BEHIND and self.ready.is_set()):
                break
        return 0

    def _read(self, batch: Batch) -> None:
        messages = [message for record in batch if (message := self._parse(record))]
        if messages:
            self._take(messages)
            self._read_until = messages[-1].time / 1000
        if len(messages) < len(batch) and not self._warned:
            self._warned = True
            log.warning("%s holds records that are not verdicts in this --format", self.topic)

    def _passed_over(self, count: int, share_kept: float) -> None:
        self.skipped_at = now = time.time()
        until = now - share_kept * (now - self._read_until)
        if self._unread:
            self._unread(count, self._read_until, until)
        self._read_until = until
