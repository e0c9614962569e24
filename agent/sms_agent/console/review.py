"""The review queue: unsure messages grouped by template, less what labels have settled.

A label settles its own text, and the near copies that arrived before it. Both come from the topics alone, so
every console shows the same queue, also after a restart.
"""

import heapq
import threading
from array import array
from bisect import bisect_right, insort
from collections import OrderedDict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sms_agent.console.messages import Message
from sms_agent.model import Label
from sms_agent.text import template_keys

MOST_GROUPS = 5_000
MOST_CHARACTERS = 5_000_000
MOST_COPIES = 1_000  # counted in one group
MOST_VARIANTS = 5  # distinct texts kept of one group
MOST_TEMPLATES = 50_000  # whose labels are remembered; those in the queue always are
MOST_LABELS = 20  # remembered of one template


@dataclass(frozen=True)
class Waiting:
    """What is left to settle of one group."""

    key: int
    copies: int
    messages: list[Message]  # distinct texts, newest first


class _Group:
    __slots__ = ("messages", "times", "waiting")

    def __init__(self) -> None:
        self.times = array("q")  # of the copies, in order
        self.messages: dict[str, Message] = {}  # by text
        self.waiting: Waiting | None = None

    @property
    def characters(self) -> int:
        return sum(len(m.text) + len(m.id) + len(m.sender or "") for m in self.messages.values())

    def add(self, message: Message) -> None:
        insort(self.times, message.time)
        del self.times[:-MOST_COPIES]
        if message.time >= self.messages.get(message.text, message).time:
            self.messages[message.text] = message
        if len(self.messages) > MOST_VARIANTS:
            del self.messages[min(self.messages.values(), key=lambda kept: kept.time).text]

    def settle(self, key: int, labels: dict[int, int]) -> None:
        through = max(labels.values(), default=-2)
        left = [m for m in self.messages.values() if m.time > through and hash(m.text) not in labels]
        left.sort(key=lambda message: -message.time)
        copies = len(self.times) - bisect_right(self.times, through)
        self.waiting = Waiting(key, copies, left) if left else None


class ReviewQueue:
    def __init__(self) -> None:
        self.overflowed = False
        self._groups: OrderedDict[int, _Group] = OrderedDict()  # by template, longest without a copy first
        self._labels: OrderedDict[int, dict[int, int]] = OrderedDict()  # template -> text's hash -> time
        self._characters = 0
        self._lock = threading.Lock()

    def add(self, messages: Sequence[Message]) -> None:
        keys = template_keys([message.text for message in messages]).tolist()
        with self._lock:
            groups = {key: self._groups.pop(key, _Group()) for key in dict.fromkeys(keys)}
            self._characters -= sum(group.characters for group in groups.values())
            for key, message in zip(keys, messages, strict=True):
                groups[key].add(message)
            self._characters += sum(group.characters for group in groups.values())
            self._groups.update(groups)
            self._settle(groups)
            while len(self._groups) > MOST_GROUPS or self._characters > MOST_CHARACTERS:
                _, dropped = self._groups.popitem(last=False)
                self._characters -= dropped.characters
                self.overflowed |= dropped.waiting is not None

    def apply(self, labels: Sequence[Label]) -> None:
        keys = template_keys([label.text for label in labels]).tolist()
        with self._lock:
            for key, label in zip(keys, labels, strict=True):
                known = self._labels[key] = self._labels.pop(key, {})
                known.pop(hash(label.text), None)
                if label.label != "forget":
                    known[hash(label.text)] = label.timestamp
                if len(known) > MOST_LABELS:
                    del known[next(iter(known))]
            self._settle(self._groups.keys() & keys)
            while len(self._labels) > MOST_TEMPLATES:
                key, known = self._labels.popitem(last=False)
                if key in self._groups:
                    self._labels[key] = known

    def waiting(self) -> list[Waiting]:
        with self._lock:
            return [group.waiting for group in self._groups.values() if group.waiting]

    def _settle(self, keys: Collection[int]) -> None:
        for key in keys:
            self._groups[key].settle(key, self._labels.get(key, {}))


def next_up(waiting: list[Waiting], count: int, first: int | None, skipped: Collection[int]) -> list[Waiting]:
    """The group `first`, then the largest, then the newest."""
    wanted = (group for group in waiting if group.key not in skipped)
    return heapq.nlargest(
        count, wanted, lambda group: (group.key == first, group.copies, group.messages[0].time)
    )
