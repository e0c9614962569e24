"""Carries a watch's records through the traffic topic, and its alerts to theirs."""

import contextlib
import logging
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, wait

import msgspec

from sms_agent.behaviour.incidents import Alert
from sms_agent.behaviour.watch import Watch
from sms_agent.bus import BusError, Client, Outgoing
from sms_agent.bus.deadline import in_background
from sms_agent.bus.port import Closing
from sms_agent.bus.topics import ensure_alerts
from sms_agent.engine import Decisions
from sms_agent.metrics import Metrics
from sms_agent.settings import Topics
from sms_agent.stream.observing import Sharing
from sms_agent.stream.traffic import COUNTS, TrafficFollower

log = logging.getLogger(__name__)

_MOST_UNSENT = 1000
_RETRY_SECONDS, _LAST_WAIT = 5.0, 2.0


class Counting(Closing):
    """It reads the topic from the start, which is how a restarted agent gets its counts back."""

    def __init__(
        self, client: Client, topics: Topics, watch: Watch, sharing: Sharing, metrics: Metrics
    ) -> None:
        self._client, self._topic, self._metrics = client, topics.alerts, metrics
        self._watch, self._sharing = watch, sharing
        self.follower = TrafficFollower(client, topics.traffic, watch.absorb, {}, COUNTS)
        self._unsent: deque[bytes] = deque(maxlen=_MOST_UNSENT)
        self._alerts: deque[Alert] = deque(maxlen=_MOST_UNSENT)
        self._writing: Future[None] | None = None
        self._retry_at = 0.0

    @property
    def waiting(self) -> bool:
        return self._sharing.waiting or (bool(self._unsent) and self._sharing.can_write)

    def tend(self) -> None:
        self.follower.step()
        self._unsent += self._watch.records()
        if self._sharing.is_alone or self.follower.trouble.lasting:
            for record in self._unsent:  # so it settles its own claims
                self._watch.absorb(record)
        if self._sharing.is_alone:
            self._unsent.clear()
        self._alerts += announced(self._watch, self._metrics)
        if (
            self._alerts
            and time.monotonic() >= self._retry_at
            and (not self._writing or self._writing.done())
        ):
            self._writing = in_background("writing alerts", self._write_alerts)

    @contextlib.contextmanager
    def outputs(self, decisions: Decisions | None = None) -> Iterator[list[Outgoing]]:
        """All that is due in the traffic topic. Write it within the block, along with those decisions."""
        shared = self._sharing.can_write
        ahead = self._watch.records_ahead(decisions) if decisions and shared else []
        try:
            with self._sharing.outputs([*self._unsent, *ahead]) as outputs:
                yield outputs
        except BusError:
            self._watch.doubt(ahead)
            raise
        if shared:
            self._unsent.clear()

    def close(self) -> None:
        if self._writing:
            wait([self._writing], _LAST_WAIT)
        self.follower.close()

    def _write_alerts(self) -> None:
        """Outside any transaction, so that no message waits for this topic."""
        alerts = [self._alerts.popleft() for _ in range(len(self._alerts))]
        try:
            ensure_alerts(self._client, self._topic)
            with self._client.writer() as writer:
                keys = [alert["id"].encode() for alert in alerts]
                writer.write(Outgoing(self._topic, list(map(msgspec.json.encode, alerts)), keys))
                writer.flush()
        except BusError as error:
            log.warning("Cannot write alerts to %s; trying again. %s", self._topic, error)
            self._alerts.extendleft(reversed(alerts))
            self._retry_at = time.monotonic() + _RETRY_SECONDS


def announced(watch: Watch, metrics: Metrics) -> list[Alert]:
    """The watch's new alerts, logged and counted."""
    alerts = watch.alerts()
    for alert in alerts:
        log.warning("The %s of incident %s. %s", alert["state"], alert["id"], alert["summary"])
        metrics.incidents.labels(alert["kind"]).inc(alert["state"] == "start")
    metrics.open_incidents.set(watch.open_incidents)
    return alerts
