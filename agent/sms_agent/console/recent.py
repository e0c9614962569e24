"""The latest verdicts of one topic, and how fast they come."""

import heapq
import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Sequence

from sms_agent.console.messages import Message
from sms_agent.console.searching import Wanted, searchable

MOST_MESSAGES = 20_000
MOST_CHARACTERS = 5_000_000
STEP = 2  # seconds that one bar of the chart covers
STEPS = 60


class Recent:
    def __init__(self) -> None:
        # A heap by time, since partitions are read one after another. Each has what a search looks in.
        self._messages: list[tuple[int, int, str, Message]] = []
        self._arrivals = itertools.count()
        self._characters = 0
        self._counts: dict[int, float] = defaultdict(float)  # by step since the epoch
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._messages)

    def add(self, messages: Sequence[Message]) -> None:
        with self._lock:
            for message in messages:
                names = message.sender, message.recipient, message.id
                searched = searchable("\n".join([message.text, *filter(None, names)]))
                heapq.heappush(self._messages, (message.time, next(self._arrivals), searched, message))
                self._characters += len(message.text)
                self._counts[message.time // (1000 * STEP)] += 1
            while len(self._messages) > MOST_MESSAGES or self._characters > MOST_CHARACTERS:
                self._characters -= len(heapq.heappop(self._messages)[-1].text)
            now = int(time.time() / STEP)
            for step in [step for step in self._counts if abs(step - now) > 2 * STEPS]:
                del self._counts[step]

    def count_unread(self, count: int, start: float, end: float) -> None:
        """Spread verdicts that were passed over between two times, so that the rates stay right."""
        start = min(start, end - 0.001)
        with self._lock:
            for step in range(max(int(start / STEP), int(end / STEP) - STEPS), int(end / STEP) + 1):
                overlap = min(end, (step + 1) * STEP) - max(start, step * STEP)
                self._counts[step] += count * overlap / (end - start)

    def search(self, query: str) -> list[Message]:
        is_in = Wanted(query).is_in
        with self._lock:
            return [message for _, _, searched, message in self._messages if not query or is_in(searched)]

    def oldest_time(self) -> int | None:
        with self._lock:
            return self._messages[0][0] if self._messages else None

    def rates(self, now: float) -> list[float]:
        """Verdicts a second in each step that is over, oldest first."""
        last = int((now - 1) / STEP)  # a second's grace for what is still being read
        with self._lock:
            return [self._counts.get(step, 0) / STEP for step in range(last - STEPS, last)]
