"""Who labelled what, as far as the feedback topic has been read. The model knows the labels, but not their authors."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from sms_agent.bus import Batch, Offsets, Record
from sms_agent.wire.formats import Format
from sms_agent.wire.labels import Feedback, decode_label, label_key
from sms_agent.wire.parsing import Unreadable

RELEASE_HEADER = "sms-released"
REQUEST_HEADER = "sms-request"
MOST_KEPT = 5_000  # of changes, and of reported texts
MOST_CHARACTERS = 5_000_000
_MOST_REPORTERS = 1_000


class Stamp(NamedTuple):
    """A staff label, less its text."""

    label: str
    by: str | None
    time: int
    partition: int
    offset: int
    stamped_by_broker: bool

    @property
    def version(self) -> str:
        return f"{self.partition}:{self.offset}"

    def replaces(self, other: Stamp) -> bool:
        later = (self.stamped_by_broker, self.time) >= (other.stamped_by_broker, other.time)
        return self.partition == other.partition or later


class Change(NamedTuple):
    said: Feedback
    stamp: Stamp
    before: Stamp | None
    request: str | None  # the page's name for the click that wrote it


class Reported(NamedTuple):
    said: Feedback  # the newest report
    time: int
    labels: dict[tuple[str | None, str | None], str]  # by subscriber and account


class Ledger:
    def __init__(self, format: Format) -> None:
        self.positions: Offsets = {}
        self.releases: dict[str, str | None] = {}
        """The request that released each fingerprint."""
        self._format = format
        self._stamps: dict[tuple[bytes, str | None], Stamp] = {}
        self._changes: OrderedDict[str, Change] = OrderedDict()
        self._reported: OrderedDict[str, Reported] = OrderedDict()
        self._changed_characters = self._reported_characters = 0
        self._lock = threading.Lock()

    def read(self, batch: Batch, positions: Offsets) -> None:
        with self._lock:
            for record, by_broker in zip(batch, batch.stamped_by_broker(), strict=True):
                try:
                    said = decode_label(record.value or b"", self._format)
                except Unreadable:
                    continue
                if said.source == "staff":
                    self._change(said, record, by_broker)
                else:
                    self._report(said, record.timestamp)
            self.positions = dict(positions)

    def stamp(self, text: str, account: str | None = None) -> Stamp | None:
        return self._stamps.get((label_key(text), account))

    def changes(self) -> list[Change]:
        """The latest, newest first."""
        with self._lock:
            return list(reversed(self._changes.values()))

    def change_at(self, partition: int, offset: int) -> Change | None:
        return self._changes.get(f"{partition}:{offset}")

    def written_for(self, request: str) -> Change | None:
        with self._lock:
            return next((change for change in self._changes.values() if change.request == request), None)

    def reported(self) -> list[Reported]:
        with self._lock:
            return [one._replace(labels=dict(one.labels)) for one in self._reported.values() if one.labels]

    def _change(self, said: Feedback, record: Record, by_broker: bool) -> None:
        headers = {name: value.decode(errors="replace") for name, value in record.headers if value}
        if RELEASE_HEADER in headers:
            self.releases.setdefault(headers[RELEASE_HEADER], headers.get(REQUEST_HEADER))
        stamp = Stamp(said.label, said.by, record.timestamp, record.partition, record.offset, by_broker)
        subject = label_key(said.text), said.account
        before = self._stamps.get(subject)
        if not before or stamp.replaces(before):
            self._stamps[subject] = stamp
        self._changes[stamp.version] = Change(said, stamp, before, headers.get(REQUEST_HEADER))
        self._changed_characters += len(said.text)
        while len(self._changes) > MOST_KEPT or self._changed_characters > MOST_CHARACTERS:
            self._changed_characters -= len(self._changes.popitem(last=False)[1].said.text)

    def _report(self, said: Feedback, time: int) -> None:
        text = said.text.strip()
        earlier = self._reported.pop(text, None)
        labels = earlier.labels if earlier else {}
        labels.pop((said.by, said.account), None)
        if said.label != "forget" and len(labels) < _MOST_REPORTERS:
            labels[said.by, said.account] = said.label
        self._reported[text] = Reported(said, time, labels)
        self._reported_characters += 0 if earlier else len(text)
        while len(self._reported) > MOST_KEPT or self._reported_characters > MOST_CHARACTERS:
            self._reported_characters -= len(self._reported.popitem(last=False)[0])
