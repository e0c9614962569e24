"""Asks the broker how far behind the agent is. It has its own thread, so it works while the loop is stuck."""

import logging
import threading

from sms_agent.bus import BusError, Client, Partition, connect, lag
from sms_agent.bus.port import Closing
from sms_agent.metrics import Metrics
from sms_agent.settings import Connection, Topics
from sms_agent.stream.health import Health
from sms_agent.stream.live_model import LiveModel

log = logging.getLogger(__name__)

_LOOK_EVERY = 2.0


class Monitor(Closing):
    def __init__(
        self, connection: Connection, topics: Topics, model: LiveModel, health: Health, metrics: Metrics
    ) -> None:
        self._connection, self._topics = connection, topics
        self._model, self._health, self._metrics = model, health, metrics
        self._held: frozenset[Partition] = frozenset()
        self._settled = False
        self._wake = threading.Event()
        self._closed = False
        threading.Thread(target=self._run, name="monitor", daemon=True).start()

    def hold(self, assignment: frozenset[Partition] | None) -> None:
        """While the group is unsettled, lag is still reported for the partitions last held."""
        self._settled = assignment is not None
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

    def _run(self) -> None:
        while self._rest():
            try:
                with connect(self._connection) as client:
                    self._look(client)
                    while self._rest():
                        self._look(client)
            except BusError as error:
                if not self._closed:
                    self._health.last_error = str(error)
                    log.warning("Cannot measure lag: %s", error)

    def _rest(self) -> bool:
        self._wake.wait(_LOOK_EVERY)
        self._wake.clear()
        return not self._closed

    def _look(self, client: Client) -> None:
        feedback = self._topics.feedback
        behind = lag(client, self._topics.group_id, sorted(self._held))
        self._metrics.lag.replace((p, offsets) for p, offsets in behind.items() if p.topic != feedback)
        if self._settled and not any(behind.values()):
            self._health.pulse("progress")  # with nothing to do, it has nothing to commit
        if topic := client.describe([feedback]).get(feedback):
            self._model.reported_topic = topic
            ends, applied = client.end_offsets(topic.partitions), self._model.follower.positions
            self._metrics.feedback_lag.set(sum(max(0, end - applied.get(p, 0)) for p, end in ends.items()))
