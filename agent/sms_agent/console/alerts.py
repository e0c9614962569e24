"""The incidents that have started and not ended, from the alerts topic."""

from contextlib import suppress
from typing import Literal

import msgspec

from sms_agent.bus import Batch
from sms_agent.console.queries import Short, Text

MOST_OPEN = 500


class Sample(msgspec.Struct, frozen=True):
    text: Text
    sender: Short | None = None
    account: Short | None = None


class Alert(msgspec.Struct, frozen=True):
    id: str
    state: Literal["start", "end"]
    kind: str
    started: int  # in milliseconds
    summary: str = ""
    subject: dict[str, str] = {}
    evidence: dict[str, float] = {}
    sample: Sample | None = None


class OpenAlerts:
    def __init__(self) -> None:
        self._alerts: dict[str, Alert] = {}

    def read(self, batch: Batch) -> None:
        for value in batch.values():
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                alert = msgspec.json.decode(value or b"", type=Alert)
                self._alerts.pop(alert.id, None)
                if alert.state == "start":
                    self._alerts[alert.id] = alert
                if len(self._alerts) > MOST_OPEN:
                    del self._alerts[next(iter(self._alerts))]

    def current(self) -> list[Alert]:
        return list(self._alerts.copy().values())
