"""Asks the cluster for lag and hazards. It has its own thread, so it works while the loop is stuck."""

import logging
import threading
from collections.abc import Mapping

from sms_agent.bus import BusError, Client, Partition, connect, lag
from sms_agent.bus.port import Closing, TopicInfo
from sms_agent.metrics import Metrics
from sms_agent.settings import Connection, Topics
from sms_agent.stream.hazards import Hazard, Inspector, traffic_not_shared
from sms_agent.stream.health import Health
from sms_agent.stream.live_model import LiveModel

log = logging.getLogger(__name__)

_LOOK_EVERY = 2.0
_LONGEST_TRANSACTION = 5.0


class Monitor(Closing):
    def __init__(
        self, connection: Connection, topics: Topics, model: LiveModel, health: Health, metrics: Metrics
    ) -> None:
        self._connection, self._topics = connection, topics
        self._model, self._health, self._metrics = model, health, metrics
        self._inspector = Inspector(topics, _LONGEST_TRANSACTION)
        self._held: frozenset[Partition] = frozenset()
        self._hazards: list[Hazard] = []
        self.behind = False
        """Whether messages are known to be waiting for this agent."""
        self._wake = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)
        self._thread.start()

    def hold(self, assignment: frozenset[Partition] | None) -> None:
        """While the group is unsettled, lag is still reported for the partitions last held."""
        if assignment is not None and assignment != self._held:
            self._held = assignment
            inbound = sorted(
                partition for partition in assignment if partition.topic != self._topics.feedback
            )
            log.info(
                "Holding %s", ", ".join(f"{topic}:{n}" for topic, n in inbound) or "no inbound partition"
            )
            self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        self._thread.join(1)

    def _run(self) -> None:
        while not self._closed:
            try:
                with connect(self._connection) as client:
                    while not self._closed:
                        self._look(client)
                        self._rest()
            except Exception as error:  # a thread that ended here would leave figures that look live
                if not self._closed:
                    self._fail(error)
                    self._rest()

    def _rest(self) -> None:
        self._wake.wait(_LOOK_EVERY)
        self._wake.clear()

    def _look(self, client: Client) -> None:
        found = client.describe(self._topics.all)
        missing = [name for name in self._topics.all if name not in found]
        self._health.missing = f"missing topic: {', '.join(missing)}" if missing else None
        self._measure_lag(client, found)
        hazards = self._inspector.look(client, found)
        if cause := self._model.unshared_because:
            hazards.append(traffic_not_shared(self._topics.traffic, cause))
        self._report(hazards)

    def _measure_lag(self, client: Client, found: Mapping[str, TopicInfo]) -> None:
        led = [p for name in self._topics.inbound if name in found for p in found[name].led]
        behind = lag(client, self._topics.group_id, sorted(self._held.intersection(led)))
        self._metrics.lag.replace(behind.items())
        self.behind = any(behind.values())
        if feedback := found.get(self._topics.feedback):
            ends, applied = client.end_offsets(feedback.led), self._model.follower.positions
            self._metrics.feedback_lag.set(sum(max(0, end - applied.get(p, 0)) for p, end in ends.items()))

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, BusError):
            log.exception("The monitor failed")
        self.behind, self._health.last_error = False, str(error)
        self._report([*self._hazards, Hazard("not_monitored", "", f"cannot measure lag: {error}")])

    def _report(self, hazards: list[Hazard]) -> None:
        """Each is logged when it appears, and when it has passed."""
        before, now = ({(h.kind, h.topic): h for h in listed} for listed in (self._hazards, hazards))
        for hazard in hazards:
            if (hazard.kind, hazard.topic) not in before:
                log.warning("Hazard %s: %s", hazard.kind, hazard.detail)
        for kind, topic in before.keys() - now.keys():
            log.info("Hazard %s has passed%s", kind, topic and f" for {topic}")
        self._hazards = list(now.values())
        self._metrics.hazards.replace((key, 1) for key in now)
