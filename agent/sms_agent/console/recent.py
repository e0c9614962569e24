"""The latest verdicts of one topic, and how fast they come."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Sequence

from sms_agent.console.messages import Message

MOST_MESSAGES = 20_000
MOST_CHARACTERS = 5_000_000
STEP = 2  # seconds that one bar of the chart covers
STEPS = 60


class Recent:
    def __init__(self) -> None:
        self._messages: deque[tuple[str, Message]] = deque()  # each with what a search looks in
        self._characters = 0
        self._counts: dict[int, float] = defaultdict(float)  # by step since the epoch
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._messages)

    def add(self, messages: Sequence[Message]) -> None:
        with self._lock:
            for message in messages:
                searched = f"{message.text}\n{message.sender or ''}\n{message.id}".casefold()
                self._messages.append((searched, message))
                self._characters += len(searched)
                self._counts[message.time // (1000 * STEP)] += 1
            while len(self._messages) > MOST_MESSAGES or self._characters > MOST_CHARACTERS:
                self._characters -= len(self._messages.popleft()[0])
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

    def search(self, wanted: str) -> list[Message]:
        wanted = wanted.strip().casefold()
        with self._lock:
            return [message for searched, message in self._messages if wanted in searched]

    def oldest_time(self) -> int | None:
        with self._lock:
            return self._messages[0][1].time if self._messages else None

    def rates(self, now: float) -> list[float]:
        """Verdicts a second in each step that is over, oldest first."""
        last = int((now - 1) / STEP)  # a second's grace for what is still being read
        with self._lock:
            return [self._counts.get(step, 0) / STEP for step in range(last - STEPS, last)]
