"""The review queue: unsure messages grouped by campaign, less what the live model now holds to be settled.

The model alone knows how far a label reaches, so it is asked about each text. It and the messages both come from
the topics, so every console shows the same queue, also after a restart.
"""

import heapq
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sms_agent.bus import Offsets
from sms_agent.console.messages import Message
from sms_agent.model import Label, Rules, SpamFilter
from sms_agent.text.extraction import WANT_KEYS
from sms_agent.text.reading import Reader, batch

MOST_GROUPS = 5_000
MOST_CHARACTERS = 5_000_000
MOST_TEXTS = 5  # kept of one group
MOST_SHARED_HOST_TEXTS = 100  # each may lead somewhere else, and a ham label clears only its own


@dataclass(frozen=True)
class Waiting:
    """What is left to settle of one group."""

    key: int
    copies: int
    messages: list[Message]  # distinct texts, newest first


class _Campaign(NamedTuple):
    key: int  # of the wording, link domains and phone numbers
    wordings: list[int]  # a label that shares none of these cannot settle the text
    shared_host: bool


def _campaigns(texts: list[str]) -> Iterator[_Campaign]:
    for _, count in Reader().read(texts, WANT_KEYS):
        columns = [batch.messages[name][:count].tolist() for name in ("wording", "contacts", "shared_host")]
        for wordings, contacts, shared_host in zip(*columns, strict=True):
            yield _Campaign((wordings[0] ^ contacts) % 2**64, wordings, bool(shared_host))


class _Kept(NamedTuple):
    message: Message  # the newest copy of a text
    copies: int
    wordings: list[int]


class _Group:
    __slots__ = ("copies", "kept", "overflowed", "waiting", "wordings")

    def __init__(self) -> None:
        self.copies = 0
        self.kept: dict[str, _Kept] = {}
        self.wordings: set[int] = set()  # of the kept texts, when they were last settled
        self.overflowed = False  # whether a text that needs a decision of its own was dropped
        self.waiting: Waiting | None = None

    @property
    def characters(self) -> int:
        return sum(len(m.text) + len(m.id) + len(m.sender or "") for m, _, _ in self.kept.values())

    def add(self, message: Message, campaign: _Campaign) -> None:
        self.copies += 1
        earlier, copies, _ = self.kept.get(message.text, (message, 0, None))
        newest = message if message.time >= earlier.time else earlier
        self.kept[message.text] = _Kept(newest, copies + 1, campaign.wordings)
        if len(self.kept) > (MOST_SHARED_HOST_TEXTS if campaign.shared_host else MOST_TEXTS):
            del self.kept[min(self.kept.values(), key=lambda kept: kept.message.time).message.text]
            self.overflowed |= campaign.shared_host

    def settle(self, key: int, settled: set[str]) -> None:
        left = [kept.message for text, kept in self.kept.items() if text not in settled]
        left.sort(key=lambda message: -message.time)
        copies = self.copies - sum(kept.copies for text, kept in self.kept.items() if text in settled)
        self.waiting = Waiting(key, copies, left) if left else None
        self.wordings = {wording for kept in self.kept.values() for wording in kept.wordings}


class ReviewQueue:
    """Asks the model only about stale groups: those with a new copy, or a new label of their wording."""

    def __init__(self) -> None:
        self.overflowed = False
        self._groups: OrderedDict[int, _Group] = OrderedDict()  # longest without a copy first
        self._characters = 0
        self._stale: set[int] = set()
        self._last_labels: dict[int, int] = {}  # by partition, the offset of one that the model may yet lack
        self._asked: tuple[SpamFilter, Rules] | None = None
        self._lock = threading.Lock()

    def add(self, messages: Sequence[Message]) -> None:
        campaigns = list(_campaigns([message.text for message in messages]))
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

    def notice(self, labels: Sequence[Label]) -> None:
        """Hear of labels, which the model reads by itself, sooner or later."""
        campaigns = _campaigns([label.text for label in labels])
        wordings = {wording for campaign in campaigns for wording in campaign.wordings}
        with self._lock:
            self._stale.update(
                k for k, group in self._groups.items() if not wordings.isdisjoint(group.wordings)
            )
            self._last_labels |= {label.partition: label.offset for label in labels}

    def waiting(self, model: SpamFilter, applied: Offsets) -> list[Waiting]:
        """`applied` is how far the model has read the feedback topic."""
        with self._lock:
            if self._asked != (model, model.rules):
                self._asked, self._stale = (model, model.rules), set(self._groups)
            settled = _settled(model, [text for key in self._stale for text in self._groups[key].kept])
            for key in self._stale:
                self._groups[key].settle(key, settled)
            read = {partition.number: offset for partition, offset in applied.items()}
            if all(read.get(number, 0) > offset for number, offset in self._last_labels.items()):
                self._stale, self._last_labels = set(), {}
            return [group.waiting for group in self._groups.values() if group.waiting]


def _settled(model: SpamFilter, texts: list[str]) -> set[str]:
    """Those that a report or a rule now decides, or that have had their own label, as "ok" may without effect."""
    reasons = model.classify(texts).reason.tolist()
    return {t for t, reason in zip(texts, reasons, strict=True) if reason != "model" or model.label_of(t)}


def next_up(waiting: list[Waiting], count: int, first: int | None, skipped: Collection[int]) -> list[Waiting]:
    """The group `first`, then the largest, then the newest."""
    wanted = (group for group in waiting if group.key not in skipped)
    return heapq.nlargest(
        count, wanted, lambda group: (group.key == first, group.copies, group.messages[0].time)
    )
