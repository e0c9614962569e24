"""Writes the decisions that were given to Kafka, for the console and `why`.

They go to a topic of their own and never to ham: the gateway has its answer, and delivers the message itself.
"""

import threading
from collections import deque
from itertools import compress

from prometheus_client import Counter

from sms_agent.bus import Client, Outgoing, ensure_topics
from sms_agent.bus.topics import record_limit
from sms_agent.settings import Topics
from sms_agent.stream.background import Background
from sms_agent.stream.dead_letters import RECORD_OVERHEAD

MOST_BYTES = 16 << 20
_EVERY_SECONDS = 0.1


class Journal:
    """What does not fit while Kafka is away, or is in a write that fails, is dropped and counted."""

    def __init__(self, topics: Topics, dropped: Counter) -> None:
        self._topics, self._dropped = topics, dropped
        self._waiting: deque[tuple[bytes, bool]] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def add(self, values: list[bytes], unsure: list[bool]) -> None:
        size = sum(map(len, values))
        with self._lock:
            if self._bytes + size <= MOST_BYTES:
                self._bytes += size
                self._waiting.extend(zip(values, unsure, strict=True))
                return
        self._dropped.inc(len(values))

    def write(self, client: Client, background: Background) -> None:
        names = [self._topics.checked, self._topics.review]
        ensure_topics(client, self._topics, only=names)
        room = record_limit(client, names) - RECORD_OVERHEAD
        with client.writer() as writer:
            background.problems.pop("journal", None)
            stopping = False
            while not stopping:
                stopping = background.stop.wait(_EVERY_SECONDS)
                with self._lock:
                    taken, self._waiting, self._bytes = self._waiting, deque(), 0
                values = [value for value, _ in taken if len(value) <= room]
                unsure = [unsure for value, unsure in taken if len(value) <= room]
                written = 0
                try:
                    if values:
                        writer.write(Outgoing(self._topics.checked, values))
                        writer.write(Outgoing(self._topics.review, list(compress(values, unsure))))
                        writer.flush()
                        written = len(values)
                finally:
                    self._dropped.inc(len(taken) - written)
