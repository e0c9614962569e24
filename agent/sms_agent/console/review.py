"""The review queue: unsure messages grouped by campaign, less what the live model now holds to be settled.

The model alone knows how far a label reaches, so it is asked about each text. It and the messages both come from
the topics, so every console shows the same queue, also after a restart.
"""

import heapq
import threading
from collections import OrderedDict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sms_agent.console.messages import Message
from sms_agent.model import SpamFilter
from sms_agent.text import new_reader
from sms_agent.text.columns import WITH_KEYS

MOST_GROUPS = 5_000
MOST_CHARACTERS = 5_000_000
MOST_TEXTS = 5  # kept of one group
MOST_SHARED_HOST_TEXTS = 100  # each may lead somewhere else, and a ham label clears only its own

_Copy = tuple[str, str | None]  # a text, and the account that sent it


@dataclass(frozen=True)
class Waiting:
    """What is left to settle of one group."""

    key: int
    copies: int
    messages: list[Message]  # distinct texts, newest first


class _Campaign(NamedTuple):
    key: int  # of the wording, link domains and phone numbers
    shared_host: bool


def _campaigns(texts: list[str]) -> list[_Campaign]:
    columns = new_reader().columns(texts, WITH_KEYS)
    keys = (columns["template"] ^ columns["contacts"]).view("u8")
    return list(map(_Campaign, keys.tolist(), columns["shared_host"].tolist(), strict=True))


class _Kept(NamedTuple):
    message: Message  # the newest copy of a text, for one account
    copies: int


class _Group:
    __slots__ = ("copies", "kept", "overflowed", "waiting")

    def __init__(self) -> None:
        self.copies = 0
        self.kept: dict[_Copy, _Kept] = {}
        self.overflowed = False  # whether a text that needs a decision of its own was dropped
        self.waiting: Waiting | None = None

    @property
    def characters(self) -> int:
        return sum(len(m.text) + len(m.id) + len(m.sender or "") for m, _ in self.kept.values())

    def add(self, message: Message, campaign: _Campaign) -> None:
        self.copies += 1
        earlier, copies = self.kept.get((message.text, message.account), (message, 0))
        newest = message if message.time >= earlier.time else earlier
        self.kept[message.text, message.account] = _Kept(newest, copies + 1)
        if len(self.kept) > (MOST_SHARED_HOST_TEXTS if campaign.shared_host else MOST_TEXTS):
            del self.kept[min(self.kept, key=lambda copy: self.kept[copy].message.time)]
            self.overflowed |= campaign.shared_host

    def settle(self, key: int, settled: set[_Copy]) -> None:
        left = [kept.message for copy, kept in self.kept.items() if copy not in settled]
        left.sort(key=lambda message: -message.time)
        copies = self.copies - sum(kept.copies for copy, kept in self.kept.items() if copy in settled)
        self.waiting = Waiting(key, copies, left) if left else None


class ReviewQueue:
    """Asks the model only about stale groups: those with a new copy, or all once its labels or rules change."""

    def __init__(self) -> None:
        self.overflowed = False
        self._groups: OrderedDict[int, _Group] = OrderedDict()  # longest without a copy first
        self._characters = 0
        self._stale: set[int] = set()
        self._asked: object = None
        self._lock = threading.Lock()

    def add(self, messages: Sequence[Message]) -> None:
        campaigns = _campaigns([message.text for message in messages])
        keys = dict.fromkeys(campaign.key for campaign in campaigns)
        with self._lock:
            groups = {key: self._groups.pop(key, _Group()) for key in keys}
            self._characters -= sum(group.characters for group in groups.values())
            for message, campaign in zip(messages, campaigns, strict=True):
                groups[campaign.key].add(message, campaign)
            self._characters += sum(group.characters for group in groups.values())
            self.overflowed |= any(group.overflowed for group in groups.values())
            self._groups.update(groups)
            self._stale.update(groups)
            while len(self._groups) > MOST_GROUPS or self._characters > MOST_CHARACTERS:
                key, dropped = self._groups.popitem(last=False)
                self._stale.discard(key)
                self._characters -= dropped.characters
                self.overflowed = True

    def waiting(self, model: SpamFilter) -> list[Waiting]:
        with self._lock:
            asked = model.identity, model.rules, model.subscribers_to_block
            if self._asked != asked:
                self._asked, self._stale = asked, set(self._groups)
            settled = _settled(model, [copy for key in self._stale for copy in self._groups[key].kept])
            for key in self._stale:
                self._groups[key].settle(key, settled)
            self._stale = set()
            return [group.waiting for group in self._groups.values() if group.waiting]


def _settled(model: SpamFilter, copies: list[_Copy]) -> set[_Copy]:
    """Those that a report or a rule now decides, or that have had their own label, as "ok" may without effect."""
    verdicts = model.classify([text for text, _ in copies], accounts=[account for _, account in copies])
    rows = zip(copies, verdicts.reason.tolist(), verdicts.signals, strict=True)
    return {copy for copy, reason, signals in rows if reason != "model" or "everyday_text" in signals}


def next_up(waiting: list[Waiting], count: int, first: int | None, skipped: Collection[int]) -> list[Waiting]:
    """The group `first`, then the largest, then the newest."""
    wanted = (group for group in waiting if group.key not in skipped)
    return heapq.nlargest(
        count, wanted, lambda group: (group.key == first, group.copies, group.messages[0].time)
    )
